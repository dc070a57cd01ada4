//! What `fix` derives for a source that lacks it.

use kdasm::{CheckOptions, NoIncludes, Options, Severity, Source};

const LOCAL: &str = include_str!("../inputs/silent/local-kernel.s");
const BOTH_FILES: &str = include_str!("../inputs/silent/fix-both-files.s");

/// The new text, and the codes of the errors that are left. A second run must change nothing.
#[track_caller]
fn fix(text: &str) -> (String, Vec<&'static str>) {
    let run = |source: &Source| {
        kdasm::fix(
            source,
            &Options::default(),
            &NoIncludes,
            &CheckOptions::default(),
        )
    };
    let source = Source::new("k.s", text);
    let fixed = run(&source);
    let after = fixed
        .rewrites
        .first()
        .map_or(&source, |rewrite| &rewrite.after);
    assert!(run(after).rewrites.is_empty());
    let errors = fixed
        .diagnostics
        .iter()
        .filter(|found| found.severity == Severity::Error);
    (
        String::from_utf8(after.text().to_vec()).unwrap(),
        errors.map(|found| found.code).collect(),
    )
}

#[track_caller]
fn mended(text: &str) -> String {
    let (after, errors) = fix(text);
    assert!(errors.is_empty(), "{errors:?}\n{after}");
    after
}

#[track_caller]
fn assert_untouched(text: &str) {
    let (after, errors) = fix(text);
    assert_eq!(after, text);
    assert!(!errors.is_empty());
}

fn kernel(processor: &str, code: &str, lines: &str) -> String {
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{processor}\"\n.globl k\n.p2align 8\nk:\n{code}\n\
         .rodata\n.p2align 6\n.amdhsa_kernel k\n{lines}.end_amdhsa_kernel\n"
    )
}

fn counts(vgprs: u32, sgprs: u32) -> String {
    format!(".amdhsa_next_free_vgpr {vgprs}\n.amdhsa_next_free_sgpr {sgprs}\n")
}

fn described(metadata: &str) -> String {
    let lines = counts(128, 8)
        + ".amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_group_segment_fixed_size 512\n";
    kernel("gfx900", "s_endpgm", &lines)
        + &format!(".amdgpu_metadata\n{metadata}.end_amdgpu_metadata\n")
}

#[test]
fn a_local_kernel_gets_its_globl() {
    assert_eq!(
        mended(LOCAL),
        LOCAL.replace("k: s_endpgm", ".globl k\nk: s_endpgm")
    );
    let in_macro = LOCAL.replace("k: s_endpgm", ".macro entry\nk: s_endpgm\n.endm\nentry");
    assert_eq!(
        mended(&in_macro),
        in_macro.replace(".amdhsa_kernel k", ".globl k\n.amdhsa_kernel k")
    );
}

#[test]
fn a_kernel_that_is_declared_local_gets_no_second_binding() {
    assert_untouched(&LOCAL.replace("k: s_endpgm", ".local k\nk: s_endpgm"));
}

#[test]
fn missing_keys_follow_the_descriptor_as_it_is_mended() {
    let text = kernel(
        "gfx90a",
        "v_accvgpr_write_b32 a251, v0\ns_endpgm",
        &counts(4, 8),
    ) + ".amdgpu_metadata\namdhsa.kernels:\n  - .name: k\n.end_amdgpu_metadata\n";
    let after = mended(&text);
    for line in [
        "next_free_vgpr 256\n",
        ".vgpr_count: 256\n",
        ".max_flat_workgroup_size: 512\n",
    ] {
        assert!(after.contains(line), "{after}");
    }
}

#[test]
fn both_register_files_are_raised_together_or_not_at_all() {
    let expected = BOTH_FILES
        .replace("vgpr 4", "vgpr 512")
        .replace("offset 4", "offset 256");
    assert_eq!(mended(BOTH_FILES), expected);
    assert_untouched(&BOTH_FILES.replace("vgpr 4", "vgpr 2 * 2"));
    assert_untouched(&BOTH_FILES.replace("offset 4", "offset 2 * 2"));
}

#[test]
fn the_metadata_follows_a_raised_count() {
    let text = mended(LOCAL).replace("s_endpgm", "v_accvgpr_write_b32 a7, v3");
    let expected = text
        .replace("vgpr 4", "vgpr 12")
        .replace("vgpr_count: 4", "vgpr_count: 12");
    assert_eq!(mended(&text), expected);
}

