//! What the kernels of a binary ask of their launch.

use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::Decoder;
use super::listing::{Line, Listing, Mode, Piece};
use crate::diagnostic::Error;
use crate::flow::{Instruction, Reader, Stream};
use crate::model::code_use::{CodeUse, RegisterUse};
use crate::model::{CodeObject, Kernel, KernelCode};
use crate::source::{Extent, Span};
use crate::spec::Flow;
use crate::spec::launch::SECOND_ENTRY;
use crate::syntax::literal;
use crate::syntax::registers::{Register, mentions};
use crate::syntax::statement::leading_name;

/// The decoded kernels of one code object.
pub(crate) struct Disassembly<'a> {
    listing: Listing,
    /// One for each piece of the listing.
    bodies: Vec<Body<'a>>,
}

/// Code, and the kernels that start at it.
struct Body<'a> {
    code: KernelCode<'a>,
    kernels: Vec<&'a Kernel>,
}

/// What a disassembly shows.
#[derive(Default)]
pub(crate) struct Uses<'a> {
    /// By the file offset of each kernel's block.
    pub by_block: FxHashMap<usize, CodeUse>,
    /// The kernels that may run into bytes that were not decoded, with the address of those.
    pub cut_short: Vec<(&'a Kernel, u64)>,
}

/// What the size alone shows of the kernels that preload arguments.
pub(crate) fn undecoded_use(object: &CodeObject<'_>) -> FxHashMap<usize, CodeUse> {
    let mut uses = FxHashMap::default();
    if !object.kernels.iter().any(|kernel| kernel.launch.preloads()) {
        return uses;
    }
    for body in bodies(object) {
        let size = body.code.size() as u64;
        let mut stream = Stream::walking();
        stream.data(size..=size);
        body.record(RegisterUse::default(), stream, &mut uses);
    }
    uses
}

fn bodies<'a>(object: &'a CodeObject<'_>) -> Vec<Body<'a>> {
    let machine_code = object.code();
    let mut bodies = indexmap::IndexMap::new();
    for kernel in &object.kernels {
        if let Some(code) = machine_code.kernel(kernel) {
            let key = (code.file_offset(), code.size(), kernel.launch.is_wave32());
            let kernels = Vec::new();
            let body = bodies.entry(key).or_insert(Body { code, kernels });
            body.kernels.push(kernel);
        }
    }
    bodies.into_values().collect()
}

impl Body<'_> {
    fn record(&self, registers: RegisterUse, stream: Stream, uses: &mut FxHashMap<usize, CodeUse>) {
        let entry = stream.finish().map(Arc::new);
        for offset in self.kernels.iter().filter_map(|kernel| kernel.file_offset) {
            let entry = entry.clone();
            uses.insert(offset, CodeUse { registers, entry });
        }
    }
}

impl<'a> Disassembly<'a> {
    pub fn of(object: &'a CodeObject<'_>, decoder: &dyn Decoder) -> Result<Self, Error> {
        let bodies = bodies(object);
        let pieces = bodies.iter().map(|body| Piece {
            bytes: body.code.bytes(),
            mode: Mode {
                is_wave32: body.kernels[0].launch.is_wave32(),
                names_halves: true,
            },
        });
        let listing = Listing::of(&pieces.collect::<Vec<_>>(), &object.target(), decoder)?;
        Ok(Self { listing, bodies })
    }

    pub fn uses(&self) -> Uses<'a> {
        let mut uses = Uses::default();
        let mut reader = Reader::default();
        for (piece, body) in self.bodies.iter().enumerate() {
            self.read_body(body, self.listing.lines(piece), &mut reader, &mut uses);
        }
        uses
    }

    /// Stops where no branch leads further, as padding and data can look like instructions.
    fn read_body(&self, body: &Body<'a>, lines: &[Line], reader: &mut Reader, uses: &mut Uses<'a>) {
        let text = &self.listing.text[..];
        let mut registers = RegisterUse::default();
        let mut stream = Stream::walking();
        let is_preloaded = body.kernels.iter().any(|kernel| kernel.launch.preloads());
        let mut furthest_start = 0;
        if is_preloaded {
            furthest_start = SECOND_ENTRY.offset as usize;
        }
        for line in lines {
            // The reader of operands takes no comments.
            if !line.is_instruction || text[line.statement].contains_str("/*") {
                let rest = (body.code.size() - line.offset) as u64;
                stream.data(rest..=rest);
                let address = body.code.entry().wrapping_add(line.offset as u64);
                uses.cut_short.push((body.kernels[0], address));
                break;
            }
            let mnemonic = leading_name(text, line.statement);
            let instruction = Instruction {
                text,
                mnemonic,
                operands: Extent::new(mnemonic.end(), line.statement.end()),
                size: line.size.try_into().ok(),
                processor: body.kernels[0].launch.target.processor,
                value_of: &|_| None,
                place: &Span::from,
            };
            count_registers(text, instruction.operands, &mut registers);
            let flow = reader.read(instruction, &mut stream, &mut registers);
            let end = line.offset + line.size;
            if matches!(flow, Flow::Branches | Flow::Leaves) {
                furthest_start = furthest_start.max(target_of(instruction, end));
            }
            if flow == Flow::Leaves && furthest_start < end {
                break;
            }
        }
        body.record(registers, stream, &mut uses.by_block);
    }

    /// The instruction that a place of [`uses`](Self::uses) is in, and its address.
    pub fn instruction_at(&self, place: Span) -> Option<(&[u8], u64)> {
        let (piece, line) = self.listing.line_at(place.written.start())?;
        let entry = self.bodies[piece].code.entry();
        Some((
            &self.listing.text.as_slice()[line.statement],
            entry.wrapping_add(line.offset as u64),
        ))
    }
}

/// The offset that a jump which ends at `end` can lead to. One through registers can lead anywhere.
fn target_of(jump: Instruction, end: usize) -> usize {
    match jump.text[jump.operands].trim_ascii() {
        [] => 0,
        operand => match literal::integer(operand) {
            Ok(words) => end.saturating_add_signed(4 * isize::from(words as i16)),
            Err(_) => usize::MAX,
        },
    }
}

fn count_registers(text: &[u8], operands: Extent, registers: &mut RegisterUse) {
    for mention in mentions(text, operands) {
        let place = || Span::from(mention.at);
        match mention.register {
            Register::Numbered(file, number) => registers.add(file, u64::from(number) + 1, place),
            Register::Range { file, last, .. } => {
                if let Ok(last) = literal::integer(&text[last]) {
                    registers.add(file, u64::from(last as u32) + 1, place);
                }
            }
            Register::Special(register) => registers.add_special(register, place),
        }
    }
}
