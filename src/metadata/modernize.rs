//! Turns the three older forms of metadata into the shape that v3 gave it.

use super::node::{Node, Pair, Value};
use super::scalar;
use super::schema::item_content;
use crate::spec::{Choice, Content, Key, Level, Schema};

/// An older form of metadata in the shape of v3.
pub(crate) struct Modernized {
    /// With v3's keys, values and nesting, in source order and with the source's places.
    pub tree: Node<'static>,
    /// The keys that v3 has no place for, although their values say something.
    pub left_out: Vec<Node<'static>>,
}

/// A scalar that is not of its key's type, such as a macro parameter, stays text.
pub(crate) fn modernize(root: &Node, schema: Schema) -> Modernized {
    let mut modernizer = Modernizer {
        schema,
        arguments_end: None,
        left_out: Vec::new(),
    };
    let tree = modernizer.map(root, Level::Top);
    Modernized {
        tree,
        left_out: modernizer.left_out,
    }
}

struct Modernizer {
    schema: Schema,
    /// Where the last argument ended, if that is known.
    arguments_end: Option<u64>,
    left_out: Vec<Node<'static>>,
}

impl Modernizer {
    fn map(&mut self, map: &Node, level: Level) -> Node<'static> {
        if level == Level::Kernel {
            self.arguments_end = Some(0);
        }
        let mut pairs = Vec::with_capacity(map.pairs().len());
        self.add_pairs(&mut pairs, map, level);
        match level {
            Level::Kernel => name_descriptor(&mut pairs),
            Level::Argument => self.place_argument(&mut pairs),
            _ => {}
        }
        Node::new(Value::Map(pairs), map.at)
    }

    fn add_pairs(&mut self, pairs: &mut Vec<Pair<'static>>, map: &Node, level: Level) {
        for (key, value) in map.pairs() {
            let name = key.as_text().unwrap_or_default();
            let Some(row) = Key::find(level, self.schema, name) else {
                self.leave_out(key, value);
                continue;
            };
            let name = match (row.modern, row.content) {
                (Some(name), _) => name,
                (None, Content::Map(inner @ (Level::Attrs | Level::CodeProps))) => {
                    self.add_pairs(pairs, value, inner);
                    continue;
                }
                // The alignment holds the offset's place until the whole argument is read.
                _ if row == Key::ARG_ALIGN => Key::ARG_OFFSET.name,
                _ => {
                    self.leave_out(key, value);
                    continue;
                }
            };
            let Some(mut value) = self.value(key, value, row.content) else {
                continue;
            };
            let is_log2 = row.log2_in_2017 && self.schema == Schema::CodeObject;
            if is_log2 && let Some(log2 @ ..64) = value.as_u64() {
                value.value = Value::Unsigned(1 << log2);
            }
            pairs.push((Node::text(name.as_bytes(), key.at), value));
        }
    }

    /// `None` if v3 has no such value.
    fn value(&mut self, key: &Node, node: &Node, content: Content) -> Option<Node<'static>> {
        if let Some(content) = item_content(content)
            && matches!(node.value, Value::List(_) | Value::Nil)
        {
            let items = node.items().iter();
            let items = items.filter_map(|item| self.value(key, item, content));
            return Some(Node::new(Value::List(items.collect()), node.at));
        }
        let typed = match (content, &node.value) {
            (Content::Map(level), Value::Map(_)) => return Some(self.map(node, level)),
            (Content::Integer { .. }, Value::Text(text)) => {
                scalar::unsigned(text).map(Value::Unsigned)
            }
            (Content::Bool, Value::Text(text)) => scalar::any_boolean(text).map(Value::Bool),
            (
                Content::Enumeration {
                    choices,
                    free_in_v2,
                    ..
                },
                Value::Text(text),
            ) => match self.choice(choices, text) {
                Some(choice) => Some(Value::Text(choice.modern?.as_bytes().into())),
                None if free_in_v2 && !has_parameter(text) => {
                    self.leave_out(key, node);
                    return None;
                }
                None => None,
            },
            _ => None,
        };
        match typed {
            Some(value) => Some(Node::new(value, node.at)),
            None => Some(owned(node)),
        }
    }

    fn choice(&self, choices: &'static [Choice], text: &[u8]) -> Option<&'static Choice> {
        if self.schema == Schema::Runtime
            && let Some(number) = scalar::unsigned(text)
        {
            return choices.get(usize::try_from(number).ok()?);
        }
        let is_spelled = |choice: &&Choice| choice.v2.is_some_and(|name| name.as_bytes() == text);
        choices.iter().find(is_spelled)
    }

    /// Replaces the alignment with the offset that it leads to.
    fn place_argument(&mut self, pairs: &mut Vec<Pair<'static>>) {
        let number = |key| pairs[position(pairs, key)?].1.as_u64();
        let offset = match (self.arguments_end, number(Key::ARG_OFFSET)) {
            (Some(end), Some(alignment)) => end.checked_next_multiple_of(alignment.max(1)),
            _ => None,
        };
        self.arguments_end = offset.and_then(|offset| offset.checked_add(number(Key::ARG_SIZE)?));
        let Some(index) = position(pairs, Key::ARG_OFFSET) else {
            return;
        };
        match offset {
            Some(offset) => pairs[index].1.value = Value::Unsigned(offset),
            None => _ = pairs.remove(index),
        }
    }

    fn leave_out(&mut self, key: &Node, value: &Node) {
        if says_something(value) {
            self.left_out.push(owned(key));
        }
    }
}

/// v2's `SymbolName` names nothing that exists. The descriptor is called after the kernel.
fn name_descriptor(pairs: &mut Vec<Pair<'static>>) {
    let Some(index) = position(pairs, Key::NAME) else {
        return;
    };
    let (key, name) = &pairs[index];
    let Some(text) = name.as_text() else { return };
    let mut symbol = text.to_vec();
    // In a macro's body, `\name.kd` would be one parameter.
    if has_parameter(text) && !text.ends_with(b"\\()") {
        symbol.extend(b"\\()");
    }
    symbol.extend(b".kd");
    let key = Node::text(Key::SYMBOL.name.as_bytes(), key.at);
    let symbol = Node::text(symbol, name.at);
    match position(pairs, Key::SYMBOL) {
        Some(written) => pairs[written].1.value = symbol.value,
        None => pairs.insert(index + 1, (key, symbol)),
    }
}

fn position(pairs: &[Pair], key: &Key) -> Option<usize> {
    pairs.iter().position(|(name, _)| name.is(key.name))
}

fn has_parameter(text: &[u8]) -> bool {
    text.contains(&b'\\')
}

/// Whether it holds anything but empty text, 0 and false.
fn says_something(node: &Node) -> bool {
    match &node.value {
        Value::Text(text) => {
            !text.is_empty()
                && scalar::unsigned(text) != Some(0)
                && scalar::any_boolean(text) != Some(false)
        }
        Value::List(items) => items.iter().any(says_something),
        Value::Map(pairs) => pairs.iter().any(|(_, value)| says_something(value)),
        _ => false,
    }
}

fn owned(node: &Node) -> Node<'static> {
    node.to_static(&mut |at| at)
}
