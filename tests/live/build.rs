//! `kdasm build` with each kind of toolchain, against the llvm-mc that the source was written for.

use std::fs;
use std::path::Path;
use std::process::Command;

use kdasm::CodeObject;
use tempfile::TempDir;

use crate::recorded::{FOLDER, cases, listing};
use crate::tools::{KDASM, output_of, run};

const PADDED: &str = include_str!("../inputs/padding.s");
const LEGACY: &str = include_str!("../inputs/one_header.s");

/// The recorded cases that an old toolchain has to refuse.
const NEEDS_RELEASE: [(&str, u32); 4] = [
    ("defaults-19", 18),
    ("v6-generic", 19),
    ("defaults-22", 21),
    ("next-definition", 21),
];

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

/// A toolchain that has only this program.
fn toolchain(program: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(
        Path::new("/usr/bin").join(program),
        folder.path().join(program),
    )
    .unwrap();
    folder
}

/// Standard error.
fn refusal(folder: &TempDir, line: &str) -> String {
    let mut command = Command::new(KDASM);
    let output = command
        .current_dir(folder)
        .args(line.split(' '))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
fn assert_builds_as(program: &str, options: &str, text: &str) {
    let folder = folder_with(&[("k.s", text)]);
    let line = format!("k.s -triple=amdgcn-amd-amdhsa {options} -o -");
    let theirs = output_of(folder.path(), program, &format!("{line} -filetype=obj"));
    let release = program.strip_prefix("llvm-mc-").unwrap();
    let ours = output_of(
        folder.path(),
        KDASM,
        &format!("build {line} -c --llvm {release}"),
    );
    assert_eq!(listing(&ours), listing(&theirs));
}

#[test]
fn every_toolchain_builds_the_recorded_objects() {
    for program in [
        "llvm-mc-14",
        "llvm-mc-16",
        "llvm-mc-19",
        "llvm-mc-22",
        "clang-14",
        "clang-22",
    ] {
        let toolchain = toolchain(program);
        for case in cases() {
            let (own_program, options) = case.command();
            let built = Command::new(KDASM)
                .current_dir(FOLDER)
                .args([
                    "build",
                    "-c",
                    "-o",
                    "-",
                    "--llvm",
                    &own_program["llvm-mc-".len()..],
                ])
                .args(options.split(' '))
                .args([Path::new("--toolchain"), toolchain.path(), &case.path])
                .output()
                .unwrap();
            let name = case.path.file_stem().unwrap().to_str().unwrap();
            let release: u32 = program[program.len() - 2..].parse().unwrap();
            let is_too_old = NEEDS_RELEASE
                .iter()
                .any(|(case, first)| *case == name && release < *first);
            let said = String::from_utf8_lossy(&built.stderr);
            assert_eq!(
                said.contains("error[toolchain]"),
                is_too_old,
                "{program} {name}: {said}"
            );
            if !is_too_old {
                let recorded = fs::read_to_string(case.record()).unwrap();
                assert_eq!(listing(&built.stdout), recorded, "{program} {name}");
            }
        }
    }
}

#[test]
fn distances_across_instructions_are_those_of_llvm_mc() {
    assert_builds_as("llvm-mc-22", "-mcpu=gfx1200", PADDED);
    let sized = "k:\n v_mov_b32 v0, 1234\n s_branch end\n s_nop 0\nend:\n.size k, end - k\n.data\n.long end - k\n";
    assert_builds_as("llvm-mc-22", "-mcpu=gfx906", sized);
    let numbered =
        "1: s_cbranch_scc0 1b\n s_branch 1f\n.rept (. - 1b) / 4\n s_nop 1\n.endr\n1: s_endpgm\n";
    assert_builds_as("llvm-mc-22", "-mcpu=gfx906", numbered);
    let field = PADDED
        .replace(".rodata", "end:\n.rodata")
        .replace("sgpr 16", "sgpr 16\n.amdhsa_inst_pref_size (end - k) / 128");
    assert_builds_as("llvm-mc-22", "-mcpu=gfx1200", &field);
}

#[test]
fn old_toolchains_give_the_relocations_that_were_asked_for() {
    let text = "N = 4\nl: s_mov_b32 s0, e@abs32@lo\n s_mov_b32 s0, e@abs32@hi\n s_mov_b32 s0, e + N - .\n\
                m: s_mov_b32 s0, e - l\n s_mov_b32 s0, e - N\n s_mov_b32 s0, m - l\n\
                .long e - .\n.long e@abs32@hi\n s_nop 0\n.quad e - .\n.long e\n";
    let folder = folder_with(&[("k.s", text)]);
    let line = "k.s -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj -o -";
    let theirs = output_of(folder.path(), "llvm-mc-22", line);
    for program in ["llvm-mc-14", "llvm-mc-16", "clang-14"] {
        let toolchain = toolchain(program);
        let line = format!("build {line} -c --toolchain {}", toolchain.path().display());
        let ours = output_of(folder.path(), KDASM, &line);
        assert_eq!(listing(&ours), listing(&theirs), "{program}");
    }
}

#[test]
fn sections_are_told_apart_and_padded_as_llvm_mc_does() {
    for text in [
        ".section .t,\"aG\",@progbits,g1,comdat\na: .long 1\n.section .t,\"aG\",@progbits,g2,comdat\n.long 2\n\
         .section .t,\"aG\",@progbits,g1,comdat\nb: .long b - a\n",
        ".section .t,\"ax\",@progbits,unique,1\ns_nop 1\n.section .t,\"ax\",@progbits,unique,2\ns_nop 2\n.org 16\ns_nop 3\n",
        ".section .init\ns_nop 1\n.p2align 4\ns_nop 2\n",
    ] {
        assert_builds_as("llvm-mc-22", "-mcpu=gfx900", text);
    }
}

/// llvm-mc itself does not finish on this.
#[test]
fn code_is_aligned_after_an_odd_byte() {
    let object = |text: &str| {
        let folder = folder_with(&[("k.s", text)]);
        listing(&output_of(
            folder.path(),
            KDASM,
            "build k.s -mcpu=gfx900 -c -o -",
        ))
    };
    assert_eq!(
        object("s_nop 1\n.byte 1\n.p2align 4\ns_endpgm\n"),
        object("s_nop 1\n.long 1\n.p2align 4\ns_endpgm\n")
    );
}

#[test]
fn an_alias_of_a_legacy_kernel_is_a_kernel() {
    let text = ".amdgpu_hsa_kernel k\nk: s_endpgm\n.globl alias\nalias = k\n.data\n.quad k\n";
    assert_builds_as(
        "llvm-mc-14",
        "-mcpu=gfx900 --amdhsa-code-object-version=2",
        text,
    );
}

#[test]
fn both_kinds_of_toolchain_write_the_same_debug_information() {
    let folder = folder_with(&[("k.s", ".file 1 \"a.c\"\n.loc 1 3 4\ns_endpgm\n")]);
    let [first, second] = ["llvm-mc-22", "clang-22"].map(|program| {
        let toolchain = toolchain(program);
        let line = format!(
            "build k.s -mcpu=gfx900 -c -o - --toolchain {}",
            toolchain.path().display()
        );
        output_of(folder.path(), KDASM, &line)
    });
    assert_eq!(first, second);
}

#[test]
fn the_preprocessor_runs_wherever_it_makes_a_difference() {
    for text in [
        "s_mov_b32 s0, __LINE__\n",
        "s_nop 1 // joined \\\ns_nop 2\n",
        "/* first */ #define N 3\ns_nop N\n",
        "#if __amdgcn_feature_xnack__\ns_nop 1\n#endif\n",
    ] {
        let text = format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx900:xnack+\"\n{text}");
        let folder = folder_with(&[("k.S", &text)]);
        let line = "-c k.S -target amdgcn-amd-amdhsa -mcode-object-version=5 -o -";
        let theirs = output_of(
            folder.path(),
            "clang-22",
            &format!("{line} -mcpu=gfx900:xnack+ -nogpulib"),
        );
        let ours = output_of(folder.path(), KDASM, &format!("build {line}"));
        assert_eq!(listing(&ours), listing(&theirs), "{text}");
    }
}

