//! Writes JSON that a terminal cannot take for a command.

use std::fmt::Write;

use serde::Serialize;
use serde_json::Value;

const DELETE: u8 = 0x7f;

pub(super) fn one_line(shape: &impl Serialize) -> String {
    harmless(serde_json::to_string(shape).expect("every key is a string"))
}

pub(super) fn indented(document: &Value) -> String {
    harmless(format!("{document:#}\n"))
}

/// serde_json escapes only the controls below U+0020. The rest can occur nowhere but in strings.
fn harmless(json: String) -> String {
    if json.is_ascii() && memchr::memchr(DELETE, json.as_bytes()).is_none() {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character < char::from(DELETE) || character.escape_debug().len() == 1 {
            escaped.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            let _ = write!(escaped, "\\u{unit:04x}");
        }
    }
    escaped
}
