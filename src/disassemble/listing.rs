//! Pieces of code as lines of text.

use std::collections::BTreeSet;
use std::ops::Range;

use bstr::ByteSlice;

use super::{Decoder, Decoding};
use crate::binary::{Image, Placement, Section, Symbol, elf};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits;
use crate::source::Extent;
use crate::spec::Binding;
use crate::target::{ElfIdentity, Target};

/// Newer compilers name the halves of VGPRs, which some releases decode only when asked.
const HALF_REGISTERS: &str = "+real-true16";

/// Code that is decoded from its first byte on.
#[derive(Clone, Copy)]
pub(crate) struct Piece<'a> {
    pub bytes: &'a [u8],
    pub mode: Mode,
}

/// What decides the spelling of operands, besides the processor.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mode {
    /// Some operands are one SGPR in a wave of 32, and two in a wave of 64.
    pub is_wave32: bool,
    /// Without this, the release decides whether an operand can be half of a VGPR.
    pub names_halves: bool,
}

#[derive(Default)]
pub(crate) struct Listing {
    /// All that the decoder printed.
    pub text: Vec<u8>,
    /// In the order of the text.
    lines: Vec<Line>,
    /// Which of them each piece has.
    pieces: Vec<Range<usize>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    piece: usize,
    /// From the start of its piece.
    pub offset: usize,
    pub size: usize,
    pub statement: Extent,
    pub is_instruction: bool,
}

impl Listing {
    pub fn of(pieces: &[Piece<'_>], target: &Target, decoder: &dyn Decoder) -> Result<Self, Error> {
        let size: usize = pieces.iter().map(|piece| piece.bytes.len()).sum();
        if size > limits::DISASSEMBLED_BYTES.most {
            return Err(ErrorKind::Unsupported.about(limits::DISASSEMBLED_BYTES.to_string()));
        }
        let mut listing = Self {
            pieces: vec![0..0; pieces.len()],
            ..Self::default()
        };
        let modes: BTreeSet<Mode> = pieces.iter().map(|piece| piece.mode).collect();
        for mode in modes {
            let batch = Batch::of(pieces, mode);
            if !batch.code.is_empty() {
                listing.add(batch, target, decoder)?;
            }
        }
        Ok(listing)
    }

    /// They cover all of the piece's bytes.
    pub fn lines(&self, piece: usize) -> &[Line] {
        &self.lines[self.pieces[piece].clone()]
    }

    /// The line that holds a place of the text, and the number of its piece.
    pub fn line_at(&self, place: usize) -> Option<(usize, Line)> {
        let index = self
            .lines
            .partition_point(|line| line.statement.end() <= place);
        self.lines.get(index).map(|line| (line.piece, *line))
    }

    fn add(&mut self, batch: Batch, target: &Target, decoder: &dyn Decoder) -> Result<(), Error> {
        let job = Decoding {
            object: &batch.image(target).to_bytes(),
            processor: target.processor.name,
            features: batch.features(target),
        };
        let start = self.text.len();
        self.text.extend(job.run(decoder)?);
        let text = &self.text[..];
        let mut printed = printed_lines(text, start).peekable();
        for (piece, addresses) in batch.members {
            let first_line = self.lines.len();
            let mut address = addresses.start;
            while address < addresses.end {
                let Some((_, statement)) = printed.next_if(|(at, _)| *at == address) else {
                    let name = decoder.name();
                    let message = format!("{name} did not print a line for each instruction");
                    return Err(ErrorKind::Invalid.about(message));
                };
                let next = printed.peek().map_or(addresses.end, |(at, _)| *at);
                let end = next.clamp(address + 1, addresses.end);
                self.lines.push(Line {
                    piece,
                    offset: address - addresses.start,
                    size: end - address,
                    statement,
                    is_instruction: is_instruction(&text[statement]),
                });
                address = end;
            }
            self.pieces[piece] = first_line..self.lines.len();
        }
        Ok(())
    }
}

/// The pieces of one mode, laid end to end.
struct Batch {
    mode: Mode,
    code: Vec<u8>,
    /// Each with its place among all pieces, and in `code`.
    members: Vec<(usize, Range<usize>)>,
}

impl Batch {
    fn of(pieces: &[Piece<'_>], mode: Mode) -> Self {
        let mut code = Vec::new();
        let mut members = Vec::new();
        for (index, piece) in pieces.iter().enumerate() {
            if piece.mode == mode && !piece.bytes.is_empty() {
                members.push((index, code.len()..code.len() + piece.bytes.len()));
                code.extend_from_slice(piece.bytes);
            }
        }
        Self {
            mode,
            code,
            members,
        }
    }

    /// The disassembler starts afresh at each symbol.
    fn image(&self, target: &Target) -> Image {
        let symbols = self.members.iter().map(|(index, addresses)| Symbol {
            name: format!("piece{index}").into_bytes().into(),
            placement: Placement::Section(0),
            value: addresses.start as u64,
            size: addresses.len() as u64,
            kind: elf::STT_FUNC,
            binding: Binding::Local,
            visibility: 0,
        });
        let text = Section {
            name: b".text".to_vec(),
            kind: elf::SHT_PROGBITS,
            flags: elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            alignment: 4,
            bytes: self.code.clone(),
            ..Section::default()
        };
        Image {
            identity: ElfIdentity::of(target),
            sections: vec![text],
            symbols: symbols.collect(),
        }
    }

    fn features(&self, target: &Target) -> Vec<String> {
        if !target.processor.is_rdna() {
            return Vec::new();
        }
        let mut features = match self.mode.is_wave32 {
            true => vec!["+wavefrontsize32", "-wavefrontsize64"],
            false => vec!["-wavefrontsize32", "+wavefrontsize64"],
        };
        features.extend(self.mode.names_halves.then_some(HALF_REGISTERS));
        features.iter().map(ToString::to_string).collect()
    }
}

/// The address and the statement of each line such as `\ts_endpgm  // 000000000104: BF810000`.
fn printed_lines(text: &[u8], mut start: usize) -> impl Iterator<Item = (usize, Extent)> {
    text[start..]
        .lines_with_terminator()
        .filter_map(move |line| {
            let line_start = start;
            start += line.len();
            let (code, comment) = line.split_once_str("// ")?;
            let (digits, _) = comment.split_once_str(":")?;
            let address = usize::from_str_radix(digits.to_str().ok()?, 16).ok()?;
            let first = line_start + code.len() - code.trim_ascii_start().len();
            Some((address, Extent::new(first, first + code.trim_ascii().len())))
        })
}

/// Data is printed as a directive, and an operand that cannot be decoded as a comment.
///
/// A comment such as `/*v256*/` only says which register `s_set_vgpr_msb` makes of an operand.
fn is_instruction(statement: &[u8]) -> bool {
    let names_register = |comment: &[u8]| matches!(comment, [b'v', b'0'..=b'9' | b'[', ..]);
    let mut comments = statement.split_str("/*").skip(1);
    statement.first().is_some_and(u8::is_ascii_alphabetic) && comments.all(names_register)
}
