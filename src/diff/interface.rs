//! A kernel's arguments and the rest of its metadata, in a form that many kernels share.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Change, Subject, Value};
use crate::metadata::{self, Node};
use crate::model::{Argument, KernelMetadata};
use crate::spec::{Key, ValueKind};
use crate::text::printable;

/// Keys that are compared in another way: as a name, as arguments or as a figure.
const COMPARED_ELSEWHERE: [&Key; 8] = [
    Key::NAME,
    Key::SYMBOL,
    Key::ARGS,
    Key::VGPR_COUNT,
    Key::AGPR_COUNT,
    Key::SGPR_COUNT,
    Key::VGPR_SPILL_COUNT,
    Key::SGPR_SPILL_COUNT,
];

/// What an argument is, apart from its size and place.
const TRAITS: [&Key; 5] = [
    Key::ARG_VALUE_KIND,
    Key::ARG_ADDRESS_SPACE,
    Key::ARG_ACCESS,
    Key::ARG_TYPE_NAME,
    Key::ARG_NAME,
];

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Interface {
    explicit: Vec<Slot>,
    /// Without padding.
    hidden: Vec<Slot>,
    keys: Vec<(Box<[u8]>, Value)>,
}

/// One argument.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Slot {
    offset: Option<u64>,
    size: Option<u64>,
    /// The values of its [`TRAITS`], between spaces.
    traits: Box<[u8]>,
}

/// Keeps one copy of each interface. The instances of a template mostly have the same.
#[derive(Default)]
pub(super) struct Interfaces(FxHashSet<Arc<Interface>>);

impl Interfaces {
    pub fn of(&mut self, metadata: Option<KernelMetadata>) -> Arc<Interface> {
        let interface = metadata.map(Interface::of).unwrap_or_default();
        if let Some(known) = self.0.get(&interface) {
            return Arc::clone(known);
        }
        let interface = Arc::new(interface);
        self.0.insert(Arc::clone(&interface));
        interface
    }
}

impl Interface {
    fn of(metadata: KernelMetadata) -> Self {
        let mut interface = Self::default();
        for argument in metadata.arguments() {
            if !argument.is_hidden() {
                interface.explicit.push(Slot::of(argument));
            } else if argument.value_kind() != Some(ValueKind::HiddenNone) {
                interface.hidden.push(Slot::of(argument));
            }
        }
        for (key, value) in metadata.map.pairs() {
            let is_left_out = COMPARED_ELSEWHERE.iter().any(|other| key.is(other.name));
            // Later compilers spell out what earlier ones meant by leaving a key out.
            let is_false = matches!(value.value, metadata::Value::Bool(false));
            if !is_left_out
                && !is_false
                && let Some(name) = key.as_text()
            {
                interface.keys.push((name.into(), value_of(value)));
            }
        }
        interface
    }

    /// The caller's arguments go by their position, and the runtime's by their kind.
    pub fn argument_changes(old: &Self, new: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        for index in 0..old.explicit.len().max(new.explicit.len()) {
            let sides = [old, new].map(|side| side.explicit.get(index).map(Slot::in_words));
            let name = format!("argument {index}");
            changes.extend(Change::of(Subject::Argument, &name, sides));
        }
        // The hidden arguments follow the others, and so move whenever those change.
        let may_have_moved = !changes.is_empty();
        let by_kind = [old, new].map(|side| side.hidden.iter().map(|slot| (&*slot.traits, slot)));
        for (kind, slots) in side_by_side(by_kind) {
            if may_have_moved && !slots.contains(&None) {
                continue;
            }
            let sides = slots.map(|slot| slot.map(Slot::place));
            changes.extend(Change::of(Subject::Argument, &printable(kind), sides));
        }
        changes
    }

    pub fn key_changes(old: &Self, new: &Self) -> Vec<Change> {
        let by_name = [old, new].map(|side| side.keys.iter().map(|(name, value)| (&**name, value)));
        let change = |(name, values): (&[u8], [Option<&Value>; 2])| {
            let values = values.map(Option::<&Value>::cloned);
            Change::of(Subject::Metadata, &printable(name), values)
        };
        side_by_side(by_name)
            .into_iter()
            .filter_map(change)
            .collect()
    }
}

impl Slot {
    fn of(argument: Argument) -> Self {
        let traits = TRAITS.iter().filter_map(|key| argument.map.text(key));
        Self {
            offset: argument.offset(),
            size: argument.size(),
            traits: bstr::join(" ", traits).into(),
        }
    }

    fn place(&self) -> String {
        let [size, offset] = [self.size, self.offset]
            .map(|number| number.map_or("?".to_owned(), |number| number.to_string()));
        format!("{size} bytes at {offset}")
    }

    fn in_words(&self) -> String {
        format!("{} ({})", printable(&self.traits), self.place())
    }
}

fn value_of(node: &Node) -> Value {
    if let Some(number) = node.as_u64() {
        return Value::Number(number.into());
    }
    let json = serde_json::to_vec(node).unwrap_or_default();
    printable(&json).into()
}

/// Each name that either side has, with what the two sides have under it.
fn side_by_side<'a, T: Copy>(
    sides: [impl Iterator<Item = (&'a [u8], T)>; 2],
) -> BTreeMap<&'a [u8], [Option<T>; 2]> {
    let mut rows: BTreeMap<_, [Option<T>; 2]> = BTreeMap::new();
    for (side, items) in sides.into_iter().enumerate() {
        for (name, item) in items {
            rows.entry(name).or_default()[side] = Some(item);
        }
    }
    rows
}
