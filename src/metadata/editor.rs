//! Reads and sets single values in a note's metadata, in whichever form the note has.

use std::fmt;

use bstr::ByteSlice;

use super::node::{Node, Pair, Value};
use super::{is_message_pack, msgpack, scalar, v2, yaml};
use crate::source::Extent;
use crate::spec::{Choice, Content, Key, Release, Schema};
use crate::text::printable;

/// Where a value is in the metadata of a kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Slot {
    /// For a key of an argument, that argument's place in the list.
    pub argument: Option<usize>,
    pub key: &'static Key,
}

/// A value, as v3 gives it. A boolean is 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    Number(u64),
    Numbers(Vec<u64>),
    Text(Vec<u8>),
}

/// The tree of one note. A kernel is named by its place in the note's list.
pub(crate) struct Editor<'a> {
    schema: Schema,
    root: Node<'a>,
    /// A release that lays out YAML as the note has it.
    release: Release,
}

impl<'a> Editor<'a> {
    /// `None` if the payload does not decode.
    pub fn open(schema: Schema, payload: &'a [u8]) -> Option<Self> {
        let (root, release) = if is_message_pack(schema) {
            (msgpack::read(payload)?, Release::LATEST)
        } else {
            read_yaml(payload.trim_end_with(|last| last == '\0'))?
        };
        Some(Self {
            schema,
            root,
            release,
        })
    }

    pub fn schema(&self) -> Schema {
        self.schema
    }

    pub fn into_payload(mut self) -> Vec<u8> {
        if is_message_pack(self.schema) {
            return msgpack::write(&mut self.root, self.release);
        }
        yaml::write(&self.root, yaml::Style::note(self.release))
    }

    pub fn argument_count(&self, kernel: usize) -> usize {
        let arguments = self
            .kernel(kernel)
            .and_then(|kernel| self.child(kernel, Key::ARGS));
        arguments.map_or(0, |list| list.items().len())
    }

    /// `None` if the note does not say. A number that v2 leaves out is there all the same.
    pub fn get(&self, kernel: usize, slot: Slot) -> Option<Setting> {
        let key = slot.key;
        key.name_in(self.schema)?;
        let map = self.map(kernel, slot);
        let Some(node) = map.and_then(|map| self.child(map, key)) else {
            let is_implied = self.schema == Schema::V2 && key.holds_number();
            return is_implied.then_some(Setting::Number(key.absent));
        };
        Some(match &node.value {
            Value::List(items) => {
                Setting::Numbers(items.iter().map(number).collect::<Option<_>>()?)
            }
            Value::Text(text) if !key.holds_number() => {
                let choice = choice(key, text, self.schema);
                let name = choice.and_then(|choice| choice.modern);
                Setting::Text(name.map_or(&**text, str::as_bytes).to_vec())
            }
            _ if self.is_logarithm(key) => {
                Setting::Number(2_u64.checked_pow(number(node)?.try_into().ok()?)?)
            }
            _ => Setting::Number(number(node)?),
        })
    }

    /// `None` if this form has no such key or value, or the kernel no such argument.
    pub fn set(&mut self, kernel: usize, slot: Slot, setting: &Setting) -> Option<()> {
        let (schema, key) = (self.schema, slot.key);
        key.name_in(schema)?;
        let mut node = self.spell(key, setting)?;
        let map = self.map_mut(kernel, slot)?;
        if schema == Schema::V2 && !key.required_in_v2 && v2::is_left_out(&node, key) {
            let name = key.name_in(schema)?;
            pairs_mut(map)?.retain(|(given, _)| !given.is(name));
            return Some(());
        }
        let place = entry(map, key, schema)?;
        // Some releases write a boolean where others write 0 or 1.
        if let (Value::Bool(_), Value::Unsigned(bit @ (0 | 1))) = (&place.value, &node.value) {
            node.value = Value::Bool(*bit == 1);
        }
        *place = node;
        Some(())
    }

    fn spell(&self, key: &Key, setting: &Setting) -> Option<Node<'a>> {
        let value = match (setting, key.content) {
            (Setting::Number(bit), Content::Bool) => Value::Bool(*bit != 0),
            (Setting::Number(power), _) if self.is_logarithm(key) => {
                Value::Unsigned(power.is_power_of_two().then(|| power.ilog2())?.into())
            }
            (Setting::Number(number), _) => Value::Unsigned(*number),
            (Setting::Numbers(numbers), _) => {
                let items = numbers.iter().map(|number| new(Value::Unsigned(*number)));
                Value::List(items.collect())
            }
            // The form of 2016 has numbers for its choices.
            (_, Content::Enumeration { .. }) if self.schema == Schema::Runtime => return None,
            (Setting::Text(text), _) => match key.choice(text) {
                Some(choice) => Value::Text(spelling(choice, self.schema)?.as_bytes().into()),
                None => Value::Text(text.clone().into()),
            },
        };
        Some(new(value))
    }

    fn is_logarithm(&self, key: &Key) -> bool {
        key.log2_in_2017 && self.schema == Schema::CodeObject
    }

    fn child<'n>(&self, map: &'n Node<'a>, key: &Key) -> Option<&'n Node<'a>> {
        map.named(key.name_in(self.schema)?)
    }

    fn kernel(&self, index: usize) -> Option<&Node<'a>> {
        self.child(&self.root, Key::KERNELS)?.items().get(index)
    }

    /// The map that holds a slot's key.
    fn map(&self, kernel: usize, slot: Slot) -> Option<&Node<'a>> {
        let kernel = self.kernel(kernel)?;
        match (slot.argument, group_of(slot.key, self.schema)) {
            (Some(index), _) => self.child(kernel, Key::ARGS)?.items().get(index),
            (None, Some(group)) => self.child(kernel, group),
            (None, None) => Some(kernel),
        }
    }

    /// The same, made if it is a group that the kernel lacks.
    fn map_mut(&mut self, kernel: usize, slot: Slot) -> Option<&mut Node<'a>> {
        let schema = self.schema;
        let kernel = item_mut(entry(&mut self.root, Key::KERNELS, schema)?, kernel)?;
        match (slot.argument, group_of(slot.key, schema)) {
            (Some(index), _) => item_mut(entry(kernel, Key::ARGS, schema)?, index),
            (None, Some(group)) => entry(kernel, group, schema),
            (None, None) => Some(kernel),
        }
    }
}

