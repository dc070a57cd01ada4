//! Values that wait for the end of the file.

use super::block::Block;
use super::data::truncation;
use super::image::Reference;
use super::sections::Location;
use super::symbols::{Definition, SymbolId, is_temporary};
use super::value::{Formula, Unresolved, Value};
use super::{Evaluator, Stop};
use crate::binary::elf;
use crate::diagnostic::{Finding, Severity, codes};
use crate::source::{Extent, Span};

const NEVER_DEFINED: &str = "is never defined";

pub(super) struct Pending {
    formula: Formula,
    span: Span,
    purpose: Use,
}

/// Where the value of an expression that waits is to go.
pub(super) enum Use {
    Data {
        at: Location,
        size: usize,
        relocation: Option<u32>,
    },
    Size(SymbolId),
}

impl Evaluator<'_> {
    pub(super) fn defer(&mut self, formula: Formula, expression: Extent, purpose: Use) {
        let span = self.span(expression);
        self.usage.records += 1;
        self.pending.push(Pending {
            formula,
            span,
            purpose,
        });
    }

    pub(super) fn settle(&mut self) -> Vec<Reference> {
        while let Some(place) = self.conditions.close().filter(|_| self.stop.is_none()) {
            self.record(
                codes::UNBALANCED
                    .at(place.into(), "this `.if` is never closed")
                    .help("end it with `.endif`"),
            );
        }
        if let Err(fault) = self.emit_pal_note() {
            self.report(fault);
        }
        // In order, so that a chain of symbols is remembered link by link.
        for id in self.symbols.ids() {
            if let Err(
                reason @ (Unresolved::DivisionByZero
                | Unresolved::Circular(_)
                | Unresolved::LongChain),
            ) = self.symbols.value(id, self.setup.target.processor)
            {
                let finding = self.unresolved(self.symbols[id].span, reason, NEVER_DEFINED);
                self.symbols.define(id, Definition::Poisoned);
                self.record(finding);
            }
            if self.is_over_limit() {
                return Vec::new();
            }
        }
        let mut blocks = std::mem::take(&mut self.blocks);
        blocks
            .iter_mut()
            .filter(|block| !block.waiting.is_empty())
            .for_each(|block| self.settle_block(block));
        self.blocks = blocks;
        let mut references = Vec::new();
        for pending in std::mem::take(&mut self.pending) {
            match self.settle_pending(pending) {
                Ok(reference) => references.extend(reference),
                Err(finding) => self.record(finding),
            }
            if self.is_over_limit() {
                break;
            }
        }
        references
    }

    fn is_over_limit(&mut self) -> bool {
        self.stop == Some(Stop::Abort)
            || self
                .require_within_limits(Extent::default())
                .map_err(|fault| self.report(fault))
                .is_err()
    }

    fn final_number(&self, formula: &Formula) -> Result<i64, Unresolved> {
        self.symbols
            .evaluate(formula, self.setup.target.processor)
            .and_then(|value| self.symbols.number(value))
    }

    fn settle_block(&mut self, block: &mut Block) {
        let Some(trace) = block.trace.as_mut().filter(|_| !self.is_over_limit()) else {
            return;
        };
        let mut is_complete = true;
        for (index, formula) in &block.waiting {
            match self.final_number(formula) {
                Ok(value) => trace.settings[*index].value = value,
                Err(reason) => {
                    let finding =
                        self.unresolved(trace.settings[*index].expression, reason, NEVER_DEFINED);
                    self.record(finding);
                    is_complete = false;
                }
            }
        }
        let launch = if !is_complete {
            None
        } else if block.launch.is_header() {
            Some(self.encode_header(&trace.settings))
        } else {
            self.encode_descriptor(&trace.settings, trace.opening, true)
        };
        if let Some(launch) = launch {
            self.sections.overwrite(block.location, launch.encode());
            block.launch = launch;
        }
    }

    fn settle_pending(
        &mut self,
        Pending {
            formula,
            span,
            purpose,
        }: Pending,
    ) -> Result<Option<Reference>, Box<Finding>> {
        let value = self.symbols.evaluate(&formula, self.setup.target.processor);
        let reason = match (value.and_then(|value| self.symbols.number(value)), purpose) {
            (Ok(size), Use::Size(id)) => {
                self.symbols[id].size = size as u64;
                return Ok(None);
            }
            (Ok(number), Use::Data { at, size, .. }) => {
                self.sections.overwrite(at, &number.to_le_bytes()[..size]);
                return truncation(number, size, span).map_or(Ok(None), Err);
            }
            (Err(Unresolved::CodeSize), Use::Size(_)) => return Ok(None),
            (Err(Unresolved::CodeSize), Use::Data { at, .. }) => return self.leave_zero(at, span),
            (
                Err(reason),
                Use::Data {
                    at,
                    size,
                    relocation,
                },
            ) => {
                match value
                    .ok()
                    .and_then(|value| self.reference(value, at, size, relocation))
                {
                    Some(reference) => return Ok(Some(reference)),
                    None => reason,
                }
            }
            (Err(reason), Use::Size(_)) => reason,
        };
        Err(self.unresolved(span, reason, NEVER_DEFINED))
    }

    /// An object without its instructions cannot hold their size. Only a note must not be wrong.
    fn leave_zero(&mut self, at: Location, span: Span) -> Result<Option<Reference>, Box<Finding>> {
        let finding = self.unresolved(span, Unresolved::CodeSize, "");
        match self.sections.get(at.section) {
            section if section.kind == elf::SHT_NOTE => Err(finding),
            section if section.flags & elf::SHF_ALLOC != 0 => {
                Err(finding.severity(Severity::Warning).help("it is left at 0"))
            }
            _ => Ok(None),
        }
    }

    /// The relocation that gives `value`, if ELF has one.
    fn reference(
        &self,
        value: Value,
        at: Location,
        size: usize,
        relocation: Option<u32>,
    ) -> Option<Reference> {
        let symbol = value.plus.filter(|id| {
            self.symbols.location(*id).is_some() || !is_temporary(self.symbols.name(*id))
        })?;
        let (kinds, addend) = match value.minus {
            None => ([elf::R_AMDGPU_ABS32, elf::R_AMDGPU_ABS64], value.constant),
            Some(from) => (
                [elf::R_AMDGPU_REL32, elf::R_AMDGPU_REL64],
                value
                    .constant
                    .wrapping_add(self.symbols.location(from)?.distance_to(at)?),
            ),
        };
        let by_size = kinds.get([4, 8].iter().position(|known| *known == size)?)?;
        Some(Reference {
            at,
            kind: relocation.unwrap_or(*by_size),
            symbol,
            addend,
        })
    }
}
