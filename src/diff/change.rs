//! One thing that differs between two builds of a kernel.

use std::fmt;

use serde::Serialize;

/// A figure, field, argument or metadata key, with its two values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// What kind of thing it is.
    pub subject: Subject,
    /// Such as `vgprs`, `ieee_mode`, `argument 2` or `.max_flat_workgroup_size`. It is printable.
    pub name: String,
    /// `None` if the old kernel lacks it.
    pub old: Option<Value>,
    /// `None` if the new kernel lacks it.
    pub new: Option<Value>,
}

/// What a [`Change`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Subject {
    /// One of the figures that a [`Gate`](super::Gate) can name.
    Figure,
    /// The target id, or whether there is a header or a descriptor.
    Format,
    /// A field of the header or descriptor.
    Field,
    /// An entry of the metadata's `.args`.
    Argument,
    /// Any other key of the kernel's metadata.
    Metadata,
}

/// One side of a [`Change`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// A count, a size or a field's bits.
    Number(i128),
    /// Anything else, in printable words.
    Text(Box<str>),
}

impl Change {
    /// `None` if the two values are the same.
    pub(super) fn of<T: Into<Value> + PartialEq>(
        subject: Subject,
        name: &str,
        [old, new]: [Option<T>; 2],
    ) -> Option<Self> {
        (old != new).then(|| Self {
            subject,
            name: name.to_owned(),
            old: old.map(T::into),
            new: new.map(T::into),
        })
    }
}

impl From<i128> for Value {
    fn from(number: i128) -> Self {
        Self::Number(number)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// Such as `vgprs: 24 -> 40`.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [old, new] = [&self.old, &self.new]
            .map(|side| side.as_ref().map_or("none".to_owned(), Value::to_string));
        write!(f, "{}: {old} -> {new}", self.name)
    }
}
