//! Kernel names as people wrote them.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// Substitutions can make a short symbol stand for an enormous name.
const MOST_NAME_BYTES: usize = 16 * 1024;

/// That of every kernel. Only the symbol of a template records it.
const RETURN_TYPE: &str = "void ";

/// The casts that c++filt writes as a suffix of the number.
const LITERAL_SUFFIXES: [(&str, &str); 5] = [
    ("(unsigned int)", "u"),
    ("(long)", "l"),
    ("(unsigned long)", "ul"),
    ("(long long)", "ll"),
    ("(unsigned long long)", "ull"),
];

/// The signature that a C++ symbol stands for, as c++filt spells it. `None` for any other symbol.
///
/// ```
/// use kdasm::query::demangle;
///
/// assert_eq!(demangle(b"_Z5scaleIfEvPT_").unwrap(), "void scale<float>(float*)");
/// assert_eq!(demangle(b"_Z4fillILj256EEvv").unwrap(), "void fill<256u>()");
/// assert_eq!(demangle(b"f"), None);
/// ```
pub fn demangle(symbol: &[u8]) -> Option<String> {
    let symbol = parse(symbol)?;
    let signature = spell(&symbol, &DemangleOptions::new())?;
    // c++filt gives no return type to the function that a lambda or a local class is in.
    if signature.contains(")::") && signature.starts_with(RETURN_TYPE) {
        let rest = spell(&symbol, &DemangleOptions::new().no_return_type())?;
        return Some(format!("{RETURN_TYPE}{rest}"));
    }
    Some(signature)
}

/// What else a C++ kernel goes by: its name (`scale<float>`), and its signature in each form.
pub(super) fn cpp_names(symbol: &[u8]) -> Vec<String> {
    let Some(symbol) = parse(symbol) else {
        return Vec::new();
    };
    let whole = DemangleOptions::new();
    let name = spell(&symbol, &whole.no_params().no_return_type());
    let without_type = spell(&symbol, &whole.no_return_type());
    let with_every_type = spell(&symbol, &whole);
    let as_gnu = without_type
        .as_ref()
        .filter(|_| without_type != with_every_type)
        .map(|rest| format!("{RETURN_TYPE}{rest}"));
    let names = [name, without_type, with_every_type, as_gnu];
    names.into_iter().flatten().collect()
}

/// Writes `(unsigned int)256` as `256u`.
pub(super) fn with_literal_suffixes(name: &str) -> String {
    let mut written = String::with_capacity(name.len());
    let mut rest = name;
    while let Some(bracket) = rest.find('(') {
        written.push_str(&rest[..bracket]);
        rest = &rest[bracket..];
        match cast_literal(rest) {
            Some((number, suffix, after)) => {
                written.extend([number, suffix]);
                rest = after;
            }
            None => {
                written.push('(');
                rest = &rest[1..];
            }
        }
    }
    written + rest
}

/// The number that `text` starts by casting, the suffix that says the same, and what follows.
fn cast_literal(text: &str) -> Option<(&str, &'static str, &str)> {
    let (operand, suffix) = LITERAL_SUFFIXES
        .iter()
        .find_map(|(cast, suffix)| Some((text.strip_prefix(cast)?, *suffix)))?;
    let digits = operand.strip_prefix('-').unwrap_or(operand);
    let after = digits.trim_start_matches(|character: char| character.is_ascii_digit());
    if after.len() == digits.len() {
        return None;
    }
    Some((&operand[..operand.len() - after.len()], suffix, after))
}

fn parse(symbol: &[u8]) -> Option<Symbol<&[u8]>> {
    // Without the prefix, a kernel called `f` would be read as the type `float`.
    if !symbol.starts_with(b"_Z") {
        return None;
    }
    Symbol::new(symbol).ok()
}

fn spell(symbol: &Symbol<&[u8]>, options: &DemangleOptions) -> Option<String> {
    let mut name = Capped(String::new());
    symbol.structured_demangle(&mut name, options).ok()?;
    Some(with_literal_suffixes(&with_stars_in_place(name.0)))
}

/// cpp_demangle writes `T::value_type*` as `T*::value_type`, which no C++ name can hold.
fn with_stars_in_place(name: String) -> String {
    let Some((start, rest)) = name.split_once("*::") else {
        return name;
    };
    let mut mended = start.to_owned();
    for piece in rest.split("*::") {
        let is_in_name = |character: char| character.is_alphanumeric() || "_:".contains(character);
        let after = piece.trim_start_matches(is_in_name);
        mended.extend(["::", &piece[..piece.len() - after.len()], "*", after]);
    }
    mended
}

struct Capped(String);

impl fmt::Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MOST_NAME_BYTES {
            return Err(fmt::Error);
        }
        Ok(())
    }
}
