//! Prints a recording as text that one release reads the way that the source was meant.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declaration::spelled;
use super::encoder::MEASURED_LABEL;
use super::flat::{Flat, Place};
use super::passages::PassageId;
use super::recording::{Fill, Hole, Padding, Piece};
use super::relocations::Relocations;
use super::{Recorded, data, early_uses};
use crate::assemble::contents::label_number;
use crate::binary::{Retyping, elf};
use crate::diagnostic::{Findings, codes};
use crate::respell::{Respeller, Respelling};
use crate::spec::{Behaviour, Dialect, Meaning, Predefined, Release, descriptor};

const CODE_LABEL: &str = ".Lkdasm_code_";

/// An instruction ends in its literal, which has this size.
const LITERAL_BYTES: u64 = 4;

/// Who reads the text.
#[derive(Clone, Copy)]
pub(super) struct Reader {
    pub release: Release,
    pub dialect: Dialect,
}

pub(super) struct Printer<'a> {
    recorded: &'a Recorded<'a>,
    reader: Reader,
    findings: &'a mut Findings,
    respeller: Respeller,
    flat: Flat,
    declared: FxHashSet<&'a [u8]>,
    values_to_set_first: FxHashMap<&'a [u8], i64>,
    measured_code: Option<MeasuredCode>,
    /// `None` if the reader gets them right.
    relocations: Option<Relocations<'a>>,
}

/// Instructions in a row, whose sizes the assembly has relied on.
struct MeasuredCode {
    label: usize,
    size: usize,
    last: PassageId,
}

impl<'a> Printer<'a> {
    pub fn new(recorded: &'a Recorded<'a>, reader: Reader, findings: &'a mut Findings) -> Self {
        let writer = recorded.setup().release;
        let recording = &recorded.recording;
        let mistakes_relocations = !reader.release.has(Behaviour::RelocationsAsWritten);
        Self {
            relocations: mistakes_relocations.then(|| Relocations::of(recorded)),
            values_to_set_first: early_uses::values_to_set_first(
                recording,
                writer,
                reader.release,
                findings,
            ),
            respeller: Respeller::new(
                recorded.setup().target.processor,
                recorded.options.llvm,
                reader.release,
            ),
            recorded,
            reader,
            findings,
            flat: Flat::default(),
            declared: FxHashSet::default(),
            measured_code: None,
        }
    }

    /// The text that gives the whole object.
    pub fn whole(mut self) -> Flat {
        let recording = &self.recorded.recording;
        self.report_old_comparisons();
        self.defsyms();
        for (number, piece) in recording.pieces.iter().enumerate() {
            self.keep_check_on_sizes(number, piece);
            self.piece(piece);
        }
        self.check_measured_code();
        for (name, value) in &recording.assigned_predefined {
            if self.may_assign(name) {
                self.set(name, *value);
            }
        }
        for name in recording.declarations.keys() {
            self.declare(name);
        }
        self.flat
    }

    /// Only the instructions, each after a label with its number, and the symbols that they can use.
    pub fn instructions(mut self) -> Flat {
        self.defsyms();
        let mut number = 0;
        for piece in &self.recorded.recording.pieces {
            match piece {
                Piece::Instruction { .. } => {
                    self.flat.print(format_args!("{MEASURED_LABEL}{number}:"));
                    number += 1;
                    self.piece(piece);
                }
                Piece::Constant { .. } | Piece::Formula { .. } => self.piece(piece),
                // A name can stay undefined, but `1b` cannot.
                Piece::Label(name) => {
                    if let Some(digits) = label_number(self.recorded.recording.passages.name(*name))
                    {
                        self.flat.join(&[digits, b":"]);
                    }
                }
                _ => {}
            }
        }
        self.flat
    }

