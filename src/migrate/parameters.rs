//! Renames the macro parameters that newer releases would also replace where they have no backslash.
//!
//! Under `.altmacro`, a parameter `vmcnt` turns `s_waitcnt vmcnt(\vmcnt)` into `s_waitcnt 0(0)`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluation::Trace;
use super::outline::{Item, Outline};
use crate::diagnostic::{Finding, codes};
use crate::edit::Edit;
use crate::expand::{Signature, is_parameter_byte};
use crate::source::Extent;
use crate::spec::{Action, Behaviour, Directive};
use crate::syntax::line::lines;
use crate::syntax::outline::Body;
use crate::syntax::statement::Statement;
use crate::syntax::token::{Token, tokens};
use crate::text::shown;

/// New names by old, for one macro.
type Renames<'a> = FxHashMap<&'a [u8], Vec<u8>>;

/// The edits, and a warning for each new name. The warnings have no place, as the text changes.
pub(super) fn rename_exposed(outline: &Outline<'_>, trace: &Trace) -> (Vec<Edit>, Vec<Finding>) {
    let text = &outline.text[..];
    let (mut edits, mut warnings) = (Vec::new(), Vec::new());
    let mut by_macro: FxHashMap<&[u8], Renames<'_>> = FxHashMap::default();
    for (_, item) in outline.with_action(|action| matches!(action, Action::Macro)) {
        let Ok((name, signature)) = Signature::of_macro(text, item.operands()) else {
            continue;
        };
        let opener = item
            .directive
            .filter(|_| trace.alternate_macros.contains(&name.start()));
        let Some(body) = opener.and_then(|opener| Body::find(text, item.line.next, opener)) else {
            continue;
        };
        let all: FxHashSet<&[u8]> = words(text, body.text).map(|word| &text[word]).collect();
        let mut renames = Renames::default();
        for word in exposed(text, body.text, &signature) {
            renames.entry(&text[word]).or_insert_with(|| {
                let mut new = [&text[word], b"_"].concat();
                while all.contains(&new[..]) || signature.position(&new).is_some() {
                    new.push(b'_');
                }
                warnings.push(*warning(&text[name], &text[word], &new));
                new
            });
        }
        let declarations = words(text, Extent::new(name.end(), item.operands().end()))
            .filter(|word| text[word.start() - 1] != b'=');
        let uses = words(text, body.text).filter(|word| text[word.start() - 1] == b'\\');
        edits.extend(
            declarations
                .chain(uses)
                .filter_map(|word| Some(Edit::replace(word, renames.get(&text[word])?.clone()))),
        );
        by_macro.entry(&text[name]).or_default().extend(renames);
    }
    for item in &outline.items {
        if let Some(renames) = item
            .statement
            .word(text)
            .and_then(|word| by_macro.get(word))
        {
            edits.extend(
                keywords(text, item).filter_map(|word| {
                    Some(Edit::replace(word, renames.get(&text[word])?.clone()))
                }),
            );
        }
    }
    (edits, warnings)
}

fn warning(macro_name: &[u8], old: &[u8], new: &[u8]) -> Box<Finding> {
    let message = format!(
        "the parameter `{}` of `{}` is renamed `{}`",
        shown(old),
        shown(macro_name),
        shown(new)
    );
    let releases = Behaviour::ExtendedMacros.releases();
    codes::VALUE_CHANGED.about(message).help(format!(
        "under `.altmacro`, {releases} would also replace that word where it has no backslash"
    ))
}

/// The runs of characters that could be a parameter's name.
fn words(text: &[u8], within: Extent) -> impl Iterator<Item = Extent> {
    let mut end = within.start();
    text[within]
        .chunk_by(|a, b| is_parameter_byte(*a) == is_parameter_byte(*b))
        .filter_map(move |run| {
            end += run.len();
            is_parameter_byte(run[0]).then(|| Extent::new(end - run.len(), end))
        })
}

/// The bare uses of a parameter's name, apart from those in comments and messages.
fn exposed<'a>(
    text: &'a [u8],
    body: Extent,
    signature: &'a Signature,
) -> impl Iterator<Item = Extent> + 'a {
    let is_message = |code: Extent| {
        let directive = Statement::read(text, code)
            .word(text)
            .and_then(Directive::find);
        directive.is_some_and(|directive| matches!(directive.action, Action::Message(_)))
    };
    let code = lines(&text[..body.end()], body.start())
        .map(|line| line.code)
        .filter(move |code| !is_message(*code));
    code.flat_map(|code| words(text, code)).filter(|word| {
        text[word.start() - 1] != b'\\' && signature.position(&text[*word]).is_some()
    })
}

/// The `name` of each `name=value` in a call.
fn keywords(text: &[u8], call: &Item) -> impl Iterator<Item = Extent> {
    let all = tokens(text, call.operands());
    let pairs = all.clone().zip(all.skip(1));
    pairs
        .filter(|((_, name), (sign, _))| *sign == Token::Assign && text[name.start() - 1] != b'\\')
        .map(|((_, name), _)| name)
}
