//! The assembler against objects recorded from llvm-mc, and the releases that CI has no binary of.

use std::fs;

use kdasm::{Assembly, CodeObject, NoIncludes, Options, PrintOptions, Source};

use crate::recorded::{Case, cases, listing};
use crate::support::contents;

#[track_caller]
fn assert_recorded(case: &Case, assembly: &Assembly, variant: &str) {
    let (found, recorded) = (
        listing(&assembly.to_elf()),
        fs::read_to_string(case.record()).unwrap(),
    );
    assert!(
        found.lines().eq(recorded.lines()),
        "{} {variant} gives\n{found}",
        case.path.display()
    );
}

#[test]
fn cases_give_what_llvm_mc_gave() {
    for case in cases() {
        assert_recorded(
            &case,
            &case.assemble(&*case.text, &case.options()),
            "as it is",
        );
    }
}

#[test]
fn the_target_comes_from_the_file() {
    let cases: Vec<_> = cases()
        .into_iter()
        .filter(|case| case.text.contains("; kdasm needs no options"))
        .collect();
    assert!(!cases.is_empty());
    for case in cases {
        assert_recorded(
            &case,
            &case.assemble(&*case.text, &Options::default()),
            "with no options",
        );
    }
}

#[test]
fn line_ends_and_encodings_change_nothing() {
    for case in cases() {
        let text = &case.text;
        let variants = [
            ("with CRLF", text.replace('\n', "\r\n").into_bytes()),
            ("with a BOM", format!("\u{feff}{text}").into_bytes()),
            (
                "with Latin-1 comments",
                [b"; caf\xe9\n/* \xff */\n", text.as_bytes(), b"// \xb5"].concat(),
            ),
            ("with no final newline", text.trim_end().into()),
        ];
        for (variant, text) in variants {
            assert_recorded(&case, &case.assemble(text, &case.options()), variant);
        }
    }
}

#[test]
fn objects_read_back_and_printed_text_assembles_again() {
    for case in cases() {
        let options = case.options();
        let assembly = case.assemble(&*case.text, &options);
        let (expected, elf) = (contents(assembly.object()), assembly.to_elf());
        let parsed = CodeObject::parse(&elf).unwrap();
        assert_eq!(contents(&parsed), expected, "{}", case.path.display());
        for (object, compact) in [assembly.object(), &parsed]
            .into_iter()
            .flat_map(|object| [(object, false), (object, true)])
        {
            let mut style = PrintOptions::default();
            (style.compact, style.llvm) = (compact, options.llvm);
            let text = object.to_asm(&style);
            assert_eq!(
                contents(case.assemble(&*text, &options).object()),
                expected,
                "{text}"
            );
        }
    }
}

fn assemble_as(release: &str, processor: &str, text: &str) -> Assembly {
    let mut options = Options::default();
    (options.llvm, options.mcpu) = (Some(release.parse().unwrap()), Some(processor.into()));
    kdasm::assemble(&Source::new("k.s", text), &options, &NoIncludes).unwrap()
}

/// The values are those of llvm-mc 5 to 8. For 3.9 and 4 they are from LLVM's history.
#[test]
fn early_releases_have_their_own_headers() {
    let text = "k: .amd_kernel_code_t
        max_scratch_backing_memory_byte_size = 7
        compute_pgm_rsrc1_priority = 1
        compute_pgm_rsrc1_priority = 2
        .end_amd_kernel_code_t";
    let names = [
        "amd_code_version_minor",
        "call_convention",
        "max_scratch_backing_memory_byte_size",
        "priority",
    ];
    for (release, expected) in [
        ("3.9", [Some(0), Some(0), Some(7), Some(3)]),
        ("4", [Some(0), Some(0), Some(7), Some(3)]),
        ("5", [Some(1), Some(-1), Some(7), Some(3)]),
        ("6", [Some(1), Some(-1), Some(7), Some(3)]),
        ("7", [Some(2), Some(-1), None, Some(3)]),
        ("8", [Some(2), Some(-1), None, Some(2)]),
    ] {
        let assembly = assemble_as(release, "fiji", text);
        assert_eq!(
            names.map(|name| assembly.object().kernels()[0].launch().get(name)),
            expected,
            "LLVM {release}"
        );
    }
}

#[test]
fn a_comparison_that_holds_was_one_up_to_llvm_6() {
    for (release, bytes) in [("6", "01 00 02"), ("7", "ff 00 fe")] {
        let assembly = assemble_as(release, "fiji", ".byte 1 < 2, 1 == 2, (1 != 2) * 2");
        assert!(
            listing(&assembly.to_elf()).contains(bytes),
            "LLVM {release}"
        );
    }
}

/// The flags are those of llvm-mc 11 and 12.
#[test]
fn features_were_on_or_off_before_they_could_be_any() {
    for (release, processor, flags) in [
        ("11", "gfx801", "0x128"),
        ("12", "gfx801", "0x28"),
        ("11", "gfx908", "0x230"),
        ("12", "gfx908", "0x30"),
    ] {
        let identity = listing(&assemble_as(release, processor, "").to_elf());
        assert_eq!(
            identity,
            format!("OS ABI 64, ABI version 1, flags {flags}\n")
        );
    }
}

#[test]
fn the_defects_of_llvm_mc_are_not_copied() {
    let hangs = assemble_as("14", "gfx900", ".byte 1\n.p2align 3");
    assert!(listing(&hangs.to_elf()).contains("01 00 00 00 00 00 80 bf"));

    let text = ".amd_amdgpu_isa \"amdgcn-amd-mesa3d--gfx1030\"\n.amd_kernel_code_t\n.end_amd_kernel_code_t";
    let all_ones = assemble_as("22", "gfx1030", text);
    assert_eq!(
        all_ones.object().kernels()[0].launch().encode()[48..56],
        [0, 0, 0, 0xe0, 0, 0, 0, 0]
    );
}
