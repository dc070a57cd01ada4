//! What the text of a scalar means to llvm-mc, which is not what it means in standard YAML.

use super::node::{Tag, Value};
use crate::spec::{Behaviour, Release};

/// The first of integer, boolean and float that the text reads as. Quotes make no difference.
pub(super) fn infer(text: &[u8], release: Release) -> Option<Value<'static>> {
    integer(text)
        .or_else(|| boolean(text, release).map(Value::Bool))
        .or_else(|| float(text).map(Value::Float))
}

/// The value that a tag forces, if the text can be one.
pub(super) fn tagged(tag: Tag, text: &[u8]) -> Option<Value<'static>> {
    match tag {
        Tag::Nil => Some(Value::Nil),
        Tag::Bool => any_boolean(text).map(Value::Bool),
        Tag::Integer => integer(text),
        Tag::Float => float(text).map(Value::Float),
        Tag::None | Tag::String => None,
    }
}

fn integer(text: &[u8]) -> Option<Value<'static>> {
    match text {
        [b'-', magnitude @ ..] => match 0_i64.checked_sub_unsigned(unsigned(magnitude)?)? {
            0 => Some(Value::Unsigned(0)),
            number => Some(Value::Negative(number)),
        },
        _ => unsigned(text).map(Value::Unsigned),
    }
}

pub(super) fn unsigned(text: &[u8]) -> Option<u64> {
    leading_unsigned(text)
        .filter(|(_, rest)| rest.is_empty())
        .map(|(number, _)| number)
}

/// The number that the text starts with, and the text after it.
pub(super) fn leading_unsigned(text: &[u8]) -> Option<(u64, &[u8])> {
    let (radix, digits) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', b'o', digits @ ..] => (8, digits),
        [b'0', b'0'..=b'9', ..] => (8, &text[1..]),
        _ => (10, text),
    };
    let (mut number, mut length) = (0_u64, 0);
    for digit in digits
        .iter()
        .map_while(|&byte| char::from(byte).to_digit(radix))
    {
        number = number
            .checked_mul(radix.into())?
            .checked_add(digit.into())?;
        length += 1;
    }
    (length > 0).then(|| (number, &digits[length..]))
}

fn boolean(text: &[u8], release: Release) -> Option<bool> {
    if matches!(text, b"true" | b"false") || release.has(Behaviour::YamlWordBooleans) {
        any_boolean(text)
    } else {
        None
    }
}

/// A boolean in any of the spellings that some release has.
pub(super) fn any_boolean(text: &[u8]) -> Option<bool> {
    match text {
        b"true" | b"True" | b"TRUE" | b"y" | b"Y" | b"yes" | b"Yes" | b"YES" | b"on" | b"On"
        | b"ON" => Some(true),
        b"false" | b"False" | b"FALSE" | b"n" | b"N" | b"no" | b"No" | b"NO" | b"off" | b"Off"
        | b"OFF" => Some(false),
        _ => None,
    }
}

/// What C's `strtod` takes whole, which includes the empty string.
fn float(text: &[u8]) -> Option<f64> {
    let (sign, magnitude) = match text.trim_ascii_start() {
        _ if text.is_empty() => return Some(0.0),
        [b'-', magnitude @ ..] => (-1.0, magnitude),
        [b'+', magnitude @ ..] | magnitude => (1.0, magnitude),
    };
    let number = match magnitude {
        [b'0', b'x' | b'X', digits @ ..] => hexadecimal_float(str::from_utf8(digits).ok()?)?,
        [b'0'..=b'9' | b'i' | b'I' | b'n' | b'N', ..] | [b'.', b'0'..=b'9', ..] => {
            str::from_utf8(magnitude).ok()?.parse().ok()?
        }
        _ => return None,
    };
    Some(number.copysign(sign))
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut digits = whole
        .chars()
        .chain(fraction.chars())
        .map(|digit| digit.to_digit(16).map(f64::from));
    let first = digits.next()??;
    let number = digits.try_fold(first, |number, digit| Some(number * 16.0 + digit?))?;
    Some(number * (f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64).exp2())
}
