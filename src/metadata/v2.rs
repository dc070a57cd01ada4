//! What the v2 note keeps of a block: its keys in the schema's order, less those that say nothing.

use super::node::{Node, Value};
use crate::spec::{Content, Key, Level, Release, Schema};

/// The tree must have been checked.
pub(super) fn normalise(root: Node<'_>, release: Release) -> Node<'_> {
    normalise_map(root, Level::Top, release)
}

fn normalise_map(map: Node<'_>, level: Level, release: Release) -> Node<'_> {
    let at = map.at;
    let mut given = match map.value {
        Value::Map(pairs) => pairs,
        _ => Vec::new(),
    };
    let mut kept = Vec::with_capacity(given.len());
    for (name, key) in Key::at(level, Schema::V2) {
        if !key.kept_by.contains(release) {
            continue;
        }
        let position = given.iter().position(|(given, _)| given.is(name));
        let value = match (position, key.content) {
            (Some(index), _) => given.swap_remove(index).1,
            (None, Content::Map(_)) => Node::new(Value::Nil, at),
            (None, Content::Integer { .. }) if key.required_in_v2 => {
                Node::new(Value::Unsigned(0), at)
            }
            (None, _) => continue,
        };
        let value = normalise_value(value, key.content, release);
        if key.required_in_v2 || !is_left_out(&value, key) {
            kept.push((Node::text(name.as_bytes(), at), value));
        }
    }
    Node::new(Value::Map(kept), at)
}

fn normalise_value(node: Node<'_>, content: Content, release: Release) -> Node<'_> {
    match (content, node.value) {
        (Content::Map(level), value) => normalise_map(Node::new(value, node.at), level, release),
        (Content::Maps(level), Value::List(items)) => {
            let maps = items
                .into_iter()
                .map(|item| normalise_map(item, level, release));
            Node::new(Value::List(maps.collect()), node.at)
        }
        (_, value) => Node::new(value, node.at),
    }
}

pub(super) fn is_left_out(value: &Node, key: &Key) -> bool {
    match (&value.value, key.content) {
        (Value::Map(_), Content::Map(Level::DebugProps)) => {
            value.get(Key::DEBUGGER_ABI_VERSION).is_none()
        }
        (Value::Map(pairs), _) => pairs.is_empty(),
        (Value::List(items), _) => items.is_empty(),
        (Value::Text(text), _) => text.is_empty(),
        (Value::Unsigned(number), _) => *number == key.absent,
        (Value::Bool(truth), _) => !truth,
        _ => false,
    }
}
