//! Watches a run for where in the source each kernel and its metadata come from.

mod entries;
mod regions;

use std::sync::Arc;

use entries::Entries;
use regions::Regions;

use super::contents::{Block, SymbolId};
use super::observer::{Event, Observer, Scene};
use crate::expand::Call;
use crate::flow::Instruction;
use crate::model::code_use::{EntryUse, RegisterUse};
use crate::model::origin::{KernelOrigin, MetadataOrigin};
use crate::model::{CodeObject, DESCRIPTOR_SUFFIX};
use crate::source::{Extent, Span};
use crate::spec::launch::CODE_ALIGNMENT;
use crate::spec::{Action, Binding, Data, Directive, header};

#[derive(Default)]
pub(crate) struct Origins {
    /// Each AMDGPU directive that ran, at its name.
    pub directives: Vec<(&'static Directive, Span)>,
    /// The descriptors and metadata that have mistakes, and so are no part of the object.
    pub faulty_descriptors: Vec<KernelOrigin>,
    pub faulty_metadata: Vec<MetadataOrigin>,
    /// One for each block while the source runs, and then one for each kernel.
    kernels: Vec<KernelOrigin>,
    metadata: Vec<MetadataOrigin>,
    regions: Regions,
    entries: Entries,
}

impl Observer for Origins {
    fn observe(&mut self, event: Event<'_>, scene: Scene<'_>) {
        match event {
            Event::Directive(operands) if operands.call.directive.is_amdgpu() => {
                let Call {
                    directive,
                    text,
                    word,
                    ..
                } = operands.call;
                scene.budget.keep_records(1);
                self.directives.push((directive, text.span(word)));
            }
            Event::Directive(operands) if may_hold_instructions(operands.call.directive) => {
                if let Some(used) = self.regions.current(scene.sections.current()) {
                    used.is_partial = true;
                }
            }
            Event::Label(id) => self.add_label(id, scene),
            Event::Instruction {
                text,
                mnemonic,
                operands,
                size,
            } => {
                let instruction = Instruction {
                    text: text.bytes,
                    mnemonic,
                    operands,
                    size,
                    processor: scene.setup.target.processor,
                    value_of: &|name| scene.symbols.get(name)?.constant(),
                    place: &|extent| {
                        scene.budget.keep_records(1);
                        text.span(extent)
                    },
                };
                let here = scene.sections.here();
                let mut unlabelled = RegisterUse::default();
                let used = self
                    .regions
                    .current(here.section)
                    .unwrap_or(&mut unlabelled);
                let flow = self.entries.instruction(here, instruction, used);
                let target = instruction.target(flow);
                scene.budget.keep_records(target.iter().len());
                self.regions
                    .note_flow(here.section, flow, target, scene.symbols);
            }
            Event::Register { file, count, at } => {
                if let Some(used) = self.regions.current(scene.sections.current()) {
                    used.add(file, count, || at.span());
                }
            }
            Event::SpecialRegister { register, at } => {
                if let Some(used) = self.regions.current(scene.sections.current()) {
                    used.add_special(register, || at.span());
                }
            }
            Event::Aligned {
                from, alignment, ..
            } => {
                self.entries.padding(from, scene.sections.here(), alignment);
            }
            Event::Block {
                opening,
                kernel,
                settings,
            } => {
                if kernel.is_none() {
                    self.entries
                        .start_after(scene.sections.here(), header::SIZE);
                }
                scene.budget.keep_records(settings.len() / 2);
                self.kernels.push(KernelOrigin {
                    opening,
                    settings: settings.to_vec(),
                    step: scene.budget.steps(),
                    ..KernelOrigin::default()
                });
            }
            Event::BlockSettled { number, settings } => {
                self.kernels[number].settings = settings.to_vec()
            }
            Event::Metadata {
                schema,
                note,
                call,
                body,
                tree,
            } => {
                scene.budget.keep_records(body.len() / 32);
                let mut locate = |extent: Extent| call.text.locate(extent.shifted(body.start()));
                self.add_metadata(MetadataOrigin {
                    opening: call.text.span(call.word),
                    tree: tree.to_static(&mut locate),
                    note: note.cloned(),
                    schema,
                    step: scene.budget.steps(),
                });
            }
            Event::Finished(blocks) => self.finish(blocks, scene),
            _ => {}
        }
    }
}

impl Origins {
    /// Moves the origins into the object of the run that was watched.
    pub fn attach_to(&mut self, object: &mut CodeObject<'_>) {
        for (kernel, origin) in object.kernels.iter_mut().zip(self.kernels.drain(..)) {
            kernel.origin = Some(Box::new(origin));
        }
        object.metadata_origins = std::mem::take(&mut self.metadata);
    }

