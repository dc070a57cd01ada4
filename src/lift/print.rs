//! Prints a plan, code first.

use std::fmt::{self, Write};
use std::mem::take;
use std::ops::Range;

use bstr::ByteSlice;

use super::blocks::Block;
use super::instruction::Instruction;
use super::plan::{Body, CONFIG_SECTION, Item, Mark, Plan, WORD, plus};
use super::symbols::Symbol;
use crate::binary::{Loaded, Place, Referent, elf};
use crate::lower::{Declaration, data};
use crate::model::CodeObject;
use crate::print::Printer;
use crate::spec::launch::SECOND_ENTRY;
use crate::syntax::literal;

/// A run of one instruction that is this long is printed once.
const LEAST_REPEATS: usize = 16;

pub(super) fn source(plan: &mut Plan<'_>, object: &CodeObject<'_>) -> String {
    let remarks = take(&mut plan.printer.out);
    let mut writer = Writer {
        printer: plan.printer.clone(),
        plan,
    };
    // Writing to a string cannot fail.
    let _ = writer.object(object, &remarks);
    writer.printer.out
}

struct Writer<'p, 'a> {
    plan: &'p Plan<'a>,
    printer: Printer,
}

impl Writer<'_, '_> {
    fn object(&mut self, object: &CodeObject<'_>, remarks: &str) -> fmt::Result {
        let setup = &self.printer.setup;
        let mut options = setup.llvm_options();
        if setup.is_strict {
            write!(options, " --llvm={}", setup.release)?;
        }
        writeln!(self.printer.out, "; kdasm build {options}")?;
        self.printer.opening(object)?;
        self.printer.out.push_str(remarks);
        let plan = self.plan;
        for symbol in plan
            .symbols
            .iter()
            .filter(|symbol| symbol.place().is_none())
        {
            self.declare(symbol, symbol.declaration)?;
            if let Referent::Number(value) = symbol.named.referent {
                writeln!(self.printer.out, "\t.set {}, {value:#x}", symbol.spelling)?;
            }
        }
        for is_code in [true, false] {
            for (index, section) in &plan.sections {
                if section.is_code == is_code {
                    self.section(*index, section)?;
                }
            }
        }
        self.config()?;
        self.printer.closing(object)
    }

    fn config(&mut self) -> fmt::Result {
        let mut unloaded = self.plan.contents.unloaded.iter();
        if let Some((name, bytes)) = unloaded.find(|(name, _)| *name == CONFIG_SECTION) {
            let out = &mut self.printer.out;
            writeln!(out, "\n\t.section {}, \"\"", literal::symbol(name))?;
            data::print(&mut |line| _ = writeln!(out, "{line}"), bytes, false);
        }
        Ok(())
    }

    fn section(&mut self, index: usize, section: &Loaded<'_>) -> fmt::Result {
        writeln!(self.printer.out, "\n\t{}", section_directive(section))?;
        if section.alignment > 1 {
            writeln!(self.printer.out, "\t.p2align {}", section.alignment.ilog2())?;
        }
        let mut here = Place {
            section: index,
            offset: 0,
        };
        let end = here.plus(section.size);
        let plan = self.plan;
        for (&place, mark) in plan.marks.range(here..=here.plus(u64::MAX)) {
            // A mark inside an item, or past the section, is given by its distance from the last one.
            let stop = plan
                .item_over(place)
                .map_or(place.min(end), |(start, _)| start);
            let position = format!(".{}", plus(place.offset.wrapping_sub(stop.offset) as i64));
            let is_implied = place.offset == 0 && mark.alignment <= section.alignment;
            let is_aligned = mark.alignment > 1 && stop == place && !is_implied;
            let padding = match is_aligned {
                true => plan.padding_before(here..stop, mark),
                false => stop,
            };
            self.stretch(here..padding, section)?;
            self.ends(mark, &position)?;
            if is_aligned {
                self.alignment(
                    mark,
                    plan.bytes(padding, WORD.min(stop.offset - padding.offset)),
                    section,
                )?;
            }
            self.starts(mark, &position)?;
            here = stop;
        }
        self.stretch(here..end, section)
    }

    /// `fill` is the first word of the padding, if there is any.
    fn alignment(&mut self, mark: &Mark, fill: &[u8], section: &Loaded<'_>) -> fmt::Result {
        let (out, exponent) = (&mut self.printer.out, mark.alignment.ilog2());
        if section.is_code && fill == [0; 4] {
            writeln!(out, "\t.p2alignl {exponent}, 0")?;
        } else {
            writeln!(out, "\t.p2align {exponent}")?;
        }
        // Without this, a start that outgrows its room would push the entry on with no error.
        if let Some(first) = &mark.first_entry {
            let remark = "A launch that preloads arguments starts here.";
            writeln!(out, "\t.org {first}+{} ; {remark}", SECOND_ENTRY.offset)?;
        }
        Ok(())
    }

    fn ends(&mut self, mark: &Mark, position: &str) -> fmt::Result {
        for symbol in mark.ends.iter().map(|index| &self.plan.symbols[*index]) {
            if !symbol.is_implied {
                let name = &symbol.spelling;
                writeln!(self.printer.out, "\t.size {name}, {position}-{name}")?;
            }
        }
        Ok(())
    }

    fn starts(&mut self, mark: &Mark, position: &str) -> fmt::Result {
        for symbol in mark.starts.iter().map(|index| &self.plan.symbols[*index]) {
            if !symbol.is_implied {
                self.declare(symbol, symbol.declaration)?;
                self.define(&symbol.spelling, position)?;
            }
        }
        if let Some(label) = &mark.label {
            self.define(label, position)?;
        }
        for warning in &mark.warnings {
            writeln!(self.printer.out, "\t; Warning: {warning}.")?;
        }
        Ok(())
    }

