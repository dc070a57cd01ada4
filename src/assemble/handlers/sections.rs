//! Switching sections, and alignment.

use crate::assemble::builder::Builder;
use crate::assemble::contents::SectionKey;
use crate::assemble::interrupt::Handled;
use crate::assemble::observer::Event;
use crate::binary::elf;
use crate::diagnostic::{Mistake, codes};
use crate::expand::{Operand, Parsed};
use crate::spec::{Alignment, Behaviour};
use crate::syntax::literal;
use crate::syntax::operands::Form;
use crate::text::shown;

pub(crate) const S_NOP: [u8; 4] = 0xbf80_0000_u32.to_le_bytes();

/// A flag's letter, its word after `#`, and its bit. Groups and links only tell sections apart.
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

/// The other standard types, below this, have a structure that only a linker writes.
const FIRST_FREE_TYPE: u32 = 0x6000_0000;

/// What follows the name in `.section`.
#[derive(Default)]
struct Attributes {
    flags: u64,
    kind: Option<u32>,
    entry_size: u64,
}

/// `.text` and the others that are named after their section.
pub(crate) fn switch_to_named(
    builder: &mut Builder<'_>,
    operands: Parsed<'_>,
    flags: Option<u64>,
) -> Handled {
    let call = operands.call;
    let subsection = builder.optional_number(operands.optional(0))?;
    if subsection.unwrap_or(0) != 0 {
        let mistake = codes::UNAVAILABLE.at(call.operands, "kdasm has no subsections");
        return Err(mistake.help("use a section of its own").into());
    }
    let key = SectionKey::named(&call.text[call.word]);
    let index = builder.open_section(key, flags, call.word)?;
    builder.sections.switch_to(index);
    builder.tell(Event::Switched(operands));
    Ok(())
}

/// `.section`
pub(crate) fn switch(builder: &mut Builder<'_>, operands: Parsed<'_>) -> Handled {
    let name = operands.get(0);
    let attributes = Attributes::read(operands)?;
    if name.contents().contains(&0) {
        return Err(codes::SYNTAX
            .at(name.at, "a section's name cannot hold a zero byte")
            .into());
    }
    let key = key_of(operands, builder.sections.current_group());
    let is_new = builder.sections.find(&key).is_none();
    let index = builder.open_section(key, None, name.at)?;
    let section = builder.sections.get_mut(index);
    if is_new {
        section.flags |= attributes.flags;
        section.kind = attributes.kind.unwrap_or(section.kind);
        section.entry_size = attributes.entry_size;
    } else if attributes.flags & !section.flags != 0 {
        let message = format!(
            "`{}` keeps the flags that it was first given",
            shown(name.contents())
        );
        name.text
            .report(codes::IGNORED.at(operands.call.operands, message));
    }
    builder.sections.switch_to(index);
    builder.tell(Event::Switched(operands));
    Ok(())
}

/// Reads `name, "flags", @type, entry size, link, group, comdat, unique, 1`.
/// The flags say which of the operands after the type are there.
fn key_of(operands: Parsed<'_>, current_group: &[u8]) -> SectionKey {
    let mut key = SectionKey::named(operands.get(0).contents());
    let Some(flags) = operands.optional(1) else {
        return key;
    };
    let has_flag = |letter: u8| flags.form == Form::String && flags.contents().contains(&letter);
    let mut words = operands.iter().skip(3).map(|operand| operand.contents());
    if has_flag(b'M') {
        words.next();
    }
    if has_flag(b'o') {
        key.link = words.next().unwrap_or_default().to_vec();
    }
    if has_flag(b'G') {
        key.group = words.next().unwrap_or_default().to_vec();
    }
    if has_flag(b'?') {
        key.group = current_group.to_vec();
    }
    let number = words.skip_while(|word| *word != b"unique").nth(1);
    key.unique = number.and_then(|digits| literal::integer(digits).ok());
    key
}

pub(crate) fn push(builder: &mut Builder<'_>, operands: Parsed<'_>) -> Handled {
    builder.log.budget.keep_records(1);
    builder.sections.save_position();
    switch(builder, operands)
}

pub(crate) fn pop(builder: &mut Builder<'_>, operands: Parsed<'_>) -> Handled {
    let call = operands.call;
    let restored = builder.sections.restore_position();
    restored.ok_or_else(|| {
        codes::UNBALANCED.at(call.word, "`.popsection` has no `.pushsection` to undo")
    })?;
    builder.log.budget.free_records(1);
    builder.tell(Event::Switched(operands));
    Ok(())
}

