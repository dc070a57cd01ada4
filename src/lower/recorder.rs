//! Watches an assembly, and writes down what the toolchain needs to make the same object with its code.

use rustc_hash::{FxHashMap, FxHashSet};

use super::declaration::Declaration;
use super::passages::PassageId;
use super::recording::{Fill, Hole, Padding, Piece, Recording};
use crate::assemble::contents::{Destination, Location, Symbol, SymbolId, Symbols};
use crate::assemble::{Event, Observer, S_NOP, Scene};
use crate::expand::{Call, Operand, Parsed, Text};
use crate::source::Extent;
use crate::spec::{Action, Function, Predefined, Releases, descriptor};
use crate::syntax::expression::Term;
use crate::syntax::statement::symbol_name;

/// A piece takes about this share of a symbol's memory.
const PIECES_PER_RECORD: usize = 4;

#[derive(Default)]
pub(super) struct Recorder {
    pub recording: Recording,
    /// The section that the pieces so far end in.
    section: usize,
    /// Where to return to after a note or a `.lcomm`.
    section_before_detour: usize,
    /// For each section, how many of its bytes the pieces account for.
    recorded_bytes: FxHashMap<usize, usize>,
    /// For each symbol whose latest assignment is a formula, that piece.
    formulas: FxHashMap<Box<[u8]>, usize>,
    with_size_directive: FxHashSet<Box<[u8]>>,
    /// Where the latest instruction ends, in its own text.
    instruction_end: usize,
}

impl Observer for Recorder {
    fn observe(&mut self, event: Event<'_>, scene: Scene<'_>) {
        match event {
            Event::Instruction {
                text,
                mnemonic,
                operands,
                size,
            } => self.instruction(text, mnemonic, operands, size, scene),
            Event::Register { at, .. } => {
                let rest = self.instruction_end.saturating_sub(at.at.end());
                self.recording.passages.recount(rest, scene.symbols);
            }
            Event::Label(id) => {
                let name = scene.symbols.name(id);
                let name = self.recording.passages.keep_name(name, scene);
                self.add(Piece::Label(name), scene);
            }
            Event::Assigning { id, value, number } => self.assignment(id, value, number, scene),
            Event::Directive(operands) => self.directive(operands, scene),
            Event::Switched(operands) => self.switch(operands, scene),
            Event::Detour => {
                let index = scene.sections.current();
                let is_pushed = true;
                self.add(Piece::Section { index, is_pushed }, scene);
                self.section_before_detour = self.section;
                self.section = index;
            }
            Event::DetourEnded => {
                self.add(Piece::PopSection, scene);
                self.section = self.section_before_detour;
            }
            Event::Aligned {
                from,
                alignment,
                pattern,
                most,
            } => {
                let fill = fill_of(pattern, scene);
                let padding = Padding {
                    alignment,
                    fill,
                    most,
                };
                self.align(from, padding, scene);
            }
            Event::Block {
                kernel: Some(kernel),
                ..
            } => self.entry_hole(kernel, scene),
            Event::Deferred {
                expression,
                destination: Destination::Data { at, size, .. },
            } => {
                let expression = self.keep_expression(expression, scene);
                let hole = Hole::Data { size, expression };
                self.recording.holes.insert((at.section, at.offset), hole);
            }
            Event::Settled(at) => {
                self.recording.holes.remove(&(at.section, at.offset));
            }
            Event::UnknownLeb128 { value, is_signed } => {
                let piece = Piece::Leb128 {
                    expression: self.keep_expression(value, scene),
                    is_signed,
                };
                self.add(piece, scene);
            }
            Event::Finished(_) => self.finish(scene),
            _ => {}
        }
    }
}

impl Recorder {
    /// Adds a piece, after the bytes that came before it.
    fn add(&mut self, piece: Piece, scene: Scene<'_>) {
        self.add_bytes_up_to(scene.sections.get(self.section).bytes.len());
        self.recording.pieces.push(piece);
        if self
            .recording
            .pieces
            .len()
            .is_multiple_of(PIECES_PER_RECORD)
        {
            scene.budget.keep_records(1);
        }
    }

    fn add_bytes_up_to(&mut self, end: usize) {
        let section = self.section;
        let recorded = self.recorded_bytes.entry(section).or_default();
        if *recorded < end {
            let range = *recorded..end;
            *recorded = end;
            self.recording.pieces.push(Piece::Bytes { section, range });
        }
    }

    /// For bytes that only stand in for what the toolchain will make.
    fn pass_over(&mut self, count: usize) {
        *self.recorded_bytes.entry(self.section).or_default() += count;
    }

    fn keep_expression(&mut self, value: Operand<'_>, scene: Scene<'_>) -> PassageId {
        let passages = &mut self.recording.passages;
        passages.keep_with_operands(value.text, value.at, value.at, scene)
    }

    fn keep_statement(&mut self, call: Call<'_>, scene: Scene<'_>) {
        let passages = &mut self.recording.passages;
        let text = passages.keep_with_operands(call.text, call.extent(), call.operands, scene);
        self.add(Piece::Verbatim(text), scene);
    }

    fn instruction(
        &mut self,
        text: &Text<'_>,
        mnemonic: Extent,
        operands: Extent,
        size: Option<u8>,
        scene: Scene<'_>,
    ) {
        let whole = mnemonic.and_any(operands);
        self.instruction_end = whole.end();
        let passages = &mut self.recording.passages;
        let piece = Piece::Instruction {
            text: passages.keep_with_operands(text, whole, operands, scene),
            mnemonic_length: mnemonic.len(),
            size,
        };
        self.add(piece, scene);
        self.pass_over(size.unwrap_or(0).into());
    }

