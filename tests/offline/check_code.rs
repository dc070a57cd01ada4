//! The rules that read a kernel's instructions, in source and through a disassembler.

use std::io;

use kdasm::{
    CheckOptions, CodeObject, Decoder, Decoding, Diagnostics, NoIncludes, Options, Source,
};

use crate::check::describe;
use crate::support::snapshot;

const KERNARG: &str = "user_sgpr_kernarg_segment_ptr 1; kernarg_size 24";
const PRELOAD: &str = "accum_offset 32; user_sgpr_kernarg_preload_length 2";
const NONE: [&str; 0] = [];

fn quiet() -> CheckOptions {
    let mut options = CheckOptions::default();
    let noise = [
        "missing-metadata",
        "obsolete-version",
        "unstable-default",
        "version-note",
        "no-arguments",
    ];
    options.allow = noise.map(String::from).into();
    options
}

fn checked(text: &str) -> Diagnostics {
    let source = Source::new("k.s", text);
    kdasm::check(&source, &Options::default(), &NoIncludes, &quiet())
}

/// A kernel of 32 VGPRs. Semicolons part the lines of its code and its settings.
fn kernel(cpu: &str, code: &str, settings: &str) -> String {
    let settings = settings.split("; ").filter(|line| !line.is_empty());
    let settings: String = settings.map(|line| format!(".amdhsa_{line}\n")).collect();
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{cpu}\"\n.globl k\n.p2align 8\nk:\n{}\n\
         .rodata\n.p2align 6\n.amdhsa_kernel k\n\
         .amdhsa_next_free_vgpr 32\n.amdhsa_next_free_sgpr 32\n{settings}.end_amdhsa_kernel\n",
        code.replace("; ", "\n")
    )
}

fn messages(found: &Diagnostics) -> Vec<String> {
    let bare = |message: &str| message.trim_start_matches("kernel `k` ").to_owned();
    found.iter().map(|found| bare(&found.message)).collect()
}

fn found(cpu: &str, code: &str, settings: &str) -> Vec<String> {
    messages(&checked(&kernel(cpu, code, settings)))
}

fn unset(register: &str) -> [String; 1] {
    [format!("reads {register}, which nothing has set")]
}

#[test]
fn each_mistake_is_shown_with_its_remedy() {
    let inputs = [
        include_str!("../inputs/checks/unset-register.s"),
        include_str!("../inputs/checks/no-kernarg-pointer.s"),
        include_str!("../inputs/checks/load-past-arguments.s"),
        include_str!("../inputs/checks/scratch-not-enabled.s"),
        include_str!("../inputs/checks/preload-entry.s"),
        include_str!("../inputs/checks/high-vgprs.s"),
    ];
    let reports = inputs.map(|text| describe(&checked(text)));
    snapshot("check_code", &reports.join("\n"));
}

#[test]
fn every_result_of_an_instruction_counts_as_set() {
    for (cpu, code) in [
        (
            "gfx900",
            "v_add_co_u32 v1, s[8:9], 1, v0; s_mov_b64 exec, s[8:9]",
        ),
        (
            "gfx803",
            "v_add_u32_e64 v1, s[8:9], 1, v0; s_mov_b64 exec, s[8:9]",
        ),
        (
            "gfx1030",
            "v_mad_u64_u32 v[2:3], s8, v0, 4, 0; v_mov_b32 v4, s8",
        ),
        (
            "gfx900",
            "ds_read2_b32 v[2:3], v0 offset1:1; v_mov_b32 v4, -|v3|",
        ),
        ("gfx900", "ds_add_rtn_u32 v2, v0, v0; v_mov_b32 v4, v2"),
        (
            "gfx900",
            "global_atomic_add v2, v0, v0, s[0:1] glc; v_mov_b32 v4, v2",
        ),
        (
            "gfx900",
            "s_load_dwordx2 [s8, s9], s[0:1], 0; s_mov_b32 s4, s9",
        ),
        ("gfx900", "n = 5; V_MOV_B32 v[n], 0; v_mov_b32 v1, v[2*3-1]"),
        (
            "gfx1100",
            "v_dual_mov_b32 v1, 0 :: v_dual_mov_b32 v2, 0; v_mov_b32 v3, v2",
        ),
        ("gfx900", "v_xor_b32 v1, v1, v1; v_mov_b32 v2, v1"),
        ("gfx900", "v_and_b32 v1, 0, v1; s_mul_i32 s8, s8, 0x0"),
    ] {
        assert_eq!(found(cpu, code, KERNARG), NONE, "{code}");
    }
}

