//! One row, taken in one direction: whether it applies to some operands, and the edits it makes.

use std::ops::Range;

use super::{Evaluate, Obstacle, range};
use crate::edit::Edit;
use crate::source::Extent;
use crate::spec::spelling::{Class, Form, Pattern, Slot, Spelling};
use crate::syntax::instruction::{Kind, Operand, Operands};
use crate::syntax::line::skip_blanks;
use crate::syntax::literal;

/// The negative numbers that need no literal.
const NEGATIVE_INLINE_CONSTANTS: Range<i16> = -16..0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Conversion {
    pub row: &'static Spelling,
    pub from: &'static Form,
    /// `None` if there is no counterpart.
    pub to: Option<&'static Form>,
    /// Which of each form's mnemonics it is about.
    pub index: usize,
}

/// In this order, so that the least of several answers is the answer for all of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Match {
    No,
    CannotTell,
    Yes,
}

impl From<bool> for Match {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl Conversion {
    pub fn mnemonic(&self) -> &'static str {
        self.from.mnemonics[self.index]
    }

    /// `None` if the mnemonic stays.
    pub fn new_mnemonic(&self) -> Option<&'static str> {
        let new = self.to?.mnemonics[self.index];
        (new != self.mnemonic()).then_some(new)
    }

    fn new_pattern(&self) -> Option<&'static Pattern> {
        self.to?.operands.as_ref()
    }

    pub fn matches(&self, operands: &Operands<'_>, evaluate: Evaluate<'_>) -> Match {
        if let Some(implied) = self.row.implies {
            return lacks(implied, operands);
        }
        if self.row.sign_extends {
            return Match::from(!with_signs(operands).is_empty());
        }
        let Some(pattern) = &self.from.operands else {
            return Match::Yes;
        };
        let mut answer = self.count_matches(pattern, operands);
        for flag in pattern.flags {
            answer = answer.min(flag_matches(flag, pattern, operands));
        }
        for (slot, operand) in pattern.slots.iter().zip(&operands.positional) {
            if answer == Match::No {
                break;
            }
            answer = answer.min(self.slot_matches(slot, *operand, operands, evaluate));
        }
        answer
    }

    fn count_matches(&self, pattern: &Pattern, operands: &Operands<'_>) -> Match {
        let Some(surplus) = operands.positional.get(pattern.slots.len()..) else {
            // A `vararg` parameter may hold the rest.
            return possible_if(operands.positional.last().is_some_and(is_parameter));
        };
        if !surplus.iter().all(is_parameter) {
            return Match::No;
        }
        // Further parameters hold modifiers, unless the other spelling has an operand there.
        let adds_operand = self
            .new_pattern()
            .is_some_and(|new| new.slots.len() > pattern.slots.len());
        if adds_operand && !surplus.is_empty() {
            return Match::CannotTell;
        }
        Match::Yes
    }

    fn slot_matches(
        &self,
        slot: &Slot,
        operand: Operand,
        operands: &Operands<'_>,
        evaluate: Evaluate<'_>,
    ) -> Match {
        let (registers, wanted) = match (slot.class, operand.kind) {
            (Class::Any, _) | (Class::Off, Kind::Off) => return Match::Yes,
            (_, Kind::Parameter) => return Match::CannotTell,
            (Class::Vector(width), Kind::Vector(registers)) => (registers, width),
            (Class::Scalar(width), Kind::Scalar(registers)) => (registers, width),
            _ => return Match::No,
        };
        let Some(wanted) = wanted else {
            return Match::Yes;
        };
        if let Some(width) = range::width(operands.text, registers, evaluate) {
            return Match::from(width == i64::from(wanted));
        }
        // Resizing is right for a range of either width. Otherwise the width only confirms what the
        // count of operands says, and a parameter makes that count doubtful.
        if self.new_width(slot).is_some() || !operands.positional.iter().any(is_parameter) {
            Match::Yes
        } else {
            Match::CannotTell
        }
    }

    /// `None` unless the slot changes its number of registers.
    fn new_width(&self, slot: &Slot) -> Option<u8> {
        match self.new_pattern()?.slot(slot.name)?.class {
            class if class == slot.class => None,
            Class::Vector(width) => width,
            _ => None,
        }
    }

    /// The edits, in order, for operands that are known to match.
    pub fn edits(&self, operands: &Operands<'_>) -> Result<Vec<Edit>, Obstacle> {
        if let Some(implied) = self.row.implies {
            return Ok(vec![write_out(implied, operands)]);
        }
        if self.row.sign_extends {
            let edits = with_signs(operands);
            if edits.is_empty() {
                return Err(Obstacle::Parameter);
            }
            return Ok(edits);
        }
        if let Some(ignored) = self.row.ignores {
            let at = operands.modifier(ignored).ok_or(Obstacle::Parameter)?;
            let start = operands.text[..at.start()].trim_ascii_end().len();
            return Ok(vec![Edit::replace(Extent::new(start, at.end()), "")]);
        }
        let (Some(old), Some(new)) = (&self.from.operands, self.new_pattern()) else {
            return Ok(Vec::new());
        };
        let operand_at = |place: usize| operands.positional.get(place).ok_or(Obstacle::Parameter);
        let mut edits = Vec::new();
        for (place, slot) in old.slots.iter().enumerate() {
            if new.slot(slot.name).is_none() {
                operand_at(old.slots.len() - 1)?;
                edits.push(remove(operands, place));
            } else if let Some(width) = self.new_width(slot) {
                let edit = range::resize(operands.text, *operand_at(place)?, width);
                edits.push(edit.ok_or(Obstacle::Parameter)?);
            }
        }
        for (place, slot) in new.slots.iter().enumerate() {
            if old.slot(slot.name).is_some() {
                continue;
            }
            // A register that only one spelling has is one that the instruction does not use.
            let filler = if slot.class == Class::Off {
                "off"
            } else {
                "v0"
            };
            edits.push(match place.checked_sub(1) {
                Some(before) => Edit::insert(operand_at(before)?.at.end(), format!(", {filler}")),
                None => Edit::insert(operand_at(0)?.at.start(), format!("{filler}, ")),
            });
        }
        edits.sort_by_key(|edit| edit.written.start());
        Ok(edits)
    }
}

