//! Derives the required keys that metadata lacks from the descriptors and the arguments.

use super::Fix;
use super::edits::add_pairs;
use crate::metadata::{is_slip_for, string_scalar};
use crate::model::metadata::Map;
use crate::model::view::{KernelView, ObjectView};
use crate::model::{Argument, KernelMetadata};
use crate::source::SourceMap;
use crate::spec::{KEYS, Key, Level, Version, first_version_with, header};

/// The least alignment that compilers give a kernarg segment, and the multiple of its size.
const SEGMENT_UNIT: u64 = 4;

/// The largest value that is certainly no struct or vector with an alignment of its own.
const LARGEST_SCALAR: u64 = 8;

/// A fix for each map that lacks keys, and where that map starts.
pub(super) fn add_keys(source: &SourceMap, root: Map, view: &ObjectView) -> Vec<(usize, Fix)> {
    let mut fixes = Vec::new();
    let mut complete = |map: Map, level, derive: &dyn Fn(&Key) -> Option<String>| {
        let pair = |key: &Key| Some(format!("{key}: {}", derive(key)?).into_bytes());
        let missing = map.missing_keys(level).filter(|key| !is_misspelt(map, key));
        let pairs: Vec<Vec<u8>> = missing.filter_map(pair).collect();
        if !pairs.is_empty() {
            fixes.push((
                map.node().at.start(),
                Fix::from_iter(add_pairs(source, map, &pairs)),
            ));
        }
    };
    complete(root, Level::Top, &|key| top_value(key, view));
    for metadata in root.kernels() {
        if let Some(kernel) = kernel_of(metadata, view) {
            complete(metadata.map, Level::Kernel, &|key| {
                kernel_value(key, &kernel, metadata)
            });
        }
        let mut end = Some(0);
        for argument in metadata.arguments() {
            let size = argument.size().or(argument.width());
            let version = view.object.setup.target.version;
            let follows =
                !argument.is_hidden() || version < first_version_with::PLACED_HIDDEN_ARGUMENTS;
            let derived = end
                .zip(size)
                .filter(|_| follows)
                .and_then(|(end, size)| next_offset(end, size));
            let offset = argument.offset().or(derived);
            let value = |key: &Key| match key {
                _ if key == Key::ARG_SIZE => size,
                _ if key == Key::ARG_OFFSET => offset,
                _ => None,
            };
            complete(argument.map, Level::Argument, &|key| {
                Some(value(key)?.to_string())
            });
            end = offset
                .zip(size)
                .and_then(|(offset, size)| offset.checked_add(size));
        }
    }
    fixes
}

/// Such a key is there already, and its value may not be the one that would be derived.
fn is_misspelt(map: Map, key: &Key) -> bool {
    let mut names = map
        .node()
        .pairs()
        .iter()
        .filter_map(|(name, _)| name.as_text());
    let is_known = |name: &[u8]| KEYS.iter().any(|key| key.name.as_bytes() == name);
    names.any(|name| is_slip_for(name, key.name) && !is_known(name))
}

fn top_value(key: &Key, view: &ObjectView) -> Option<String> {
    let minor = Version::metadata_minor_of(view.object.setup.target.version)?;
    (key == Key::VERSION).then(|| format!("[1, {minor}]"))
}

fn kernel_of<'v>(metadata: KernelMetadata, view: &'v ObjectView) -> Option<KernelView<'v>> {
    view.kernel_for(metadata)
        .or_else(|| view.kernel_named(metadata.name()?))
}

fn kernel_value(key: &Key, kernel: &KernelView, metadata: KernelMetadata) -> Option<String> {
    if key == Key::NAME {
        return Some(string_scalar(kernel.name()));
    }
    if key == Key::SYMBOL {
        return Some(string_scalar(&kernel.symbol()));
    }
    Some(kernel_number(key, kernel, metadata)?.to_string())
}

fn kernel_number(key: &Key, kernel: &KernelView, metadata: KernelMetadata) -> Option<u64> {
    let launch = kernel.launch;
    match key {
        _ if key == Key::KERNARG_SEGMENT_SIZE => segment_size(kernel, metadata),
        _ if key == Key::KERNARG_SEGMENT_ALIGN => segment_alignment(metadata),
        _ if key == Key::GROUP_SEGMENT_FIXED_SIZE => {
            Some(launch.shared(header::WORKGROUP_GROUP_SEGMENT_BYTE_SIZE))
        }
        _ if key == Key::PRIVATE_SEGMENT_FIXED_SIZE => {
            Some(launch.shared(header::WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE))
        }
        _ if key == Key::WAVEFRONT_SIZE => Some(launch.unit().wave_size()),
        _ if key == Key::VGPR_COUNT => Some(launch.declared_registers()?.next_free_vgpr),
        _ if key == Key::SGPR_COUNT => {
            let declared = launch.declared_registers()?;
            Some(declared.next_free_sgpr + declared.extra_sgprs(kernel.target()))
        }
        _ if key == Key::MAX_FLAT_WORKGROUP_SIZE => {
            let required = metadata.required_workgroup_size();
            Some(required.map_or(kernel.largest_workgroup(), |size| size.value))
        }
        _ => None,
    }
}

/// `None` until each argument has its place.
fn segment_size(kernel: &KernelView, metadata: KernelMetadata) -> Option<u64> {
    let end_of = |argument: Argument| argument.offset()?.checked_add(argument.size()?);
    let ends: Option<Vec<u64>> = metadata.arguments().map(end_of).collect();
    let end = ends?.into_iter().max().unwrap_or(0);
    match kernel.launch.shared(header::KERNARG_SEGMENT_BYTE_SIZE) {
        given if given >= end => Some(given),
        _ => end.checked_next_multiple_of(SEGMENT_UNIT),
    }
}

fn segment_alignment(metadata: KernelMetadata) -> Option<u64> {
    let mut alignment = SEGMENT_UNIT;
    for argument in metadata.arguments() {
        alignment = alignment.max(greatest_alignment(argument.size()?).min(LARGEST_SCALAR));
    }
    Some(alignment)
}

/// Where a C compiler puts an argument after `end`, if its size settles that.
fn next_offset(end: u64, size: u64) -> Option<u64> {
    let alignment = greatest_alignment(size);
    let is_scalar = size == alignment && size <= LARGEST_SCALAR;
    let offset = end.checked_next_multiple_of(alignment)?;
    (is_scalar || offset == end).then_some(offset)
}

/// A size is a multiple of its type's alignment.
fn greatest_alignment(size: u64) -> u64 {
    1 << size.max(1).trailing_zeros()
}
