//! Kernel names as people wrote them.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// Substitutions can make a short symbol stand for an enormous name.
const MOST_NAME_BYTES: usize = 16 * 1024;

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
    spell(&parse(symbol)?, &DemangleOptions::new())
}

/// What else a C++ kernel goes by: its name (`scale<float>`), and its whole signature.
pub(super) fn cpp_names(symbol: &[u8]) -> impl Iterator<Item = String> {
    let symbol = parse(symbol);
    let signature = DemangleOptions::new();
    let name = signature.no_params().no_return_type();
    [name, signature]
        .into_iter()
        .filter_map(move |options| spell(symbol.as_ref()?, &options))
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
    Some(with_literal_suffixes(&name.0))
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
