//! The rows of `instructions.toml`.

use bstr::ByteSlice;

use super::processor::ProcessorSet;
use super::{Address, Flow, Processor, Role, Writes, spelling};

include!(concat!(env!("OUT_DIR"), "/instructions.rs"));

/// What some instructions have in common. The spec describes each column.
#[derive(Debug)]
pub(crate) struct InstructionKind {
    patterns: &'static [&'static str],
    processors: ProcessorSet,
    pub flow: Flow,
    pub writes: Writes,
    pub data_first: bool,
    pub role: Option<Role>,
    pub address: Option<Address>,
    pub offset_unit: i64,
    pub load_size: i64,
}

impl InstructionKind {
    /// This searches the rows, so keep the answer.
    pub fn of(mnemonic: &[u8], processor: &Processor) -> &'static Self {
        let lower = mnemonic.to_ascii_lowercase();
        let mut stems = spelling::suffixes().filter_map(|end| lower.strip_suffix(end.as_bytes()));
        let bare = stems.next().unwrap_or(&lower);
        let [particular @ .., others] = &KINDS;
        particular
            .iter()
            .filter(|kind| kind.processors.contains(processor))
            .find(|kind| kind.patterns.iter().any(|pattern| matches(pattern, bare)))
            .unwrap_or(others)
    }
}

/// How to decode for the processors that LLVM has no disassembler for.
pub(crate) struct BorrowedDecoder {
    processors: ProcessorSet,
    decoded_as: &'static str,
    formats: &'static [Format],
}

pub(crate) struct Format {
    mask: u32,
    bits: u32,
    pub size: usize,
    pub may_branch: bool,
}

impl BorrowedDecoder {
    /// The processor whose disassembler stands in for that of `processor`, if one has to.
    pub fn lender_to(&self, processor: &Processor) -> Option<&'static Processor> {
        let is_needed = self.processors.contains(processor);
        Processor::find(self.decoded_as).filter(|_| is_needed)
    }

    /// That of the instruction which starts the code. `None` if less than a word is left.
    pub fn format(&self, code: &[u8]) -> Option<&Format> {
        let word = u32::from_le_bytes(*code.first_chunk()?);
        self.formats
            .iter()
            .find(|format| word & format.mask == format.bits)
    }
}

fn matches(pattern: &str, mnemonic: &[u8]) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern.as_bytes() == mnemonic;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    mnemonic
        .strip_prefix(start.as_bytes())
        .and_then(|rest| rest.strip_suffix(end.as_bytes()))
        .is_some_and(|between| between.contains_str(middle))
}
