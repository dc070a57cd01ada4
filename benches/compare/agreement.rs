//! Confirms that two tools gave the same result, without using kdasm's own readers.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol};
use serde::Deserialize;

use crate::Result;

/// Compares LLVM's result with kdasm's.
pub type Check = fn(&[u8], &[u8]) -> Result<()>;

const STT_AMDGPU_HSA_KERNEL: u8 = 10;

fn require_equal<T: PartialEq>(what: &str, theirs: &[T], ours: &[T]) -> Result<()> {
    if theirs.is_empty() || theirs != ours {
        return Err(format!(
            "the {what} differ: {} from LLVM, {} from kdasm",
            theirs.len(),
            ours.len()
        )
        .into());
    }
    Ok(())
}

pub fn same_objects(theirs: &[u8], ours: &[u8]) -> Result<()> {
    require_equal(
        "headers, notes and data",
        &object_parts(theirs)?,
        &object_parts(ours)?,
    )
}

pub fn same_objects_and_code(theirs: &[u8], ours: &[u8]) -> Result<()> {
    same_objects(theirs, ours)?;
    require_equal("bytes of code", code(theirs)?, code(ours)?)
}

fn code(bytes: &[u8]) -> Result<&[u8]> {
    let file = ElfFile64::<Endianness>::parse(bytes)?;
    Ok(file
        .section_by_name(".text")
        .ok_or("there is no code")?
        .data()?)
}

/// The headers, and the sections that hold notes, descriptors and data.
fn object_parts(bytes: &[u8]) -> Result<Vec<(&str, &[u8])>> {
    let file = ElfFile64::<Endianness>::parse(bytes)?;
    let mut parts = BTreeMap::new();
    for section in [".note", ".rodata", ".data"]
        .into_iter()
        .filter_map(|name| file.section_by_name(name))
    {
        parts.insert(section.name()?, section.data()?);
    }
    for symbol in file
        .symbols()
        .filter(|symbol| symbol.elf_symbol().st_info.0 & 15 == STT_AMDGPU_HSA_KERNEL)
    {
        let section =
            file.section_by_index(symbol.section_index().ok_or("a kernel is undefined")?)?;
        parts.insert(
            symbol.name()?,
            section
                .data_range(symbol.address(), 256)?
                .ok_or("a header is cut")?,
        );
    }
    Ok(parts.into_iter().collect())
}

pub fn same_entries(theirs: &[u8], ours: &[u8]) -> Result<()> {
    require_equal("bundle entries", &entry_ranges(theirs), &entry_ranges(ours))
}

/// Whether a pruned library has that target's entries of the whole one, by their sizes, and no other.
pub fn only_entries_for(target: &str, whole: &[u8], pruned: &[u8]) -> Result<()> {
    fn sizes(listing: &[u8]) -> Vec<&[u8]> {
        let ranges = entry_ranges(listing).into_iter();
        ranges
            .filter_map(|range| Some(range.split_once_str("&")?.1))
            .collect()
    }
    let kept = whole.lines().filter(|line| line.contains_str(target));
    let kept = bstr::join("\n", kept);
    require_equal("bundle entries", &sizes(&kept), &sizes(pruned))
}

/// The `offset=N&size=M` of each URI, apart from the host's empty entries.
fn entry_ranges(listing: &[u8]) -> Vec<&[u8]> {
    let ranges = listing
        .split(u8::is_ascii_whitespace)
        .filter_map(|word| Some(word.rsplit_once_str("#")?.1));
    ranges
        .filter(|range| range.starts_with(b"offset=") && !range.ends_with(b"&size=0"))
        .collect()
}

#[derive(Deserialize)]
struct Dump {
    objects: Vec<DumpedObject>,
}

#[derive(Deserialize)]
struct DumpedObject {
    kernels: Vec<DumpedKernel>,
}

#[derive(Deserialize)]
struct DumpedKernel {
    name: String,
    fields: DumpedFields,
}

#[derive(Deserialize)]
struct DumpedFields {
    group_segment_fixed_size: u64,
}

/// Compares the name and LDS size of each kernel in llvm-readelf's notes and in kdasm's JSON.
pub fn same_kernels(notes: &[u8], json: &[u8]) -> Result<()> {
    let notes = std::str::from_utf8(notes)?;
    let values = |key| {
        notes
            .lines()
            .filter_map(move |line| Some(line.split_once(key)?.1.trim()))
    };
    let mut theirs = Vec::new();
    for (symbol, lds) in values(".symbol:").zip(values(".group_segment_fixed_size:")) {
        theirs.push((
            symbol.trim_matches('\'').trim_end_matches(".kd"),
            lds.parse()?,
        ));
    }
    let dump: Dump = serde_json::from_slice(json)?;
    let kernels = dump.objects.iter().flat_map(|object| &object.kernels);
    let mut ours: Vec<_> = kernels
        .map(|kernel| (&*kernel.name, kernel.fields.group_segment_fixed_size))
        .collect();
    theirs.sort_unstable();
    ours.sort_unstable();
    require_equal("kernels", &theirs, &ours)
}

/// Whether a diff has found each kernel of a dump's tables, and no change in any.
pub fn all_unchanged(tables: &[u8], diff: &[u8]) -> Result<()> {
    let rows = std::str::from_utf8(tables)?.lines();
    let count = rows
        .filter(|row| {
            row.trim_start()
                .starts_with(|first: char| first.is_ascii_digit())
        })
        .count();
    let expected = format!("{count} kernels: {count} unchanged\n");
    require_equal("totals", &[&*expected], &[std::str::from_utf8(diff)?])
}
