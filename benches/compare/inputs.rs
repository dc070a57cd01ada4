//! Generates the sources. Each function takes the number of kernels, calls or lines.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// A full block as a compiler prints it, with `{N}` for a number that differs between kernels.
const HEADER: &str = include_str!("header.s");
const DESCRIPTOR: &str = include_str!("descriptor.s");
const METADATA_ENTRY: &str = include_str!("kernel.yaml");

const V2_START: &str =
    ".hsa_code_object_version 2, 1\n.hsa_code_object_isa 8, 0, 3, \"AMD\", \"AMDGPU\"\n.text\n";

fn repeated(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn numbered(template: &str, count: usize) -> String {
    repeated(count, |number| template.replace("{N}", &number.to_string()))
}

pub fn headers(count: usize) -> String {
    format!("{V2_START}{}", numbered(HEADER, count))
}

/// As people write them: the fields in any order, and a third of them with a comment.
pub fn shuffled_headers(count: usize) -> String {
    let shuffled = |number: usize| {
        let header = HEADER.replace("{N}", &number.to_string());
        let mut lines: Vec<String> = header.lines().map(|line| format!("{line}\n")).collect();
        let first = lines
            .iter()
            .position(|line| line.contains(" = "))
            .unwrap_or(0);
        let last = lines
            .iter()
            .rposition(|line| line.contains(" = "))
            .unwrap_or(0);
        let fields = &mut lines[first..=last];
        fields.sort_by_cached_key(|line| {
            BuildHasherDefault::<DefaultHasher>::default().hash_one((number, line))
        });
        for line in fields.iter_mut().step_by(3) {
            *line = line.replace('\n', " // as the runtime needs it\n");
        }
        lines.concat()
    };
    format!("{V2_START}{}", repeated(count, shuffled))
}

/// A kernel that today's llvm-mc takes: one descriptor, and then instructions.
pub fn modern_kernel(count: usize) -> String {
    format!(
        "{}.text\n{}    s_endpgm\n",
        descriptors(1),
        repeated(count, instruction)
    )
}

/// One header, and then instructions.
pub fn instructions(count: usize) -> String {
    format!(
        "{}{}    s_endpgm\n",
        headers(1),
        repeated(count, instruction)
    )
}

fn instruction(number: usize) -> String {
    let (v, s) = (number % 28, number % 6 * 2);
    match number % 4 {
        0 => format!("    v_mac_f32 v{v}, v{}, v{} // accumulate\n", v + 1, v + 2),
        1 => format!("    flat_load_dwordx2 v[{v}:{}], v[0:1]\n", v + 1),
        2 => format!("    s_add_u32 s{s}, s{}, {number}\n", s + 1),
        _ => "    s_waitcnt vmcnt(0) lgkmcnt(0)\n".to_owned(),
    }
}

const STEP_MACRO: &str = r"
total = 0
.macro step value, scale
    .if (\value) % 3 == 0
        total = total + (\value) * \scale
    .else
        total = (total ^ \value) + (\scale << 2)
    .endif
.endm
";

pub fn repeated_macro_call(count: usize) -> String {
    format!(
        "{V2_START}{STEP_MACRO}i = 0\n.rept {count}\n    step i, i%7+1\n    i = i + 1\n.endr\n\
         .data\n.quad total\n"
    )
}

/// Every line ends in a blank, which the formatter removes.
pub fn untidy_headers(count: usize) -> String {
    headers(count).replace('\n', " \n")
}

/// Each call is a line of its own, with other arguments.
pub fn macro_calls(count: usize) -> String {
    let calls = repeated(count, |number| {
        format!("    step {number}, {}\n", number % 7 + 1)
    });
    format!("{V2_START}{STEP_MACRO}{calls}.data\n.quad total\n")
}

pub fn descriptors(count: usize) -> String {
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n{}.amdgpu_metadata\n---\namdhsa.version: [ 1, 2 ]\n\
         amdhsa.kernels:\n{}...\n.end_amdgpu_metadata\n",
        numbered(DESCRIPTOR, count),
        numbered(METADATA_ENTRY, count),
    )
}

/// Every line is an error.
pub fn unknown_words(count: usize) -> String {
    format!("{V2_START}{}", numbered("    mistake{N} 1\n", count))
}

/// Every line is an error for which there is a suggestion.
pub fn unknown_fields(count: usize) -> String {
    header_with(&numbered("    is_ptr{N}_ = 1\n", count))
}

/// Every line is a warning, and a finding of `check`.
pub fn truncated_values(count: usize) -> String {
    header_with(&numbered("    priority = 4 + {N}\n", count))
}

fn header_with(entries: &str) -> String {
    headers(1).replace(
        ".end_amd_kernel_code_t",
        &format!("{entries}.end_amd_kernel_code_t"),
    )
}
