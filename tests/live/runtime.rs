//! The rules for what the runtimes refuse, on what compilers and linkers really write.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::tools::{KDASM, run};

const LOCAL: &str = include_str!("../inputs/silent/local-kernel.s");
const LEGACY: &str = include_str!("../inputs/one_header.s");
const HIP: &str = include_str!("../inputs/vadd.hip");
const IDLE: &str = include_str!("../inputs/idle.hip");
const NOTHING: [&str; 0] = [];

fn findings(folder: &Path, file: &str) -> Vec<String> {
    let mut command = Command::new(KDASM);
    command.args([
        "check",
        file,
        "--emit",
        "json",
        "--allow",
        "missing-metadata",
    ]);
    let output = command.current_dir(folder).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let diagnostics = report["diagnostics"].as_array().unwrap().iter();
    diagnostics
        .map(|one| one["code"].as_str().unwrap().to_owned())
        .collect()
}

/// Assembles a source and links it with these options.
fn linked(text: &str, assembler: &str, options: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("k.s"), text).unwrap();
    let (program, target) = assembler.split_once(' ').unwrap();
    run(
        folder,
        program,
        &format!("-triple=amdgcn-amd-amdhsa {target} -filetype=obj k.s -o k.o"),
    );
    run(
        folder,
        "ld.lld-22",
        &format!("-shared {options} k.o -o k.hsaco"),
    );
    findings(folder, "k.hsaco")
}

#[test]
fn what_a_linker_makes_of_a_descriptor_is_checked() {
    let link = |text: &str, options| linked(text, "llvm-mc-22 -mcpu=gfx90a", options);
    let sound = format!(".globl k\n{LOCAL}");
    assert_eq!(link(&sound, "--build-id --emit-relocs"), NOTHING);
    assert_eq!(link(LOCAL, ""), ["local-kernel"]);
    assert_eq!(link(&format!(".hidden k\n{sound}"), ""), ["local-kernel"]);
    assert_eq!(link(&sound, "--strip-all"), ["stripped-symbols"]);
    assert_eq!(link(&sound, "--image-base=0x10"), ["bad-segment"]);

    let table = format!("{sound}.data\n.globl table\ntable: .quad table\nlocal: .quad local\n");
    assert_eq!(link(&table, ""), ["bad-relocation"]);
    assert_eq!(link(&format!("{table}.type table, @object\n"), ""), NOTHING);
}

#[test]
fn a_build_id_hides_the_notes_of_v2() {
    let link = |options| {
        linked(
            LEGACY,
            "llvm-mc-14 -mcpu=gfx803 --amdhsa-code-object-version=2",
            options,
        )
    };
    assert_eq!(link(""), NOTHING);
    assert_eq!(link("--build-id"), ["version-note", "isa-note"]);
}

#[test]
fn wrappers_are_followed_whichever_way_a_host_file_is_linked() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("a.hip"), HIP).unwrap();
    fs::write(
        folder.join("b.hip"),
        HIP.replace("vadd", "other").replace("main", "call"),
    )
    .unwrap();
    run(
        folder,
        "clang-22",
        "-c -fPIC -O2 -nogpulib -nogpuinc --offload-arch=gfx90a:xnack- a.hip b.hip",
    );
    let ways = [
        "-shared",
        "-no-pie",
        "-shared -fuse-ld=lld",
        "-shared -fuse-ld=lld -Wl,-z,pack-relative-relocs",
    ];
    for way in ways {
        run(
            folder,
            "clang-22",
            &format!("{way} -Wl,--unresolved-symbols=ignore-all a.o b.o -o host"),
        );
        assert_eq!(findings(folder, "host"), NOTHING, "{way}");

        // The same bundles, with less padding between them.
        run(
            folder,
            "llvm-objcopy-22",
            "--dump-section .hip_fatbin=bundles host",
        );
        let mut bundles = fs::read(folder.join("bundles")).unwrap();
        let second = bundles
            .windows(24)
            .rposition(|bytes| bytes == b"__CLANG_OFFLOAD_BUNDLE__")
            .unwrap();
        bundles.drain(second - 8..second);
        fs::write(folder.join("bundles"), bundles).unwrap();
        run(
            folder,
            "llvm-objcopy-22",
            "--update-section .hip_fatbin=bundles host",
        );
        assert_eq!(findings(folder, "host"), ["stale-wrapper"], "{way}");
    }
}

#[test]
fn kernels_that_do_next_to_nothing_draw_no_finding() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("k.hip"), IDLE).unwrap();
    for cpu in ["gfx803", "gfx906", "gfx942", "gfx1030", "gfx1201"] {
        let device = format!("--offload-arch={cpu} --cuda-device-only --no-gpu-bundle-output");
        for level in ["-O0", "-O2"] {
            let compile = format!("k.hip {device} {level} -nogpulib -nogpuinc");
            run(folder, "clang-22", &format!("{compile} -S -o k.s"));
            run(folder, "clang-22", &format!("{compile} -o k.hsaco"));
            let check = "check k.s k.hsaco --deny-warnings --toolchain /usr/lib/llvm-22/bin";
            run(folder, KDASM, check);
        }
    }
}
