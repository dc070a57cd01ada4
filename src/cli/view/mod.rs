//! Results as text: tables, JSON and diffs.

pub mod diff;
pub mod json;
pub mod kernels;
pub mod names;
pub mod table;

use std::path::Path;

/// The version of every JSON shape. It goes up when a key is removed or changes its meaning.
pub const SCHEMA: u32 = 1;

/// A path as a URI spells it.
pub fn percent_encoded(path: &Path) -> String {
    let encode = |&byte: &u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.as_os_str()
        .as_encoded_bytes()
        .iter()
        .map(encode)
        .collect()
}

/// Prints `{"schema":1,"KEY":[…]}` piece by piece, one element a line.
pub struct JsonList {
    key: &'static str,
    is_open: bool,
}

impl JsonList {
    pub fn new(key: &'static str) -> Self {
        Self {
            key,
            is_open: false,
        }
    }

    /// What goes before the next element.
    pub fn separator(&mut self) -> String {
        match std::mem::replace(&mut self.is_open, true) {
            true => ",\n".to_owned(),
            false => format!("{{\"schema\":{SCHEMA},\"{}\":[\n", self.key),
        }
    }

    /// What goes after the last one. A run that failed before its first element prints nothing.
    pub fn end(&self) -> &'static str {
        if self.is_open { "\n]}\n" } else { "" }
    }
}
