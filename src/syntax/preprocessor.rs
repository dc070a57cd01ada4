//! Recognises the lines of the C preprocessor, which the assembler takes for comments.

use super::line::{is_blank, skip_blanks};
use crate::source::{Extent, Source};

const KEYWORDS: &[&[u8]] = &[
    b"define", b"undef", b"include", b"if", b"ifdef", b"ifndef", b"elif", b"else", b"endif",
    b"error", b"warning", b"line", b"pragma",
];

struct Directive<'a> {
    /// From the `#` to the end of the line.
    at: Extent,
    keyword: &'a [u8],
    has_gap: bool,
    rest: &'a [u8],
}

/// Where the preprocessor would first act: at a directive, or at a backslash that joins two lines.
pub(crate) fn first_effect(source: &Source) -> Option<usize> {
    let text = source.text();
    let joins_lines =
        |mark: &usize| matches!(text.get(skip_blanks(text, mark + 1)), Some(b'\n' | b'\r'));
    let joint = memchr::memchr_iter(b'\\', text).find(joins_lines);
    let directive = directives(source).next().map(|first| first.at.start());
    joint.into_iter().chain(directive).min()
}

/// The first line that can hardly be a comment, as `# if the count is zero` can.
pub(crate) fn first_plain_line(source: &Source) -> Option<Extent> {
    let mut open_condition = None;
    for directive in directives(source) {
        match directive.keyword {
            b"if" | b"ifdef" | b"ifndef" => open_condition = Some(directive.at),
            b"endif" if open_condition.is_some() => return open_condition,
            b"include" if matches!(directive.rest, [b'"' | b'<', ..]) => return Some(directive.at),
            b"define" if is_plain_definition(&directive) => return Some(directive.at),
            _ => {}
        }
    }
    None
}

/// The names in `#include "name"`.
pub(crate) fn includes(source: &Source) -> impl Iterator<Item = &[u8]> {
    directives(source).filter_map(|directive| match (directive.keyword, directive.rest) {
        (b"include", [b'"', rest @ ..]) => rest.split(|byte| *byte == b'"').next(),
        _ => None,
    })
}

/// Whether `line` starts with `#` and a word that the preprocessor acts on.
pub(crate) fn is_directive(line: &[u8]) -> bool {
    line.starts_with(b"#") && KEYWORDS.contains(&word(&line[skip_blanks(line, 1)..]))
}

/// `#define TILE 16` or `#define add(a, b)`, but not `#define the loop`.
fn is_plain_definition(directive: &Directive<'_>) -> bool {
    let name = word(directive.rest);
    let is_prose = name.iter().all(u8::is_ascii_lowercase);
    let has_parameters = directive.rest[name.len()..].starts_with(b"(");
    !directive.has_gap && (has_parameters || !is_prose)
}

fn directives(source: &Source) -> impl Iterator<Item = Directive<'_>> {
    let start = source.text_start();
    let text = source.text();
    memchr::memchr_iter(b'#', text).filter_map(move |mark| {
        if !starts_line(&text[start..mark]) {
            return None;
        }
        let length = memchr::memchr2(b'\n', b'\r', &text[mark..]).unwrap_or(text.len() - mark);
        let line = &text[mark..mark + length];
        let keyword_start = skip_blanks(line, 1);
        let keyword = word(&line[keyword_start..]);
        KEYWORDS.contains(&keyword).then(|| Directive {
            at: Extent::new(mark, mark + length),
            keyword,
            has_gap: keyword_start > 1,
            rest: line[keyword_start + keyword.len()..].trim_ascii(),
        })
    })
}

/// Whether what follows `before` is the first on its line, or comes after a block comment.
fn starts_line(before: &[u8]) -> bool {
    let length = before
        .iter()
        .rposition(|byte| !is_blank(*byte))
        .map_or(0, |last| last + 1);
    matches!(
        before[..length],
        [] | [.., b'\n' | b'\r'] | [.., b'*', b'/']
    )
}

fn word(text: &[u8]) -> &[u8] {
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    &text[..text.iter().take_while(is_in_word).count()]
}
