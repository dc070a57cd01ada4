//! Has the toolchain decode the code, and keeps as text only what it encodes to the same bytes.

use std::fmt::Write;
use std::io;

use bstr::ByteSlice;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::instruction::Instruction;
use super::plan::{Body, Item, Plan, WORD};
use crate::binary::{Place, elf};
use crate::diagnostic::{Error, ErrorKind, codes};
use crate::disassemble::{Decoder, Listing, Mode, Piece};
use crate::lower::{Encoder, Job, MEASURED_LABEL, Output, lacks_processor};
use crate::respell::{Respeller, Respelling};
use crate::spec::Release;
use crate::spec::instruction::{BORROWED_DECODER, InstructionKind};
use crate::target::Target;
use crate::text::printable;

pub(super) const UNDECODED: &str =
    "these bytes do not decode; they may hide a distance, or be one instruction with what follows";

impl<'a> Plan<'a> {
    pub fn add_code(&mut self, toolchain: Option<(&dyn Decoder, &dyn Encoder)>) {
        let pieces = self.pieces();
        if pieces.is_empty() {
            return;
        }
        let cause = match toolchain {
            None => "there is no toolchain".to_owned(),
            Some((decoder, encoder)) => match self.add_instructions(&pieces, decoder, encoder) {
                Ok(()) => return,
                Err(error) => printable(error.to_string().as_bytes()),
            },
        };
        self.items
            .retain(|_, item| !matches!(item.body, Body::Instruction(_) | Body::Opaque));
        let message = format!("the code is printed as `.long`, because {cause}");
        let help = "its branches and addresses are numbers, which are wrong once code or data moves, \
                    or the linker lays the sections out differently";
        self.findings
            .push(codes::FIXED_DISTANCE.about(message).help(help));
    }

