//! Gathers the kernels and notes of an assembly, and gives each block its name.

use rustc_hash::FxHashMap;

use super::Evaluator;
use super::block::Block;
use super::sections::Location;
use super::symbols::{Definition, SymbolId, is_temporary};
use crate::binary::{elf, notes_in};
use crate::model::origin::{KernelOrigin, RegisterUse};
use crate::model::{CodeObject, DESCRIPTOR_SUFFIX, Kernel, Launch, LdsVariable, Note};
use crate::spec::{Binding, Dialect, descriptor, header};

impl Evaluator<'_> {
    pub(super) fn code_object(&mut self) -> CodeObject<'static> {
        let notes = self
            .sections
            .iter()
            .filter(|section| section.kind == elf::SHT_NOTE);
        let notes = notes
            .flat_map(|section| notes_in(&section.bytes).map_while(Result::ok))
            .map(Note::into_owned)
            .collect();
        let lds_variables =
            self.symbols
                .named()
                .filter_map(|(name, id)| match self.symbols[id].definition {
                    Definition::Common {
                        section: elf::SHN_AMDGPU_LDS,
                        alignment,
                    } => Some(LdsVariable {
                        name: name.to_vec(),
                        size: self.symbols[id].size,
                        alignment,
                    }),
                    _ => None,
                });
        let lds_variables = lds_variables.collect();
        CodeObject {
            setup: self.setup.clone(),
            kernels: self.kernels(),
            notes,
            lds_variables,
            metadata_origins: std::mem::take(&mut self.metadata_origins),
        }
    }

    fn kernels(&mut self) -> Vec<Kernel> {
        let mut blocks = std::mem::take(&mut self.blocks);
        self.name_blocks(&mut blocks);
        let usages = if self.is_tracing() {
            self.usage_by_label(&blocks)
        } else {
            FxHashMap::default()
        };
        let mut kernels = Vec::with_capacity(blocks.len());
        for mut block in blocks {
            let symbol = block.symbol.map(|id| &self.symbols[id]);
            let is_global = symbol.is_some_and(|symbol| {
                matches!(symbol.binding, Some(Binding::Global | Binding::Weak))
            });
            let mut origin = None;
            if self.is_tracing() {
                let label = block
                    .symbol
                    .and_then(|id| Some((self.symbols[id].span, self.symbols.location(id)?)));
                let trace = *block.trace.take().unwrap_or_default();
                origin = Some(Box::new(KernelOrigin {
                    label: label.map(|(span, _)| span),
                    block_address: self.sections.address(block.location),
                    code_address: label
                        .filter(|_| !block.launch.is_header())
                        .map(|(_, location)| self.sections.address(location)),
                    registers: block
                        .symbol
                        .and_then(|id| usages.get(&id).copied())
                        .unwrap_or_default(),
                    is_function: symbol.is_some_and(|symbol| symbol.is_function),
                    was_bound: if block.launch.is_header() {
                        is_global
                    } else {
                        trace.was_bound
                    },
                    ..trace
                }));
            }
            kernels.push(Kernel {
                name: block
                    .symbol
                    .map(|id| self.symbols.name(id).to_vec())
                    .unwrap_or_default(),
                is_global,
                has_symbol: !block.launch.is_header()
                    || symbol.is_some_and(|symbol| symbol.kind == elf::STT_AMDGPU_HSA_KERNEL),
                launch: block.launch,
                file_offset: None,
                address: None,
                origin,
            });
        }
        kernels
    }

    /// Gives each header the label at its address, and adds the blocks that are written as data.
    fn name_blocks(&mut self, blocks: &mut Vec<Block>) {
        let key = |location: Location| (location.section, location.offset, location.run);
        let by_location: FxHashMap<_, usize> = blocks
            .iter()
            .enumerate()
            .map(|(index, block)| (key(block.location), index))
            .collect();
        let mut labels: Vec<(SymbolId, Location)> = self
            .symbols
            .named()
            .filter_map(|(_, id)| Some((id, self.symbols.location(id)?)))
            .collect();
        labels.sort_by_key(|(id, _)| {
            (
                self.symbols[*id].kind != elf::STT_AMDGPU_HSA_KERNEL,
                is_temporary(self.symbols.name(*id)),
            )
        });
        for (id, location) in labels {
            let is_header = self.symbols[id].kind == elf::STT_AMDGPU_HSA_KERNEL;
            let block = by_location
                .get(&key(location))
                .map(|index| &mut blocks[*index]);
            let (symbol, size) =
                match (block, self.symbols.name(id).strip_suffix(DESCRIPTOR_SUFFIX)) {
                    (
                        Some(Block {
                            symbol: unnamed @ None,
                            ..
                        }),
                        _,
                    ) => {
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
            let trace = Some(Box::new(KernelOrigin {
                opening: self.symbols[id].span,
                ..KernelOrigin::default()
            }));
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
    fn usage_by_label(&self, blocks: &[Block]) -> FxHashMap<SymbolId, RegisterUse> {
        let mut usages: FxHashMap<SymbolId, RegisterUse> = blocks
            .iter()
            .filter_map(|block| Some((block.symbol?, RegisterUse::default())))
            .collect();
        // Backwards, so that what follows a label in its section is known when the label comes.
        let mut following: FxHashMap<usize, (RegisterUse, Option<Location>)> = FxHashMap::default();
        for region in self.regions.iter().rev() {
            let (usage, entry) = following.entry(region.location.section).or_default();
            let is_other_code = entry.is_some_and(|entry| entry != region.location);
            *usage = if is_other_code {
                region.usage
            } else {
                region.usage.followed_by(*usage)
            };
            let symbol = &self.symbols[region.label];
            let kernel = usages.get_mut(&region.label).map(|kernel| *kernel = *usage);
            let is_entry =
                kernel.is_some() || symbol.kind != elf::STT_NOTYPE || symbol.binding.is_some();
            *entry = (is_entry || *entry == Some(region.location)).then_some(region.location);
        }
        usages
    }
}
