//! Cuts a note's metadata down to some of its kernels.

use bstr::ByteSlice;

use super::node::{Node, Value};
use super::{is_message_pack, msgpack, schema, yaml};
use crate::spec::{Key, Release, Schema};

/// The payload with only those kernels of its list whose place in `are_kept` is true.
pub(crate) fn with_kernels(schema: Schema, payload: &[u8], are_kept: &[bool]) -> Option<Vec<u8>> {
    let release = Release::LATEST;
    if is_message_pack(schema) {
        let mut root = msgpack::read(payload)?;
        retain_kernels(&mut root, schema, are_kept)?;
        return Some(msgpack::write(&mut root, release));
    }
    let text = payload.trim_end_with(|last| last == '\0');
    let mut root = yaml::read(text, release).ok()?;
    // This gives the scalars their types, so that numbers are not written as strings.
    schema::conform(&mut root, schema, text, release);
    retain_kernels(&mut root, schema, are_kept)?;
    Some(yaml::write(&root, yaml::Style::note(release)))
}

fn retain_kernels(root: &mut Node, schema: Schema, are_kept: &[bool]) -> Option<()> {
    let name = Key::KERNELS.name_in(schema)?;
    let Value::Map(pairs) = &mut root.value else {
        return None;
    };
    let (_, list) = pairs.iter_mut().find(|(key, _)| key.is(name))?;
    let Value::List(kernels) = &mut list.value else {
        return None;
    };
    let mut are_kept = are_kept.iter();
    kernels.retain(|_| are_kept.next() == Some(&true));
    Some(())
}