    fn add_instructions(
        &mut self,
        pieces: &[(Place, Piece<'a>)],
        decoder: &dyn Decoder,
        encoder: &dyn Encoder,
    ) -> Result<(), Error> {
        let target = self.printer.setup.target;
        match BORROWED_DECODER.lender_to(target.processor) {
            Some(lender) => self.add_borrowed(pieces, lender, decoder, encoder)?,
            None => self.add_decoded(pieces, decoder)?,
        }
        self.name_addresses();
        self.name_relocated_literals();
        self.confirm(encoder)?;
        self.retry_without_halves(decoder, encoder)?;
        for (place, _, instruction) in self.unconfirmed() {
            if instruction.is_symbolic && !self.contents.relocations.contains_key(&place.plus(WORD))
            {
                self.warn(
                    place,
                    "the toolchain encodes this differently, so its distance stays a number",
                );
            }
        }
        Ok(())
    }

    fn add_decoded(
        &mut self,
        pieces: &[(Place, Piece<'a>)],
        decoder: &dyn Decoder,
    ) -> Result<(), Error> {
        let mut end_of_undecoded = None;
        for (place, size, instruction) in decode(pieces, &self.printer.setup.target, decoder)? {
            if let Some(instruction) = instruction {
                let body = Body::Instruction(instruction);
                self.items.insert(place, Item { size, body });
            } else if self.bytes(place, size).iter().any(|byte| *byte != 0) {
                if end_of_undecoded != Some(place) {
                    self.warn(place, UNDECODED);
                }
                end_of_undecoded = Some(place.plus(size));
            }
        }
        Ok(())
    }

    /// The stretches of the code sections between symbols, less blocks and variables.
    fn pieces(&self) -> Vec<(Place, Piece<'a>)> {
        let mut pieces = Vec::new();
        for (&section, loaded) in self.sections.iter().filter(|(_, loaded)| loaded.is_code) {
            let mut start = Place { section, offset: 0 };
            let end = start.plus(loaded.bytes.len() as u64);
            let mut mode = Mode {
                is_wave32: self.printer.setup.target.wave_size() == 32,
                names_halves: true,
            };
            let marks = self
                .marks
                .range(start..end)
                .map(|(place, mark)| (*place, Some(mark)));
            for (place, mark) in marks.chain([(end, None)]) {
                if start < place {
                    let bytes = self.bytes(start, place.offset - start.offset);
                    pieces.push((start, Piece { bytes, mode }));
                }
                let Some(mark) = mark else { break };
                mode.is_wave32 = mark.is_wave32.unwrap_or(mode.is_wave32);
                let symbols = mark.starts.iter().map(|index| self.symbols[*index].named);
                let variables = symbols.filter(|named| named.kind == elf::STT_OBJECT);
                let block = self.items.get(&place).map(|item| item.size);
                let data = variables
                    .map(|named| named.size)
                    .chain(block)
                    .max()
                    .unwrap_or(0);
                start = start.max(place.plus(data.min(end.offset - place.offset)));
            }
        }
        pieces
    }

    fn unconfirmed(&self) -> Vec<(Place, u64, Instruction)> {
        let items = self.items.iter();
        let open = items.filter_map(|(place, item)| match &item.body {
            Body::Instruction(open) if !open.is_confirmed => {
                Some((*place, item.size, open.clone()))
            }
            _ => None,
        });
        open.collect()
    }

    /// Each distinct text is encoded once.
    pub fn confirm(&mut self, encoder: &dyn Encoder) -> Result<(), Error> {
        let open = self.unconfirmed();
        let mut texts = IndexSet::new();
        let number_of = |(.., open): &(_, _, Instruction)| texts.insert_full(open.text.clone()).0;
        let numbers: Vec<usize> = open.iter().map(number_of).collect();
        let encodings = self.encode(&texts, encoder).map_err(|error| {
            ErrorKind::Unsupported.about(format!("{}: {error}", encoder.name()))
        })?;
        for ((place, size, _), number) in open.into_iter().zip(numbers) {
            let bytes = self.bytes(place, size);
            let is_same = encodings
                .get(&number)
                .is_some_and(|again| agrees(again, bytes));
            if let Some(Body::Instruction(instruction)) = self.body_at(place) {
                instruction.is_confirmed = is_same;
            }
        }
        Ok(())
    }

    /// As `build` would encode them, which rewrites the spellings of the source's release.
    fn encode(
        &self,
        texts: &IndexSet<String>,
        encoder: &dyn Encoder,
    ) -> io::Result<FxHashMap<usize, Vec<Option<u8>>>> {
        let setup = &self.printer.setup;
        let writer = setup.is_strict.then_some(setup.release);
        let reader = Release::nearest(encoder.version()?);
        let respeller = Respeller::new(setup.target.processor, writer, reader);
        let mut source = String::new();
        for (number, text) in texts.iter().enumerate() {
            let (mnemonic, operands) = split_mnemonic(text.as_bytes());
            let text = match respeller.respell(mnemonic, operands) {
                Respelling::Unchanged | Respelling::Blocked(..) => text.clone(),
                Respelling::Changed(change) => printable(&change.apply(mnemonic, operands)),
                Respelling::NoCounterpart(_) => continue,
            };
            let _ = writeln!(source, "{MEASURED_LABEL}{number}:\n\t{text}");
        }
        let job = Job {
            text: source.as_bytes(),
            triple: setup.triple.without_isa().to_string(),
            processor: setup.target.processor.name,
            features: setup.target.llvm_features(),
            output: Output::Encodings,
        };
        let reply = encoder.run(&job)?;
        if lacks_processor(&reply) {
            return Err(io::Error::other(format!(
                "it does not know {}",
                job.processor
            )));
        }
        Ok(reply.encodings().collect())
    }

    /// An assembler may take `v1.l` only when asked to. The source is to build without that.
    fn retry_without_halves(
        &mut self,
        decoder: &dyn Decoder,
        encoder: &dyn Encoder,
    ) -> Result<(), Error> {
        let mut open = self.unconfirmed();
        open.retain(|(.., instruction)| instruction.is_plain());
        if open.is_empty() || !self.printer.setup.target.processor.is_rdna() {
            return Ok(());
        }
        let piece_of = |(place, size, instruction): &(Place, u64, Instruction)| {
            let mode = Mode {
                is_wave32: instruction.is_wave32,
                names_halves: false,
            };
            let bytes = self.bytes(*place, *size);
            (*place, Piece { bytes, mode })
        };
        let pieces: Vec<_> = open.iter().map(piece_of).collect();
        let target = self.printer.setup.target;
        self.decode_over_items(&pieces, &target, decoder)?;
        self.confirm(encoder)?;
        // What is still data gets back the text that says more.
        for (place, _, first) in open {
            if let Some(Body::Instruction(instruction)) = self.body_at(place)
                && !instruction.is_confirmed
            {
                *instruction = first;
            }
        }
        Ok(())
    }

    /// Each item takes the instruction that is decoded at its place, if that has the same size.
    pub fn decode_over_items(
        &mut self,
        pieces: &[(Place, Piece<'_>)],
        target: &Target,
        decoder: &dyn Decoder,
    ) -> Result<(), Error> {
        for (place, size, decoded) in decode(pieces, target, decoder)? {
            if let (Some(item), Some(decoded)) = (self.items.get_mut(&place), decoded)
                && item.size == size
            {
                item.body = Body::Instruction(decoded);
            }
        }
        Ok(())
    }

    pub fn body_at(&mut self, place: Place) -> Option<&mut Body<'a>> {
        self.items.get_mut(&place).map(|item| &mut item.body)
    }
}

/// The place and the size of each line, with its instruction if it is one.
fn decode(
    pieces: &[(Place, Piece<'_>)],
    target: &Target,
    decoder: &dyn Decoder,
) -> Result<Vec<(Place, u64, Option<Instruction>)>, Error> {
    let bare: Vec<Piece> = pieces.iter().map(|(_, piece)| *piece).collect();
    let listing = Listing::of(&bare, target, decoder)?;
    let mut kinds = FxHashMap::default();
    let mut decoded = Vec::new();
    for (index, (start, piece)) in pieces.iter().enumerate() {
        for line in listing.lines(index) {
            let text = &listing.text.as_slice()[line.statement];
            let (mnemonic, _) = split_mnemonic(text);
            let kind_of = || InstructionKind::of(mnemonic, target.processor);
            let instruction = line.is_instruction.then(|| Instruction {
                text: printable(text),
                kind: kinds.entry(mnemonic).or_insert_with(kind_of),
                is_wave32: piece.mode.is_wave32,
                label: None,
                is_symbolic: false,
                is_confirmed: false,
            });
            decoded.push((
                start.plus(line.offset as u64),
                line.size as u64,
                instruction,
            ));
        }
    }
    Ok(decoded)
}

fn split_mnemonic(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_once_str(" ").unwrap_or((text, b""))
}

fn agrees(encoding: &[Option<u8>], bytes: &[u8]) -> bool {
    let mut pairs = encoding.iter().zip(bytes);
    encoding.len() == bytes.len()
        && pairs.all(|(again, byte)| again.is_none_or(|again| again == *byte))
}
