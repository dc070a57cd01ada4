//! What the library needs from a disassembler. The caller runs it.

use std::io;

use crate::diagnostic::{Error, ErrorKind};

/// A disassembler that prints as llvm-objdump does. Threads can share it.
pub trait Decoder: Sync {
    /// What messages call it.
    fn name(&self) -> String;

    /// What `llvm-objdump --disassemble --disassemble-zeroes` prints for the job's object.
    /// An `Err` says why it could not run, or why it refused.
    fn run(&self, job: &Decoding<'_>) -> io::Result<Vec<u8>>;
}

/// One run of a [`Decoder`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decoding<'a> {
    /// An ELF file that holds only the code, for standard input.
    pub object: &'a [u8],
    /// Such as `gfx90a`.
    pub processor: &'a str,
    /// Settings such as `+wavefrontsize64`.
    pub features: Vec<String>,
}

impl Decoding<'_> {
    pub(super) fn run(&self, decoder: &dyn Decoder) -> Result<Vec<u8>, Error> {
        decoder.run(self).map_err(|error| {
            let (name, processor) = (decoder.name(), self.processor);
            ErrorKind::Unsupported.about(format!("{name} cannot disassemble {processor}: {error}"))
        })
    }
}
