use std::ops::Range;

use super::{Check, Rule};
use crate::binary::{Layout, Linked};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::view::KernelView;
use crate::spec::{descriptor, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "unloaded-kernel",
        severity: Severity::Error,
        summary: "A header, descriptor or first instruction is not among the bytes that are loaded.",
    },
    reason: "ROCr copies only the loadable segments to the GPU, and does not check where a kernel leads. A \
             section gets into a segment only if it has the flag `a`, which one with a name of your own \
             lacks unless it is given.",
    bad: with_descriptor!(code: ".section .descriptors", []),
    good: with_descriptor!(code: ".section .descriptors, \"a\"", []),
    check: Check::Loader(check),
};

fn check(subject: &Subject, layout: &Layout) -> Vec<Box<Finding>> {
    let kernels = subject.kernels.iter();
    let Some(linked) = &layout.linked else {
        return kernels
            .filter_map(|kernel| by_section(kernel, layout))
            .collect();
    };
    let loaded = loaded_addresses(linked);
    // With no segment at all, that is the one mistake.
    if loaded.is_empty() {
        return Vec::new();
    }
    kernels
        .filter_map(|kernel| by_address(kernel, &loaded))
        .collect()
}

fn by_section(kernel: &KernelView, layout: &Layout) -> Option<Box<Finding>> {
    let is_left_out = |name: &[u8]| {
        let definition = layout.definition(name);
        definition.is_some_and(|definition| !definition.is_allocated)
    };
    let (part, place) = if is_left_out(&kernel.symbol()) {
        (kernel.launch.kind(), kernel.opening())
    } else if is_left_out(kernel.name()) {
        ("code", kernel.origin.and_then(|origin| origin.label))
    } else {
        return None;
    };
    let message = format!("the {part} of {kernel} is in a section that is not loaded");
    let finding = RULE.code.about(message).also(place, "");
    Some(finding.help("give the section the flag `a`, or use `.text` and `.rodata`"))
}

/// What the segments fill from the file, in ascending order.
fn loaded_addresses(linked: &Linked) -> Vec<Range<u64>> {
    let mut ranges: Vec<_> = linked
        .loaded_segments()
        .map(|segment| segment.address..segment.address.saturating_add(segment.file_size))
        .collect();
    ranges.sort_by_key(|range| (range.start, range.end));
    ranges
}

fn by_address(kernel: &KernelView, loaded: &[Range<u64>]) -> Option<Box<Finding>> {
    let is_loaded = |address: u64| {
        let before = &loaded[..loaded.partition_point(|range| range.start <= address)];
        before.last().is_some_and(|range| range.contains(&address))
    };
    let block = kernel.kernel.address?;
    let code = block.wrapping_add(kernel.entry_offset());
    // A compiler gives a kernel that is never launched no code, and the last of those ends its segment.
    let is_at_end = is_loaded(code.wrapping_sub(1));
    let (part, address) = if !is_loaded(block) {
        (kernel.launch.kind(), block)
    } else if !is_loaded(code) && !is_at_end {
        ("code", code)
    } else {
        return None;
    };
    let message =
        format!("the {part} of {kernel} is at {address:#x}, where no segment loads anything");
    Some(RULE.code.about(message))
}

impl KernelView<'_> {
    /// The distance from the block to the code, which may be a negative number's bits.
    fn entry_offset(&self) -> u64 {
        if self.launch.is_header() {
            self.launch.value(header::KERNEL_CODE_ENTRY_BYTE_OFFSET)
        } else {
            self.launch.value(descriptor::KERNEL_CODE_ENTRY_BYTE_OFFSET)
        }
    }
}
