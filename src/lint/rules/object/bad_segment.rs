use super::{Check, Rule};
use crate::binary::{Layout, Linked, Segment};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::spec::Os;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "bad-segment",
        severity: Severity::Error,
        summary: "A linked code object has no loadable segment, or one that ROCr copies wrongly.",
    },
    reason: "ROCr allocates one block that ends with the last loadable segment, and puts the first at its \
             start, which is aligned to 256 bytes. It copies each segment there without checking it against \
             the file, the block or the other segments.",
    bad: "$ ld.lld -shared --image-base=0x10 k.o -o k.hsaco\n",
    good: "$ ld.lld -shared k.o -o k.hsaco\n",
    check: Check::Binary(check),
};

/// That of the block which ROCr allocates.
const LOAD_ALIGNMENT: u64 = 256;

fn check(subject: &Subject, layout: &Layout) -> Vec<Box<Finding>> {
    let linked = layout.linked.as_ref().filter(|_| !layout.is_v1);
    let problem = linked
        .filter(|_| subject.target().os == Os::Amdhsa)
        .and_then(first_problem);
    Vec::from_iter(problem.map(|message| RULE.code.about(message).help("link it again")))
}

fn first_problem(linked: &Linked) -> Option<String> {
    let Some(first) = linked.loaded_segments().next() else {
        return Some("the code object has no loadable segment".to_owned());
    };
    if !first.address.is_multiple_of(LOAD_ALIGNMENT) {
        return Some(format!(
            "the first segment is at {:#x}, so all code loses its alignment to {LOAD_ALIGNMENT} bytes",
            first.address
        ));
    }
    let mut free = 0;
    for segment in linked.loaded_segments() {
        if let Some(fault) = fault(segment, free, linked.file_size) {
            return Some(format!("the segment at {:#x} {fault}", segment.address));
        }
        free = segment.address.saturating_add(segment.memory_size);
    }
    None
}

/// `free` is the address at which the segment before it ends.
fn fault(segment: &Segment, free: u64, file_size: u64) -> Option<&'static str> {
    if segment.file_size > file_size.saturating_sub(segment.file_offset) {
        Some("ends past the file")
    } else if segment.file_size > segment.memory_size {
        Some("has more bytes in the file than in memory")
    } else if segment.address < free {
        Some("starts before the end of the one that precedes it")
    } else {
        None
    }
}
