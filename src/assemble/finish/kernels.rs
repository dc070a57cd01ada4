//! Gives each block its name, and gathers the kernels and notes.

use rustc_hash::FxHashMap;

use crate::assemble::builder::Builder;
use crate::assemble::contents::{Block, Definition, Location, SymbolId, Symbols, is_temporary};
use crate::binary::{elf, notes_in};
use crate::model::{CodeObject, DESCRIPTOR_SUFFIX, Kernel, Launch, LdsVariable, Note, Shader};
use crate::spec::{Dialect, descriptor, header};

/// Gives each header the label at its address, and adds the blocks that are written as data.
pub(crate) fn name_blocks(builder: &mut Builder<'_>, blocks: &mut Vec<Block>) {
    let by_location: FxHashMap<_, usize> = blocks
        .iter()
        .enumerate()
        .map(|(index, block)| (block.location.key(), index))
        .collect();
    let has_descriptors = builder.setup().target.dialect() == Dialect::Modern;
    for (label, location) in labels_by_preference(&builder.symbols) {
        let block = by_location
            .get(&location.key())
            .map(|index| &mut blocks[*index]);
        let is_free = block.is_none();
        if let Some(block) = block
            && block.symbol.is_none()
        {
            block.symbol = Some(label);
        } else if builder.symbols[label].kind == elf::STT_AMDGPU_HSA_KERNEL {
            blocks.extend(data_block(builder, label, location, header::SIZE));
        } else if is_free
            && has_descriptors
            && let Some(name) = builder.symbols.name(label).strip_suffix(DESCRIPTOR_SUFFIX)
        {
            let name = name.to_vec();
            let kernel = builder.symbols.intern(&name);
            blocks.extend(data_block(builder, kernel, location, descriptor::SIZE));
        }
    }
}

/// Of several labels at one address, a kernel symbol names the header, and a temporary one comes last.
fn labels_by_preference(symbols: &Symbols<'_>) -> Vec<(SymbolId, Location)> {
    let mut labels: Vec<_> = symbols
        .named()
        .filter_map(|(_, id)| Some((id, symbols.location(id)?)))
        .collect();
    labels.sort_by_key(|(id, _)| {
        let is_kernel = symbols[*id].kind == elf::STT_AMDGPU_HSA_KERNEL;
        (!is_kernel, is_temporary(symbols.name(*id)))
    });
    labels
}

fn data_block(
    builder: &Builder<'_>,
    kernel: SymbolId,
    location: Location,
    size: usize,
) -> Option<Block> {
    let bytes = builder.sections.known_bytes(location, size)?;
    let launch = Launch::decode(bytes, builder.setup().target).ok()?;
    Some(Block {
        launch,
        location,
        symbol: Some(kernel),
        is_sound: true,
    })
}

/// A block that is not sound makes no kernel.
pub(crate) fn code_object(builder: &Builder<'_>, blocks: Vec<Block>) -> CodeObject<'static> {
    let sound = blocks.into_iter().filter(|block| block.is_sound);
    let note_sections = builder
        .sections
        .iter()
        .filter(|section| section.kind == elf::SHT_NOTE);
    let notes = note_sections.flat_map(|section| notes_in(&section.bytes).map_while(Result::ok));
    let notes: Vec<Note> = notes.map(Note::into_owned).collect();
    CodeObject {
        setup: builder.setup().clone(),
        kernels: sound.map(|block| kernel(&builder.symbols, block)).collect(),
        shaders: Shader::all(&notes, builder.setup().target),
        notes,
        lds_variables: lds_variables(&builder.symbols),
        metadata_origins: Vec::new(),
        file: None,
    }
}

fn kernel(symbols: &Symbols<'_>, block: Block) -> Kernel {
    let symbol = block.symbol.map(|id| &symbols[id]);
    let is_kernel_symbol = symbol.is_some_and(|symbol| symbol.kind == elf::STT_AMDGPU_HSA_KERNEL);
    Kernel {
        name: block
            .symbol
            .map(|id| symbols.name(id).to_vec())
            .unwrap_or_default(),
        is_global: symbol.is_some_and(|symbol| symbol.is_global()),
        has_symbol: is_kernel_symbol || !block.launch.is_header(),
        launch: block.launch,
        file_offset: None,
        address: None,
        origin: None,
    }
}

fn lds_variables(symbols: &Symbols<'_>) -> Vec<LdsVariable> {
    let variable = |(name, id): (&[u8], SymbolId)| match symbols[id].definition {
        Definition::Common {
            section: elf::SHN_AMDGPU_LDS,
            alignment,
        } => Some(LdsVariable {
            name: name.to_vec(),
            size: symbols[id].size,
            alignment,
        }),
        _ => None,
    };
    symbols.named().filter_map(variable).collect()
}
