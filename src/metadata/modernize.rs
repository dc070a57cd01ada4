//! Turns the three older forms of metadata into the shape that v3 gave it.

use super::node::{Node, Value};
use super::scalar;
use super::schema::item_content;
use crate::spec::{Choice, Content, Key, Level, Schema};

type Entry = (Node<'static>, Node<'static>);

/// The tree with v3's keys, values and nesting, in source order and with the source's places; and
/// the keys that v3 has no place for although their values say something.
///
/// A scalar that is not of its key's type, such as a macro parameter, stays text.
pub(crate) fn modernize(root: &Node, schema: Schema) -> (Node<'static>, Vec<Node<'static>>) {
    let mut port = Port {
        schema,
        next_offset: None,
        homeless: Vec::new(),
    };
    (port.map(root, Level::Top), port.homeless)
}

struct Port {
    schema: Schema,
    /// Where the last argument ended, if that is known.
    next_offset: Option<u64>,
    homeless: Vec<Node<'static>>,
}

impl Port {
    fn map(&mut self, map: &Node, level: Level) -> Node<'static> {
        if level == Level::Kernel {
            self.next_offset = Some(0);
        }
        let mut entries = Vec::with_capacity(map.entries().len());
        self.add_entries(&mut entries, map, level);
        match level {
            Level::Kernel => name_descriptor(&mut entries),
            Level::Argument => self.place_argument(&mut entries),
            _ => {}
        }
        Node::new(Value::Map(entries), map.at)
    }

    fn add_entries(&mut self, entries: &mut Vec<Entry>, map: &Node, level: Level) {
        for (key, value) in map.entries() {
            let Some(row) = key
                .as_text()
                .and_then(|name| Key::find(level, self.schema, name))
            else {
                self.leave_out(key, value);
                continue;
            };
            let name = match (row.modern, row.content) {
                (Some(name), _) => name,
                (None, Content::Map(inner @ (Level::Attrs | Level::CodeProps))) => {
                    self.add_entries(entries, value, inner);
                    continue;
                }
                // The alignment holds the offset's place until the whole argument is read.
                (None, _) if level == Level::Argument => ".offset",
                (None, _) => {
                    self.leave_out(key, value);
                    continue;
                }
            };
            let Some(mut value) = self.value(key, value, row.content) else {
                continue;
            };
            if let (true, Some(log2 @ ..64)) = (
                row.log2_in_2017 && self.schema == Schema::CodeObject,
                value.as_u64(),
            ) {
                value.value = Value::Unsigned(1 << log2);
            }
            entries.push((Node::text(name.as_bytes(), key.at), value));
        }
    }

    fn value(&mut self, key: &Node, node: &Node, content: Content) -> Option<Node<'static>> {
        let typed = match (content, item_content(content), &node.value) {
            (Content::Map(level), _, Value::Map(_)) => return Some(self.map(node, level)),
            (_, Some(content), Value::List(_) | Value::Nil) => Some(Value::List(
                node.items()
                    .iter()
                    .filter_map(|item| self.value(key, item, content))
                    .collect(),
            )),
            (Content::Integer { .. }, _, Value::Text(text)) => {
                scalar::unsigned(text).map(Value::Unsigned)
            }
            (Content::Bool, _, Value::Text(text)) => scalar::any_boolean(text).map(Value::Bool),
            (
                Content::Enumeration {
                    choices,
                    free_in_v2,
                    ..
                },
                _,
                Value::Text(text),
            ) => match self.choice(choices, text) {
                Some(choice) => Some(Value::Text(choice.modern?.as_bytes().into())),
                None if free_in_v2 && !text.contains(&b'\\') => {
                    self.leave_out(key, node);
                    return None;
                }
                None => None,
            },
            _ => None,
        };
        Some(typed.map_or_else(|| owned(node), |value| Node::new(value, node.at)))
    }

    fn choice(&self, choices: &'static [Choice], text: &[u8]) -> Option<&'static Choice> {
        match scalar::unsigned(text).filter(|_| self.schema == Schema::Runtime) {
            Some(number) => choices.get(usize::try_from(number).ok()?),
            None => choices
                .iter()
                .find(|choice| choice.v2.is_some_and(|name| name.as_bytes() == text)),
        }
    }

    /// Replaces the alignment with the offset that it leads to.
    fn place_argument(&mut self, entries: &mut Vec<Entry>) {
        let number = |name| entries.iter().find(|(key, _)| key.is(name))?.1.as_u64();
        let offset = self
            .next_offset
            .and_then(|end| end.checked_next_multiple_of(number(".offset")?.max(1)));
        self.next_offset = offset.and_then(|offset| offset.checked_add(number(".size")?));
        match (
            entries.iter().position(|(key, _)| key.is(".offset")),
            offset,
        ) {
            (Some(index), Some(offset)) => entries[index].1.value = Value::Unsigned(offset),
            _ => entries.retain(|(key, _)| !key.is(".offset")),
        }
    }

    fn leave_out(&mut self, key: &Node, value: &Node) {
        if says_something(value) {
            self.homeless.push(owned(key));
        }
    }
}

/// v2's `SymbolName` names nothing that exists. The descriptor is called after the kernel.
fn name_descriptor(entries: &mut Vec<Entry>) {
    let Some(index) = entries.iter().position(|(key, _)| key.is(".name")) else {
        return;
    };
    let (key, name) = &entries[index];
    let Some(text) = name.as_text() else { return };
    // In a macro's body, `\name.kd` would be one parameter.
    let ends_in_parameter = text.contains(&b'\\') && !text.ends_with(b"\\()");
    let symbol = [
        text,
        if ends_in_parameter {
            b"\\().kd"
        } else {
            b".kd"
        },
    ]
    .concat();
    let added = (
        Node::text(&b".symbol"[..], key.at),
        Node::text(symbol, name.at),
    );
    match entries.iter_mut().find(|(key, _)| key.is(".symbol")) {
        Some((_, written)) => written.value = added.1.value,
        None => entries.insert(index + 1, added),
    }
}

fn says_something(node: &Node) -> bool {
    match &node.value {
        Value::Text(text) => {
            !text.is_empty()
                && scalar::unsigned(text) != Some(0)
                && scalar::any_boolean(text) != Some(false)
        }
        _ => node
            .items()
            .iter()
            .chain(node.entries().iter().map(|(_, value)| value))
            .any(says_something),
    }
}

fn owned(node: &Node) -> Node<'static> {
    node.clone().into_owned(&mut |at| at)
}
