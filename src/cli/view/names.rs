//! Kernel names as people wrote them.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// Substitutions can make a short symbol stand for an enormous name.
const MOST_BYTES: usize = 16 * 1024;

#[derive(Clone, Copy)]
pub enum Detail {
    /// `scale<float>`
    Name,
    /// `void scale<float>(float*)`
    Signature,
}

/// `None` for a symbol that is not C++.
pub fn demangled(symbol: &[u8], detail: Detail) -> Option<String> {
    // Without the prefix, a kernel called `f` would be read as the type `float`.
    let symbol = symbol
        .starts_with(b"_Z")
        .then(|| Symbol::new(symbol))?
        .ok()?;
    let options = match detail {
        Detail::Name => DemangleOptions::new().no_params().no_return_type(),
        Detail::Signature => DemangleOptions::new(),
    };
    let mut name = Capped(String::new());
    symbol.structured_demangle(&mut name, &options).ok()?;
    Some(name.0)
}

struct Capped(String);

impl fmt::Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MOST_BYTES {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}
