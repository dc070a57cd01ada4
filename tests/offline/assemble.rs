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

/// What a simulator asks of a code object: each kernel's code and arguments.
mod kernels {
    use kdasm::{CodeObject, ErrorKind, NoIncludes, Options, Source};
    use object::LittleEndian as Le;
    use object::elf::FileHeader64;
    use object::read::elf::{FileHeader, SectionHeader};

    const V2: &str = ".hsa_code_object_isa 8, 0, 3, \"AMD\", \"AMDGPU\"\n";
    const V5: &str = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n";

    fn assemble(text: &str) -> kdasm::Assembly {
        kdasm::assemble(&Source::new("k.s", text), &Options::default(), &NoIncludes).unwrap()
    }

    fn descriptors(names: &[&str]) -> String {
        let block = |name| {
            format!(
                ".amdhsa_kernel {name}\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel\n"
            )
        };
        names.iter().map(block).collect()
    }

    /// Each kernel as `name entry bytes`.
    fn code_of(elf: &[u8]) -> Vec<String> {
        let object = CodeObject::parse(elf).unwrap();
        let code = object.code();
        let describe = |kernel: &kdasm::Kernel| {
            let name = kernel.name().escape_ascii();
            let Some(code) = code.kernel(kernel) else {
                return format!("{name} unknown");
            };
            assert_eq!(&elf[code.file_offset()..][..code.size()], code.bytes());
            format!("{name} {} {:?}", code.entry(), code.bytes())
        };
        object.kernels().iter().map(describe).collect()
    }

    #[test]
    fn code_ends_at_its_size_or_the_next_function_or_kernel_or_with_its_section() {
        let text = format!(
            "{V5}.globl sized\nsized: .byte 1, 2, 0\n.size sized, 2\n\
             before_function: .byte 3\nloop: .byte 4\n.type helper,@function\nhelper: .byte 5\n\
             before_kernel: .byte 6\nlast: .byte 7, 8\n.rodata\n{}",
            descriptors(&[
                "sized",
                "before_function",
                "before_kernel",
                "last",
                "elsewhere"
            ])
        );
        let assembly = assemble(&text);
        let elf = assembly.to_elf();
        let expected = [
            "sized 0 [1, 2]",
            "before_function 3 [3, 4]",
            "before_kernel 6 [6]",
            "last 7 [7, 8]",
            "elsewhere unknown",
        ];
        assert_eq!(code_of(&elf), expected);

        let mut object = CodeObject::parse(&elf).unwrap();
        object.retain_kernels(|kernel| kernel.name() == b"before_kernel");
        assert_eq!(
            object.code().kernel(&object.kernels()[0]).unwrap().bytes(),
            [6]
        );

        let assembled = assembly.object();
        assert_eq!(assembled.code().kernel(&assembled.kernels()[0]), None);
    }

    #[test]
    fn a_header_gives_its_own_entry_and_its_symbol_counts_it() {
        let header = |name: &str, offset: i64| {
            format!(
                ".amdgpu_hsa_kernel {name}\n{name}:\n.amd_kernel_code_t\nkernel_code_entry_byte_offset = {offset}\n.end_amd_kernel_code_t\n"
            )
        };
        let text = format!(
            "{V2}{}.byte 0, 0, 1, 2\n{}.byte 3, 0\n.size sized, 257\n{}",
            header("late", 258),
            header("sized", 256),
            header("outside", 4096),
        );
        let expected = ["late 258 [1, 2]", "sized 516 [3]", "outside unknown"];
        assert_eq!(code_of(&assemble(&text).to_elf()), expected);
    }

