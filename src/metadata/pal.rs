//! The one part of PAL's metadata that the assembler looks at: the first pipeline's registers.

use super::node::{Node, Pair, Value};
use super::scalar;
use crate::diagnostic::{Mistake, codes};
use crate::spec::Key;
use crate::text::shown;

/// Adds the map of registers if there is none, and turns keys such as `0x2c0a (NAME)` into numbers.
pub(super) fn number_registers(root: &mut Node) -> Result<(), Mistake> {
    let pipelines = value_of(root, Key::PAL_PIPELINES)?;
    let at = pipelines.at;
    let Value::List(pipelines) = &mut pipelines.value else {
        let message = format!("`{}` must be a list", Key::PAL_PIPELINES);
        return Err(codes::METADATA_SCHEMA.at(at, message));
    };
    if pipelines.is_empty() {
        pipelines.push(Node::new(Value::List(Vec::new()), at));
    }
    let registers = value_of(&mut pipelines[0], Key::PAL_REGISTERS)?;
    for (key, _) in pairs_of(registers)? {
        let Some(name) = key.as_text() else { continue };
        let (number, _) = scalar::leading_unsigned(name).ok_or_else(|| {
            codes::METADATA_SCHEMA
                .at(key.at, format!("`{}` is no register number", shown(name)))
                .help("write the number first, as in `0x2e12 (COMPUTE_PGM_RSRC1)`")
        })?;
        key.value = Value::Unsigned(number);
    }
    Ok(())
}

/// The value of a key, which is added with no value if it is absent.
fn value_of<'n, 'a>(map: &'n mut Node<'a>, key: &'static str) -> Result<&'n mut Node<'a>, Mistake> {
    let at = map.at;
    let pairs = pairs_of(map)?;
    let found = pairs.iter().position(|(name, _)| name.is(key));
    let index = found.unwrap_or(pairs.len());
    if found.is_none() {
        let no_value = Node::new(Value::List(Vec::new()), at);
        pairs.push((Node::text(key.as_bytes(), at), no_value));
    }
    Ok(&mut pairs[index].1)
}

/// No value, which reads as an empty list, counts as an empty map.
fn pairs_of<'n, 'a>(map: &'n mut Node<'a>) -> Result<&'n mut Vec<Pair<'a>>, Mistake> {
    if matches!(&map.value, Value::List(items) if items.is_empty()) {
        map.value = Value::Map(Vec::new());
    }
    match &mut map.value {
        Value::Map(pairs) => Ok(pairs),
        _ => Err(codes::METADATA_SCHEMA.at(map.at, "PAL metadata needs a map here")),
    }
}
