//! Patched notes in what a real linker writes, as LLVM's tools read them.

use std::fs;
use std::path::Path;

use crate::tools::{KDASM, run};

const V2: &str = include_str!("../inputs/v2_metadata.s");
const V5: &str = include_str!("../inputs/v5_metadata.s");

/// Offsets in the ELF header.
const E_SHOFF: std::ops::Range<usize> = 40..48;
const E_SHNUM_AND_SHSTRNDX: std::ops::Range<usize> = 60..64;

/// The notes as the sections give them, and as the segments do.
fn notes(folder: &Path, file: &str) -> [String; 2] {
    let mut bytes = fs::read(folder.join(file)).unwrap();
    bytes[E_SHOFF].fill(0);
    bytes[E_SHNUM_AND_SHSTRNDX].fill(0);
    fs::write(folder.join("segments"), bytes).unwrap();
    [file, "segments"].map(|file| run(folder, "llvm-readelf-22", &format!("--notes {file}")))
}

#[test]
fn a_grown_note_is_found_through_the_sections_and_the_segments() {
    let v2 = "-mcpu=gfx803 --amdhsa-code-object-version=2";
    for (source, assembler, target, linker_options) in [
        (V5, "llvm-mc-22", "-mcpu=gfx1030", ""),
        (V5, "llvm-mc-22", "-mcpu=gfx1030", "--build-id"),
        (V2, "llvm-mc-14", v2, ""),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        fs::write(folder.join("k.s"), source).unwrap();
        run(
            folder,
            assembler,
            &format!("-triple=amdgcn-amd-amdhsa {target} -filetype=obj k.s -o k.o"),
        );
        run(
            folder,
            "ld.lld-22",
            &format!("-shared {linker_options} k.o -o k.hsaco"),
        );
        let size = |file: &str| fs::metadata(folder.join(file)).unwrap().len();

        for (length, keeps_size) in [(8, true), (120, true), (1000, false)] {
            let name = "t".repeat(length);
            for file in ["k.hsaco", "k.o"] {
                let set =
                    format!("--set .args[0].type_name={name} .group_segment_fixed_size=40960");
                run(
                    folder,
                    KDASM,
                    &format!("patch {file} --kernel copy {set} -o new-{file}"),
                );
            }
            assert_eq!(size("new-k.hsaco") == size("k.hsaco"), keeps_size);
            run(
                folder,
                "llvm-strip-22",
                "--strip-debug new-k.hsaco -o stripped",
            );
            run(folder, "ld.lld-22", "-shared new-k.o -o linked");
            for file in ["new-k.hsaco", "stripped", "linked"] {
                for notes in notes(folder, file) {
                    assert!(
                        notes.contains(&name) && notes.contains("40960"),
                        "{file}: {notes}"
                    );
                }
                run(folder, KDASM, &format!("check {file}"));
            }
        }
    }
}
