//! Shows text from the input without letting it act as anything but text.

use std::fmt::Write;

use bstr::ByteSlice;

/// The advice for a name that a later LLVM may have brought.
pub(crate) const NEWER_KDASM: &str = "if a recent compiler wrote this, a newer kdasm may know it";

/// Characters of the input that one message quotes.
const QUOTED_CHARACTERS: usize = 120;

/// The bytes as one line that a terminal cannot take for a command.
///
/// ```
/// assert_eq!(kdasm::printable(b"add\n\x1b[2J\xff"), r"add\n\u{1b}[2J\xff");
/// ```
pub fn printable(bytes: &[u8]) -> String {
    let mut shown = String::with_capacity(bytes.len());
    for chunk in ByteSlice::utf8_chunks(bytes) {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\'' | '\\' => shown.push(character),
                _ => shown.extend(character.escape_debug()),
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(shown, "\\x{byte:02x}");
        }
    }
    shown
}

/// A piece of the input for a message: printable, and cut if it is long.
pub(crate) fn shown(bytes: impl AsRef<[u8]>) -> String {
    let bytes = bytes.as_ref();
    match bytes.char_indices().nth(QUOTED_CHARACTERS) {
        Some((cut, ..)) => format!("{}…", printable(&bytes[..cut])),
        None => printable(bytes),
    }
}

/// The candidate that `typed` is most likely a slip for.
pub(crate) fn closest<'a>(
    typed: &[u8],
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if typed.len() > QUOTED_CHARACTERS {
        return None;
    }
    let typed = typed.to_str_lossy().to_lowercase();
    let likeness =
        |candidate: &str| strsim::normalized_damerau_levenshtein(&typed, &candidate.to_lowercase());
    let scored = candidates
        .into_iter()
        .map(|candidate| (likeness(candidate), candidate));
    scored
        .filter(|(score, _)| *score >= 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// What ends a message about an unknown name: the [`closest`] candidate as a question, or nothing.
pub(crate) fn suggestion<'a>(
    typed: &[u8],
    candidates: impl IntoIterator<Item = &'a str>,
) -> String {
    match closest(typed, candidates) {
        Some(likely) => format!("; did you mean `{likely}`?"),
        None => String::new(),
    }
}

/// `a, b and c`.
pub(crate) fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items
        .into_iter()
        .map(|item| item.as_ref().to_owned())
        .collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The same, with only the first `most` if several are past those: `a, b and 7 more fields`.
pub(crate) fn abridged(mut items: Vec<String>, most: usize, more: &str) -> String {
    if items.len() > most + 1 {
        let others = items.split_off(most).len();
        items.push(format!("{others} {more}"));
    }
    listed(items)
}

/// A list of pieces of the input, of which there can be any number: `a, b and 7 more`.
pub(crate) fn listed_briefly(items: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    const MOST_LISTED: usize = 10;
    let mut items = items.into_iter();
    let mut first: Vec<String> = items.by_ref().take(MOST_LISTED).map(shown).collect();
    match items.count() {
        0 => {}
        more => first.push(format!("{more} more")),
    }
    listed(first)
}