#[test]
fn several_files_link_into_one_code_object_with_a_depfile() {
    let exported = format!(".globl copy\n{LEGACY}");
    let other = exported.replace("copy", "paste");
    let folder = folder_with(&[
        ("a.s", &exported),
        ("b.s", ".include \"b 1.inc\""),
        ("b 1.inc", &other),
    ]);
    run(folder.path(), KDASM, "build a.s b.s -MD -o ab.hsaco");
    let linked = fs::read(folder.path().join("ab.hsaco")).unwrap();
    let object = CodeObject::parse(&linked).unwrap();
    let names: Vec<_> = object
        .kernels()
        .iter()
        .map(|kernel| kernel.name())
        .collect();
    assert_eq!(names, [&b"copy"[..], b"paste"]);
    assert_eq!(object.target().code_object_version(), 2);
    let rule = fs::read_to_string(folder.path().join("ab.d")).unwrap();
    assert_eq!(rule.replace(" \\\n ", ""), "ab.hsaco: a.s b.s b\\ 1.inc\n");
}

#[test]
fn a_port_is_built_without_editing_the_source() {
    let folder = folder_with(&[("k.s", LEGACY)]);
    let linked = output_of(folder.path(), KDASM, "build k.s --to 4 -o -");
    assert_eq!(
        CodeObject::parse(&linked)
            .unwrap()
            .target()
            .code_object_version(),
        4
    );
    assert_eq!(
        fs::read_to_string(folder.path().join("k.s")).unwrap(),
        LEGACY
    );
}

