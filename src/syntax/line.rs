//! Cuts text into lines and finds their comments. The lines cover the text with no gap.

use super::scan::length_before;
use crate::source::Extent;

/// One line, or several that a block comment joins.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    pub start: usize,
    /// Without the blanks and comments around it.
    pub code: Extent,
    /// Where a comment that runs to the end of the line starts; `end` if there is none.
    pub comment: usize,
    /// Before the line break.
    pub end: usize,
    /// After the line break.
    pub next: usize,
    /// Whether a block comment is still open at the end of the text.
    pub is_unterminated: bool,
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub(crate) fn skip_blanks(text: &[u8], mut at: usize) -> usize {
    while text.get(at).is_some_and(|&byte| is_blank(byte)) {
        at += 1;
    }
    at
}

/// The lines of `text` from `start` on.
pub(crate) fn lines(text: &[u8], start: usize) -> impl Iterator<Item = Line> {
    let at = move |offset: usize| (offset < text.len()).then(|| Line::at(text, offset));
    std::iter::successors(at(start), move |line| at(line.next))
}

impl Line {
    /// Most lines have no quote and no block comment, and those are dealt with here.
    #[inline(always)]
    pub fn at(text: &[u8], start: usize) -> Self {
        let first = skip_blanks(text, start);
        let comment = next_special(text, first);
        let end = match text[comment..] {
            [b';', ..] | [b'/', b'/', ..] => next_line_break(text, comment),
            _ => comment,
        };
        if text.get(end) != Some(&b'\n') || text[first] == b'#' {
            return Self::of_any_kind(text, start);
        }
        Self {
            start,
            code: without_last_blanks(text, first, comment),
            comment,
            end,
            next: end + 1,
            is_unterminated: false,
        }
    }

    #[inline(never)]
    fn of_any_kind(text: &[u8], start: usize) -> Self {
        let mut at = skip_blanks(text, start);
        let mut code = Extent::new(at, at);
        let mut is_unterminated = false;
        let comment = loop {
            if code.is_empty() && text.get(at) == Some(&b'#') {
                break at;
            }
            let stop = end_of_code(text, at);
            let end = without_last_blanks(text, at, stop).end();
            if end > at {
                code = Extent::new(if code.is_empty() { at } else { code.start() }, end);
            }
            if !text[stop..].starts_with(b"/*") {
                break stop;
            }
            let close = memchr::memmem::find(&text[stop + 2..], b"*/");
            is_unterminated = close.is_none();
            at = close.map_or(text.len(), |close| skip_blanks(text, stop + close + 4));
        };
        let end = next_line_break(text, comment);
        let next = if text[end..].starts_with(b"\r\n") {
            end + 2
        } else {
            text.len().min(end + 1)
        };
        Self {
            start,
            code,
            comment,
            end,
            next,
            is_unterminated,
        }
    }

    /// The blanks that the line starts with.
    pub fn indentation<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.start..skip_blanks(text, self.start)]
    }

    /// The comments after the code, or all comments of a line that has no code.
    pub fn trailing<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        text[self.code.end()..self.end].trim_ascii()
    }

    /// The block comments before the code.
    pub fn leading<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        text[self.start..self.code.start()].trim_ascii()
    }

    pub fn extent(&self) -> Extent {
        Extent::new(self.start, self.next)
    }
}

/// The first comment or line break from `at` on that is not inside quotes.
fn end_of_code(text: &[u8], mut at: usize) -> usize {
    loop {
        at = next_special(text, at);
        at += match text[at..] {
            [] | [b'\n' | b'\r' | b';', ..] | [b'/', b'/' | b'*', ..] => return at,
            [b'"', ..] => string_length(&text[at..]),
            [b'\'', b'\\', b' '..=b'~', b'\'', ..] => 4,
            [b'\'', b' '..=b'~', b'\'', ..] => 3,
            _ => 1,
        };
    }
}

/// The next byte that can end the code or open a quote.
#[inline]
fn next_special(text: &[u8], from: usize) -> usize {
    let is_special =
        |b| (b == b'\n') | (b == b'\r') | (b == b';') | (b == b'/') | (b == b'"') | (b == b'\'');
    from + length_before(&text[from..], is_special)
}

#[inline]
fn next_line_break(text: &[u8], from: usize) -> usize {
    from + length_before(&text[from..], |b| (b == b'\n') | (b == b'\r'))
}

#[inline(always)]
pub(crate) fn without_last_blanks(text: &[u8], start: usize, end: usize) -> Extent {
    let blanks = text[start..end]
        .iter()
        .rev()
        .take_while(|byte| is_blank(**byte));
    Extent::new(start, end - blanks.count())
}

/// A string that is never closed ends with its line.
fn string_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match text[length..] {
            [b'"', ..] => return length + 1,
            [] | [b'\n' | b'\r', ..] => return length,
            [b'\\', b'"' | b'\\', ..] => 2,
            _ => 1,
        };
    }
}

pub(crate) const fn byte_set(members: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    let mut index = 0;
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            cases: 2000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn lines_cover_the_text(text in r#"[a \t\r\n;#/*"'\\é]{0,24}"#) {
            let mut covered = 0;
            for line in lines(text.as_bytes(), 0) {
                prop_assert!(line.start == covered && line.next > covered);
                prop_assert!(
                    [
                        line.start,
                        line.code.start(),
                        line.code.end(),
                        line.comment,
                        line.end,
                        line.next
                    ]
                    .is_sorted()
                );
                covered = line.next;
            }
            prop_assert_eq!(covered, text.len());
        }

        #[test]
        fn the_shortcut_agrees_with_the_general_way(text in r#"[a \t\r\n;#/*"]{0,12}\n"#) {
            let [quick, general] =
                [Line::at, Line::of_any_kind].map(|read| read(text.as_bytes(), 0));
            prop_assert_eq!(format!("{quick:?}"), format!("{general:?}"));
        }
    }
}
