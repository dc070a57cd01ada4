//! Finds the instructions of each kernel.

use object::elf as names;
use object::read::elf::{Rela, SectionHeader, Sym};
use object::{LittleEndian as Le, SymbolIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::elf;
use super::file::{File, Place, Symbols};
use super::read::may_name_data;
use crate::model::{CodeObject, Kernel, KernelCode, MachineCode};
use crate::spec::{descriptor, header};
use crate::target::Target;

impl<'a> CodeObject<'a> {
    /// Finds the entry and the instructions of each kernel, in the bytes that were parsed.
    ///
    /// It reads the symbols again, so keep the result for all kernels. An assembly's object has no
    /// code, because kdasm encodes no instruction; parse its ELF file if the code is given as data.
    ///
    /// ```
    /// use kdasm::{CodeObject, NoIncludes, Options, Source};
    ///
    /// let source = Source::new("stop.s", r#"
    ///     .amdgcn_target "amdgcn-amd-amdhsa--gfx900"
    /// stop:
    ///     .long 0xbf810000 ; s_endpgm
    ///     .rodata
    ///     .amdhsa_kernel stop
    ///         .amdhsa_next_free_vgpr 1
    ///         .amdhsa_next_free_sgpr 1
    ///     .end_amdhsa_kernel
    /// "#);
    /// let elf = kdasm::assemble(&source, &Options::default(), &NoIncludes)?.to_elf();
    ///
    /// let object = CodeObject::parse(&elf)?;
    /// let code = object.code().kernel(&object.kernels()[0]).unwrap();
    /// assert_eq!((code.entry(), code.bytes()), (0, &[0x00, 0x00, 0x81, 0xbf][..]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn code(&self) -> MachineCode<'a> {
        let found = self.file.and_then(|file| find_code(file.0, self.target()));
        found.unwrap_or_default()
    }
}

fn find_code(bytes: &[u8], target: Target) -> Option<MachineCode<'_>> {
    let file = File::parse(bytes).ok()?;
    let symbols = file.symbols().ok()?;
    let entries = Entries::of(&symbols);
    let mut ends = Ends::of(&symbols);

    // Kernels that the caller has dropped still end the code before them.
    let mut starts = Vec::new();
    for (kernel, block) in all_kernels(&symbols, target) {
        ends.boundaries.push(block);
        if let Some(entry) = entries.of_kernel(&kernel, block) {
            ends.boundaries.push(entry);
            // A header's symbol counts the header and the code together.
            let symbol = if kernel.launch.is_header() {
                block
            } else {
                entry
            };
            let is_empty = ends.is_empty(kernel.name(), symbol);
            starts.push((kernel.file_offset?, entry, symbol, is_empty));
        }
    }
    ends.boundaries.sort_unstable();

    let mut code = MachineCode::default();
    for (block_offset, entry, symbol, is_empty) in starts {
        if let Some(mut found) = ends.code_from(&file, entry, symbol) {
            if is_empty {
                found.bytes = &[];
            }
            code.by_block.insert(block_offset, found);
        }
    }
    Some(code)
}

fn all_kernels(symbols: &Symbols, target: Target) -> impl Iterator<Item = (Kernel, Place)> {
    let all = symbols.table.enumerate();
    let candidates = all.filter(|(_, symbol)| may_name_data(symbol));
    candidates.filter_map(move |(index, symbol)| {
        let name = symbols.name(symbol).ok()?;
        symbols.kernel(index, symbol, name, target).ok()?
    })
}

/// What it takes to follow a block to its first instruction.
enum Entries {
    /// The address and index of each loaded section, by address.
    Linked(Vec<(u64, usize)>),
    /// For each place that the linker fills with a distance, where that distance leads from there.
    /// `None` if that is in another file.
    Relocatable(FxHashMap<Place, Option<Place>>),
}

impl Entries {
    fn of(symbols: &Symbols) -> Self {
        if symbols.file.is_linked() {
            Self::Linked(loaded_sections(symbols.file))
        } else {
            Self::Relocatable(relocated_distances(symbols))
        }
    }

    fn of_kernel(&self, kernel: &Kernel, block: Place) -> Option<Place> {
        let field = if kernel.launch.is_header() {
            header::KERNEL_CODE_ENTRY_BYTE_OFFSET
        } else {
            descriptor::KERNEL_CODE_ENTRY_BYTE_OFFSET
        };
        let distance = kernel.launch.value(field);
        let entry = match self {
            Self::Linked(sections) => {
                let address = kernel.address?.wrapping_add(distance);
                let count = sections.partition_point(|(start, _)| *start <= address);
                let &(start, section) = sections[..count].last()?;
                Place {
                    section,
                    offset: address - start,
                }
            }
            Self::Relocatable(distances) => {
                let field_offset = field.bytes().start as u64;
                match distances.get(&block.plus(field_offset)) {
                    // The hardware counts from the start of the block, not from the field.
                    Some(target) => (*target)?.plus(field_offset.wrapping_neg()),
                    None => block.plus(distance),
                }
            }
        };
        // A distance of 0 was never filled in.
        (entry != block).then_some(entry)
    }
}

