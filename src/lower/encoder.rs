//! What the library needs from an LLVM. The caller runs it.

use std::io;

use bstr::ByteSlice;

/// Each instruction whose encoding is wanted follows a label that starts so, and ends in its number.
pub(crate) const MEASURED_LABEL: &str = ".Lkdasm_measured_";

/// An assembler for instructions, such as llvm-mc.
pub trait Encoder {
    /// What messages call it.
    fn name(&self) -> String;

    /// The major number of its LLVM release. One that is newer than kdasm counts as the latest.
    fn version(&self) -> io::Result<u32>;

    /// Assembles the job's text. An `Err` means that it could not run, or that it crashed.
    fn run(&self, job: &Job<'_>) -> io::Result<Reply>;
}

/// One run of an [`Encoder`]. The fields are llvm-mc's options.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job<'a> {
    /// The text, for standard input.
    pub text: &'a [u8],
    /// Such as `amdgcn-amd-amdhsa`.
    pub triple: String,
    /// Such as `gfx90a`.
    pub processor: &'a str,
    /// Settings such as `+wavefrontsize64`.
    pub features: Vec<String>,
    /// What to write.
    pub output: Output,
}

/// What a [`Job`] asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// A relocatable ELF object, as from `-filetype=obj`.
    Object,
    /// The text with each instruction's bytes, as from `-show-encoding`.
    Encodings,
}

/// What an [`Encoder`] wrote.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reply {
    /// Whether it took the text.
    pub is_success: bool,
    /// Its standard output.
    pub output: Vec<u8>,
    /// Its standard error.
    pub messages: Vec<u8>,
}

impl Reply {
    /// What a program has left once it has ended.
    pub fn new(is_success: bool, output: Vec<u8>, messages: Vec<u8>) -> Self {
        Self {
            is_success,
            output,
            messages,
        }
    }

    /// The number and the bytes of each labelled instruction that was taken. A byte that depends on
    /// a symbol is `None`.
    pub(crate) fn encodings(&self) -> impl Iterator<Item = (usize, Vec<Option<u8>>)> {
        let byte =
            |word: &[u8]| u8::from_str_radix(word.to_str().ok()?.strip_prefix("0x")?, 16).ok();
        let mut number = None;
        self.output.lines().filter_map(move |line| {
            if let Some(digits) = line.strip_prefix(MEASURED_LABEL.as_bytes()) {
                number = digits.to_str_lossy().trim_end_matches(':').parse().ok();
            }
            let (_, rest) = line.rsplit_once_str("; encoding: [")?;
            let (bytes, _) = rest.split_once_str("]")?;
            Some((number.take()?, bytes.split_str(",").map(byte).collect()))
        })
    }
}
