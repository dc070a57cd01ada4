//! `dump --code` on what clang makes, built back as it is and after an edit.

use std::fs;
use std::path::Path;

use object::{Object, ObjectSection};

use crate::tools::{KDASM, run};

const KERNELS: &str = include_str!("../inputs/addresses.cl");

/// Six bits make most branches long ones. With fewer, clang may never end.
const COMPILERS: [(&str, &str); 7] = [
    ("clang-22", "-mcpu=gfx700 -mllvm -amdgpu-s-branch-bits=6"),
    ("clang-14", "-mcpu=gfx803 -mcode-object-version=2"),
    ("clang-22", "-mcpu=gfx900 -mllvm -amdgpu-s-branch-bits=6"),
    (
        "clang-22",
        "-mcpu=gfx942 -mllvm -amdgpu-kernarg-preload-count=2",
    ),
    ("clang-22", "-mcpu=gfx1100 -mwavefrontsize64"),
    ("clang-22", "-mcpu=gfx1200"),
    ("clang-22", "-mcpu=gfx1250 -mllvm -amdgpu-s-branch-bits=6"),
];

/// The bytes of the sections that source decides.
fn loaded(path: &Path) -> Vec<Vec<u8>> {
    let bytes = fs::read(path).unwrap();
    let file = object::File::parse(&bytes[..]).unwrap();
    let contents = |name| file.section_by_name(name).unwrap().data().unwrap().to_vec();
    [".text", ".rodata", ".data", ".note"].map(contents).into()
}

/// Adds an instruction after each one that starts so.
fn edited(text: &str, start: &str) -> String {
    let edit = |line: &str| {
        let statement = line.rsplit(":\t").next().unwrap().trim();
        let added = if statement.starts_with(start) {
            "\ts_sleep 1\n"
        } else {
            ""
        };
        format!("{line}\n{added}")
    };
    text.lines().map(edit).collect()
}

/// The text less the additions, with its labels numbered in their order.
fn outline(text: &str) -> String {
    let mut outline = text.replace("\ts_sleep 1\n", "");
    let labels = text
        .lines()
        .filter_map(|line| Some(line.split_once(':')?.0));
    for (number, label) in labels.filter(|label| label.starts_with(".L")).enumerate() {
        outline = outline.replace(label, &format!("label{number}"));
    }
    outline
}

#[test]
fn compiled_code_builds_back_and_can_be_edited() {
    for (compiler, options) in COMPILERS {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let dump = |file| run(folder, KDASM, &format!("dump {file} --emit asm --code"));
        fs::write(folder.join("k.cl"), KERNELS).unwrap();
        let common = "-target amdgcn-amd-amdhsa -nogpulib -cl-std=CL2.0 -O2 -c k.cl";
        run(folder, compiler, &format!("{common} {options}"));
        run(folder, "ld.lld-22", "-shared k.o -o k.hsaco");
        run(folder, "ld.lld-22", "-shared -s k.o -o stripped.hsaco");

        for file in ["k.o", "k.hsaco", "stripped.hsaco"] {
            let text = dump(file);
            assert!(!text.contains("; Warning"), "{options}: {text}");
            fs::write(folder.join("back.s"), &text).unwrap();
            run(folder, KDASM, "build back.s -o back.hsaco");
            let [before, after] = ["k.hsaco", "back.hsaco"].map(|name| loaded(&folder.join(name)));
            assert!(before == after, "{options}: {file} builds to other bytes");
        }

        // If an address were wrong after the edit, it would come out with another name.
        let text = dump("k.hsaco");
        for start in ["s_get", "v_"] {
            fs::write(folder.join("edited.s"), edited(&text, start)).unwrap();
            run(folder, KDASM, "build edited.s -o edited.hsaco");
            let again = dump("edited.hsaco");
            assert!(again.contains("s_sleep 1"));
            assert_eq!(outline(&again), outline(&text), "{options}");
        }
    }
}

const RELOCATED: &str = r#"
    s_mov_b32 s0, table@abs32@lo+4
    s_mov_b32 s1, table@abs32@hi+4
    s_branch far
    .section .text.far, "ax"
    s_nop 0
far: s_endpgm
    .data
    .long 1, 2
table: .quad far, outside-8
    .section .AMDGPU.config
    .long 0xb848, 7
"#;

/// Mesa and PAL keep addends in the relocated bytes, and `--crel` packs the table.
#[test]
fn relocations_of_any_form_build_back() {
    for (os, form) in [("mesa3d", ""), ("amdpal", ""), ("amdhsa", "--crel")] {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let target = format!("-triple=amdgcn-amd-{os} -mcpu=gfx900");
        fs::write(folder.join("k.s"), RELOCATED).unwrap();
        let assemble = format!("{target} -filetype=obj k.s");
        run(folder, "llvm-mc-22", &format!("{assemble} -o plain.o"));
        run(folder, "llvm-mc-22", &format!("{assemble} -o k.o {form}"));
        let text = run(folder, KDASM, "dump k.o --emit asm --code");
        fs::write(folder.join("back.s"), &text).unwrap();
        run(
            folder,
            KDASM,
            &format!("build {target} -c back.s -o back.o"),
        );

        let sections = "-j .text -j .text.far -j .data -j .AMDGPU.config";
        let [before, after] = ["plain.o", "back.o"].map(|file| {
            let show = |what| run(folder, "llvm-objdump-22", &format!("{what} {file}"));
            (show("-r".to_owned()) + &show(format!("-s {sections}"))).replace(file, "")
        });
        assert!(before.contains("R_AMDGPU_ABS32_HI"), "{before}");
        assert_eq!(after, before, "{os}");
    }
}
