//! Switching sections, and alignment.

use super::Evaluator;
use super::dispatch::Call;
use crate::binary::elf;
use crate::diagnostic::{Fault, codes};
use crate::source::Extent;
use crate::spec::{Alignment, Behaviour};
use crate::syntax::literal;
use crate::syntax::operands::{Form, Operand};
use crate::text::shown;

const S_NOP: [u8; 4] = 0xbf80_0000_u32.to_le_bytes();

/// A flag's letter, its word after `#`, and its bit. Groups and links are accepted and not kept.
const FLAGS: [(u8, &str, u64); 11] = [
    (b'a', "alloc", elf::SHF_ALLOC),
    (b'w', "write", elf::SHF_WRITE),
    (b'x', "execinstr", elf::SHF_EXECINSTR),
    (b'M', "", elf::SHF_MERGE),
    (b'S', "", 0x20),
    (b'T', "tls", 0x400),
    (b'R', "", 0x20_0000),
    (b'e', "", 0x8000_0000),
    (b'G', "", 0),
    (b'o', "", 0),
    (b'?', "", 0),
];

const TYPES: [(&str, u32); 6] = [
    ("progbits", elf::SHT_PROGBITS),
    ("note", elf::SHT_NOTE),
    ("nobits", elf::SHT_NOBITS),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
    ("preinit_array", 16),
];

impl Evaluator<'_> {
    /// `.text` and the others that are named after their section.
    pub(super) fn switch_to_named(
        &mut self,
        call: Call<'_>,
        flags: Option<u64>,
    ) -> Result<(), Fault> {
        if self
            .optional_number(call.text, 0)?
            .is_some_and(|subsection| subsection != 0)
        {
            return Err(codes::UNAVAILABLE
                .at(call.operands, "kdasm has no subsections")
                .help("use a section of its own"));
        }
        let index = self.open_section(&call.text[call.word], flags, call.word)?;
        self.sections.switch_to(index);
        Ok(())
    }

    /// The flags count only if the section is new.
    fn open_section(
        &mut self,
        name: &[u8],
        flags: Option<u64>,
        at: Extent,
    ) -> Result<usize, Fault> {
        let (index, is_new) = self
            .sections
            .open(name)
            .map_err(|limit| limit.exceeded_at(at))?;
        if let Some(flags) = flags.filter(|_| is_new) {
            self.sections.get_mut(index).flags = flags;
        }
        Ok(index)
    }

    pub(super) fn in_section(
        &mut self,
        name: &[u8],
        flags: Option<u64>,
        at: Extent,
        emit: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let index = self.open_section(name, flags, at)?;
        let current = std::mem::replace(&mut self.sections.current, index);
        let result = emit(self);
        self.sections.current = current;
        result
    }

    pub(super) fn section(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let [name, ref attributes @ ..] = self.operands.list[..] else {
            return Ok(());
        };
        let (flags, rest) = section_flags(call.text, attributes)?;
        let kind = rest
            .first()
            .map(|operand| section_type(call.text, *operand))
            .transpose()?;
        let entry_size = rest
            .get(1)
            .and_then(|operand| literal::integer(&call.text[operand.at]).ok());
        let name_text = literal::contents(&call.text[name.at]);
        if name_text.contains(&0) {
            return Err(codes::SYNTAX.at(name.at, "a section's name cannot hold a zero byte"));
        }
        let (index, is_new) = self
            .sections
            .open(name_text)
            .map_err(|limit| limit.exceeded_at(name.at))?;
        if is_new {
            let section = self.sections.get_mut(index);
            section.flags |= flags;
            section.kind = kind.unwrap_or(section.kind);
            section.entry_size = entry_size.unwrap_or(0) as u64;
        } else if flags & !self.sections.get(index).flags != 0 {
            let message = format!(
                "`{}` keeps the flags that it was first given",
                shown(name_text)
            );
            self.report(codes::IGNORED.at(call.operands, message));
        }
        self.sections.switch_to(index);
        Ok(())
    }

    pub(super) fn push_section(&mut self, call: Call<'_>) -> Result<(), Fault> {
        self.usage.records += 1;
        self.sections
            .stack
            .push((self.sections.current, self.sections.previous));
        self.section(call)
    }

    pub(super) fn pop_section(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let saved = self.sections.stack.pop().ok_or_else(|| {
            codes::UNBALANCED.at(call.word, "`.popsection` has no `.pushsection` to undo")
        })?;
        self.usage.records -= 1;
        (self.sections.current, self.sections.previous) = saved;
        Ok(())
    }

    pub(super) fn previous_section(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let previous = self
            .sections
            .previous
            .ok_or_else(|| codes::UNBALANCED.at(call.word, "no section came before this one"))?;
        self.sections.switch_to(previous);
        Ok(())
    }

    /// Operand `index`, in bytes, if it is there.
    pub(super) fn alignment(
        &mut self,
        text: &[u8],
        index: usize,
        form: Alignment,
    ) -> Result<Option<u64>, Fault> {
        let Some(given) = self.optional_number(text, index)? else {
            return Ok(None);
        };
        let (bytes, demand) = match form {
            Alignment::Exponent => (
                (0..32).contains(&given).then(|| 1 << given),
                "an exponent from 0 to 31",
            ),
            Alignment::Bytes => {
                let bytes = u32::try_from(given)
                    .ok()
                    .map(|bytes| u64::from(bytes.max(1)));
                (
                    bytes.filter(|bytes| bytes.is_power_of_two()),
                    "a power of two",
                )
            }
        };
        let at = self.operands.list[index].at;
        let refusal = || {
            codes::OUT_OF_RANGE.at(
                at,
                format!("the alignment is {given}, but must be {demand}"),
            )
        };
        bytes.map(Some).ok_or_else(refusal)
    }

    /// `unit` is the size of the fill value.
    pub(super) fn align(
        &mut self,
        call: Call<'_>,
        form: Alignment,
        unit: usize,
    ) -> Result<(), Fault> {
        let bytes = self.alignment(call.text, 0, form)?.unwrap_or(1);
        let fill = self.low_bytes(call.text, 1, unit)?;
        let most = self
            .optional_number(call.text, 2)?
            .map(|most| most as u64)
            .filter(|most| (1..bytes).contains(most));
        let means_nop = if self.setup.release.has(Behaviour::ZeroFillIsNop) {
            unit == 1 && fill.unwrap_or(0) == 0
        } else {
            fill.is_none()
        };
        let fill = fill.unwrap_or(0).to_le_bytes();
        let pattern = if means_nop && self.sections.is_in_code() {
            &S_NOP
        } else {
            &fill[..unit]
        };
        self.sections
            .align(bytes, pattern, most)
            .map_err(|limit| limit.exceeded_at(call.extent()))
    }
}