fn flag_matches(flag: &str, pattern: &Pattern, operands: &Operands<'_>) -> Match {
    if operands.modifier(flag).is_some() {
        return Match::Yes;
    }
    let ends_in_parameter = operands.positional.last().is_some_and(is_parameter);
    let has_room = operands.modifiers.is_empty() || operands.positional.len() > pattern.slots.len();
    possible_if(operands.has_hidden_modifiers || (ends_in_parameter && has_room))
}

fn lacks(modifier: &str, operands: &Operands<'_>) -> Match {
    if operands.modifier(modifier).is_some() {
        return Match::No;
    }
    let may_hide_it =
        operands.has_hidden_modifiers || operands.positional.last().is_some_and(is_parameter);
    if may_hide_it {
        Match::CannotTell
    } else {
        Match::Yes
    }
}

/// LLVM wants `clamp` last.
fn write_out(modifier: &str, operands: &Operands<'_>) -> Edit {
    if let Some(clamp) = operands.modifier("clamp") {
        return Edit::insert(clamp.start(), format!("{modifier} "));
    }
    let last_operand = operands.positional.last().map(|operand| operand.at);
    let last = operands.modifiers.last().copied().or(last_operand);
    Edit::insert(last.unwrap_or_default().end(), format!(" {modifier}"))
}

/// Writes `0xffff` as `-1`, and so on for the other inline constants.
fn with_signs(operands: &Operands<'_>) -> Vec<Edit> {
    let edit_for = |operand: &Operand| {
        let number = literal::integer(&operands.text[operand.at]).ok()?;
        let signed = u16::try_from(number).ok()?.cast_signed();
        let is_inline = NEGATIVE_INLINE_CONSTANTS.contains(&signed);
        is_inline.then(|| Edit::replace(operand.at, signed.to_string()))
    };
    operands.positional.iter().filter_map(edit_for).collect()
}

fn possible_if(is_possible: bool) -> Match {
    Match::from(is_possible).min(Match::CannotTell)
}

fn is_parameter(operand: &Operand) -> bool {
    operand.kind == Kind::Parameter
}

/// Takes an operand out, with the comma before it, or after it if it is the first.
fn remove(operands: &Operands<'_>, place: usize) -> Edit {
    let text = operands.text;
    let at = operands.positional[place].at;
    if place == 0 {
        let mut end = skip_blanks(text, at.end());
        if text.get(end) == Some(&b',') {
            end = skip_blanks(text, end + 1);
        }
        return Edit::replace(Extent::new(at.start(), end), "");
    }
    let before = text[..at.start()].trim_ascii_end();
    let start = before.strip_suffix(b",").unwrap_or(before).len();
    Edit::replace(Extent::new(start, at.end()), "")
}
