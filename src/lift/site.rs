//! An instruction where it stands, and those around it.

use std::iter::successors;

use super::instruction::Instruction;
use super::plan::{Body, Plan, WORD};
use crate::binary::Place;
use crate::spec::{Address, Flow, Writes};

/// How many instructions away the other parts of an address are looked for.
const REACH: usize = 32;

#[derive(Clone)]
pub(super) struct Site<'a> {
    pub place: Place,
    pub bytes: &'a [u8],
    pub instruction: Instruction,
}

impl Site<'_> {
    pub fn end(&self) -> Place {
        self.place.plus(self.bytes.len() as u64)
    }

    pub fn literal_place(&self) -> Place {
        self.place.plus(WORD)
    }

    /// What follows the first word, with its sign.
    pub fn literal(&self) -> Option<i64> {
        let rest = self.bytes.get(WORD as usize..)?;
        let short = rest.try_into().map(|word| i32::from_le_bytes(word).into());
        short
            .or_else(|_| rest.try_into().map(i64::from_le_bytes))
            .ok()
    }

    pub fn has_wide_literal(&self) -> bool {
        self.bytes.len() as u64 > 2 * WORD
    }

    pub fn is(&self, part: Address) -> bool {
        self.instruction.kind.address == Some(part)
    }

    /// Whether the next instruction can run after it, with the registers that it leaves.
    pub fn goes_on(&self) -> bool {
        matches!(self.instruction.kind.flow, Flow::Continues | Flow::Branches)
    }

    /// The operand that it writes.
    pub fn result(&self) -> Option<&str> {
        match self.instruction.kind.writes {
            Writes::Nothing => None,
            _ => self.instruction.operands().first().copied(),
        }
    }

    /// Whether it has this part, and changes `register` by another operand. Returns that operand.
    pub fn changes(&self, part: Address, register: &str) -> Option<&str> {
        let commutes = !matches!(part, Address::Subtract | Address::Borrow);
        match self.instruction.operands()[..] {
            _ if !self.is(part) => None,
            [result, ..] if result != register => None,
            [_, first, other] if first == register => Some(other),
            [_, other, second] if second == register && commutes => Some(other),
            _ => None,
        }
    }
}

impl<'a> Plan<'a> {
    pub fn site(&self, place: Place) -> Option<Site<'a>> {
        let item = self.items.get(&place)?;
        let Body::Instruction(instruction) = &item.body else {
            return None;
        };
        Some(Site {
            place,
            bytes: self.bytes(place, item.size),
            instruction: instruction.clone(),
        })
    }

    /// The instructions after a site, up to anything else.
    pub fn following(&self, site: &Site<'_>) -> Vec<Site<'a>> {
        let next = |site: &Site<'_>| self.site(site.end());
        successors(next(site), next).take(REACH).collect()
    }

    /// The same before a site, the nearest first.
    pub fn preceding(&self, site: &Site<'_>) -> Vec<Site<'a>> {
        let previous = |site: &Site<'_>| {
            let (start, _) = self.item_over(site.place.minus(1))?;
            self.site(start)
        };
        successors(previous(site), previous).take(REACH).collect()
    }

    pub fn is_relocated(&self, site: &Site<'_>) -> bool {
        let relocations = &self.contents.relocations;
        relocations.contains_key(&site.literal_place())
    }
}
