//! What depends on where a header was is refused, however it is spelled and in whichever branch.

use crate::command::Folder;
use crate::porting::{GFX803, refusal_at};

const HEADER: &str = ".amd_kernel_code_t\n.end_amd_kernel_code_t\n";

/// `beside` stands between the label `k_1` and its header.
fn kernel(beside: &str, code: &str) -> String {
    format!(
        "{GFX803}helper: s_endpgm\n.p2align 8\n.amdgpu_hsa_kernel k_1\nk_1:\n{beside}\n{HEADER}\
         {code}\ns_endpgm\n.Lend:\n2:\n"
    )
}

fn unselected(code: &str) -> String {
    format!(".if 0\n{code}\n.endif")
}

fn folder_of(text: &str, included: &str) -> Folder {
    Folder::with(&[("k.s", text.as_bytes()), ("i.inc", included.as_bytes())])
}

#[track_caller]
fn assert_refused_at(text: &str, line: &str) {
    let refusal = refusal_at(text, &Default::default(), line);
    assert_eq!(refusal.code, "cannot-migrate", "{refusal}");
}

#[test]
fn every_spelling_of_a_place_before_the_header_is_refused() {
    for line in [
        ".quad \"k_1\" + 256",
        ".quad .text + 256",
        ".long 2f - 1b",
        "s_add_u32 s0, s0, 1b@rel32@lo + 260",
        "s_mov_b32 s0, .Lend - \"k_1\"",
        "s_branch helper",
        ".p2align 9",
    ] {
        assert_refused_at(&kernel("1:", line), line);
        assert_refused_at(&kernel("1:", &unselected(line)), line);
    }
}

#[test]
fn an_exported_distance_across_the_header_is_refused() {
    let line = ".set size, 2b - 1b";
    assert_refused_at(&format!("{}.globl size\n{line}\n", kernel("1:", "")), line);
}

#[test]
fn a_label_is_followed_through_loops_and_macros_that_are_not_selected() {
    let each = ".macro each first, rest:vararg\n.long .Lend - \\first\n\
        .ifnb \\rest\neach \\rest\n.endif\n.endm";
    for (before, line, after) in [
        ("", ".irp x, k_1", ".long .Lend - \\x\n.endr"),
        (".macro m i\n.long .Lend - k_\\i\n.endm", "m 1", ""),
        (".macro m i=k_1\n.long .Lend - \\i\n.endm", "m", ""),
        (
            ".altmacro\n.macro m i\n.long .Lend - k_\\i\n.endm",
            "m %(2 - 1)",
            "",
        ),
        (each, "each .Lend, .Lend, k_1", ""),
    ] {
        let code = format!("{before}\n{}", unselected(&format!("{line}\n{after}")));
        assert_refused_at(&kernel("", &code), line);
    }
}

#[test]
fn a_label_that_only_another_branch_defines_is_refused() {
    let line = "s_mov_b32 s0, .Lend - .Lstart";
    assert_refused_at(&kernel(&unselected(".Lstart:"), &unselected(line)), line);
}

#[test]
fn a_distance_in_a_conditional_include_is_refused() {
    let text = kernel("", &unselected(".include \"i.inc\""));
    folder_of(&text, ".long .Lend - k_1\n")
        .run("migrate k.s --no-build")
        .refuses(1, "i.inc:1");
}

#[test]
fn code_that_can_come_between_the_label_and_the_header_is_refused() {
    assert_refused_at(&kernel(&unselected("s_nop 0"), ""), "s_nop 0");
}

#[test]
fn distances_within_one_kernel_are_ported() {
    let looping = ".macro spin\n1: s_cbranch_scc0 1b\n.Lspin\\@: s_branch .Lspin\\@\n.endm\n";
    let code = "spin\n.if 0\nspin\n.long 2f - 1b\n.endif\n.ascii \"k_1\", \"x\"\n\
        s_add_u32 s0, s0, helper@rel32@lo + 4";
    let second = format!(".p2align 12\n.amdgpu_hsa_kernel j\nj:\n{HEADER}spin\n");
    let text = format!("{looping}{}{second}", kernel("", code));
    folder_of(&text, "").run("migrate k.s --no-build").exits(0);
}

#[test]
fn a_descriptor_stays_out_of_a_table_that_a_conditional_include_starts() {
    let include = unselected(".include \"i.inc\"");
    let text = format!("{include}\n.text\n{}.rodata\n.long 2\n", kernel("", ""));
    let folder = folder_of(&text, ".rodata\n.long 1\n");
    folder.run("migrate k.s --in-place --no-build").exits(0);
    let ported = String::from_utf8(folder.read("k.s")).unwrap();
    assert!(ported.contains(".pushsection .rodata.kd"), "{ported}");
}

#[test]
fn sources_that_share_only_their_label_are_ported_one_at_a_time() {
    let label =
        format!(".hsa_code_object_version 2, 1\n{GFX803}.p2align 8\n.amdgpu_hsa_kernel k\nk:\n");
    let text = format!(".include \"i.inc\"\n{HEADER}s_endpgm\n");
    let folder = Folder::with(&[
        ("a.s", text.as_bytes()),
        ("b.s", text.as_bytes()),
        ("i.inc", label.as_bytes()),
    ]);
    folder.run("migrate a.s --in-place --no-build").exits(0);
    let shared = folder.read("i.inc");
    folder.run("migrate b.s --in-place --no-build").exits(0);
    assert_eq!(folder.read("i.inc"), shared);
    assert_eq!(folder.read("b.s"), folder.read("a.s"));
}
