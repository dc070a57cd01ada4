//! The toolchain's disassembler.

use std::ffi::OsString;
use std::io;

use kdasm::{Decoder, Decoding};

use super::ToolchainOptions;
use super::program::Program;
use crate::console::shown;

const DISASSEMBLERS: &[&str] = &["llvm-objdump"];

/// Threads can share it.
pub struct Disassembler(Program);

impl ToolchainOptions {
    /// Fails with one message that says where it looked.
    pub fn find_disassembler(&self) -> Result<Disassembler, String> {
        let search = self.search();
        let program = search.find(DISASSEMBLERS).map(Disassembler);
        program.ok_or_else(|| search.lack_of(DISASSEMBLERS, "decode instructions"))
    }
}

impl Decoder for Disassembler {
    fn name(&self) -> String {
        shown(&self.0.path)
    }

    fn run(&self, job: &Decoding<'_>) -> io::Result<Vec<u8>> {
        let arguments = [
            "--disassemble".to_owned(),
            "--disassemble-zeroes".to_owned(),
            format!("--mcpu={}", job.processor),
            format!("--mattr={}", job.features.join(",")),
            "-".to_owned(),
        ];
        let finished = self.0.run(arguments.map(OsString::from), job.object)?;
        if finished.status.success() {
            return Ok(finished.stdout);
        }
        let reasons = String::from_utf8_lossy(&finished.stderr);
        let reason = reasons.lines().next().unwrap_or("it failed");
        Err(io::Error::other(reason.to_owned()))
    }
}
