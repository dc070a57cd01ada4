//! Chooses kernels by any name that a tool may have printed for them.

use std::cell::OnceCell;
use std::fmt;
use std::str::FromStr;

use globset::{Glob, GlobMatcher};

use super::names::{cpp_names, with_literal_suffixes};
use crate::diagnostic::{Error, ErrorKind};

/// How the name of a descriptor ends: in a symbol, from c++filt and from llvm-cxxfilt.
const DESCRIPTOR_ENDINGS: [&str; 3] = [".kd", " [clone .kd]", " (.kd)"];

/// A glob for kernel names, such as `gemm*`. Make one with [`str::parse`].
#[derive(Clone, Debug)]
pub struct KernelGlob {
    typed: Pattern,
    /// The same without its ending, if it names a descriptor.
    kernel_of_descriptor: Option<Pattern>,
    /// For names that are in their [`common_spelling`].
    cpp_name: Pattern,
}

/// Pasted text can hold brackets, which a glob would take for a class. So it also matches itself.
#[derive(Clone, Debug)]
struct Pattern {
    text: String,
    glob: Option<GlobMatcher>,
}

/// What one kernel goes by. It is demangled at most once, however many globs there are.
pub(super) struct Names<'a> {
    symbol: &'a [u8],
    in_cpp: OnceCell<Vec<String>>,
}

impl KernelGlob {
    /// A kernel goes by its symbol and by that of its descriptor. A C++ kernel also goes by its
    /// name (`scale<float>`) and by its signature, with or without `void`.
    pub fn matches(&self, symbol: &[u8]) -> bool {
        self.matches_any(&Names::of(symbol))
    }

    pub(super) fn matches_any(&self, names: &Names) -> bool {
        let symbol = String::from_utf8_lossy(names.symbol);
        let mut for_symbols = std::iter::once(&self.typed).chain(&self.kernel_of_descriptor);
        for_symbols.any(|pattern| pattern.matches(&symbol))
            || names
                .in_cpp()
                .iter()
                .any(|name| self.cpp_name.matches(name))
    }
}

impl<'a> Names<'a> {
    pub fn of(symbol: &'a [u8]) -> Self {
        let in_cpp = OnceCell::new();
        Self { symbol, in_cpp }
    }

    fn in_cpp(&self) -> &[String] {
        self.in_cpp.get_or_init(|| {
            let names = cpp_names(self.symbol);
            names.iter().map(|name| common_spelling(name)).collect()
        })
    }
}

impl Pattern {
    fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            glob: Glob::new(text).ok().map(|glob| glob.compile_matcher()),
        }
    }

    fn matches(&self, name: &str) -> bool {
        name == self.text || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
    }
}

/// Demanglers differ in their spaces, and in how they write a number's type.
fn common_spelling(name: &str) -> String {
    with_literal_suffixes(name).replace(' ', "")
}

impl FromStr for KernelGlob {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let may_be_signature = text.contains(['(', '<']);
        if !may_be_signature && let Err(error) = Glob::new(text) {
            return Err(ErrorKind::Invalid.about(error.to_string()));
        }
        let kernel = DESCRIPTOR_ENDINGS
            .iter()
            .find_map(|ending| text.strip_suffix(ending));
        Ok(Self {
            typed: Pattern::new(text),
            kernel_of_descriptor: kernel.map(Pattern::new),
            cpp_name: Pattern::new(&common_spelling(kernel.unwrap_or(text))),
        })
    }
}

impl fmt::Display for KernelGlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.typed.text.fmt(f)
    }
}
