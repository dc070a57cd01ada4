//! Writes a tree in llvm-mc's layout.

use bstr::ByteVec;

use super::spelling::{Quotes, needs_tag};
use crate::metadata::node::{Node, Value};
use crate::spec::{Behaviour, Release, Schema};

/// A key and its colon are padded to this width.
const KEY_WIDTH: usize = 17;
const INDENT: usize = 2;

#[derive(Clone, Copy)]
pub(in crate::metadata) struct Style {
    schema: Schema,
    release: Release,
    is_source: bool,
}

impl Style {
    /// For the payload of a v2 note.
    pub fn note(release: Release) -> Self {
        Self {
            schema: Schema::V2,
            release,
            is_source: false,
        }
    }

    /// For the body of a block, which the assembler's lexer reads first.
    pub fn source(schema: Schema, release: Release) -> Self {
        Self {
            schema,
            release,
            is_source: true,
        }
    }
}

pub(in crate::metadata) fn write(root: &Node, style: Style) -> Vec<u8> {
    let mut writer = Writer {
        out: b"---\n".to_vec(),
        style,
    };
    writer.node(root, 0);
    writer.out.extend(b"\n...\n");
    writer.out
}

struct Writer {
    out: Vec<u8>,
    style: Style,
}

impl Writer {
    /// Starts where the output is, which is at `column` unless the node takes one line.
    fn node(&mut self, node: &Node, column: usize) {
        if self.takes_one_line(node) {
            return self.inline(node, false);
        }
        for (index, item) in node.items().iter().enumerate() {
            self.new_line_if(index > 0, column);
            self.out.extend(b"- ");
            self.node(item, column + INDENT);
        }
        for (index, (key, value)) in node.pairs().iter().enumerate() {
            self.new_line_if(index > 0, column);
            let start = self.out.len();
            self.inline(key, true);
            self.out.push(b':');
            let is_inline = self.takes_one_line(value);
            if is_inline || self.style.release.has(Behaviour::YamlPadsEveryKey) {
                self.out
                    .resize((start + KEY_WIDTH).max(self.out.len() + 1), b' ');
            }
            self.new_line_if(!is_inline, column + INDENT);
            self.node(value, column + INDENT);
        }
    }

    fn new_line_if(&mut self, is_wanted: bool, column: usize) {
        if is_wanted {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + column, b' ');
        }
    }

    fn takes_one_line(&self, node: &Node) -> bool {
        match node.items().first() {
            Some(first) => self.style.schema == Schema::V2 && first.as_u64().is_some(),
            None => node.pairs().is_empty(),
        }
    }

    fn inline(&mut self, node: &Node, is_key: bool) {
        let Style {
            schema,
            release,
            is_source,
        } = self.style;
        match &node.value {
            Value::Nil => self.out.extend(b"!nil ''"),
            Value::Bool(truth) => self.out.push_str(truth.to_string()),
            Value::Unsigned(number @ 1..) if schema == Schema::Pal => {
                self.out.push_str(format!("{number:#x}"))
            }
            Value::Unsigned(number) => self.out.push_str(number.to_string()),
            Value::Negative(number) => self.out.push_str(number.to_string()),
            Value::Float(number) => self.out.push_str(format!("{number:?}")),
            Value::Text(text) => {
                if schema != Schema::V2 && !is_key && needs_tag(text) {
                    self.out.extend(b"!str ");
                }
                let quotes = if is_source {
                    Quotes::in_source(text, release)
                } else {
                    Quotes::usual(text, release)
                };
                quotes.write(&mut self.out, text, is_source);
            }
            Value::List(items) if schema == Schema::V2 => {
                self.out.extend(b"[ ");
                for (index, item) in items.iter().enumerate() {
                    self.out.push_str(if index > 0 { ", " } else { "" });
                    self.inline(item, false);
                }
                self.out.extend(b" ]");
            }
            Value::List(_) => self.out.extend(b"[]"),
            Value::Map(_) => self.out.extend(b"{}"),
        }
    }
}