#[test]
fn every_source_of_an_instruction_must_be_set() {
    for (cpu, code, register) in [
        ("gfx900", "v_add_u32 v1, s8, v0", "s8"),
        ("gfx900", "v_add_u32 v1, 1, v1", "v1"),
        ("gfx900", "v_and_b32 v1, 1, v1", "v1"),
        ("gfx900", "s_cmp_eq_u32 s8, 0", "s8"),
        ("gfx900", "ds_write_b32 v5, v0", "v5"),
        ("gfx900", "global_store_dword v[4:5], v0, off", "v[4:5]"),
        ("gfx900", "global_atomic_add v5, v0, s[0:1]", "v5"),
        ("gfx900", "buffer_store_dword v5, off, s[0:3], 0", "v5"),
        (
            "gfx900",
            "s_mov_b32 s8, 0; s_load_dword s4, s[8:9], 0",
            "s9",
        ),
        ("gfx1030", "v_cmpx_eq_u32 v5, v0", "v5"),
        ("gfx1100", "v_mov_b32 v2, v1", "v1"),
        (
            "gfx1100",
            "v_dual_mov_b32 v1, 0 :: v_dual_mov_b32 v2, v1",
            "v1",
        ),
        ("gfx1200", "s_mov_b32 s8, s2", "s2"),
    ] {
        assert_eq!(found(cpu, code, KERNARG), unset(register), "{code}");
    }
}

#[test]
fn nothing_is_said_past_what_could_set_a_register() {
    for before in [
        "s_cbranch_execz 4",
        "s_endpgm; later:",
        "s_swappc_b64 s[30:31], s[0:1]",
        ".long 0x7e0a0280",
        "s_set_gpr_idx_on s2, gpr_idx(DST)",
        "v_movreld_b32 v1, v0",
    ] {
        let code = format!("{before}; v_mov_b32 v1, v5");
        assert_eq!(found("gfx900", &code, KERNARG), NONE, "{code}");
    }
    let padded = "s_nop 0; .p2align 8; loop:; v_mov_b32 v1, v5";
    assert_eq!(found("gfx900", padded, KERNARG), unset("v5"));
}

#[test]
fn the_code_of_a_header_starts_after_it() {
    let text = ".hsa_code_object_isa 7, 0, 1, \"AMD\", \"AMDGPU\"\n.p2align 8\n.amdgpu_hsa_kernel k\nk:\n\
        .amd_kernel_code_t\nenable_sgpr_kernarg_segment_ptr = 1\nuser_sgpr_count = 2\n\
        kernarg_segment_byte_size = 16\n.end_amd_kernel_code_t\n\
        s_load_dword s4, s[0:1], 4\ns_mov_b32 s5, s2\n";
    let found = checked(text);
    assert_eq!(
        messages(&found),
        [
            "loads bytes 16 to 19 of 16 bytes of arguments",
            &unset("s2")[0]
        ]
    );
    assert!(describe(&found).contains("`enable_sgpr_workgroup_id_x = 1`"));
}

#[test]
fn old_compilers_may_copy_a_scratch_offset_that_is_not_there() {
    let found = |version: u8, code: &str| {
        let text = kernel("gfx900", code, "user_sgpr_private_segment_buffer 1");
        let mut options = Options::default();
        options.code_object_version = Some(version);
        let text = text.replace(
            "gfx900",
            if version == 3 {
                "gfx900+xnack"
            } else {
                "gfx900"
            },
        );
        messages(&kdasm::check(
            &Source::new("k.s", text),
            &options,
            &NoIncludes,
            &quiet(),
        ))
    };
    assert_eq!(found(3, "s_mov_b32 s16, s5"), NONE);
    assert_eq!(found(3, "s_mov_b32 s16, s6"), unset("s6"));
    assert_eq!(found(3, "s_add_u32 s16, s5, 1"), unset("s5"));
    assert_eq!(found(5, "s_mov_b32 s16, s5"), unset("s5"));
}

