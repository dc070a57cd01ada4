//! The one part of PAL's metadata that the assembler looks at: the first pipeline's registers.

use super::node::{Node, Value};
use super::scalar;
use crate::diagnostic::{Fault, codes};
use crate::text::shown;

/// Adds the map of registers if there is none, and turns keys such as `0x2c0a (NAME)` into numbers.
pub(super) fn number_registers(root: &mut Node) -> Result<(), Fault> {
    let pipelines = entry(root, "amdpal.pipelines")?;
    let at = pipelines.at;
    let Value::List(pipelines) = &mut pipelines.value else {
        return Err(codes::METADATA_SCHEMA.at(at, "`amdpal.pipelines` must be a list"));
    };
    if pipelines.is_empty() {
        pipelines.push(Node::new(Value::List(Vec::new()), at));
    }
    for (key, _) in entries(entry(&mut pipelines[0], ".registers")?)? {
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
fn entry<'n, 'a>(map: &'n mut Node<'a>, key: &'static str) -> Result<&'n mut Node<'a>, Fault> {
    let at = map.at;
    let entries = entries(map)?;
    let index = entries
        .iter()
        .position(|(name, _)| name.is(key))
        .unwrap_or_else(|| {
            entries.push((
                Node::text(key.as_bytes(), at),
                Node::new(Value::List(Vec::new()), at),
            ));
            entries.len() - 1
        });
    Ok(&mut entries[index].1)
}

/// No value, which reads as an empty list, counts as an empty map.
fn entries<'n, 'a>(map: &'n mut Node<'a>) -> Result<&'n mut Vec<(Node<'a>, Node<'a>)>, Fault> {
    if matches!(&map.value, Value::List(items) if items.is_empty()) {
        map.value = Value::Map(Vec::new());
    }
    match &mut map.value {
        Value::Map(entries) => Ok(entries),
        _ => Err(codes::METADATA_SCHEMA.at(map.at, "PAL metadata needs a map here")),
    }
}
