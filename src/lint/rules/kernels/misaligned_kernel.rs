use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::origin::Address;
use crate::model::view::KernelView;
use crate::source::Span;
use crate::spec::launch::CODE_ALIGNMENT;
use crate::spec::{descriptor, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "misaligned-kernel",
        severity: Severity::Error,
        summary: "A header or first instruction is not aligned to 256 bytes, or a descriptor to 64.",
    },
    reason: "The hardware drops the low 8 bits of the code's address and starts somewhere else, and the \
             command processor needs an aligned descriptor. llvm-mc adds no alignment. It is a warning if \
             the address depends on the size of instructions or on the linker.",
    bad: with_header!("kernel_code_entry_byte_offset = 260"),
    good: with_header!("kernel_code_entry_byte_offset = 256"),
    check: Check::Whole(check),
};

const DESCRIPTOR_ALIGNMENT: u64 = descriptor::SIZE as u64;

fn check(subject: &Subject) -> Vec<Box<Finding>> {
    // A statement that failed may have moved the address.
    if !subject.is_whole {
        return Vec::new();
    }
    subject.kernels.iter().filter_map(check_kernel).collect()
}

fn check_kernel(kernel: &KernelView) -> Option<Box<Finding>> {
    if kernel.launch.is_header() {
        check_header(kernel)
    } else {
        check_descriptor(kernel)
    }
}

fn check_header(kernel: &KernelView) -> Option<Box<Finding>> {
    let field = header::KERNEL_CODE_ENTRY_BYTE_OFFSET;
    let offset = kernel.launch.value(field);
    if !offset.is_multiple_of(CODE_ALIGNMENT) {
        let message = format!(
            "the code of {kernel} starts {} bytes after its header, not a multiple of {CODE_ALIGNMENT}",
            field.number(offset)
        );
        return Some(RULE.code.about(message).also(kernel.place(field), ""));
    }
    let place = label(kernel).or(kernel.opening());
    let address = block_address(kernel);
    misaligned(kernel, "header", address, CODE_ALIGNMENT, place)
}

fn check_descriptor(kernel: &KernelView) -> Option<Box<Finding>> {
    let of_block = misaligned(
        kernel,
        "descriptor",
        block_address(kernel),
        DESCRIPTOR_ALIGNMENT,
        kernel.opening(),
    );
    let of_code = misaligned(
        kernel,
        "code",
        code_address(kernel),
        CODE_ALIGNMENT,
        label(kernel),
    );
    let findings = of_block.into_iter().chain(of_code);
    findings.max_by_key(|finding| finding.severity)
}

fn label(kernel: &KernelView) -> Option<Span> {
    kernel.origin?.label
}

fn block_address(kernel: &KernelView) -> Option<Address> {
    match kernel.origin {
        Some(origin) => Some(origin.block_address),
        None => linked_address(kernel, 0),
    }
}

fn code_address(kernel: &KernelView) -> Option<Address> {
    let offset = kernel
        .launch
        .value(descriptor::KERNEL_CODE_ENTRY_BYTE_OFFSET);
    match kernel.origin {
        Some(origin) => origin.code_address,
        None => linked_address(kernel, offset),
    }
}

/// The address `offset` bytes after the block, in a linked object.
fn linked_address(kernel: &KernelView, offset: u64) -> Option<Address> {
    Some(Address {
        offset: kernel.kernel.address?.wrapping_add(offset),
        modulus: CODE_ALIGNMENT,
    })
}

fn misaligned(
    kernel: &KernelView,
    what: &str,
    address: Option<Address>,
    bytes: u64,
    place: Option<Span>,
) -> Option<Box<Finding>> {
    let finding = match address?.is_aligned_to(bytes) {
        Some(true) => return None,
        Some(false) => {
            let message = format!("the {what} of {kernel} is not aligned to {bytes} bytes");
            RULE.code.about(message)
        }
        None => {
            let message = format!("nothing aligns the {what} of {kernel} to {bytes} bytes");
            RULE.code.about(message).severity(Severity::Warning)
        }
    };
    let finding = finding
        .also(place, "")
        .help(format!("put `.p2align {}` before it", bytes.ilog2()))
        .fix(place.and_then(|place| kernel.align(place, bytes)));
    Some(finding)
}
