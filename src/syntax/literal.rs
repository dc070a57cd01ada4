//! The values of numbers, characters and strings, as llvm-mc reads them.

use std::fmt::Write;

/// Why a literal has no value.
pub(crate) type Invalid = &'static str;

/// The value of a number token. A float stands for the bits of its double.
pub(crate) fn number(spelling: &[u8]) -> Result<i64, Invalid> {
    match spelling {
        [b'\'', b'\\', escaped, b'\''] => {
            Ok(control_character(*escaped).unwrap_or(*escaped).into())
        }
        [b'\'', character, b'\''] => Ok((*character as i8).into()),
        _ => integer(spelling).or_else(|invalid| {
            let is_float = spelling.iter().any(|byte| b".eEpP".contains(byte));
            if !is_float {
                return Err(invalid);
            }
            float(spelling)
                .map(|float| float.to_bits() as i64)
                .ok_or(invalid)
        }),
    }
}

#[inline]
pub(crate) fn integer(spelling: &[u8]) -> Result<i64, Invalid> {
    // Most are decimal, and too short to overflow.
    if matches!(spelling, [b'0'] | [b'1'..=b'9', ..])
        && spelling.len() <= 18
        && spelling.iter().all(u8::is_ascii_digit)
    {
        return Ok(spelling
            .iter()
            .fold(0, |value, digit| 10 * value + i64::from(digit - b'0')));
    }
    integer_in_any_radix(spelling)
}

fn integer_in_any_radix(spelling: &[u8]) -> Result<i64, Invalid> {
    let suffix = spelling
        .iter()
        .rev()
        .take(3)
        .take_while(|byte| matches!(byte, b'u' | b'U' | b'l' | b'L'))
        .count();
    let (digits, radix, invalid) = match &spelling[..spelling.len() - suffix] {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16, "not a hexadecimal number"),
        [b'0', b'b' | b'B', digits @ ..] => (digits, 2, "not a binary number"),
        digits @ [b'0', _, ..] => (
            digits,
            8,
            "not an octal number, which its leading 0 makes it",
        ),
        digits => (digits, 10, "not a number"),
    };
    if digits.is_empty() {
        return Err(invalid);
    }
    let value = digits.iter().try_fold(0u64, |value, &digit| {
        let digit = char::from(digit).to_digit(radix).ok_or(invalid)?;
        value
            .checked_mul(radix.into())
            .and_then(|value| value.checked_add(digit.into()))
            .ok_or("too large for 64 bits")
    });
    value.map(|value| value as i64)
}

/// A decimal or hexadecimal float, `inf` or `nan`, with an optional sign.
pub(crate) fn float(spelling: &[u8]) -> Option<f64> {
    let text = std::str::from_utf8(spelling).ok()?;
    let (sign, unsigned) = text
        .strip_prefix('-')
        .map_or((1.0, text.strip_prefix('+').unwrap_or(text)), |rest| {
            (-1.0, rest)
        });
    let Some(hexadecimal) = unsigned
        .strip_prefix("0x")
        .or_else(|| unsigned.strip_prefix("0X"))
    else {
        return text.parse().ok();
    };
    let (mantissa, exponent) = hexadecimal.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = exponent
        .parse::<i32>()
        .ok()?
        .saturating_sub(4 * fraction.len().min(1024) as i32);
    // In two halves, so that neither factor underflows before the product does.
    Some(sign * digits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// Whether a number token stands for the bits of a double.
pub(crate) fn is_float(spelling: &[u8]) -> bool {
    integer(spelling).is_err() && float(spelling).is_some()
}

/// Whether a number token is a reference to a numbered label, such as `1b` or `2f`.
pub(crate) fn is_label_reference(spelling: &[u8]) -> bool {
    let [digits @ .., b'b' | b'f'] = spelling else {
        return false;
    };
    !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
}

/// A numbered label's digits. The last stays, even if it is a zero.
pub(crate) fn without_leading_zeros(mut digits: &[u8]) -> &[u8] {
    while let [b'0', _, ..] = digits {
        digits = &digits[1..];
    }
    digits
}

/// A string token's text between the quotes, with its escapes as written.
pub(crate) fn contents(spelling: &[u8]) -> &[u8] {
    spelling
        .strip_prefix(b"\"")
        .and_then(|rest| rest.strip_suffix(b"\""))
        .unwrap_or(spelling)
}

/// The bytes that a string token stands for.
pub(crate) fn string(spelling: &[u8]) -> Result<Vec<u8>, Invalid> {
    let mut rest = contents(spelling);
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        bytes.extend(&rest[..backslash]);
        let (byte, length) =
            escape(&rest[backslash + 1..]).ok_or("has an escape that llvm-mc does not know")?;
        bytes.push(byte);
        rest = &rest[backslash + 1 + length..];
    }
    bytes.extend(rest);
    Ok(bytes)
}

/// The byte that the text after a backslash stands for, and how much of the text that takes.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let digits = |text: &[u8], radix: u32, most: usize| {
        let digits = text
            .iter()
            .take(most)
            .map_while(|&digit| char::from(digit).to_digit(radix));
        digits.fold((0u32, 0), |(value, length), digit| {
            (value.wrapping_mul(radix).wrapping_add(digit), length + 1)
        })
    };
    match text {
        [b'x' | b'X', rest @ ..] => {
            let (value, length) = digits(rest, 16, usize::MAX);
            (length > 0).then_some((value as u8, length + 1))
        }
        [b'0'..=b'7', ..] => {
            let (value, length) = digits(text, 8, 3);
            Some((value.try_into().ok()?, length))
        }
        [byte @ (b'"' | b'\\'), ..] => Some((*byte, 1)),
        _ => Some((control_character(*text.first()?)?, 1)),
    }
}

fn control_character(letter: u8) -> Option<u8> {
    b"bfnrt"
        .iter()
        .position(|&known| known == letter)
        .map(|index| b"\x08\x0c\n\r\t"[index])
}

/// A string token that stands for these bytes.
pub(crate) fn quoted(bytes: &[u8]) -> String {
    let mut spelling = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => spelling.extend(['\\', byte.into()]),
            b'\n' => spelling.push_str("\\n"),
            b' '..=b'~' => spelling.push(byte.into()),
            _ => drop(write!(spelling, "\\{byte:03o}")),
        }
    }
    spelling + "\""
}

/// A symbol's name as source spells it: bare if it can be, else in quotes.
pub(crate) fn symbol(name: &[u8]) -> String {
    let undotted = name.strip_prefix(b".").unwrap_or(name);
    let is_bare = matches!(undotted, [b'A'..=b'Z' | b'a'..=b'z' | b'_', ..])
        && name
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte));
    match std::str::from_utf8(name) {
        Ok(name) if is_bare => name.to_owned(),
        // llvm-mc reads no escapes in a name, so they are used only where they must be.
        Ok(text) if !text.contains(['"', '\\']) && crate::text::printable(name) == text => {
            format!("\"{text}\"")
        }
        _ => quoted(name),
    }
}