    fn piece(&mut self, piece: &'a Piece) {
        let passages = &self.recorded.recording.passages;
        match *piece {
            Piece::Bytes { section, ref range } => self.bytes(section, range.clone()),
            Piece::Label(name) => self.label(passages.name(name)),
            Piece::Constant { name, value } => self.constant(passages.name(name), value),
            Piece::Formula {
                name,
                releases,
                value: Some(value),
                ..
            } if !releases.contains(self.reader.release) => {
                self.constant(passages.name(name), value);
            }
            Piece::Formula {
                name, expression, ..
            } => {
                let name = passages.name(name);
                self.prepare_assignment(name);
                self.passage(
                    &[b"\t.set ", &spelled(name)[..], b", "].concat(),
                    expression,
                );
            }
            Piece::Instruction {
                text,
                mnemonic_length,
                ..
            } => self.instruction(text, mnemonic_length),
            Piece::Verbatim(text) => self.passage(b"\t", text),
            Piece::Leb128 {
                expression,
                is_signed,
            } => {
                let lead = if is_signed {
                    b"\t.sleb128 "
                } else {
                    b"\t.uleb128 "
                };
                self.passage(lead, expression);
            }
            Piece::Align(ref padding) => self.align(padding),
            Piece::Section { index, is_pushed } => self.section(index, is_pushed),
            Piece::PopSection => self.flat.print(format_args!("\t.popsection")),
        }
    }

    fn passage(&mut self, lead: &[u8], id: PassageId) {
        let text = self.recorded.recording.passages.lowered(id);
        self.flat.passage(lead, id, &text);
    }

    fn instruction(&mut self, id: PassageId, mnemonic_length: usize) {
        let passages = &self.recorded.recording.passages;
        let text = passages.lowered(id);
        let (mnemonic, operands) = text.split_at(mnemonic_length);
        let operands = operands.trim_ascii_start();
        match self.respeller.respell(mnemonic, operands) {
            Respelling::Changed(change) => {
                self.flat
                    .passage(b"\t", id, &change.apply(mnemonic, operands));
            }
            Respelling::NoCounterpart(row) => {
                let message = format!(
                    "LLVM {} has no way to write this instruction",
                    self.reader.release
                );
                let help = format!(
                    "{} It is in {}; name one with `--toolchain`",
                    row.doc,
                    row.releases_unlike(self.reader.release)
                );
                self.findings
                    .push(codes::INSTRUCTION.at(passages.span(id), message).help(help));
            }
            Respelling::Unchanged | Respelling::Blocked(..) => self.flat.passage(b"\t", id, &text),
        }
        if let Some(relocations) = &self.relocations
            && let Some(kind) = relocations.in_operands(operands)
        {
            let size = LITERAL_BYTES;
            self.flat.retype(Retyping { size, kind });
        }
    }

    fn report_old_comparisons(&mut self) {
        if self.reader.release.has(Behaviour::TrueIsOne) {
            return;
        }
        let passages = &self.recorded.recording.passages;
        let message = format!(
            "a comparison that holds is 1 in LLVM {}, but -1 in LLVM {}, which has to read this one",
            self.recorded.setup().release,
            self.reader.release
        );
        for id in &passages.old_comparisons {
            let finding = codes::TOOLCHAIN.at(passages.span(*id), &message);
            let help = "give the comparison a name with `.set` above, and use the name here";
            self.findings.push(finding.help(help));
        }
    }

    fn defsyms(&mut self) {
        for (name, value) in &self.recorded.options.defsyms {
            self.constant(name.as_bytes(), *value);
        }
    }

    fn label(&mut self, name: &'a [u8]) {
        self.declare(name);
        match label_number(name) {
            Some(digits) => self.flat.join(&[digits, b":"]),
            None => self.flat.join(&[&spelled(name), b":"]),
        }
    }

    fn constant(&mut self, name: &'a [u8], value: i64) {
        // The uses of these are printed as numbers.
        if Predefined::named(name).is_none() {
            self.prepare_assignment(name);
            self.set(name, value);
        }
    }

    fn prepare_assignment(&mut self, name: &'a [u8]) {
        self.declare(name);
        if let Some(value) = self.values_to_set_first.remove(name) {
            self.set(name, value);
        }
    }

    fn set(&mut self, name: &[u8], value: i64) {
        let value = value.to_string();
        self.flat
            .join(&[b"\t.set ", &spelled(name), b", ", value.as_bytes()]);
    }

    /// Of the reader's own symbols, only the modern register counts can always be assigned.
    fn may_assign(&self, name: &[u8]) -> bool {
        let Some(row) = Predefined::named(name) else {
            return true;
        };
        let (own_name, is_assignable) = match self.reader.dialect {
            Dialect::Legacy => (row.legacy, false),
            Dialect::Modern => (row.modern, matches!(row.meaning, Meaning::Count(_))),
        };
        is_assignable || own_name.is_none_or(|own_name| own_name.as_bytes() != name)
    }

