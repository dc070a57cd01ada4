//! The recorded cases against llvm-mc itself: its objects, its text, and what lld makes of them.

use std::fs;
use std::path::Path;

use kdasm::PrintOptions;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};

use crate::recorded::{self, Case, FOLDER, cases, listing};
use crate::tools::{output_of, run};

fn named(name: &str) -> Case {
    cases()
        .into_iter()
        .find(|case| case.path.file_stem() == Some(name.as_ref()))
        .unwrap()
}

fn llvm_mc(case: &Case, file_type: &str) -> Vec<u8> {
    let (program, options) = case.command();
    let triple = if options.contains("-triple") {
        ""
    } else {
        "-triple=amdgcn-amd-amdhsa"
    };
    let name = case.path.file_name().unwrap().display();
    output_of(
        Path::new(FOLDER),
        program,
        &format!("{triple} {options} -filetype={file_type} -o - {name}"),
    )
}

#[test]
fn recorded_listings_are_those_of_llvm_mc() {
    for case in cases() {
        let listing = listing(&llvm_mc(&case, "obj"));
        if std::env::var_os("KDASM_RECORD").is_some() {
            fs::write(case.record(), &listing).unwrap();
        }
        assert_eq!(
            fs::read_to_string(case.record()).unwrap(),
            listing,
            "{}",
            case.path.display()
        );
    }
}

#[test]
fn an_object_with_no_instructions_links_as_that_of_llvm_mc() {
    let case = named("v5-linkable");
    let folder = tempfile::tempdir().unwrap();
    let linked_sections = |object: Vec<u8>| {
        fs::write(folder.path().join("k.o"), object).unwrap();
        run(folder.path(), "ld.lld-22", "-shared k.o -o k.so");
        let bytes = fs::read(folder.path().join("k.so")).unwrap();
        let file = ElfFile64::<LittleEndian>::parse(&*bytes).unwrap();
        [".text", ".rodata", ".note"]
            .map(|name| file.section_by_name(name).unwrap().data().unwrap().to_vec())
    };
    let ours = case.assemble(&*case.text, &case.options()).to_elf();
    assert_eq!(
        linked_sections(ours),
        linked_sections(llvm_mc(&case, "obj"))
    );
}

/// The lines of the headers and descriptors.
fn blocks(text: &str) -> Vec<&str> {
    let is_bound =
        |line: &str| line.contains("amd_kernel_code_t") || line.contains("amdhsa_kernel");
    text.lines()
        .filter(|line| line.starts_with("\t\t") || is_bound(line))
        .collect()
}

#[test]
fn printed_blocks_are_the_text_of_llvm_mc() {
    // For the others, llvm-mc prints expressions, or values that would assemble to other bytes.
    for name in [
        "defaults-13",
        "defaults-19",
        "defaults-22",
        "v2-plain",
        "v3-target",
        "v6-generic",
    ] {
        let case = named(name);
        let ours = case
            .assemble(&*case.text, &case.options())
            .object()
            .to_asm(&PrintOptions::default());
        let theirs = String::from_utf8(llvm_mc(&case, "asm")).unwrap();
        assert!(!blocks(&ours).is_empty());
        assert_eq!(blocks(&ours), blocks(&theirs), "{name}");
    }
}

#[test]
fn llvm_mc_takes_the_yaml_that_is_recorded_as_taken() {
    let folder = tempfile::tempdir().unwrap();
    for (yaml, is_taken) in recorded::yaml::CASES {
        fs::write(folder.path().join("k.s"), recorded::yaml::block(yaml)).unwrap();
        let output = std::process::Command::new("llvm-mc-22")
            .args(["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "k.s"])
            .current_dir(folder.path())
            .output();
        assert_eq!(
            output.unwrap().status.success(),
            is_taken,
            "{}",
            yaml.escape_ascii()
        );
    }
}
