//! `kdasm migrate` on several sources that share includes.

use crate::command::Folder;

const PREAMBLE: &str =
    ".hsa_code_object_version 2, 1\n.hsa_code_object_isa 9, 0, 0, \"AMD\", \"AMDGPU\"\n";
const HEADER: &str = ".amd_kernel_code_t\n\
    granulated_workitem_vgpr_count = (vgprs - 1) / 4\n\
    workgroup_group_segment_byte_size = 512\n\
    .end_amd_kernel_code_t\n";

fn label(name: &str) -> String {
    format!(".p2align 8\n.amdgpu_hsa_kernel {name}\n{name}:\n")
}

fn metadata(name: &str) -> String {
    format!(
        ".amd_amdgpu_hsa_metadata\nVersion: [ 1, 0 ]\nKernels:\n\
         - {{ Name: {name}, SymbolName: x, Attrs: {{ ReqdWorkGroupSize: [ 64, 1, 1 ] }} }}\n\
         .end_amd_amdgpu_hsa_metadata\n"
    )
}

fn texts(folder: &Folder) -> Vec<String> {
    let names = folder.list(".").into_iter();
    names
        .map(|name| String::from_utf8(folder.read(&name)).unwrap())
        .collect()
}

/// Ports `a.s` and `b.s` together and in each order. Returns the files, which are the same each time.
#[track_caller]
fn ported_every_way(files: &[(&str, String)]) -> Vec<String> {
    let together = Folder::with_texts(files);
    together
        .run("migrate . --in-place --no-build")
        .refuses(0, "2 sources ported, 0 refused");
    together.run("check . --llvm 22").exits(0);
    together
        .run("migrate . --no-build")
        .refuses(0, "2 with nothing to port");
    for order in [["a.s", "b.s"], ["b.s", "a.s"]] {
        let apart = Folder::with_texts(files);
        for name in order {
            apart
                .run(&format!("migrate {name} --in-place --no-build"))
                .exits(0);
        }
        assert_eq!(texts(&apart), texts(&together), "{order:?}");
    }
    texts(&together)
}

#[test]
fn a_shared_macro_keeps_the_keywords_that_its_callers_use() {
    let source = |name| {
        let entry = label(name);
        format!(
            "{PREAMBLE}vgprs = 4\n.include \"wait.inc\"\n{entry}{HEADER}.altmacro\ns_wait vmcnt=1\n"
        )
    };
    let wait = ".macro s_wait vmcnt=0\ns_waitcnt vmcnt(\\vmcnt)\n.endm\n".to_owned();
    let ported = ported_every_way(&[
        ("a.s", source("a")),
        ("b.s", source("b")),
        ("wait.inc", wait),
    ]);
    assert!(ported[0].contains("s_wait vmcnt=1"));
    assert!(ported[2].contains("s_waitcnt v\\()mcnt(\\vmcnt)"));
}

#[test]
fn a_shared_header_serves_a_kernel_with_metadata_and_one_without() {
    let source = |name, vgprs| {
        format!(
            "{PREAMBLE}vgprs = {vgprs}\n{}.include \"h.inc\"\ns_endpgm\n",
            label(name)
        )
    };
    let ported = ported_every_way(&[
        ("a.s", source("a", 8) + &metadata("a")),
        ("b.s", source("b", 90)),
        ("h.inc", HEADER.to_owned()),
    ]);
    assert!(
        ported[1].contains("%.Lvgpr_count.b")
            && ported[1].contains(".group_segment_fixed_size: 512")
    );
}

#[test]
fn a_shared_prologue_and_epilogue_are_edited_once() {
    let source =
        |code| format!("vgprs = 8\n.include \"start.inc\"\n{code}\n.include \"stop.inc\"\n");
    let load = "global_load_dword v0, v[2:3], s[0:1]";
    for epilogue in [metadata("k"), "s_endpgm\n".to_owned()] {
        let ported = ported_every_way(&[
            ("a.s", source(load)),
            ("b.s", source("s_nop .option.machine_version_major")),
            ("start.inc", format!("{PREAMBLE}{}{HEADER}", label("k"))),
            ("stop.inc", epilogue),
        ]);
        assert_eq!(ported.concat().matches(".amdhsa_kernel").count(), 1);
    }
}

#[test]
fn a_source_that_only_includes_its_header_still_has_its_macros_protected() {
    let source = "vgprs = 8\n.include \"start.inc\"\n.altmacro\nx = 9\n.irp x, 1\ns_mov_b32 s0, x + \\x\n.endr\n";
    let start = format!("{PREAMBLE}{}{HEADER}", label("k"));
    let ported = ported_every_way(&[
        ("a.s", source.to_owned()),
        ("b.s", source.to_owned()),
        ("start.inc", start),
    ]);
    assert!(ported[1].contains("x + \\x_"));
}

#[test]
fn shared_metadata_gets_the_values_of_each_source() {
    let source = |name| {
        let entry = label(name);
        format!(
            "{PREAMBLE}.altmacro\nvgprs = 4\n.include \"m.inc\"\n{entry}{HEADER}describe {name}\n"
        )
    };
    let shared = format!(".macro describe kernel\n{}.endm\n", metadata("\\kernel"));
    let ported = ported_every_way(&[
        ("a.s", source("a")),
        ("b.s", source("b")),
        ("m.inc", shared),
    ]);
    assert!(ported[2].contains(".irp was_altmacro, 1"), "{}", ported[2]);
}