    fn declare(&mut self, symbol: &Symbol<'_>, declaration: Declaration) -> fmt::Result {
        let dialect = self.printer.setup.target.dialect();
        for line in declaration.directives(symbol.spelling.as_bytes(), dialect) {
            writeln!(self.printer.out, "{}", line.as_bstr())?;
        }
        Ok(())
    }

    fn define(&mut self, name: &str, position: &str) -> fmt::Result {
        match position {
            "." => writeln!(self.printer.out, "{name}:"),
            _ => writeln!(self.printer.out, "\t.set {name}, {position}"),
        }
    }

    /// The items of a range, and the data between them.
    fn stretch(&mut self, range: Range<Place>, section: &Loaded<'_>) -> fmt::Result {
        let plan = self.plan;
        let bytes_of = |place: &Place, item: &Item<'_>| plan.bytes(*place, item.size);
        let items: Vec<_> = plan.items.range(range.clone()).collect();
        let runs = items.chunk_by(|(place, item), (next_place, next)| {
            is_plain(item)
                && is_plain(next)
                && place.plus(item.size) == **next_place
                && bytes_of(place, item) == bytes_of(next_place, next)
        });
        let mut here = range.start;
        for run in runs {
            let (place, item) = run[0];
            self.data(here..*place, section)?;
            if run.len() >= LEAST_REPEATS {
                writeln!(self.printer.out, "\t.rept {}", run.len())?;
                self.item(*place, item)?;
                writeln!(self.printer.out, "\t.endr")?;
            } else {
                run.iter()
                    .try_for_each(|(place, item)| self.item(**place, item))?;
            }
            here = place.plus(item.size * run.len() as u64);
        }
        self.data(here..range.end, section)
    }

    fn data(&mut self, range: Range<Place>, section: &Loaded<'_>) -> fmt::Result {
        let size = range.end.offset.saturating_sub(range.start.offset);
        if section.kind == elf::SHT_NOBITS && size > 0 {
            return writeln!(self.printer.out, "\t.zero {size}");
        }
        let bytes = self.plan.bytes(range.start, size);
        let out = &mut self.printer.out;
        data::print(
            &mut |line| _ = writeln!(out, "{line}"),
            bytes,
            is_text(bytes),
        );
        Ok(())
    }

    fn item(&mut self, place: Place, item: &Item<'_>) -> fmt::Result {
        match &item.body {
            Body::Instruction(instruction) => {
                self.instruction(instruction, self.plan.bytes(place, item.size))
            }
            Body::Opaque => self.data(
                place..place.plus(item.size),
                self.plan.sections[&place.section],
            ),
            Body::Block(block) => self.block(block, place),
            Body::Address(expression) => {
                let directive = data::integer_directive(item.size as usize);
                writeln!(self.printer.out, "{directive}{expression}")
            }
        }
    }

    fn instruction(&mut self, instruction: &Instruction, bytes: &[u8]) -> fmt::Result {
        let (out, text) = (&mut self.printer.out, &instruction.text);
        if let Some(label) = &instruction.label {
            write!(out, "{label}:")?;
        }
        if instruction.is_confirmed {
            return writeln!(out, "\t{text}");
        }
        data::print(
            &mut |line| _ = writeln!(out, "{line} ; {text}"),
            bytes,
            false,
        );
        Ok(())
    }

    fn block(&mut self, block: &Block<'_>, place: Place) -> fmt::Result {
        match block {
            Block::Header(launch) => self.printer.header(launch),
            Block::Words(launch, entry) => self.printer.raw_block(launch, Some(entry)),
            Block::Descriptor {
                settings,
                code,
                own,
            } => {
                let (code, own) = (&self.plan.symbols[*code], &self.plan.symbols[*own]);
                self.printer.descriptor(&code.spelling, settings)?;
                // The directive copies what has been said of the code by then.
                let linkage = |symbol: &Symbol<'_>| {
                    (symbol.declaration.binding, symbol.declaration.visibility)
                };
                if linkage(code) == linkage(own) && !self.plan.sections[&place.section].is_code {
                    return Ok(());
                }
                let declaration = Declaration {
                    binding: Some(own.named.binding),
                    visibility: own.named.visibility,
                    ..Declaration::default()
                };
                self.declare(own, declaration)
            }
        }
    }
}

/// Whether it is an instruction that means the same wherever it stands.
fn is_plain(item: &Item<'_>) -> bool {
    matches!(&item.body, Body::Instruction(instruction) if instruction.is_plain())
}

/// Whether the bytes are one string, with its final zero.
fn is_text(bytes: &[u8]) -> bool {
    let is_readable = |byte: &u8| matches!(byte, b' '..=b'~' | b'\n');
    matches!(bytes, [text @ .., 0] if text.len() > WORD as usize && text.iter().all(is_readable))
}

/// Merging and grouping are left out: they tell a linker what it may drop, and it need not.
fn section_directive(section: &Loaded<'_>) -> String {
    let name = literal::symbol(section.name);
    let letters = [
        (elf::SHF_ALLOC, 'a'),
        (elf::SHF_WRITE, 'w'),
        (elf::SHF_EXECINSTR, 'x'),
    ];
    let set = letters.iter().filter(|(bit, _)| section.flags & bit != 0);
    let flags: String = match section.flags & elf::SHF_MASKOS {
        0 => set.map(|(_, letter)| letter).collect(),
        others => format!("{:#x}", set.fold(others, |flags, (bit, _)| flags | bit)),
    };
    match section.kind {
        elf::SHT_NOBITS => format!(".section {name}, \"{flags}\", @nobits"),
        _ if name == ".text" && flags == "ax" => name,
        _ => format!(".section {name}, \"{flags}\""),
    }
}
