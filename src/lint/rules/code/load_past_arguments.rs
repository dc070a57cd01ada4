use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::header;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "load-past-arguments",
        severity: Severity::Warning,
        summary: "The code loads through the kernarg pointer from past the end of the arguments.",
    },
    reason: "No runtime writes those bytes, and HIP may have put the arguments of the next launch there. The \
             segment is as large as the metadata or the kernel's own block says, whichever is more. A load \
             that starts inside it may run on to the next multiple of 16 bytes, as those of compilers do.",
    bad: with_descriptor!(
        code: "s_load_dword s2, s[0:1], 8",
        [".amdhsa_kernarg_size 8", ".amdhsa_user_sgpr_kernarg_segment_ptr 1"]
    ),
    good: with_descriptor!(
        code: "s_load_dword s2, s[0:1], 8",
        [".amdhsa_kernarg_size 12", ".amdhsa_user_sgpr_kernarg_segment_ptr 1"]
    ),
    check: Check::Kernel(check),
};

/// Runtimes align every segment of arguments to at least this.
const SEGMENT_ALIGNMENT: i128 = 16;

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let entry = kernel.entry().filter(|entry| !entry.loads.is_empty())?;
    let pointer = kernel.first_sgpr_of(header::ENABLE_SGPR_KERNARG_SEGMENT_PTR)?;
    let load = entry.loads.iter().find(|load| load.base == pointer)?;
    let size = i128::from(kernel.largest_size(header::KERNARG_SEGMENT_BYTE_SIZE));
    let is_size_given = size > 0 || kernel.metadata.is_some();
    let (start, end) = (i128::from(load.bytes.start), i128::from(load.bytes.end));
    let padding = (-size).rem_euclid(SEGMENT_ALIGNMENT);
    if !is_size_given || (start < size && end <= size + padding) {
        return None;
    }
    let last = end - 1;
    let message = format!("{kernel} loads bytes {start} to {last} of {size} bytes of arguments");
    let field = kernel.launch.row_for(header::KERNARG_SEGMENT_BYTE_SIZE);
    let place = match kernel.stated_for(field) {
        Some(stated) if i128::from(stated.value) == size => stated.at,
        _ => kernel.place(field),
    };
    let finding = RULE
        .code
        .at(load.at, message)
        .label("loads through the kernarg pointer")
        .also(place, format!("{size} here"))
        .help("correct the load's offset, or declare the arguments that it reads");
    Some(finding)
}
