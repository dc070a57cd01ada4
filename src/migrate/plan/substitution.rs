//! The words that the arguments in the text can make of a word with parameters in it.

use crate::expand::{Signature, is_parameter_byte};
use crate::migrate::program::{Item, Program};
use crate::source::Extent;
use crate::spec::{Action, Repeat};

/// Parameters that are filled in for one word, so that a recursive macro comes to an end.
const MOST_STEPS: usize = 2000;

/// Each whole word, with the call or the `.irp` that gives its last part.
pub(super) fn completions<'a>(
    program: &'a Program,
    item: &'a Item,
    word: &[u8],
) -> Vec<(&'a Item, Vec<u8>)> {
    let (mut whole, mut pending) = (Vec::new(), vec![(item, word.to_vec())]);
    for _ in 0..MOST_STEPS {
        let Some((place, word)) = pending.pop() else {
            break;
        };
        if !word.contains(&b'\\') {
            whole.push((place, word));
        } else if let Some(template) = program.template_around(place) {
            pending.extend(expansions(program, template, &word));
        }
    }
    whole
}

/// What one macro or repetition makes of a word in its body.
fn expansions<'a>(
    program: &'a Program,
    template: &'a Item,
    word: &[u8],
) -> Vec<(&'a Item, Vec<u8>)> {
    match template.action() {
        Some(Action::Macro) => {
            let Ok((_, signature)) = Signature::of_macro(&program.text, template.operands()) else {
                return Vec::new();
            };
            let expand = |call: &'a Item| {
                let given = arguments(program, call.operands());
                let defaults = arguments(program, template.operands());
                let value_of = |name: &[u8]| {
                    let position = signature.position(name)?;
                    let plain = given.get(position).filter(|it| !it.contains(&b'='));
                    by_keyword(&given, name)
                        .or(plain.copied())
                        .or(by_keyword(&defaults, name))
                };
                (call, substituted(word, value_of))
            };
            program
                .calls(program.macro_name(template))
                .map(expand)
                .collect()
        }
        Some(Action::Repeat(Repeat::Values)) => {
            let all = arguments(program, template.operands());
            let expand = |value: &&[u8]| {
                (
                    template,
                    substituted(word, |name| (name == all[0]).then_some(*value)),
                )
            };
            all.iter().skip(1).map(expand).collect()
        }
        _ => vec![(template, word.to_vec())],
    }
}

fn arguments(program: &Program, operands: Extent) -> Vec<&[u8]> {
    let parts = program
        .bytes(operands)
        .split(|byte| matches!(byte, b',' | b' ' | b'\t'));
    parts.filter(|part| !part.is_empty()).collect()
}

fn by_keyword<'a>(arguments: &[&'a [u8]], name: &[u8]) -> Option<&'a [u8]> {
    arguments
        .iter()
        .find_map(|it| it.strip_prefix(name)?.strip_prefix(b"="))
}

/// A parameter with no value stays. `\()` goes once no parameter is left to be set apart.
fn substituted<'a>(word: &[u8], value_of: impl Fn(&[u8]) -> Option<&'a [u8]>) -> Vec<u8> {
    let mut parts = word.split(|byte| *byte == b'\\');
    let mut result = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        let length = part
            .iter()
            .take_while(|byte| is_parameter_byte(**byte))
            .count();
        match (part.strip_prefix(b"()"), value_of(&part[..length])) {
            (Some(rest), _) if !result.contains(&b'\\') => result.extend(rest),
            (None, Some(value)) => result.extend([value, &part[length..]].concat()),
            _ => result.extend([b"\\", part].concat()),
        }
    }
    result
}
