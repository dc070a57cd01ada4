//! Headers and descriptors, and the alignment of the code that they lead to.

use std::collections::BTreeMap;

use super::plan::{Body, Item, Plan};
use super::symbols::local;
use crate::binary::{Place, elf};
use crate::model::descriptor::Settings;
use crate::model::{CodeObject, DESCRIPTOR_SUFFIX, Kernel, Launch};
use crate::spec::launch::{CODE_ALIGNMENT, SECOND_ENTRY};
use crate::spec::{descriptor, header};
use crate::syntax::literal;

pub(super) enum Block<'a> {
    Header(&'a Launch),
    Descriptor {
        settings: Box<Settings>,
        /// The symbols `NAME` and `NAME.kd`.
        code: usize,
        own: usize,
    },
    /// A descriptor that `.amdhsa_kernel` cannot give, with the expression for its entry.
    Words(&'a Launch, String),
}

impl<'a> Plan<'a> {
    pub fn add_blocks(&mut self, object: &'a CodeObject<'a>) {
        let code = object.code();
        let stored = self
            .sections
            .iter()
            .filter(|(_, section)| !section.bytes.is_empty());
        let by_file_offset: BTreeMap<u64, usize> = stored
            .map(|(index, section)| (section.file_offset, *index))
            .collect();
        let place_of = |file_offset: usize| {
            let (start, &section) = by_file_offset.range(..=file_offset as u64).next_back()?;
            let offset = file_offset as u64 - start;
            Some(Place { section, offset })
        };
        for kernel in &object.kernels {
            let entry = code
                .kernel(kernel)
                .and_then(|code| place_of(code.file_offset()));
            let entry = entry.filter(|entry| entry.offset <= self.sections[&entry.section].size);
            if let Some(entry) = entry {
                self.add_entry(&kernel.launch, entry);
            }
            if let Some(place) = kernel.file_offset.and_then(place_of) {
                self.add_block(kernel, place, entry);
            }
        }
    }

    fn add_entry(&mut self, launch: &Launch, entry: Place) {
        self.mark(entry).is_wave32 = Some(launch.is_wave32());
        self.align(entry, CODE_ALIGNMENT);
        if !launch.preloads() || !SECOND_ENTRY.is_on(launch.target.processor) {
            return;
        }
        let second = entry.plus(SECOND_ENTRY.offset);
        if self.follows_padding(second) {
            self.align(second, SECOND_ENTRY.offset);
            self.mark(second).first_entry = Some(self.name_of(entry));
        } else {
            let problem = "a wave with preloaded arguments starts at a fixed distance from here, \
                           and no padding keeps that distance";
            self.warn(entry, problem);
        }
    }

    fn add_block(&mut self, kernel: &'a Kernel, place: Place, entry: Option<Place>) {
        let size = kernel.launch.encode().len() as u64;
        if !self.is_free(place, size) {
            return;
        }
        self.align(place, size);
        let block = if kernel.launch.is_header() {
            if entry.is_some_and(|entry| entry != place.plus(header::SIZE as u64)) {
                self.warn(place, "this header's distance to its code is a number");
            }
            // Directives cannot carry a relocation, so such a header stays data.
            let mut relocations = self.contents.relocations.range(place..place.plus(size));
            relocations
                .next()
                .is_none()
                .then_some(Block::Header(&kernel.launch))
        } else {
            entry.map(|entry| self.descriptor(kernel, place, entry))
        };
        if let Some(block) = block {
            let body = Body::Block(block);
            self.items.insert(place, Item { size, body });
        }
    }

    fn descriptor(&mut self, kernel: &'a Kernel, place: Place, entry: Place) -> Block<'a> {
        if let Some(mut settings) = self.printer.settings(&kernel.launch)
            && let Some((code, own)) = self.symbols_for_directive(kernel, place, entry)
        {
            // The directive copies the visibility, and then makes the code protected if it has none.
            if self.symbols[own].named.visibility == 0 {
                self.symbols[code].declaration.visibility = 0;
            }
            self.symbols[own].is_implied = true;
            // The text is to mean the same without the option that chooses waves of 64.
            let wave32 = descriptor::WAVEFRONT_SIZE32;
            if self.printer.setup.target.wave64 && kernel.launch.has(wave32) {
                settings.set(wave32, Some(kernel.launch.value(wave32)));
            }
            return Block::Descriptor {
                settings: Box::new(settings),
                code,
                own,
            };
        }
        let distance = format!("{}-{}", self.name_of(entry), self.name_of(place));
        Block::Words(&kernel.launch, distance)
    }

    /// `NAME` and `NAME.kd`, if `.amdhsa_kernel NAME` can leave them as they are.
    fn symbols_for_directive(
        &mut self,
        kernel: &'a Kernel,
        place: Place,
        entry: Place,
    ) -> Option<(usize, usize)> {
        let own_name = [&kernel.name, DESCRIPTOR_SUFFIX].concat();
        let own = *self.symbols_by_name.get(&own_name[..])?;
        let code = match self.symbols_by_name.get(&kernel.name[..]) {
            Some(code) => *code,
            None => self.add_symbol(local(&kernel.name, entry, elf::STT_FUNC)),
        };
        let (function, block) = (&self.symbols[code], &self.symbols[own]);
        let keeps_visibility = match function.named.visibility {
            0 => !function.named.is_global(),
            elf::STV_PROTECTED => true,
            _ => block.named.visibility != 0,
        };
        let fits = keeps_visibility
            && (function.place(), block.place()) == (Some(entry), Some(place))
            && function.spelling == literal::symbol(&kernel.name)
            && block.spelling == literal::symbol(&own_name)
            && block.named.kind == elf::STT_OBJECT
            && block.named.size == descriptor::SIZE as u64;
        fits.then_some((code, own))
    }
}