fn loaded_sections(file: &File) -> Vec<(u64, usize)> {
    let mut sections = Vec::new();
    for (index, section) in file.sections.enumerate() {
        let is_loaded = section.sh_flags(Le).0 & elf::SHF_ALLOC != 0;
        if is_loaded && section.sh_type(Le) == names::SHT_PROGBITS && section.sh_size(Le) > 0 {
            sections.push((section.sh_addr(Le), index.0));
        }
    }
    sections.sort_unstable();
    sections
}

fn relocated_distances(symbols: &Symbols) -> FxHashMap<Place, Option<Place>> {
    let file = symbols.file;
    let mut distances = FxHashMap::default();
    let mut total = 0;
    for section in file.sections.iter() {
        let Ok(Some((relocations, _))) = section.rela(Le, file.bytes) else {
            continue;
        };
        // Sections can share their bytes, which would make the work quadratic.
        total += size_of_val(relocations);
        if total > file.bytes.len() {
            break;
        }
        for relocation in relocations {
            if relocation.r_type(Le, false).0 != elf::R_AMDGPU_REL64 {
                continue;
            }
            let at = Place {
                section: section.sh_info(Le) as usize,
                offset: relocation.r_offset(Le),
            };
            let index = SymbolIndex(relocation.r_sym(Le, false) as usize);
            let symbol = symbols.place(index).ok().flatten();
            let addend = relocation.r_addend(Le) as u64;
            distances.insert(at, symbol.map(|symbol| symbol.plus(addend)));
        }
    }
    distances
}

/// What it takes to tell where code ends.
#[derive(Default)]
struct Ends<'a> {
    /// The largest size that a symbol at each place has.
    sizes: FxHashMap<Place, u64>,
    /// The functions whose symbols have the size 0.
    unsized_functions: FxHashSet<(&'a [u8], Place)>,
    /// The places of the others.
    sized_functions: FxHashSet<Place>,
    /// Where a function, a block or a kernel's code starts.
    boundaries: Vec<Place>,
}

impl<'s> Ends<'s> {
    fn of(symbols: &'s Symbols) -> Self {
        let mut ends = Self::default();
        for (index, symbol) in symbols.table.enumerate() {
            let Ok(Some(place)) = symbols.place(index) else {
                continue;
            };
            if symbol.st_type().0 == elf::STT_FUNC {
                ends.boundaries.push(place);
                if symbol.st_size(Le) > 0 {
                    ends.sized_functions.insert(place);
                } else if let Ok(name) = symbols.name(symbol) {
                    ends.unsized_functions.insert((name, place));
                }
            }
            let size = ends.sizes.entry(place).or_default();
            *size = symbol.st_size(Le).max(*size);
        }
        ends
    }

    /// A compiler writes no instruction for unreachable code, so the next function starts there too.
    fn is_empty(&self, name: &[u8], place: Place) -> bool {
        self.sized_functions.contains(&place) && self.unsized_functions.contains(&(name, place))
    }

    /// The code from `entry` on. `symbol` is the place of the symbol that may give its size.
    fn code_from<'a>(
        &self,
        file: &File<'a>,
        entry: Place,
        symbol: Place,
    ) -> Option<KernelCode<'a>> {
        let section = file.section(entry.section).ok()?;
        let contents = section.data(Le, file.bytes).ok()?;
        let section_end = contents.len() as u64;
        let end = self
            .end_by_size(entry, symbol)
            .or_else(|| self.next_boundary(entry))
            .map_or(section_end, |end| end.min(section_end));
        let start = usize::try_from(entry.offset).ok()?;
        Some(KernelCode {
            bytes: contents.get(start..end as usize)?,
            entry: file.start_address(section).wrapping_add(entry.offset),
            file_offset: (section.sh_offset(Le) as usize).checked_add(start)?,
        })
    }

    /// A size that stops short of the code, such as that of a header alone, says nothing of it.
    fn end_by_size(&self, entry: Place, symbol: Place) -> Option<u64> {
        let end = symbol.offset.saturating_add(*self.sizes.get(&symbol)?);
        let covers_entry =
            symbol.section == entry.section && (symbol.offset..end).contains(&entry.offset);
        covers_entry.then_some(end)
    }

    fn next_boundary(&self, entry: Place) -> Option<u64> {
        let index = self.boundaries.partition_point(|place| *place <= entry);
        let next = self.boundaries.get(index)?;
        (next.section == entry.section).then_some(next.offset)
    }
}