#[test]
fn compilers_set_up_scratch_for_a_call_that_needs_none() {
    let bases = "user_sgpr_private_segment_buffer 1; user_sgpr_flat_scratch_init 1";
    let setup = "s_add_u32 flat_scratch_lo, s4, s7; s_add_u32 s0, s0, s7";
    assert_eq!(found("gfx900", setup, bases), NONE);
    assert_eq!(found("gfx803", "s_add_i32 s4, s4, s7", bases), NONE);
    let moved = "s_mov_b64 s[16:17], s[0:1]; s_add_u32 s16, s16, s7";
    assert_eq!(found("gfx900", moved, bases), NONE);

    assert_eq!(found("gfx900", "s_add_u32 s0, s6, s7", bases), unset("s7"));
    assert_eq!(found("gfx900", "s_add_u32 s0, s0, s8", bases), unset("s8"));
    let used = format!("{setup}; v_mov_b32 v1, s7");
    assert_eq!(found("gfx900", &used, bases), unset("s7"));
}

#[test]
fn compilers_spill_the_half_of_a_pair_that_is_not_set_yet() {
    let buffer = "user_sgpr_private_segment_buffer 1";
    let scratch = format!(
        "{buffer}; private_segment_fixed_size 16; system_sgpr_private_segment_wavefront_offset 1"
    );
    let spill = "buffer_store_dword v3, off, s[0:3], 0 offset:8";
    assert_eq!(found("gfx803", spill, &scratch), NONE);
    assert_eq!(found("gfx803", spill, buffer), unset("v3"));
    let store = "buffer_store_dword v3, v0, s[0:3], 0 offen";
    assert_eq!(found("gfx803", store, &scratch), unset("v3"));
}

#[test]
fn the_id_that_compilers_always_ask_for_needs_no_room() {
    let found = |more: &str| {
        let user =
            "user_sgpr_private_segment_buffer 1; user_sgpr_queue_ptr 1; user_sgpr_dispatch_ptr 1";
        let settings = format!("{user}; reserve_vcc 0; reserve_flat_scratch 0; {more}");
        let text = kernel("gfx803", "s_endpgm", &settings);
        messages(&checked(&text.replace("sgpr 32", "sgpr 8")))
    };
    assert_eq!(found(""), NONE);
    assert_eq!(
        found("system_sgpr_workgroup_id_y 1"),
        ["has 8 SGPRs, but its launch loads 10: 8 user and 2 system"]
    );
}

#[test]
fn an_empty_kernel_does_not_own_the_code_of_the_next_function() {
    let next = ".type f, @function; f:";
    let code = "v_mov_b32 v40, s9";
    let empty = format!(".size k, . - k; {next}; {code}");
    assert_eq!(found("gfx900", &empty, ""), NONE);
    assert_eq!(found("gfx900", &format!("{next}; {code}"), "").len(), 2);
    assert_eq!(found("gfx900", &format!(".size k, 0; {code}"), "").len(), 2);

    let code_size = |sizes: &str| {
        let code = format!(".type k, @function; {next}; .long 0, 0; {sizes}");
        let source = Source::new("k.s", kernel("gfx900", &code, ""));
        let assembly = kdasm::assemble(&source, &Options::default(), &NoIncludes);
        let elf = assembly.unwrap().to_elf();
        let object = CodeObject::parse(&elf).unwrap();
        object.code().kernel(&object.kernels()[0]).unwrap().size()
    };
    assert_eq!(code_size(".size f, 8"), 0);
    assert_eq!(code_size(".size f, 8; .size k, 8"), 8);
    assert_eq!(code_size(""), 8);
}

