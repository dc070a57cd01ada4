//! The end of the file: values that waited are settled, and the kernels get their names.

use rustc_hash::FxHashMap;

use super::block::Block;
use super::data::truncation;
use super::image::Reference;
use super::sections::Location;
use super::symbols::{Definition, SymbolId, is_temporary};
use super::trace::{KernelTrace, Usage};
use super::value::{Formula, Unresolved, Value};
use super::{Evaluation, Evaluator, Product, Stop};
use crate::binary::{elf, notes_in};
use crate::diagnostic::{Finding, Findings, Severity, codes};
use crate::model::{CodeObject, DESCRIPTOR_SUFFIX, Kernel, Launch, LdsVariable, Note};
use crate::source::{Extent, Span};
use crate::spec::{Binding, Dialect, descriptor, header};

const NEVER_DEFINED: &str = "is never defined";

pub(super) struct Pending {
    formula: Formula,
    span: Span,
    purpose: Use,
}

/// Where the value of an expression that waits is to go.
pub(super) enum Use {
    Data { at: Location, size: usize, relocation: Option<u32> },
    Size(SymbolId),
}

impl Evaluator<'_> {
    pub(super) fn defer(&mut self, formula: Formula, expression: Extent, purpose: Use) {
        let span = self.span(expression);
        self.usage.records += 1;
        self.pending.push(Pending { formula, span, purpose });
    }

    pub(super) fn finish(mut self) -> Evaluation {
        let references = if self.stop == Some(Stop::Abort) { Vec::new() } else { self.settle() };
        if let Some(findings) = self.findings_at_end.take().filter(|_| self.stop != Some(Stop::Abort)) {
            self.findings = findings;
        }
        if self.claims.processor.is_none() && self.stop != Some(Stop::Abort) {
            self.findings = self.without_processor();
        } else {
            self.check_target();
        }
        let product = (!self.findings.has_errors()).then(|| {
            let object = self.code_object();
            self.trace.ends_alternate = self.is_alternate;
            Product {
                object,
                image: self.image(references),
                trace: std::mem::take(&mut self.trace),
                has_instructions: self.has_instructions,
            }
        });
        Evaluation { map: self.map, findings: self.findings, product }
    }

    /// Other findings may only come from the processor that stood in, unless they hid the real one.
    fn without_processor(&mut self) -> Findings {
        let mut findings = std::mem::take(&mut self.findings);
        findings.retain(|finding| {
            [
                codes::UNREADABLE_FILE.name,
                codes::TARGET_MISMATCH.name,
                codes::ENCODING.name,
                codes::NO_PROCESSOR.name,
            ]
            .contains(&finding.code)
        });
        if !findings.has_errors() {
            let finding =
                codes::NO_PROCESSOR.about("the file names no processor").also(self.first_dialect_use, "");
            findings.push(finding.help("pass one with `--mcpu`, as in `--mcpu=gfx906`"));
        }
        findings
    }

    fn settle(&mut self) -> Vec<Reference> {
        while let Some(place) = self.conditions.close().filter(|_| self.stop.is_none()) {
            self.record(
                codes::UNBALANCED.at(place.into(), "this `.if` is never closed").help("end it with `.endif`"),
            );
        }
        if let Err(fault) = self.emit_pal_note() {
            self.report(fault);
        }
        // In order, so that a chain of symbols is remembered link by link.
        for id in self.symbols.ids() {
            if let Err(
                reason @ (Unresolved::DivisionByZero | Unresolved::Circular(_) | Unresolved::LongChain),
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
            || self.require_within_limits(Extent::default()).map_err(|fault| self.report(fault)).is_err()
    }

    fn final_number(&self, formula: &Formula) -> Result<i64, Unresolved> {
        self.symbols
            .evaluate(formula, self.setup.target.processor)
            .and_then(|value| self.symbols.number(value))
    }

    fn settle_block(&mut self, block: &mut Block) {
        let Some(trace) = block.trace.as_mut().filter(|_| !self.is_over_limit()) else { return };
        let mut is_complete = true;
        for (index, formula) in &block.waiting {
            match self.final_number(formula) {
                Ok(value) => trace.entries[*index].value = value,
                Err(reason) => {
                    let finding = self.unresolved(trace.entries[*index].expression, reason, NEVER_DEFINED);
                    self.record(finding);
                    is_complete = false;
                }
            }
        }
        let launch = match () {
            () if !is_complete => None,
            () if block.launch.is_header() => Some(self.encode_header(&trace.entries)),
            () => self.encode_descriptor(&trace.entries, trace.opening, true),
        };
        if let Some(launch) = launch {
            self.sections.overwrite(block.location, launch.encode());
            block.launch = launch;
        }
    }

    fn settle_pending(
        &mut self,
        Pending { formula, span, purpose }: Pending,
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
            (Err(reason), Use::Data { at, size, relocation }) => {
                match value.ok().and_then(|value| self.reference(value, at, size, relocation)) {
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
        let symbol = value
            .plus
            .filter(|id| self.symbols.location(*id).is_some() || !is_temporary(self.symbols.name(*id)))?;
        let (kinds, addend) = match value.minus {
            None => ([elf::R_AMDGPU_ABS32, elf::R_AMDGPU_ABS64], value.constant),
            Some(from) => (
                [elf::R_AMDGPU_REL32, elf::R_AMDGPU_REL64],
                value.constant.wrapping_add(self.symbols.location(from)?.distance_to(at)?),
            ),
        };
        let by_size = kinds.get([4, 8].iter().position(|known| *known == size)?)?;
        Some(Reference { at, kind: relocation.unwrap_or(*by_size), symbol, addend })
    }

    fn code_object(&mut self) -> CodeObject<'static> {
        let notes = self.sections.iter().filter(|section| section.kind == elf::SHT_NOTE);
        let notes = notes
            .flat_map(|section| notes_in(&section.bytes).map_while(Result::ok))
            .map(Note::into_owned)
            .collect();
        let lds_variables = self.symbols.named().filter_map(|(name, id)| match self.symbols[id].definition {
            Definition::Common { section: elf::SHN_AMDGPU_LDS, alignment } => {
                Some(LdsVariable { name: name.to_vec(), size: self.symbols[id].size, alignment })
            }
            _ => None,
        });
        let lds_variables = lds_variables.collect();
        CodeObject { setup: self.setup.clone(), kernels: self.kernels(), notes, lds_variables }
    }

    fn kernels(&mut self) -> Vec<Kernel> {
        let mut blocks = std::mem::take(&mut self.blocks);
        self.name_blocks(&mut blocks);
        let usages = if self.is_tracing() { self.usage_by_label(&blocks) } else { FxHashMap::default() };
        let mut kernels = Vec::with_capacity(blocks.len());
        for block in &mut blocks {
            let symbol = block.symbol.map(|id| &self.symbols[id]);
            let is_global =
                symbol.is_some_and(|symbol| matches!(symbol.binding, Some(Binding::Global | Binding::Weak)));
            if self.is_tracing() {
                let label =
                    block.symbol.and_then(|id| Some((self.symbols[id].span, self.symbols.location(id)?)));
                let trace = *block.trace.take().unwrap_or_default();
                self.trace.kernels.push(KernelTrace {
                    label: label.map(|(span, _)| span),
                    block_address: self.sections.address(block.location),
                    code_address: label
                        .filter(|_| !block.launch.is_header())
                        .map(|(_, location)| self.sections.address(location)),
                    usage: block.symbol.and_then(|id| usages.get(&id).copied()).unwrap_or_default(),
                    is_function: symbol.is_some_and(|symbol| symbol.is_function),
                    was_bound: if block.launch.is_header() { is_global } else { trace.was_bound },
                    ..trace
                });
            }
            kernels.push(Kernel {
                name: block.symbol.map(|id| self.symbols.name(id).to_vec()).unwrap_or_default(),
                launch: block.launch.clone(),
                is_global,
                has_symbol: !block.launch.is_header()
                    || symbol.is_some_and(|symbol| symbol.kind == elf::STT_AMDGPU_HSA_KERNEL),
                file_offset: None,
                address: None,
            });
        }
        self.blocks = blocks;
        kernels
    }

    /// Gives each header the label at its address, and adds the blocks that are written as data.
    fn name_blocks(&mut self, blocks: &mut Vec<Block>) {
        let key = |location: Location| (location.section, location.offset, location.run);
        let by_location: FxHashMap<_, usize> =
            blocks.iter().enumerate().map(|(index, block)| (key(block.location), index)).collect();
        let mut labels: Vec<(SymbolId, Location)> =
            self.symbols.named().filter_map(|(_, id)| Some((id, self.symbols.location(id)?))).collect();
        labels.sort_by_key(|(id, _)| {
            (self.symbols[*id].kind != elf::STT_AMDGPU_HSA_KERNEL, is_temporary(self.symbols.name(*id)))
        });
        for (id, location) in labels {
            let is_header = self.symbols[id].kind == elf::STT_AMDGPU_HSA_KERNEL;
            let block = by_location.get(&key(location)).map(|index| &mut blocks[*index]);
            let (symbol, size) = match (block, self.symbols.name(id).strip_suffix(DESCRIPTOR_SUFFIX)) {
                (Some(Block { symbol: unnamed @ None, .. }), _) => {
                    *unnamed = Some(id);
                    continue;
                }
                _ if is_header => (id, header::SIZE),
                (None, Some(kernel)) if self.setup.target.dialect() == Dialect::Modern => {
                    let kernel = kernel.to_vec();
                    (self.symbols.intern(&kernel), descriptor::SIZE)
                }
                _ => continue,
            };
            let launch = self
                .sections
                .known_bytes(location, size)
                .and_then(|bytes| Launch::decode(bytes, self.setup.target).ok());
            let trace =
                Some(Box::new(KernelTrace { opening: self.symbols[id].span, ..KernelTrace::default() }));
            blocks.extend(launch.map(|launch| Block {
                launch,
                location,
                symbol: Some(symbol),
                trace,
                waiting: Vec::new(),
            }));
        }
    }

    /// A kernel's code runs from its label to the next label that other code could call.
    fn usage_by_label(&self, blocks: &[Block]) -> FxHashMap<SymbolId, Usage> {
        let mut usages: FxHashMap<SymbolId, Usage> =
            blocks.iter().filter_map(|block| Some((block.symbol?, Usage::default()))).collect();
        // Backwards, so that what follows a label in its section is known when the label comes.
        let mut following: FxHashMap<usize, (Usage, Option<Location>)> = FxHashMap::default();
        for region in self.regions.iter().rev() {
            let (usage, entry) = following.entry(region.location.section).or_default();
            let is_other_code = entry.is_some_and(|entry| entry != region.location);
            *usage = if is_other_code { region.usage } else { region.usage.followed_by(*usage) };
            let symbol = &self.symbols[region.label];
            let kernel = usages.get_mut(&region.label).map(|kernel| *kernel = *usage);
            let is_entry = kernel.is_some() || symbol.kind != elf::STT_NOTYPE || symbol.binding.is_some();
            *entry = (is_entry || *entry == Some(region.location)).then_some(region.location);
        }
        usages
    }
}