#[test]
fn errors_of_the_toolchain_point_at_the_source() {
    let folder = folder_with(&[
        ("k.s", "\n  v_mov_b32 v0, v999\n"),
        ("lost.s", "\n  s_branch nowhere\n"),
    ]);
    for program in ["llvm-mc-14", "llvm-mc-22", "clang-14", "clang-22"] {
        let toolchain = toolchain(program);
        let said = |line: &str| {
            refusal(
                &folder,
                &format!(
                    "build {line} -o k.o --toolchain {}",
                    toolchain.path().display()
                ),
            )
        };
        assert!(said("k.s -mcpu=gfx900").contains("k.s:2:17"), "{program}");
        assert!(
            said("lost.s -mcpu=gfx900").contains("lost.s:2:"),
            "{program}"
        );
        if program.ends_with("14") {
            assert!(
                said("k.s -mcpu=gfx1100").contains("does not know gfx1100"),
                "{program}"
            );
        }
    }
    assert!(!folder.path().join("k.o").exists());
}

#[test]
fn a_preprocessed_source_builds_as_clang_builds_it() {
    let text = "#include \"sizes.h\"\n.amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"\n\
                #if defined(__gfx906__) && WIDE\n CLEAR(40)\n#else\n CLEAR(4)\n#endif\n";
    let folder = folder_with(&[
        ("k.S", text),
        ("sizes.h", "#define CLEAR(n) \\\n v_mov_b32 v[n], 0\n"),
    ]);
    for macros in ["-DWIDE", "-DWIDE=0"] {
        let line =
            format!("-c k.S {macros} -target amdgcn-amd-amdhsa -mcode-object-version=5 -o -");
        let theirs = output_of(
            folder.path(),
            "clang-22",
            &format!("{line} -mcpu=gfx906 -nogpulib"),
        );
        let ours = output_of(
            folder.path(),
            KDASM,
            &format!("build {line} -MD -MF k.d -MT k.o"),
        );
        assert_eq!(listing(&ours), listing(&theirs));
    }
    assert!(
        fs::read_to_string(folder.path().join("k.d"))
            .unwrap()
            .contains("sizes.h")
    );
}

#[test]
fn check_sees_only_the_branch_that_the_preprocessor_keeps() {
    let text = include_str!("../inputs/checks/dead-branch.S");
    let folder = folder_with(&[("k.S", text)]);
    let report = run(folder.path(), KDASM, "check --fix --emit json k.S");
    assert!(!report.contains("vgpr-overflow"), "{report}");
    assert_eq!(fs::read_to_string(folder.path().join("k.S")).unwrap(), text);
}

#[test]
fn the_warnings_of_clang_are_shown_once() {
    let files = [
        ("k.S", "#include \"k.h\"\n#define N 2\ns_nop N\n"),
        ("k.h", "#define N 1\n#warning k.h:1:1: warning: slow\n"),
    ];
    let folder = folder_with(&files);
    for program in ["clang-14", "clang-22"] {
        let tools = toolchain(program);
        let line = format!(
            "check k.S -mcpu=gfx900 --deny-warnings --toolchain {}",
            tools.path().display()
        );
        let said = refusal(&folder, &line);
        assert_eq!(said.matches("[preprocessor-warning]").count(), 2, "{said}");
        assert!(
            said.contains("k.h:2:1") && said.contains("k.S:2:1"),
            "{said}"
        );
    }
}
