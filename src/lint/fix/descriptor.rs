//! Derives the register counts that a descriptor lacks from the code of its kernel.

use super::Fix;
use super::edits::add_line;
use crate::model::code_use::Highest;
use crate::model::origin::KernelOrigin;
use crate::source::SourceMap;
use crate::spec::descriptor::{ACCUM_OFFSET, NEXT_FREE_SGPR, NEXT_FREE_VGPR, directive};
use crate::spec::{Feature, Field, Processor};

pub(super) fn add_counts(source: &SourceMap, block: &KernelOrigin, processor: &Processor) -> Fix {
    // Without a label, the code is in another file.
    if block.label.is_none() || block.code.registers.is_partial {
        return Fix::new();
    }
    let mut counts = vector_counts(block, processor);
    counts.insert(1, (NEXT_FREE_SGPR, named(block.code.registers.sgprs)));
    let missing = counts
        .into_iter()
        .filter(|(field, _)| block.setting(field).is_none());
    let lines = missing.map(|(field, count)| format!("{} {count}", directive(field)));
    lines
        .filter_map(|line| add_line(source, block, &line))
        .collect()
}

fn named(highest: Option<Highest>) -> u64 {
    highest.map_or(0, |highest| highest.count)
}

/// They agree with whichever of them is given. If that one is too low, a rule raises both.
fn vector_counts(block: &KernelOrigin, processor: &Processor) -> Vec<(&'static Field, u64)> {
    // The launch always fills v0.
    let vgprs = named(block.code.registers.vgprs).max(1);
    let agprs = named(block.code.registers.agprs);
    if !processor.has(Feature::UnifiedVgprs) {
        return vec![(NEXT_FREE_VGPR, vgprs.max(agprs))];
    }
    let given = |field| {
        u32::try_from(block.setting(field)?.value)
            .ok()
            .map(u64::from)
    };
    // A count that waits for the end of the file reads as 0.
    let room = given(NEXT_FREE_VGPR)
        .filter(|count| *count > 0)
        .unwrap_or(vgprs);
    let offset = given(ACCUM_OFFSET).unwrap_or(vgprs.min(room).next_multiple_of(4));
    let total = match agprs {
        0 if vgprs.next_multiple_of(4) >= offset => vgprs,
        _ => vgprs.max(offset + agprs),
    };
    vec![(NEXT_FREE_VGPR, total), (ACCUM_OFFSET, offset)]
}
