//! Says what is wrong with a word that is no directive, macro or instruction.

use super::Text;
use super::macros::Macros;
use crate::diagnostic::{Mistake, codes};
use crate::source::Extent;
use crate::spec::{DIRECTIVES, Directive, descriptor};
use crate::syntax::operands::stray_character;
use crate::syntax::outline::Body;
use crate::text::{NEWER_KDASM, shown};

/// Comparing a word with more macros than this would be slow.
const MOST_MACROS_COMPARED: usize = 500;

/// The mistake, and the directive that the word is most likely a slip for.
pub(super) fn describe(
    text: &Text<'_>,
    word: Extent,
    operands: Extent,
    macros: &Macros,
) -> (Mistake, Option<&'static Directive>) {
    if let Some(mistake) = known_cause(text, word, operands) {
        return (mistake, None);
    }
    let name = &text[word];
    let kinds = if name.starts_with(b".") {
        "directive or macro"
    } else {
        "instruction or macro"
    };
    let mistake =
        codes::UNKNOWN_STATEMENT.at(word, format!("no {kinds} is called `{}`", shown(name)));
    let directives = DIRECTIVES
        .iter()
        .flat_map(Directive::names)
        .map(|name| -> &str { name });
    let macros = macros
        .names()
        .take(MOST_MACROS_COMPARED)
        .filter_map(|name| str::from_utf8(name).ok());
    let likely = text.log.closest(name, directives.chain(macros));
    let directive = likely.and_then(|likely| Directive::find(likely.as_bytes()));
    (mistake.suggest(likely), directive)
}

/// For `.name` with an `.end_name` further down: the one mistake, and where the text goes on.
pub(super) fn whole_block(text: &Text<'_>, word: Extent, next: usize) -> Option<(Mistake, usize)> {
    let closer = [b".end_", text[word].strip_prefix(b".")?].concat();
    // Each search may read all the rest.
    if text.log.findings().is_flooded() {
        return None;
    }
    let closing = Body::closing_line(text.bytes, next, &closer)?;
    let message = format!("no block is called `{}`", shown(&text[word]));
    let openers = DIRECTIVES
        .iter()
        .filter(|row| row.closer.starts_with(".end_"));
    let likely = text.log.closest(&text[word], openers.map(|row| row.name));
    let mistake = codes::UNKNOWN_STATEMENT.at(word, message).help(NEWER_KDASM);
    text.log.note_missing_text();
    Some((mistake.suggest(likely), closing.next))
}

fn known_cause(text: &Text<'_>, word: Extent, operands: Extent) -> Option<Mistake> {
    let name = &text[word];
    let is_stray = |byte: &u8| !byte.is_ascii() || *byte == b'\\';
    if operands.start() == word.end() && text[operands].first().is_some_and(is_stray) {
        return Some(stray_character(text.bytes, word.end()));
    }
    if text.log.has_missing_text() {
        return Some(codes::CONSEQUENCE.about(""));
    }
    if let Some(opener) = Directive::closed_by(name) {
        let message = format!("`{}` has no `{}` to end", opener.closer, opener.name);
        return Some(codes::UNBALANCED.at(word, message));
    }
    descriptor::find(name.strip_prefix(descriptor::PREFIX.as_bytes())?)?;
    let message = format!("`{}` belongs inside an `.amdhsa_kernel` block", shown(name));
    Some(codes::UNKNOWN_STATEMENT.at(word, message))
}