    fn declare(&mut self, name: &'a [u8]) {
        let Some(declaration) = self.recorded.recording.declarations.get(name) else {
            return;
        };
        let is_first_time = self.declared.insert(name);
        if is_first_time {
            for line in declaration.directives(&spelled(name), self.reader.dialect) {
                self.flat.join(&[&line]);
            }
        }
    }

    fn bytes(&mut self, index: usize, range: Range<usize>) {
        let section = &self.recorded.sections()[index];
        let is_text = section.kind == elf::SHT_NOTE;
        let holes = &self.recorded.recording.holes;
        let mut printed = range.start;
        for (&(_, offset), hole) in holes.range((index, range.start)..(index, range.end)) {
            self.data(&section.bytes[printed..offset], is_text);
            printed = offset + self.hole(hole, index, offset);
        }
        self.data(&section.bytes[printed..range.end], is_text);
    }

    fn data(&mut self, bytes: &[u8], is_text: bool) {
        data::print(&mut |line| self.flat.print(line), bytes, is_text);
    }

    /// Returns its size.
    fn hole(&mut self, hole: &Hole, section: usize, offset: usize) -> usize {
        match *hole {
            Hole::Data { size, expression } => {
                self.passage(data::integer_directive(size).as_bytes(), expression);
                if let Some(relocations) = &self.relocations
                    && let Some(kind) = relocations.in_data(section, offset)
                {
                    let size = size as u64;
                    self.flat.retype(Retyping { size, kind });
                }
                size
            }
            Hole::Entry(kernel) => {
                let field = descriptor::KERNEL_CODE_ENTRY_BYTE_OFFSET.bytes();
                let kernel = spelled(self.recorded.recording.passages.name(kernel));
                let from_descriptor = format!("@rel64 - . + {}", field.start);
                self.flat
                    .join(&[b"\t.quad ", &kernel, from_descriptor.as_bytes()]);
                field.len()
            }
        }
    }

    fn align(&mut self, padding: &Padding) {
        let takes_zero_for_nop = self.reader.release.has(Behaviour::ZeroFillIsNop);
        let (suffix, fill) = match padding.fill {
            Fill::Nop => ("", None),
            Fill::ZerosInCode if takes_zero_for_nop => ("l", Some(0)),
            Fill::ZerosInCode => ("", Some(0)),
            Fill::Value { value, size: 1 } => ("", Some(value)),
            Fill::Value { value, size: 2 } => ("w", Some(value)),
            Fill::Value { value, .. } => ("l", Some(value)),
        };
        let fill = fill.map_or(String::new(), |value| format!("{value:#x}"));
        let most = padding.most.map_or(String::new(), |most| most.to_string());
        let line = format!(
            "\t.p2align{suffix} {}, {fill}, {most}",
            padding.alignment.ilog2()
        );
        self.flat
            .join(&[line.trim_end_matches([',', ' ']).as_bytes()]);
    }

    /// The section's type follows from its name, but for a table of strings.
    fn section(&mut self, index: usize, is_pushed: bool) {
        let section = &self.recorded.sections()[index];
        let directive: &[u8] = if is_pushed {
            b"\t.pushsection "
        } else {
            b"\t.section "
        };
        let mut flags = format!(", \"{:#x}\"", section.flags);
        if section.kind == elf::SHT_STRTAB {
            flags += &format!(", @{}", section.kind);
        }
        self.flat
            .join(&[directive, &spelled(&section.name), flags.as_bytes()]);
    }

    /// A toolchain can lengthen code when it lays it out, as it does a branch on gfx1010.
    /// `.org` makes it refuse the text then, since it cannot go backwards.
    fn keep_check_on_sizes(&mut self, number: usize, piece: &Piece) {
        let Piece::Instruction {
            text,
            size: Some(size),
            ..
        } = *piece
        else {
            return self.check_measured_code();
        };
        if self.measured_code.is_none() {
            self.flat.print(format_args!("{CODE_LABEL}{number}:"));
        }
        let code = self.measured_code.get_or_insert(MeasuredCode {
            label: number,
            size: 0,
            last: text,
        });
        code.size += usize::from(size);
        code.last = text;
    }

    fn check_measured_code(&mut self) {
        if let Some(MeasuredCode { label, size, last }) = self.measured_code.take() {
            self.flat
                .print(format_args!("\t.org {CODE_LABEL}{label} + {size}"));
            self.flat.mark(Place::SizeCheck(last));
        }
    }
}
