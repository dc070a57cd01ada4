//! What a name in an assignment stands for.

use crate::diagnostic::{Error, ErrorKind};
use crate::metadata::Slot;
use crate::spec::{Content, KEYS, Key, Level, descriptor};
use crate::text::{shown, suggestion};

/// The metadata that `name` stands for, such as `.sgpr_count`, `NumSGPRs` or `.args[0].size`.
///
/// `None` if it is spelled as a field is.
pub(super) fn slot(name: &str) -> Option<Result<Slot, Error>> {
    let is_key = name.starts_with(|first: char| first == '.' || first.is_ascii_uppercase());
    if !(is_key || name.starts_with("amdhsa.")) || name.starts_with(descriptor::PREFIX) {
        return None;
    }
    Some(match argument(name) {
        Some((index, name)) => key(name, Level::Argument).map(|key| Slot {
            argument: Some(index),
            key,
        }),
        None => key(name, Level::Kernel).map(Slot::from),
    })
}

/// The number and the key in `.args[0].size`.
fn argument(name: &str) -> Option<(usize, &str)> {
    let (list, rest) = name.split_once('[')?;
    let (index, key) = rest.split_once(']')?;
    let index = index.trim().parse().ok()?;
    is_called(Key::ARGS, list).then_some((index, key))
}

/// `owner` is a kernel or an argument.
fn key(name: &str, owner: Level) -> Result<&'static Key, Error> {
    let is_of_argument = owner == Level::Argument;
    let mut keys = KEYS
        .iter()
        .filter(|key| (key.level == Level::Argument) == is_of_argument);
    let names = keys
        .clone()
        .flat_map(|key| key.modern.into_iter().chain(key.v2));
    let Some(key) = keys.find(|key| is_called(key, name)) else {
        let owner = if is_of_argument {
            "an argument"
        } else {
            "a kernel"
        };
        let hint = suggestion(name.as_bytes(), names);
        let message = format!("the metadata of {owner} has no key `{}`{hint}", shown(name));
        return Err(ErrorKind::NotFound.about(message));
    };
    Ok(key)
}

/// The names of v2 have no dot of their own, but one parts them from an argument's number.
fn is_called(key: &Key, name: &str) -> bool {
    key.modern == Some(name) || key.v2 == Some(name.strip_prefix('.').unwrap_or(name))
}

/// Refuses the keys that are not one value of one kernel, and those that say which kernel it is.
pub(super) fn require_settable(key: &Key) -> Result<(), Error> {
    let reason = match key.content {
        _ if key.level == Level::Top => "it belongs to the code object, not to a kernel",
        _ if key == Key::NAME || key == Key::SYMBOL => "programs find the kernel by it",
        Content::Maps(_) => "name one key of an argument, as in `.args[0].size`",
        Content::Map(_) => "name one of the keys in it",
        _ => return Ok(()),
    };
    Err(ErrorKind::Unsupported.about(format!("`{key}` cannot be set: {reason}")))
}
