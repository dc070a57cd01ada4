//! Prints bytes as data directives.

use std::fmt::Arguments;

use crate::syntax::literal;

const BYTES_PER_LINE: usize = 32;
const WORD: usize = size_of::<u32>();

/// Notes are mostly text, and everything else is mostly words.
pub(crate) fn print(emit: &mut dyn FnMut(Arguments<'_>), mut bytes: &[u8], is_text: bool) {
    while let Some(first) = bytes.first() {
        let repeats = bytes.iter().take_while(|byte| *byte == first).count();
        let length = if *first == 0 && repeats == bytes.len() {
            emit(format_args!("\t.zero {repeats}"));
            repeats
        } else if repeats >= BYTES_PER_LINE {
            let count = repeats - repeats % WORD;
            emit(format_args!("\t.fill {count}, 1, {first:#04x}"));
            count
        } else {
            print_line(emit, &bytes[..bytes.len().min(BYTES_PER_LINE)], is_text)
        };
        bytes = &bytes[length..];
    }
}

/// Returns how many of the bytes it has printed.
fn print_line(emit: &mut dyn FnMut(Arguments<'_>), bytes: &[u8], is_text: bool) -> usize {
    if is_text {
        emit(format_args!("\t.ascii {}", literal::quoted(bytes)));
        return bytes.len();
    }
    let (words, _) = bytes.as_chunks::<WORD>();
    if words.is_empty() {
        let numbers: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        emit(format_args!("\t.byte {}", numbers.join(", ")));
        return bytes.len();
    }
    let hexadecimal = |word: &[u8; WORD]| format!("{:#010x}", u32::from_le_bytes(*word));
    let numbers: Vec<String> = words.iter().map(hexadecimal).collect();
    emit(format_args!("\t.long {}", numbers.join(", ")));
    words.len() * WORD
}

/// The directive for an integer of 1, 2, 4 or 8 bytes.
pub(crate) fn integer_directive(size: usize) -> &'static str {
    match size {
        1 => "\t.byte ",
        2 => "\t.short ",
        4 => "\t.long ",
        _ => "\t.quad ",
    }
}