#[test]
fn a_kernel_in_a_conditional_include_is_described_only_with_it() {
    let source = format!(
        "{PREAMBLE}vgprs = 4\n.if N\n.include \"k.inc\"\n.endif\n{}",
        metadata("k")
    );
    let folder = Folder::with_texts(&[
        ("a.s", source),
        ("k.inc", format!("{}{HEADER}", label("k"))),
    ]);
    folder
        .run("migrate a.s --in-place --no-build --defsym N=1")
        .exits(0);
    let ported = &texts(&folder)[0];
    assert!(ported.contains(".ifdef k.kd\n"), "{ported}");
    folder.run("check a.s --llvm 22 --defsym N=0").exits(0);
}

#[test]
fn a_shared_v3_descriptor_gets_one_guard() {
    let source = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx803\"\n.include \"k.inc\"\n".to_owned();
    let shared = ".globl k\n.p2align 8\nk: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n\
                  .amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n";
    let folder = Folder::with_texts(&[
        ("a.s", source.clone()),
        ("b.s", source),
        ("k.inc", shared.to_owned()),
    ]);
    for name in ["a.s", "b.s"] {
        let options = "--in-place --no-build --amdhsa-code-object-version 3";
        folder.run(&format!("migrate {name} {options}")).exits(0);
    }
    assert_eq!(texts(&folder)[2].matches(".error").count(), 1);
}

#[test]
fn sources_that_need_different_ports_of_an_include_are_refused() {
    let source =
        |isa| format!(".hsa_code_object_isa {isa}, \"AMD\", \"AMDGPU\"\n.include \"add.inc\"\n");
    let add = "v_add_i32 v0, vcc, v1, v2\n".to_owned();
    let folder = Folder::with_texts(&[
        ("a.s", source("8, 0, 3")),
        ("b.s", source("9, 0, 0")),
        ("add.inc", add),
    ]);
    folder
        .run("migrate . --no-build")
        .refuses(1, "in different ways");
}

#[test]
fn one_refusal_leaves_the_whole_project_as_it_was() {
    let source = |name, code| format!("{PREAMBLE}vgprs = 4\n{}{HEADER}{code}\n", label(name));
    let folder = Folder::with_texts(&[
        ("a.s", source("a", "s_endpgm")),
        ("b.s", source("b", ".long . - b")),
    ]);
    let before = texts(&folder);
    let run = folder.run("migrate . --in-place --no-build");
    run.refuses(1, "1 source can be ported, 1 refused, 1 to review");
    run.refuses(1, "b.s\n");
    assert_eq!(texts(&folder), before);
    folder.run("migrate . -o out.s").refuses(2, "--in-place");
}

#[test]
fn each_combination_of_the_project_is_verified_and_named() {
    let header = HEADER.replace("512", "512 * TILE");
    let code =
        "v_add_i32 v0, vcc, v1, v2\n.if TILE == 4\ns_nop 0\n.globl size\nsize = . - a\n.endif\n";
    let source = format!(
        ".hsa_code_object_isa\nvgprs = 4\n{}{header}{code}",
        label("a")
    );
    let config = "mcpu = [\"gfx803\", \"gfx900\"]\ndefsym = { TILE = [1, 2] }\n".to_owned();
    let refused = Folder::with_texts(&[
        ("a.s", source.clone()),
        ("kdasm.toml", config.replace('2', "4")),
    ]);
    refused.run("migrate a.s --no-build").refuses(1, "TILE=4");

    let source = source.replace(". - a", "4");
    let run = Folder::with_texts(&[("a.s", source), ("kdasm.toml", config)])
        .run("migrate a.s -o - --no-build");
    run.refuses(0, "mcpu=gfx900 TILE=2");
    run.refuses(0, "compared as text only");
    let for_each = ".if .amdgcn.gfx_generation_number < 9\n    v_add_u32 v0, vcc, v1, v2\n\
                    .else\n    v_add_co_u32 v0, vcc, v1, v2\n.endif\n";
    assert!(run.exits(0).contains(for_each));
}

#[test]
fn a_toolchain_that_is_named_has_to_exist() {
    let folder = Folder::with_texts(&[(
        "a.s",
        format!("{PREAMBLE}vgprs = 4\n{}{HEADER}", label("a")),
    )]);
    folder
        .run("migrate a.s --toolchain nowhere")
        .refuses(1, "nowhere");
}

#[test]
fn a_mistake_in_an_included_descriptor_is_shown_as_the_originals() {
    let descriptor = ".rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 4\n\
        .amdhsa_next_free_sgpr 8\n.amdhsa_reserve_xnack_mask 0\n.end_amdhsa_kernel\n";
    let source = "k: s_endpgm\n.include \"k.inc\"\n";
    let folder = Folder::with_texts(&[("k.s", source), ("k.inc", descriptor)]);
    let run = folder.run("migrate k.s -mcpu=gfx900 --no-build");
    run.refuses(1, "error[conflict]");
    run.refuses(1, "k.inc:5:");
}
