//! Trees to and from MessagePack.

use std::cmp::Ordering;

use rmp::Marker;
use rmp::encode::{self, ByteBuf};

use super::node::{Node, Value};
use crate::limits;
use crate::source::Extent;
use crate::spec::{Behaviour, Release};

/// Entries that a list or map is given room for before they are seen to exist.
const TRUSTED_LENGTH: usize = 64;

/// The tree as llvm-mc encodes it: keys sorted, and everything in its shortest form.
pub(super) fn write(root: &mut Node, release: Release) -> Vec<u8> {
    let mut bytes = ByteBuf::new();
    write_node(&mut bytes, root, release.has(Behaviour::YamlFloats));
    bytes.into_vec()
}

fn write_node(out: &mut ByteBuf, node: &mut Node, has_floats: bool) {
    let is_single =
        |number: f64| (f64::from(f32::MIN_POSITIVE)..=f64::from(f32::MAX)).contains(&number.abs());
    // Writing to memory cannot fail.
    match &mut node.value {
        Value::Bool(truth) => _ = encode::write_bool(out, *truth),
        Value::Unsigned(number) => _ = encode::write_uint(out, *number),
        Value::Negative(number) => _ = encode::write_sint(out, *number),
        Value::Float(number) if has_floats && is_single(*number) => {
            _ = encode::write_f32(out, *number as f32)
        }
        Value::Float(number) if has_floats => _ = encode::write_f64(out, *number),
        Value::Nil | Value::Float(_) => _ = encode::write_nil(out),
        Value::Text(text) => {
            _ = encode::write_str_len(out, text.len() as u32);
            out.as_mut_vec().extend_from_slice(text);
        }
        Value::List(items) => {
            _ = encode::write_array_len(out, items.len() as u32);
            items
                .iter_mut()
                .for_each(|item| write_node(out, item, has_floats));
        }
        Value::Map(entries) => {
            entries.sort_by(|(a, _), (b, _)| key_order(&a.value, &b.value));
            entries.dedup_by(|(a, _), (b, _)| key_order(&a.value, &b.value).is_eq());
            _ = encode::write_map_len(out, entries.len() as u32);
            for (key, value) in entries {
                write_node(out, key, has_floats);
                write_node(out, value, has_floats);
            }
        }
    }
}

fn key_order(a: &Value, b: &Value) -> Ordering {
    let rank = |value: &Value| match value {
        Value::Negative(_) => 0,
        Value::Unsigned(_) => 1,
        Value::Nil => 2,
        Value::Bool(_) => 3,
        Value::Float(_) => 4,
        Value::Text(_) | Value::List(_) | Value::Map(_) => 5,
    };
    match (a, b) {
        (Value::Text(a), Value::Text(b)) => a.cmp(b),
        (Value::Unsigned(a), Value::Unsigned(b)) => a.cmp(b),
        (Value::Negative(a), Value::Negative(b)) => a.cmp(b),
        (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
        (Value::Float(a), Value::Float(b)) => a.total_cmp(b),
        _ => rank(a).cmp(&rank(b)),
    }
}

/// The first value in the payload, unless it is cut short, past a limit, or binary or extension data.
pub(crate) fn read(payload: &[u8]) -> Option<Node<'_>> {
    let (mut reader, mut root) = (
        Reader {
            rest: payload,
            nodes_left: limits::METADATA_NODES.most,
        },
        blank(),
    );
    reader
        .fill(&mut root, limits::METADATA_NESTING.most)
        .map(|()| root)
}

fn blank<'a>() -> Node<'a> {
    Node::new(Value::Nil, Extent::default())
}

struct Reader<'a> {
    rest: &'a [u8],
    nodes_left: usize,
}

impl<'a> Reader<'a> {
    /// Nodes are filled where they will stay: moving each one up the call stack took a fifth of a dump.
    fn fill(&mut self, node: &mut Node<'a>, levels_left: usize) -> Option<()> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        let signed =
            |number: i64| u64::try_from(number).map_or(Value::Negative(number), Value::Unsigned);
        let marker = Marker::from_u8(u8::from_be_bytes(self.take()?));
        node.value = match marker {
            Marker::Null => Value::Nil,
            Marker::True => Value::Bool(true),
            Marker::False => Value::Bool(false),
            Marker::FixPos(number) => Value::Unsigned(number.into()),
            Marker::U8 => Value::Unsigned(u8::from_be_bytes(self.take()?).into()),
            Marker::U16 => Value::Unsigned(u16::from_be_bytes(self.take()?).into()),
            Marker::U32 => Value::Unsigned(u32::from_be_bytes(self.take()?).into()),
            Marker::U64 => Value::Unsigned(u64::from_be_bytes(self.take()?)),
            Marker::FixNeg(number) => signed(number.into()),
            Marker::I8 => signed(i8::from_be_bytes(self.take()?).into()),
            Marker::I16 => signed(i16::from_be_bytes(self.take()?).into()),
            Marker::I32 => signed(i32::from_be_bytes(self.take()?).into()),
            Marker::I64 => signed(i64::from_be_bytes(self.take()?)),
            Marker::F32 => Value::Float(f32::from_be_bytes(self.take()?).into()),
            Marker::F64 => Value::Float(f64::from_be_bytes(self.take()?)),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                let length = self.length(marker)?;
                Value::Text(self.rest.split_off(..length)?.into())
            }
            Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
                let inner = levels_left.checked_sub(1)?;
                Value::List(self.repeat(marker, blank, |reader, item| reader.fill(item, inner))?)
            }
            Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
                let inner = levels_left.checked_sub(1)?;
                let fill = |reader: &mut Self, (key, value): &mut _| {
                    reader.fill(key, 0)?;
                    reader.fill(value, inner)
                };
                Value::Map(self.repeat(marker, || (blank(), blank()), fill)?)
            }
            _ => return None,
        };
        Some(())
    }

    fn repeat<T>(
        &mut self,
        marker: Marker,
        blank: impl Fn() -> T,
        fill: impl Fn(&mut Self, &mut T) -> Option<()>,
    ) -> Option<Vec<T>> {
        let length = self.length(marker)?;
        let mut all = Vec::with_capacity(length.min(TRUSTED_LENGTH));
        while all.len() < length {
            let filled = all.len();
            all.resize_with(length.min(filled + TRUSTED_LENGTH), &blank);
            all[filled..]
                .iter_mut()
                .try_for_each(|slot| fill(self, slot))?;
        }
        Some(all)
    }

    fn length(&mut self, marker: Marker) -> Option<usize> {
        Some(match marker {
            Marker::FixStr(length) | Marker::FixArray(length) | Marker::FixMap(length) => {
                length.into()
            }
            Marker::Str8 => u8::from_be_bytes(self.take()?).into(),
            Marker::Str16 | Marker::Array16 | Marker::Map16 => {
                u16::from_be_bytes(self.take()?).into()
            }
            _ => u32::from_be_bytes(self.take()?) as usize,
        })
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(*bytes)
    }
}