#[test]
fn missing_counts_come_from_the_code() {
    let code = "top: v_mov_b32 v9, s20\n1: v_accvgpr_write_b32 a15, v0\n\
                s_cbranch_scc0 top\ns_cbranch_scc1 1b\ns_endpgm";
    assert_eq!(
        mended(&kernel("gfx908", code, "")),
        kernel("gfx908", code, &counts(16, 21))
    );
    let with_function = format!("{code}\n.fill 4, 4, 0\n.type f, @function\nf: .long 0");
    assert_eq!(
        mended(&kernel("gfx908", &with_function, "")),
        kernel("gfx908", &with_function, &counts(16, 21))
    );
    let unified = kernel(
        "gfx90a",
        code,
        &(counts(28, 21) + ".amdhsa_accum_offset 12\n"),
    );
    assert_eq!(mended(&kernel("gfx90a", code, "")), unified);
    assert_eq!(mended(&kernel("gfx90a", code, &counts(4, 21))), unified);
}

#[test]
fn no_count_is_derived_from_code_that_cannot_be_read() {
    for code in [
        ".long 0x7e120280",
        "s_swappc_b64 s[30:31], s[4:5]",
        "v_movrels_b32 v1, v2",
    ] {
        assert_untouched(&kernel("gfx900", code, ""));
    }
    for code in [
        "s_branch f",
        "s_cbranch_scc0 f\ns_endpgm",
        "s_branch 1f",
        "s_setpc_b64 s[0:1]",
        "s_nop 0",
    ] {
        let code = format!("{code}\n.type f, @function\nf: 1: v_mov_b32 v99, 0\ns_endpgm");
        assert_untouched(&kernel("gfx900", &code, ""));
    }
    let high = "s_set_vgpr_msb 0x40\ns_branch on\non: v_mov_b32 v1, 0\ns_endpgm";
    assert_untouched(&kernel("gfx1250", high, ""));
    assert_untouched(&kernel("gfx900", ".include \"absent.inc\"", ""));
    assert_untouched(&kernel("gfx900", "s_endpgm", ".amdhsa_next_fre_vgpr 8\n"));
}

#[test]
fn required_keys_and_offsets_are_derived() {
    let text = described(
        "amdhsa.kernels:
  - .name: k  # the only one
    .args:
      - { .size: 4, .value_kind: by_value }
      - .value_kind: global_buffer
      - {.size: 2, .value_kind: by_value}
",
    );
    let expected = described(
        "amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k  # the only one
    .symbol: k.kd
    .group_segment_fixed_size: 512
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 14
    .vgpr_count: 128
    .max_flat_workgroup_size: 512
    .kernarg_segment_size: 20
    .kernarg_segment_align: 8
    .args:
      - { .size: 4, .value_kind: by_value, .offset: 0 }
      - .value_kind: global_buffer
        .offset: 8
        .size: 8
      - {.size: 2, .value_kind: by_value, .offset: 16}
",
    )
    .replace(".end_amdhsa", ".amdhsa_kernarg_size 20\n.end_amdhsa");
    assert_eq!(mended(&text), expected);
    assert_eq!(
        mended(&text.replace('\n', "\r\n")),
        expected.replace('\n', "\r\n")
    );
}

#[test]
fn what_metadata_leaves_open_is_not_guessed() {
    let sound = mended(LOCAL);
    assert_untouched(&sound.replace(".sgpr_count", ".sgpr_cont"));
    assert_untouched(&sound.replace(
        ".offset: 0, .size: 8, .value_kind: global_buffer",
        ".size: 8, .value_kind: hidden_heap_v1",
    ));
    let with_struct = "- { .offset: 0, .size: 4, .value_kind: by_value }\n      - { .size: 16, .value_kind: by_value }";
    assert_untouched(&sound.replace(
        "- { .offset: 0, .size: 8, .value_kind: global_buffer }",
        with_struct,
    ));
}

#[test]
fn a_fix_that_fails_does_not_hold_up_the_others() {
    let other = kernel("gfx900", "v_mov_b32 v9, 0", &counts(4, 8))
        .replace(" k\n", " j\n")
        .replace("k:", ".text\n.p2align 8\nj:");
    // Its `.p2align` would move the label that the `.if` measures.
    let pinned = ".section .rodata.k, \"a\"\n.p2align 6\nstart: .long 0\n.amdhsa_kernel k\n"
        .to_owned()
        + &counts(4, 8)
        + ".end_amdhsa_kernel\n.if . - start != 68\n.error \"moved\"\n.endif\n";
    let text = other + &pinned;
    assert_eq!(
        fix(&text),
        (
            text.replacen("vgpr 4", "vgpr 10", 1),
            vec!["misaligned-kernel"]
        )
    );
}
