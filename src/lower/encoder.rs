//! What the library needs from an LLVM. The caller runs it.

use std::io;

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
}
