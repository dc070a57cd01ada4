//! Kernel metadata in each of its forms: the YAML of a block, the payload of a note, and a tree.
//!
//! Up to code object v2 a note holds YAML; from v3 on, and for PAL, it holds MessagePack.

mod modernize;
mod msgpack;
mod node;
mod pal;
mod scalar;
mod schema;
mod v2;
mod yaml;

use std::borrow::Cow;

use bstr::ByteSlice;

pub(crate) use modernize::modernize;
pub(crate) use node::{Node, Value};
pub(crate) use yaml::{read as read_yaml, string_scalar};

use crate::diagnostic::Fault;
use crate::spec::{Release, Schema};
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

/// The payload of the note for a block whose comments are blanked, or all of its mistakes.
pub(crate) fn encode(schema: Schema, yaml: &[u8], release: Release) -> Result<Vec<u8>, Vec<Fault>> {
    if matches!(schema, Schema::Runtime | Schema::CodeObject) {
        return Ok(yaml.replace("\r\n", "\n").replace("\r", "\n"));
    }
    let mut root = read_yaml(yaml, release).map_err(|fault| vec![fault])?;
    let faults = schema::conform(&mut root, schema, yaml, release);
    if !faults.is_empty() {
        return Err(faults);
    }
    Ok(match schema {
        Schema::V2 => yaml::write(&v2::normalise(root, release), yaml::Style::note(release)),
        _ => msgpack::write(&mut root, release),
    })
}

/// A block as a typed tree with the key names of v3, whatever mistakes it has apart from its syntax.
pub(crate) fn tree(schema: Schema, yaml: &[u8], release: Release) -> Option<Node<'_>> {
    let mut root = read_yaml(yaml, release).ok()?;
    if !is_message_pack(schema) {
        return Some(modernize(&root, schema).0);
    }
    schema::conform(&mut root, schema, yaml, release);
    Some(root)
}

/// A note's payload as a tree with the key names of v3.
pub(crate) fn decode(schema: Schema, payload: &[u8]) -> Option<Node<'_>> {
    if is_message_pack(schema) {
        return msgpack::read(payload);
    }
    let root = read_yaml(payload.trim_end_with(|last| last == '\0'), Release::LATEST).ok()?;
    (!root.entries().is_empty()).then(|| modernize(&root, schema).0)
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
    let is_faithful = encode(schema, &without_comments(&text), release).ok()? == payload;
    (is_faithful && stays_in_its_block(&text)).then(|| String::from_utf8(text).ok())?
}

fn is_message_pack(schema: Schema) -> bool {
    matches!(schema, Schema::Modern | Schema::Pal)
}

/// Whether the text is whole lines that neither close a block nor command a terminal.
fn stays_in_its_block(text: &[u8]) -> bool {
    let is_inert =
        |line: line::Line| !line.is_unterminated && !text[line.code].starts_with(b".end");
    text.ends_with(b"\n")
        && !text
            .chars()
            .any(|character| character.is_control() && !matches!(character, '\n' | '\t'))
        && line::lines(text, 0).all(is_inert)
}

#[cfg(test)]
mod tests;
