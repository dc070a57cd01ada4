//! Kernel names as people wrote them.

use std::fmt;
use std::str::FromStr;

use cpp_demangle::{DemangleOptions, Symbol};
use globset::{Glob, GlobMatcher};

use crate::diagnostic::{Error, ErrorKind};

/// Substitutions can make a short symbol stand for an enormous name.
const MOST_NAME_BYTES: usize = 16 * 1024;

/// A glob for kernel names, such as `gemm*`. Make one with [`str::parse`].
#[derive(Clone, Debug)]
pub struct KernelGlob(GlobMatcher);

impl KernelGlob {
    /// A C++ kernel goes by its symbol, by its name (`scale<float>`), and by its whole signature.
    pub fn matches(&self, symbol: &[u8]) -> bool {
        if self.matches_text(&String::from_utf8_lossy(symbol)) {
            return true;
        }
        let Some(symbol) = parse(symbol) else {
            return false;
        };
        let signature = DemangleOptions::new();
        let name = signature.no_params().no_return_type();
        [name, signature]
            .iter()
            .filter_map(|options| spell(&symbol, options))
            .any(|text| self.matches_text(&text))
    }

    /// A pasted signature can hold brackets, which a glob would take for a class.
    fn matches_text(&self, text: &str) -> bool {
        self.0.is_match(text) || text == self.0.glob().glob()
    }
}

impl FromStr for KernelGlob {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match Glob::new(text) {
            Ok(glob) => Ok(Self(glob.compile_matcher())),
            Err(error) => Err(ErrorKind::Invalid.about(error.to_string())),
        }
    }
}

impl fmt::Display for KernelGlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.glob().fmt(f)
    }
}

/// The signature that a C++ symbol stands for. `None` for any other symbol.
///
/// ```
/// assert_eq!(kdasm::query::demangle(b"_Z5scaleIfEvPT_").unwrap(), "void scale<float>(float*)");
/// assert_eq!(kdasm::query::demangle(b"f"), None);
/// ```
pub fn demangle(symbol: &[u8]) -> Option<String> {
    spell(&parse(symbol)?, &DemangleOptions::new())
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
    Some(name.0)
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