    fn add_label(&mut self, id: SymbolId, scene: Scene<'_>) {
        let here = scene.sections.here();
        self.regions.start(id, here);
        if !scene.sections.is_in_code() {
            return;
        }
        let is_aligned = scene.sections.address(here).is_aligned_to(CODE_ALIGNMENT) == Some(true);
        if scene.symbols[id].is_declared() {
            self.entries.start_function(here);
        } else if is_aligned || here.key() == here.start_of_section().key() {
            self.entries.start_aligned(here);
        }
    }

    /// What a kernel's code does from its entry on.
    fn entry_use(&self, block: &Block, scene: Scene<'_>) -> Option<Arc<EntryUse>> {
        if block.launch.is_header() {
            let distance = block.launch.value(header::KERNEL_CODE_ENTRY_BYTE_OFFSET);
            return self.entries.walked_from(block.location, distance);
        }
        let label = scene.symbols.location(block.symbol?)?;
        self.entries.walked_from(label, 0)
    }

    fn add_metadata(&mut self, block: MetadataOrigin) {
        if block.note.is_some() {
            self.metadata.push(block);
        } else {
            self.faulty_metadata.push(block);
        }
    }

    fn finish(&mut self, blocks: &[Block], scene: Scene<'_>) {
        let labels = blocks.iter().filter_map(|block| block.symbol);
        let registers = self.regions.use_by_kernel(labels.collect(), scene.symbols);
        let empty = self.regions.empty_functions(scene.symbols);
        self.entries.finish(scene.sections);
        let mut written = std::mem::take(&mut self.kernels).into_iter();
        for block in blocks {
            let mut origin = written
                .next()
                .unwrap_or_else(|| origin_of_data(block, scene));
            origin.block_address = scene.sections.address(block.location);
            if !block.symbol.is_some_and(|id| empty.contains(&id)) {
                let used = block.symbol.and_then(|id| registers.get(&id));
                origin.code.registers = used.copied().unwrap_or_default();
                origin.code.entry = self.entry_use(block, scene);
            }
            if let Some(id) = block.symbol {
                describe_label(&mut origin, id, block.launch.is_header(), scene);
            }
            if block.is_sound {
                self.kernels.push(origin);
            } else if !block.launch.is_header() {
                self.faulty_descriptors.push(origin);
            }
        }
    }
}

/// A repeated value is padding, and text is no code.
fn may_hold_instructions(directive: &Directive) -> bool {
    matches!(
        directive.action,
        Action::Data(Data::Integers(_) | Data::File)
    )
}

/// A block that is written as data opens with its label.
fn origin_of_data(block: &Block, scene: Scene<'_>) -> KernelOrigin {
    let mut label = block
        .symbol
        .map_or(&[][..], |id| scene.symbols.name(id))
        .to_vec();
    if !block.launch.is_header() {
        label.extend(DESCRIPTOR_SUFFIX);
    }
    let opening = scene
        .symbols
        .get(&label)
        .map(|symbol| symbol.span)
        .unwrap_or_default();
    KernelOrigin {
        opening,
        ..KernelOrigin::default()
    }
}

fn describe_label(origin: &mut KernelOrigin, id: SymbolId, is_header: bool, scene: Scene<'_>) {
    let symbol = &scene.symbols[id];
    let Some(location) = scene.symbols.location(id) else {
        return;
    };
    origin.label = Some(symbol.span);
    origin.is_declared_local = symbol.binding == Some(Binding::Local);
    if !is_header {
        origin.code_address = Some(scene.sections.address(location));
    }
}