/// Reads `"ax"` or `#alloc, #execinstr`, and returns the operands that follow.
fn section_flags<'o>(
    text: &[u8],
    attributes: &'o [Operand],
) -> Result<(u64, &'o [Operand]), Fault> {
    let unknown = |at: Extent| {
        codes::SYNTAX.at(
            at,
            format!("unknown section flag in `{}`", shown(&text[at])),
        )
    };
    let combine = |all: u64, flag: Option<&(u8, &str, u64)>, at: Extent| {
        flag.map(|(.., bit)| all | bit).ok_or_else(|| unknown(at))
    };
    match attributes {
        [
            Operand {
                form: Form::String,
                at,
                ..
            },
            rest @ ..,
        ] => {
            let letters = literal::contents(&text[*at]);
            let by_letter = |all, letter: &u8| {
                combine(all, FLAGS.iter().find(|(known, ..)| known == letter), *at)
            };
            Ok((
                literal::integer(letters)
                    .map(|flags| flags as u64)
                    .or_else(|_| letters.iter().try_fold(0, by_letter))?,
                rest,
            ))
        }
        words => {
            let by_word = |all, word: &Operand| {
                combine(
                    all,
                    FLAGS
                        .iter()
                        .find(|(_, known, _)| known.as_bytes() == &text[word.at]),
                    word.at,
                )
            };
            Ok((words.iter().try_fold(0, by_word)?, &[]))
        }
    }
}

fn section_type(text: &[u8], operand: Operand) -> Result<u32, Fault> {
    let name = literal::contents(&text[operand.at]);
    let known = TYPES
        .iter()
        .find(|(known, _)| known.as_bytes() == name)
        .map(|(_, kind)| *kind);
    // The standard types above these have a structure that only a linker writes.
    let numbered = || {
        literal::integer(name)
            .ok()
            .and_then(|kind| u32::try_from(kind).ok())
            .filter(|kind| *kind >= 0x6000_0000)
    };
    known.or_else(numbered).ok_or_else(|| {
        codes::SYNTAX.at(
            operand.at,
            format!("no section type is called `{}`", shown(name)),
        )
    })
}