#[test]
fn a_load_through_a_copy_of_the_pointer_counts() {
    let load = |copy: &str| {
        found(
            "gfx900",
            &format!("{copy}; s_load_dword s4, s[8:9], 24"),
            KERNARG,
        )
    };
    let past = ["loads bytes 24 to 27 of 24 bytes of arguments"];
    assert_eq!(load("s_mov_b64 s[8:9], s[0:1]; s_mov_b32 s0, 0"), past);
    assert_eq!(load("s_mov_b32 s8, s0; s_mov_b32 s9, s1"), past);
    assert_eq!(load("s_mov_b32 s8, s0; s_mov_b32 s9, s2"), NONE);
    assert_eq!(load("s_mov_b64 s[8:9], s[0:1]; s_sub_u32 s8, s8, 24"), NONE);
}

#[test]
fn a_narrow_load_may_take_the_last_bytes() {
    let load = |code: &str| found("gfx1200", code, &KERNARG.replace("24", "16"));
    assert_eq!(load("s_load_u8 s4, s[0:1], 15"), NONE);
    assert_eq!(load("s_load_i16 s4, s[0:1], 14"), NONE);
    assert_eq!(
        load("s_load_u16 s4, s[0:1], 16"),
        ["loads bytes 16 to 17 of 16 bytes of arguments"]
    );
}

#[test]
fn a_load_is_held_against_the_arguments_while_the_pointer_is_unchanged() {
    let past = |bytes: &str| [format!("loads bytes {bytes} of 24 bytes of arguments")];
    let load = |code: &str| found("gfx1200", code, KERNARG);
    assert_eq!(load("s_load_b128 s[4:7], s[0:1], 16"), NONE);
    assert_eq!(load("s_load_b256 s[8:15], s[0:1], 16"), past("16 to 47"));
    assert_eq!(
        load("s_load_b32 s4, s[0:1], null offset:4*6"),
        past("24 to 27")
    );
    assert_eq!(
        load("s_cbranch_execz 4; s_load_b32 s4, s[0:1], 24"),
        past("24 to 27")
    );
    assert_eq!(
        load("s_load_b64 s[0:1], s[0:1], 0; s_load_b32 s4, s[0:1], 64"),
        NONE
    );
    assert_eq!(
        load("s_mov_b32 s5, -64; s_load_b32 s4, s[0:1], s5 offset:64"),
        NONE
    );
}

#[test]
fn scratch_needs_a_size_and_its_enable_bit() {
    let store = "scratch_store_b32 off, v0, off";
    assert_eq!(
        found("gfx1100", store, "private_segment_fixed_size 4"),
        ["asks for scratch memory, but does not enable it"]
    );
    assert_eq!(
        found("gfx1100", store, "enable_private_segment 1"),
        ["uses scratch memory, but asks for none"]
    );
    let whole = "private_segment_fixed_size 4; enable_private_segment 1";
    assert_eq!(found("gfx1100", store, whole), NONE);
}

#[test]
fn a_second_entry_follows_padding_or_a_jump() {
    let has_entry = |code: &str| found("gfx942", code, PRELOAD).is_empty();
    assert!(has_entry("s_branch real; .p2align 8; real:; s_endpgm"));
    assert!(has_entry("s_trap 2; .fill 63, 4, 0xbf800000; s_endpgm"));
    assert!(has_entry(
        "s_branch real; .rept 63; s_nop 0; .endr; real:; s_endpgm"
    ));
    assert!(has_entry(".fill 65, 4, 0xbf800000"));
    assert!(!has_entry(
        "s_endpgm; .p2align 8; .globl next; next:; s_endpgm"
    ));
    assert!(!has_entry(
        "s_branch real; .fill 8, 4, 0xbf800000; real:; s_endpgm"
    ));
    assert!(!has_entry(".rept 100; v_mov_b32 v1, 0; .endr; s_endpgm"));
    let one_entry = found("gfx1250", "s_endpgm", "user_sgpr_kernarg_preload_length 2");
    assert_eq!(one_entry, NONE);
}

