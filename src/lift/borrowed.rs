//! Decodes with another processor's disassembler, where LLVM has none for the target.

use super::code::UNDECODED;
use super::plan::{Body, Item, Plan};
use crate::binary::Place;
use crate::diagnostic::Error;
use crate::disassemble::{Decoder, Piece};
use crate::lower::Encoder;
use crate::spec::Processor;
use crate::spec::instruction::BORROWED_DECODER;
use crate::target::Target;

impl<'a> Plan<'a> {
    /// The lender's text means nothing until the target's assembler has given the same bytes for it.
    pub fn add_borrowed(
        &mut self,
        pieces: &[(Place, Piece<'a>)],
        lender: &'static Processor,
        decoder: &dyn Decoder,
        encoder: &dyn Encoder,
    ) -> Result<(), Error> {
        let instructions: Vec<_> = pieces.iter().flat_map(split).collect();
        for (place, piece) in &instructions {
            let (size, body) = (piece.bytes.len() as u64, Body::Opaque);
            self.items.insert(*place, Item { size, body });
        }
        let target = Target {
            processor: lender,
            ..self.printer.setup.target
        };
        self.decode_over_items(&instructions, &target, decoder)?;
        self.confirm(encoder)?;
        for (place, piece) in instructions {
            let Some(body) = self.body_at(place) else {
                continue;
            };
            if matches!(body, Body::Instruction(decoded) if decoded.is_confirmed) {
                continue;
            }
            *body = Body::Opaque;
            if BORROWED_DECODER
                .format(piece.bytes)
                .is_some_and(|format| format.may_branch)
            {
                self.warn(place, UNDECODED);
            }
        }
        Ok(())
    }
}

/// One piece for each instruction, so that the lender cannot lose its place.
fn split<'a>((start, piece): &(Place, Piece<'a>)) -> Vec<(Place, Piece<'a>)> {
    let (mut place, mut rest) = (*start, piece.bytes);
    let mut instructions = Vec::new();
    while let Some(format) = BORROWED_DECODER.format(rest)
        && let Some((bytes, after)) = rest.split_at_checked(format.size)
    {
        instructions.push((place, Piece { bytes, ..*piece }));
        (place, rest) = (place.plus(bytes.len() as u64), after);
    }
    instructions
}