/// The tree, and the latest release that would write it as it is written.
fn read_yaml(text: &[u8]) -> Option<(Node<'_>, Release)> {
    let mut root = yaml::read(text, Release::LATEST).ok()?;
    type_as_written(&mut root, text);
    let mut releases = Release::all().rev();
    let release = releases.find(|release| yaml::write(&root, yaml::Style::note(*release)) == text);
    Some((root, release.unwrap_or(Release::LATEST)))
}

/// Gives bare numbers and booleans their types, so that they are not written back in quotes.
fn type_as_written(node: &mut Node, text: &[u8]) {
    match &mut node.value {
        Value::List(items) => items
            .iter_mut()
            .for_each(|item| type_as_written(item, text)),
        Value::Map(pairs) => {
            // A key with no value says nothing, and a note has no way to write it.
            pairs.retain(|(_, value)| !matches!(value.value, Value::Nil));
            pairs
                .iter_mut()
                .for_each(|(_, value)| type_as_written(value, text));
        }
        _ => match &text[node.at] {
            b"true" => node.value = Value::Bool(true),
            b"false" => node.value = Value::Bool(false),
            written => {
                let number = scalar::unsigned(written);
                if let Some(number) =
                    number.filter(|number| number.to_string().as_bytes() == written)
                {
                    node.value = Value::Unsigned(number);
                }
            }
        },
    }
}

fn number(node: &Node) -> Option<u64> {
    match &node.value {
        Value::Bool(truth) => Some((*truth).into()),
        Value::Text(text) => {
            scalar::unsigned(text).or_else(|| Some(scalar::any_boolean(text)?.into()))
        }
        _ => node.as_u64(),
    }
}

fn spelling(choice: &Choice, schema: Schema) -> Option<&'static str> {
    if schema == Schema::Modern {
        choice.modern
    } else {
        choice.v2
    }
}

fn choice(key: &Key, text: &[u8], schema: Schema) -> Option<&'static Choice> {
    let mut choices = key.choices().iter();
    choices.find(|choice| spelling(choice, schema).map(str::as_bytes) == Some(text))
}

/// The key of the map in a kernel that holds `key`, in the forms that have such maps.
fn group_of(key: &Key, schema: Schema) -> Option<&'static Key> {
    let group = key.level.v2_key();
    group.filter(|group| group.name_in(schema).is_some())
}

fn new(value: Value<'_>) -> Node<'_> {
    Node::new(value, Extent::default())
}

fn pairs_mut<'n, 'a>(map: &'n mut Node<'a>) -> Option<&'n mut Vec<Pair<'a>>> {
    match &mut map.value {
        Value::Map(pairs) => Some(pairs),
        _ => None,
    }
}

fn item_mut<'n, 'a>(list: &'n mut Node<'a>, index: usize) -> Option<&'n mut Node<'a>> {
    match &mut list.value {
        Value::List(items) => items.get_mut(index),
        _ => None,
    }
}

/// The value of a key. A new one is an empty map, and stands where llvm-mc would put it in v2.
fn entry<'n, 'a>(map: &'n mut Node<'a>, key: &Key, schema: Schema) -> Option<&'n mut Node<'a>> {
    let name = key.name_in(schema)?;
    let pairs = pairs_mut(map)?;
    let position = |name: &str| pairs.iter().position(|(given, _)| given.is(name));
    if let Some(index) = position(name) {
        return Some(&mut pairs[index].1);
    }
    let mut later = Key::at(key.level, schema).skip_while(|(_, other)| *other != key);
    let index = later
        .find_map(|(name, _)| position(name))
        .unwrap_or(pairs.len());
    let name = new(Value::Text(name.as_bytes().into()));
    pairs.insert(index, (name, new(Value::Map(Vec::new()))));
    Some(&mut pairs[index].1)
}

impl From<&'static Key> for Slot {
    fn from(key: &'static Key) -> Self {
        Self {
            argument: None,
            key,
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(index) = self.argument else {
            return self.key.fmt(f);
        };
        let name = self.key.name.trim_start_matches('.');
        write!(f, "{}[{index}].{name}", Key::ARGS)
    }
}

impl Setting {
    /// As the YAML of a block gives it for `key`.
    pub fn shown_for(&self, key: &Key) -> String {
        match (self, key.content) {
            (Self::Number(bit), Content::Bool) => (*bit != 0).to_string(),
            (Self::Number(number), _) => number.to_string(),
            (Self::Numbers(numbers), _) => format!("{numbers:?}"),
            (Self::Text(text), _) => printable(text),
        }
    }
}
