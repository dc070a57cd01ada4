use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::eval::trace::Address;
use crate::lint::subject::Kernel;
use crate::source::Span;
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
    check: Check::Kernel(check),
};

const CODE_ALIGNMENT: u64 = 256;

fn check(kernel: &Kernel) -> Option<Found> {
    let (launch, trace) = (kernel.launch, kernel.trace());
    let linked = |offset: u64| {
        Some(Address {
            offset: kernel.model.address?.wrapping_add(offset),
            modulus: CODE_ALIGNMENT,
        })
    };
    let block = trace.map(|trace| trace.block_address).or_else(|| linked(0));
    let label = trace.and_then(|trace| trace.label);
    if launch.is_header() {
        let row = header::KERNEL_CODE_ENTRY_BYTE_OFFSET;
        let offset = launch.value(row);
        if offset.is_multiple_of(CODE_ALIGNMENT) {
            return misaligned(
                kernel,
                "header",
                block,
                CODE_ALIGNMENT,
                label.or(kernel.opening()),
            );
        }
        let message = format!(
            "the code of {kernel} starts {} bytes after its header, not a multiple of {CODE_ALIGNMENT}",
            row.number(offset)
        );
        return Some(RULE.code.about(message).also(kernel.place(row), ""));
    }
    let code = trace.map_or_else(
        || linked(launch.value(descriptor::KERNEL_CODE_ENTRY_BYTE_OFFSET)),
        |trace| trace.code_address,
    );
    let descriptor = misaligned(
        kernel,
        "descriptor",
        block,
        descriptor::SIZE as u64,
        kernel.opening(),
    );
    [
        descriptor,
        misaligned(kernel, "code", code, CODE_ALIGNMENT, label),
    ]
    .into_iter()
    .flatten()
    .max_by_key(|found| found.severity)
}

fn misaligned(
    kernel: &Kernel,
    what: &str,
    address: Option<Address>,
    bytes: u64,
    place: Option<Span>,
) -> Option<Found> {
    let finding = match address?.is_aligned_to(bytes) {
        Some(true) => return None,
        Some(false) => RULE.code.about(format!(
            "the {what} of {kernel} is not aligned to {bytes} bytes"
        )),
        None => RULE
            .code
            .about(format!(
                "nothing aligns the {what} of {kernel} to {bytes} bytes"
            ))
            .severity(Severity::Warning),
    };
    let finding = finding
        .also(place, "")
        .help(format!("put `.p2align {}` before it", bytes.ilog2()));
    Some(finding.fix(place.and_then(|place| kernel.align(place, bytes))))
}