pub(crate) fn switch_to_previous(builder: &mut Builder<'_>, operands: Parsed<'_>) -> Handled {
    let Some(previous) = builder.sections.previous() else {
        return Err(codes::UNBALANCED
            .at(operands.call.word, "no section came before this one")
            .into());
    };
    builder.sections.switch_to(previous);
    builder.tell(Event::Switched(operands));
    Ok(())
}

/// An alignment, in bytes.
pub(super) fn alignment(
    builder: &mut Builder<'_>,
    operand: Operand<'_>,
    form: Alignment,
) -> Handled<u64> {
    let given = builder.number(operand)?;
    let demand = match (form, u32::try_from(given)) {
        (Alignment::Exponent, Ok(exponent @ 0..32)) => return Ok(1 << exponent),
        (Alignment::Exponent, _) => "an exponent from 0 to 31",
        (Alignment::Bytes, Ok(0)) => return Ok(1),
        (Alignment::Bytes, Ok(bytes)) if bytes.is_power_of_two() => return Ok(bytes.into()),
        (Alignment::Bytes, _) => "a power of two",
    };
    let message = format!("the alignment is {given}, but must be {demand}");
    Err(codes::OUT_OF_RANGE.at(operand.at, message).into())
}

/// `unit` is the size of the fill value.
pub(crate) fn align(
    builder: &mut Builder<'_>,
    operands: Parsed<'_>,
    form: Alignment,
    unit: usize,
) -> Handled {
    let bytes = alignment(builder, operands.get(0), form)?;
    let fill = builder.fill(operands.optional(1), unit)?;
    let most = builder.optional_number(operands.optional(2))?;
    let most = most
        .map(|most| most as u64)
        .filter(|most| (1..bytes).contains(most));
    let means_nop = if builder.setup().release.has(Behaviour::ZeroFillIsNop) {
        unit == 1 && fill == 0
    } else {
        operands.optional(1).is_none()
    };
    let fill = fill.to_le_bytes();
    let pattern = if means_nop && builder.sections.is_in_code() {
        &S_NOP
    } else {
        &fill[..unit]
    };
    Ok(builder.align(bytes, pattern, most, operands.call.extent())?)
}

impl Attributes {
    /// Reads `"ax", @progbits, 4` or `#alloc, #execinstr`.
    fn read(operands: Parsed<'_>) -> Result<Self, Mistake> {
        let mut attributes = Self::default();
        match operands.optional(1) {
            Some(letters) if letters.form == Form::String => {
                attributes.flags = flags_by_letter(letters)?;
                attributes.kind = operands.optional(2).map(section_type).transpose()?;
                if let Some(size) = operands.optional(3) {
                    attributes.entry_size = literal::integer(size.spelling()).unwrap_or(0) as u64;
                }
            }
            _ => {
                for word in operands.iter().skip(1) {
                    attributes.flags |= flag_by_word(word)?;
                }
            }
        }
        Ok(attributes)
    }
}

fn flags_by_letter(letters: Operand<'_>) -> Result<u64, Mistake> {
    if let Ok(number) = literal::integer(letters.contents()) {
        return Ok(number as u64);
    }
    let mut flags = 0;
    for letter in letters.contents() {
        let known = FLAGS.iter().find(|(known, ..)| known == letter);
        let (.., bit) = known.ok_or_else(|| unknown_flag(letters))?;
        flags |= bit;
    }
    Ok(flags)
}

fn flag_by_word(word: Operand<'_>) -> Result<u64, Mistake> {
    let known = FLAGS
        .iter()
        .find(|(_, known, _)| known.as_bytes() == word.spelling());
    known
        .map(|(.., bit)| *bit)
        .ok_or_else(|| unknown_flag(word))
}

fn unknown_flag(flags: Operand<'_>) -> Mistake {
    codes::SYNTAX.at(
        flags.at,
        format!("unknown section flag in `{}`", shown(flags.spelling())),
    )
}

fn section_type(operand: Operand<'_>) -> Result<u32, Mistake> {
    let name = operand.contents();
    if let Some(&(_, kind)) = TYPES.iter().find(|(known, _)| known.as_bytes() == name) {
        return Ok(kind);
    }
    match literal::integer(name).map(u32::try_from) {
        Ok(Ok(kind @ FIRST_FREE_TYPE..)) => Ok(kind),
        _ => Err(codes::SYNTAX.at(
            operand.at,
            format!("no section type is called `{}`", shown(name)),
        )),
    }
}