#[test]
fn each_operand_takes_its_own_high_bits() {
    let needs = |bits: u8, instruction: &str| {
        let code = format!("s_cbranch_execz 4; s_set_vgpr_msb {bits}; {instruction}");
        found("gfx1250", &code, "").concat()
    };
    let overflow = |count: u32| format!("needs {count} VGPRs, but asks for 32");
    assert_eq!(needs(0x80, "v_fma_f32 v1, v2, v3, v4"), overflow(514));
    assert_eq!(needs(0x01, "v_fma_f32 v1, v2, v3, v4"), overflow(259));
    assert_eq!(needs(0x04, "v_fma_f32 v1, v2, v3, v4"), overflow(260));
    assert_eq!(needs(0x30, "v_fma_f32 v1, v2, v3, v4"), overflow(773));
    assert_eq!(
        needs(0x04, "global_store_b64 v1, v[2:3], s[0:1]"),
        overflow(260)
    );
    assert_eq!(
        needs(0x40, "buffer_store_b32 v5, v1, s[0:3], null offen"),
        overflow(262)
    );
    assert_eq!(needs(0x40, "ds_store_b32 v1, v2"), "");
    assert_eq!(needs(0x40, "s_set_vgpr_msb 0x4000; v_mov_b32 v1, 0"), "");
}

/// Prints these statements, each of one word.
struct Printing(&'static [&'static str]);

impl Decoder for Printing {
    fn name(&self) -> String {
        "objdump".into()
    }

    fn run(&self, _: &Decoding<'_>) -> io::Result<Vec<u8>> {
        if self.0.is_empty() {
            return Err(io::Error::other("not yet supported"));
        }
        let line = |(index, statement)| format!("\t{statement}  // {:012X}: 00000000\n", 4 * index);
        let lines: String = self.0.iter().enumerate().map(line).collect();
        Ok(format!("\n0000000000000000 <piece0>:\n{lines}").into())
    }
}

fn elf(cpu: &str, words: usize, settings: &str) -> Vec<u8> {
    let source = Source::new("k.s", kernel(cpu, &format!(".fill {words}, 4"), settings));
    let assembly = kdasm::assemble(&source, &Options::default(), &NoIncludes);
    assembly.unwrap().to_elf()
}

fn disassembled(statements: &'static [&'static str]) -> Vec<String> {
    let elf = elf("gfx900", statements.len().max(1), "");
    let object = CodeObject::parse(&elf).unwrap();
    messages(&kdasm::check_disassembled(
        &object,
        &Printing(statements),
        &quiet(),
    ))
}

#[test]
fn a_finding_in_a_binary_names_its_instruction() {
    assert_eq!(
        disassembled(&["s_nop 0", "v_mov_b32_e32 v40, s1", "s_endpgm"]),
        [
            "needs 41 VGPRs, but asks for 32, in `v_mov_b32_e32 v40, s1` at 0x4",
            "reads s1, which nothing has set, in `v_mov_b32_e32 v40, s1` at 0x4"
        ]
    );
}

#[test]
fn bytes_that_no_branch_leads_to_are_not_code() {
    assert_eq!(
        disassembled(&["s_endpgm", "v_mov_b32_e32 v40, 0", ".long 0x1"]),
        NONE
    );
    let reached = disassembled(&["s_cbranch_scc0 1", "s_endpgm", "v_mov_b32_e32 v40, 0"]);
    assert_eq!(reached.len(), 1);
}

#[test]
fn code_that_is_not_decoded_is_not_passed_silently() {
    assert_eq!(
        disassembled(&["s_nop 0", ".long 0xffffffff", "s_endpgm"]),
        ["is checked only up to 0x4, where objdump finds no instruction"]
    );
    assert_eq!(
        disassembled(&[]),
        ["the instructions are not checked: objdump cannot disassemble gfx900: not yet supported"]
    );
}

#[test]
fn a_binary_too_short_for_a_second_entry_needs_no_disassembler() {
    let codes = |words: usize| -> Vec<&str> {
        let elf = elf("gfx942", words, PRELOAD);
        let found = kdasm::check_object(&CodeObject::parse(&elf).unwrap(), &quiet());
        found.iter().map(|found| found.code).collect()
    };
    assert_eq!(codes(64), ["preload-entry"]);
    assert_eq!(codes(65), NONE);
}