    #[test]
    fn a_linked_descriptor_leads_to_its_code_by_address() {
        // The descriptor's address is 0 and its distance 0x1002. Only `.text` then needs moving.
        let text =
            format!("{V5}.byte 0, 0, 1, 2\n.rodata\nk.kd: .quad 0, 0, 0x1002, 0, 0, 0, 0, 0\n");
        let mut elf = assemble(&text).to_elf();
        let header = FileHeader64::<Le>::parse(&elf[..]).unwrap();
        let sections = header.sections(Le, &elf[..]).unwrap();
        let (index, section) = sections.section_by_name(Le, b".text").unwrap();
        assert_eq!(section.sh_addr(Le), 0);
        let sh_addr = header.e_shoff(Le) as usize + 64 * index.0 + 16;
        elf[sh_addr..][..8].copy_from_slice(&0x1000_u64.to_le_bytes());
        let (e_type, et_dyn) = (16, 3);
        elf[e_type] = et_dyn;
        assert_eq!(code_of(&elf), ["k 4098 [1, 2]"]);
    }

    #[test]
    fn no_damaged_byte_makes_code_leave_the_file() {
        let text = format!(
            "{V5}a: .byte 1\n.size a, 1\nb: .byte 2\n.rodata\n{}",
            descriptors(&["a", "b"])
        );
        let sound = assemble(&text).to_elf();
        let mut read = 0;
        for offset in 0..sound.len() {
            let mut elf = sound.clone();
            elf[offset] ^= 0xff;
            if CodeObject::parse(&elf).is_ok() {
                read += code_of(&elf).len();
            }
        }
        assert!(read > sound.len());
    }

    #[test]
    fn arguments_are_the_same_in_v2_and_v4() {
        let v2 = format!(
            "{V2}.amdgpu_hsa_kernel k\nk:\n.amd_kernel_code_t\n.end_amd_kernel_code_t\n\
             .amd_amdgpu_hsa_metadata\nVersion: [1, 0]\nKernels:\n- Name: k\n  SymbolName: k@kd\n  Args:\n\
             \x20 - {{ Name: count, Size: 4, Align: 4, ValueKind: ByValue }}\n\
             \x20 - {{ TypeName: 'float*', Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global, AccQual: ReadOnly }}\n\
             \x20 - {{ Size: 8, Align: 8, ValueKind: HiddenGlobalOffsetX }}\n\
             .end_amd_amdgpu_hsa_metadata\n"
        );
        let port = kdasm::migrate(
            &Source::new("k.s", v2.as_str()),
            &Options::default(),
            &NoIncludes,
            4,
        )
        .unwrap();
        let v4 = str::from_utf8(port.rewrites[0].after.text()).unwrap();
        for text in [v2.as_str(), v4] {
            let elf = assemble(text).to_elf();
            let object = CodeObject::parse(&elf).unwrap();
            let metadata = object.metadata();
            let kernel = metadata.kernel(&object.kernels()[0]).unwrap();
            let arguments: Vec<_> = kernel.arguments().collect();
            let layout: Vec<_> = arguments
                .iter()
                .map(|it| (it.offset().unwrap(), it.size().unwrap(), it.is_hidden()))
                .collect();
            assert_eq!(layout, [(0, 4, false), (8, 8, false), (16, 8, true)]);
            assert_eq!(arguments[0].name(), Some(&b"count"[..]));
            assert_eq!(arguments[1].name(), None);
            assert_eq!(arguments[1].type_name(), Some(&b"float*"[..]));
        }
    }

    #[test]
    fn a_refusal_has_its_kind() {
        let elf = assemble(V5).to_elf();
        let kind_with = |offset: usize, bytes: &[u8]| {
            let mut elf = elf.clone();
            elf[offset..][..bytes.len()].copy_from_slice(bytes);
            CodeObject::parse(&elf).unwrap_err().kind()
        };
        let (e_machine, e_shoff) = (18, 40);
        assert_eq!(kind_with(e_machine, &[62]), ErrorKind::Unrecognized);
        assert_eq!(kind_with(e_shoff, &[0; 8]), ErrorKind::Unsupported);
        assert_eq!(kind_with(e_shoff, &[0x70; 8]), ErrorKind::Damaged);
    }
}
