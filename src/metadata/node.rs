//! The tree that every form of metadata is read into.

use std::borrow::Cow;

use bstr::ByteSlice;
use serde::{Serialize, Serializer};

use crate::source::Extent;
use crate::spec::Key;

#[derive(Clone, Debug)]
pub(crate) struct Node<'a> {
    pub value: Value<'a>,
    /// Covers a scalar's tag and quotes. Empty in a tree that was read from MessagePack.
    pub at: Extent,
    pub(super) tag: Tag,
}

#[derive(Clone, Debug)]
pub(crate) enum Value<'a> {
    Nil,
    Bool(bool),
    Unsigned(u64),
    Negative(i64),
    Float(f64),
    Text(Cow<'a, [u8]>),
    List(Vec<Node<'a>>),
    Map(Vec<Pair<'a>>),
}

/// A key and its value.
pub(crate) type Pair<'a> = (Node<'a>, Node<'a>);

/// The type that a scalar's YAML tag asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tag {
    None,
    Nil,
    Bool,
    Integer,
    Float,
    String,
}

impl<'a> Node<'a> {
    pub fn new(value: Value<'a>, at: Extent) -> Self {
        Self {
            value,
            at,
            tag: Tag::None,
        }
    }

    pub fn text(text: impl Into<Cow<'a, [u8]>>, at: Extent) -> Self {
        Self::new(Value::Text(text.into()), at)
    }

    /// The value of a key, in a map that has the names of v3.
    pub fn get(&self, key: &Key) -> Option<&Self> {
        self.named(key.name)
    }

    /// Empty unless the key holds a list.
    pub fn items_of(&self, key: &Key) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    pub fn named(&self, name: &str) -> Option<&Self> {
        let (_, value) = self.pairs().iter().find(|(key, _)| key.is(name))?;
        Some(value)
    }

    /// Whether this is the string `text`.
    pub fn is(&self, text: &str) -> bool {
        self.as_text() == Some(text.as_bytes())
    }

    pub fn as_u64(&self) -> Option<u64> {
        match self.value {
            Value::Unsigned(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&[u8]> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Text that outlives the tree, as all does that was read from MessagePack.
    pub fn as_borrowed_text(&self) -> Option<&'a [u8]> {
        match self.value {
            Value::Text(Cow::Borrowed(text)) => Some(text),
            _ => None,
        }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// Empty unless this is a map.
    pub fn pairs(&self) -> &[Pair<'a>] {
        match &self.value {
            Value::Map(pairs) => pairs,
            _ => &[],
        }
    }

    /// A copy that borrows nothing, with every place moved through `relocate`.
    pub fn to_static(&self, relocate: &mut dyn FnMut(Extent) -> Extent) -> Node<'static> {
        let at = relocate(self.at);
        let mut copy = |node: &Self| node.to_static(relocate);
        let value = match &self.value {
            Value::Nil => Value::Nil,
            Value::Bool(truth) => Value::Bool(*truth),
            Value::Unsigned(number) => Value::Unsigned(*number),
            Value::Negative(number) => Value::Negative(*number),
            Value::Float(number) => Value::Float(*number),
            Value::Text(text) => Value::Text(Cow::Owned(text.to_vec())),
            Value::List(items) => Value::List(items.iter().map(copy).collect()),
            Value::Map(pairs) => {
                let pairs = pairs.iter().map(|(key, value)| (copy(key), copy(value)));
                Value::Map(pairs.collect())
            }
        };
        Node {
            value,
            at,
            tag: self.tag,
        }
    }

    /// A scalar as text, for formats whose keys are strings.
    fn name(&self) -> Cow<'_, str> {
        match &self.value {
            Value::Text(text) => text.to_str_lossy(),
            Value::Bool(truth) => truth.to_string().into(),
            Value::Unsigned(number) => number.to_string().into(),
            Value::Negative(number) => number.to_string().into(),
            Value::Float(number) => number.to_string().into(),
            Value::Nil | Value::List(_) | Value::Map(_) => "".into(),
        }
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Nil => serializer.serialize_unit(),
            Value::Bool(truth) => serializer.serialize_bool(*truth),
            Value::Unsigned(number) => serializer.serialize_u64(*number),
            Value::Negative(number) => serializer.serialize_i64(*number),
            Value::Float(number) => serializer.serialize_f64(*number),
            Value::Text(text) => serializer.serialize_str(&text.to_str_lossy()),
            Value::List(items) => serializer.collect_seq(items),
            Value::Map(pairs) => {
                serializer.collect_map(pairs.iter().map(|(key, value)| (key.name(), value)))
            }
        }
    }
}
