//! Watches a run for where in the source each kernel and its metadata come from.

mod regions;

use regions::Regions;

use super::contents::{Block, SymbolId};
use super::observer::{Event, Observer, Scene};
use crate::expand::Call;
use crate::model::origin::{KernelOrigin, MetadataOrigin};
use crate::model::{CodeObject, DESCRIPTOR_SUFFIX};
use crate::source::{Extent, Span};
use crate::spec::Directive;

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
            Event::Label(id) => self.regions.start(id, scene.sections.here()),
            Event::Register { file, count, at } => {
                self.regions
                    .add_register(scene.sections.current(), file, count, at)
            }
            Event::SpecialRegister { register, at } => {
                self.regions
                    .add_special(scene.sections.current(), register, at)
            }
            Event::Block {
                opening, settings, ..
            } => {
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
        let mut written = std::mem::take(&mut self.kernels).into_iter();
        for block in blocks {
            let mut origin = written
                .next()
                .unwrap_or_else(|| origin_of_data(block, scene));
            origin.block_address = scene.sections.address(block.location);
            if let Some(id) = block.symbol {
                origin.registers = registers.get(&id).copied().unwrap_or_default();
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
    if !is_header {
        origin.code_address = Some(scene.sections.address(location));
    }
}
