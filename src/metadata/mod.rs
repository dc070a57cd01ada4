//! Kernel metadata in each of its forms: the YAML of a block, the payload of a note, and a tree.
//!
//! Up to code object v2 a note holds YAML; from v3 on, and for PAL, it holds MessagePack.

mod document;
mod editor;
mod modernize;
mod msgpack;
mod node;
mod pal;
mod scalar;
mod schema;
mod subset;
mod v2;
mod yaml;

use std::borrow::Cow;

use bstr::ByteSlice;

pub(crate) use document::{Document, is_copied};
pub(crate) use editor::{Editor, Setting, Slot};
pub(crate) use modernize::modernize;
pub(crate) use msgpack::read as read_message_pack;
pub(crate) use node::{Node, Value};
pub(crate) use schema::is_slip_for;
pub(crate) use subset::with_kernels;
pub(crate) use yaml::{read as read_yaml, string_scalar};

use crate::spec::{Key, Release, Schema};
use crate::syntax::line;

const BLOCK_COMMENT_HELP: &str = "`/* */` is no comment in metadata; use `;` or `#`";

/// Blanks what the assembler's lexer drops, so that offsets stay. `/* */` is text to it here.
pub(crate) fn without_comments(body: &[u8]) -> Cow<'_, [u8]> {
    let mut text = Cow::Borrowed(body);
    if memchr::memchr3(b';', b'/', b'#', body).is_some() {
        for line in line::lines(body, 0).filter(|line| line.comment < line.end) {
            text.to_mut()[line.comment..line.end].fill(b' ');
        }
    }
    text
}

/// A note's payload as a tree with the key names of v3.
pub(crate) fn decode(schema: Schema, payload: &[u8]) -> Option<Node<'_>> {
    if is_message_pack(schema) {
        return msgpack::read(payload);
    }
    let root = read_yaml(payload.trim_end_with(|last| last == '\0'), Release::LATEST).ok()?;
    if root.pairs().is_empty() {
        return None;
    }
    Some(modernize(&root, schema).tree)
}

/// `amdhsa.target` of a MessagePack note, without decoding its kernels, which may be thousands.
pub(crate) fn target_string(payload: &[u8]) -> Option<&str> {
    let key = Key::TARGET.name_in(Schema::Modern)?;
    // LLVM sorts the keys, so this one is near the end.
    let value = &payload[payload.rfind(key)? + key.len()..];
    match msgpack::read(value)?.value {
        Value::Text(Cow::Borrowed(text)) => text.to_str().ok(),
        _ => None,
    }
}

/// The body of a block that assembles to exactly this payload, if there is one.
pub(crate) fn print(schema: Schema, payload: &[u8], release: Release) -> Option<String> {
    let text = match schema {
        Schema::Runtime | Schema::CodeObject => payload.to_vec(),
        Schema::V2 => {
            let mut root = read_yaml(payload, release).ok()?;
            schema::conform(&mut root, schema, payload, release);
            yaml::write(&root, yaml::Style::source(schema, release))
        }
        Schema::Modern | Schema::Pal => yaml::write(
            &msgpack::read(payload)?,
            yaml::Style::source(schema, release),
        ),
    };
    let again = Document::parse(schema, &without_comments(&text), release).into_payload();
    if again.ok()? != payload || !stays_in_its_block(&text) {
        return None;
    }
    String::from_utf8(text).ok()
}

/// The body of a block with the contents of a PAL note, for one that [`print`] cannot give exactly.
///
/// A compiler leaves out an empty `.registers`, which the assembler adds. The text can stand in a
/// branch that is not taken.
pub(crate) fn print_pal_contents(payload: &[u8], release: Release) -> Option<String> {
    let style = yaml::Style::source(Schema::Pal, release);
    let text = yaml::write(&msgpack::read(payload)?, style);
    let block = without_comments(&text);
    let assembles = Document::parse(Schema::Pal, &block, release)
        .into_payload()
        .is_ok();
    let is_conditional = |line: line::Line| {
        let code = text.as_slice()[line.code].to_ascii_lowercase();
        [".if", ".else", ".end"]
            .iter()
            .any(|start| code.starts_with_str(start))
    };
    if !assembles || !stays_in_its_block(&text) || line::lines(&text, 0).any(is_conditional) {
        return None;
    }
    String::from_utf8(text).ok()
}

fn is_message_pack(schema: Schema) -> bool {
    matches!(schema, Schema::Modern | Schema::Pal)
}

/// Whether the text is whole lines that neither close a block nor command a terminal.
fn stays_in_its_block(text: &[u8]) -> bool {
    let is_control = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    let ends_block =
        |line: line::Line| line.is_unterminated || text[line.code].starts_with(b".end");
    text.ends_with(b"\n") && !text.chars().any(is_control) && !line::lines(text, 0).any(ends_block)
}

#[cfg(test)]
mod tests;