    fn assignment(
        &mut self,
        id: SymbolId,
        value: Operand<'_>,
        number: Option<i64>,
        scene: Scene<'_>,
    ) {
        let spelling = scene.symbols.name(id);
        let name = self.recording.passages.keep_name(spelling, scene);
        if let Some(number) = number
            && self.has_only_constants(value, scene.symbols)
        {
            self.formulas.remove(spelling);
            let value = number;
            return self.add(Piece::Constant { name, value }, scene);
        }
        let piece = Piece::Formula {
            name,
            expression: self.keep_expression(value, scene),
            releases: releases_with_functions_of(value),
            value: number,
        };
        self.add(piece, scene);
        let latest = self.recording.pieces.len() - 1;
        self.formulas.insert(spelling.into(), latest);
    }

    fn has_only_constants(&self, value: Operand<'_>, symbols: &Symbols<'_>) -> bool {
        value.terms.iter().all(|term| {
            let Term::Symbol(name) = *term else {
                return true;
            };
            let name = symbol_name(&value.text[name]);
            let is_constant = symbols.get(&name).and_then(Symbol::constant).is_some();
            is_constant && !self.formulas.contains_key(&*name)
        })
    }

    fn directive(&mut self, operands: Parsed<'_>, scene: Scene<'_>) {
        match operands.call.directive.action {
            Action::Size => {
                let name = symbol_name(operands.get(0).spelling());
                self.with_size_directive.insert(name.into());
                self.keep_statement(operands.call, scene);
            }
            // Such as debug information, which only the toolchain makes.
            Action::Nothing => self.keep_statement(operands.call, scene),
            _ => {}
        }
    }

    /// The directive is kept where it can be, since it may name a group, which kdasm passes over.
    fn switch(&mut self, operands: Parsed<'_>, scene: Scene<'_>) {
        let call = operands.call;
        let index = scene.sections.current();
        let piece = if is_dropped_form(operands) {
            let is_pushed = matches!(call.directive.action, Action::PushSection);
            Piece::Section { index, is_pushed }
        } else {
            let passages = &mut self.recording.passages;
            Piece::Verbatim(passages.keep(call.text, call.extent(), scene))
        };
        self.add(piece, scene);
        self.section = index;
    }

    fn align(&mut self, from: Location, padding: Padding, scene: Scene<'_>) {
        let end = scene.sections.here().offset;
        let mut start = from.offset;
        // llvm-mc never finishes where `s_nop` cannot fill the room, so it gets whole words only.
        if matches!(padding.fill, Fill::Nop) {
            let unit = padding.alignment.min(S_NOP.len() as u64);
            start = start.next_multiple_of(unit as usize);
            if start > end {
                return;
            }
        }
        self.add_bytes_up_to(start);
        self.pass_over(end - start);
        self.add(Piece::Align(padding), scene);
    }

    fn entry_hole(&mut self, kernel: SymbolId, scene: Scene<'_>) {
        let here = scene.sections.here();
        let field = descriptor::KERNEL_CODE_ENTRY_BYTE_OFFSET.bytes().start;
        let name = scene.symbols.name(kernel);
        let hole = Hole::Entry(self.recording.passages.keep_name(name, scene));
        let place = (here.section, here.offset + field);
        self.recording.holes.insert(place, hole);
    }

    fn finish(&mut self, scene: Scene<'_>) {
        let symbols = scene.symbols;
        self.add_bytes_up_to(scene.sections.get(self.section).bytes.len());
        self.recording.passages.finish(symbols);
        for (name, id) in symbols.named() {
            if let Some(latest) = self.formulas.get(name)
                && let Piece::Formula { value, .. } = &mut self.recording.pieces[*latest]
            {
                *value = symbols.current_number(id);
            }
            let symbol = &symbols[id];
            let has_size_directive = self.with_size_directive.contains(name);
            if let Some(declaration) = Declaration::of(symbol, has_size_directive) {
                self.recording.declarations.insert(name.into(), declaration);
            }
            if symbol.is_assigned
                && Predefined::named(name).is_some()
                && let Some(value) = symbol.constant()
            {
                self.recording
                    .assigned_predefined
                    .push((name.into(), value));
            }
        }
    }
}

/// `.hsatext` and its kind, and flags such as `#alloc`, which later releases do not read.
fn is_dropped_form(operands: Parsed<'_>) -> bool {
    let call = operands.call;
    match call.directive.action {
        Action::NamedSection(_) => true,
        Action::Section | Action::PushSection => operands
            .optional(1)
            .is_some_and(|flags| !flags.spelling().starts_with(b"\"")),
        _ => false,
    }
}

fn fill_of(pattern: &[u8], scene: Scene<'_>) -> Fill {
    let is_in_code = scene.sections.is_in_code();
    if is_in_code && pattern == S_NOP {
        return Fill::Nop;
    }
    if is_in_code && pattern == [0] {
        return Fill::ZerosInCode;
    }
    let mut word = [0; size_of::<u32>()];
    word[..pattern.len()].copy_from_slice(pattern);
    Fill::Value {
        value: u32::from_le_bytes(word),
        size: pattern.len(),
    }
}

fn releases_with_functions_of(expression: Operand<'_>) -> Releases {
    let called = expression.terms.iter().filter_map(|term| match *term {
        Term::Call(name, count) => Function::find(&expression.text[name], count),
        _ => None,
    });
    called.fold(Releases::ALL, |so_far, function| {
        so_far.common(function.releases)
    })
}
