//! Searches text sixteen bytes at a time.

/// The length of the start of `text` in which no byte `is_wanted`.
///
/// A test made of comparisons and `|`, with no branch or table, compiles to vector instructions.
#[inline(always)]
pub(crate) fn length_before(text: &[u8], is_wanted: impl Fn(u8) -> bool) -> usize {
    let (chunks, rest) = text.as_chunks::<16>();
    for (index, chunk) in chunks.iter().enumerate() {
        let mut hits = *chunk;
        for byte in &mut hits {
            *byte = if is_wanted(*byte) { 0xff } else { 0 };
        }
        let hits = u128::from_le_bytes(hits);
        if hits != 0 {
            return 16 * index + hits.trailing_zeros() as usize / 8;
        }
    }
    16 * chunks.len()
        + rest
            .iter()
            .position(|&byte| is_wanted(byte))
            .unwrap_or(rest.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_place_is_found() {
        for length in 0..50 {
            for place in 0..=length {
                let text: Vec<u8> = (0..length).map(|at| u8::from(at >= place)).collect();
                assert_eq!(super::length_before(&text, |byte| byte == 1), place);
            }
        }
    }
}
