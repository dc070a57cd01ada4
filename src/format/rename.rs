//! Gives header fields their current names.

use super::protected::Protected;
use crate::source::{Extent, Source};
use crate::spec::header;
use crate::syntax::line::is_blank;
use crate::syntax::outline::{Block, Item, Outline, Role};
use crate::syntax::token::{Token, tokens};

pub(super) fn header_fields(source: &Source) -> Source {
    let text = source.text();
    let mut renamed = Vec::with_capacity(text.len());
    let mut copied = 0;
    let mut protected = Protected::default();
    for item in Outline::new(text, source.text_start()) {
        let is_protected = protected.covers(text, &item);
        if is_protected || !has_header_settings(&item) {
            continue;
        }
        for name in assigned_names(text, item.code) {
            if let Some(field) = header::find(&text[name]) {
                renamed.extend(&text[copied..name.start()]);
                renamed.extend(field.name.as_bytes());
                copied = name.end();
            }
        }
    }
    renamed.extend(&text[copied..]);
    Source::new(source.path(), renamed)
}

/// Settings can also follow the opening directive on its line.
fn has_header_settings(item: &Item) -> bool {
    match item.role {
        Role::Directive(directive) => Block::opened_by(directive) == Some(Block::Header),
        role => matches!(role, Role::HeaderSetting),
    }
}

/// The `name` of each `name = value`, unless it is a parameter or is pasted to one.
fn assigned_names(text: &[u8], code: Extent) -> impl Iterator<Item = Extent> {
    let stands_alone = move |name: &Extent| {
        let before = text[code.start()..name.start()].last();
        before.is_none_or(|&byte| byte == b',' || is_blank(byte))
    };
    let all = tokens(text, code);
    all.clone()
        .zip(all.skip(1))
        .filter(|(_, (next, _))| *next == Token::Assign)
        .map(|((_, name), _)| name)
        .filter(stands_alone)
}
