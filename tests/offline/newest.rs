//! What LLVM writes after 22, and what it may write after that.

use bstr::ByteSlice;
use kdasm::{CodeObject, FeatureSetting, NoIncludes, Options, PrintOptions, Resource, Source};
use object::{Object, ObjectSection};

use crate::command::{Folder, code_object};

const TRIPLE: &str = include_str!("../inputs/newest/triple.s");
const PREFETCH: &str = include_str!("../inputs/newest/prefetch-size.s");
const INFO: &str = include_str!("../inputs/newest/function-info.s");

const FLAGS: std::ops::Range<usize> = 48..52;

fn flags(object: &[u8]) -> u32 {
    u32::from_le_bytes(object[FLAGS].try_into().unwrap())
}

fn with_target(target: &str) -> String {
    format!(".amdgcn_target \"{target}\"\n")
}

fn errors(text: &str, options: &Options) -> Vec<String> {
    let refusal = kdasm::assemble(&Source::new("k.s", text), options, &NoIncludes).unwrap_err();
    let with_help = |found: &kdasm::Diagnostic| format!("{}: {:?}", found.message, found.help);
    refusal.iter().map(with_help).collect()
}

fn section(text: &str, name: &str) -> Vec<u8> {
    let elf = code_object(&(with_target("amdgcn-amd-amdhsa--gfx1100") + text));
    let file = object::read::elf::ElfFile64::<object::LittleEndian>::parse(&*elf).unwrap();
    file.section_by_name(name).unwrap().data().unwrap().to_vec()
}

#[test]
fn new_syntax_is_taken_and_llvm_22_refuses_it_once() {
    for text in [TRIPLE, PREFETCH, INFO] {
        let folder = Folder::with(&[("k.s", text.as_bytes())]);
        let table = folder.run("asm k.s");
        assert!(table.exits(0).contains("1 kernel"));
        assert_eq!(table.stderr, "");
        folder.run("asm k.s --no-code -o k.o").exits(0);
        folder.run("check k.s").exits(0);
        folder.run("migrate k.s --in-place").exits(0);
        assert_eq!(folder.read("k.s"), text.as_bytes());
        folder.run("fmt k.s").exits(0);
        assert_eq!(
            code_object(folder.read("k.s").to_str().unwrap()),
            folder.read("k.o")
        );
        for command in ["asm", "check"] {
            let refusal = folder.run(&format!("{command} k.s --llvm 22"));
            refusal.refuses(1, "LLVM 22 does not have");
            assert_eq!(
                refusal.stderr.matches("error[").count(),
                1,
                "{}",
                refusal.stderr
            );
        }
    }
}

#[test]
fn diff_passes_over_a_field_that_the_source_leaves_unknown() {
    let built = code_object(&PREFETCH.replace(".Lend-k", "1000"));
    let folder = Folder::with(&[("k.s", PREFETCH.as_bytes()), ("k.o", &built)]);
    let report = folder.run("diff k.s k.o").exits(0);
    assert!(!report.contains("inst_pref_size"), "{report}");
}

#[test]
fn a_triple_names_a_processor_or_a_family() {
    for (target, expected) in [
        (
            "amdgpu9.0a-amd-amdhsa-unknown-gfx90a:xnack-:sramecc+",
            0xe3f,
        ),
        ("amdgpu9-amd-amdhsa--gfx906", 0x52f),
        ("amdgpu8-amd-amdhsa--gfx803", 0x2a),
        ("amdgpu9.06-amd-amdhsa-unknown-:xnack+", 0x72f),
        ("amdgpu12.50s-amd-amdhsa-unknown-gfx1250-strict", 0x4eb),
        ("amdgpu13-amd-amdhsa-unknown-gfx13-generic", 0x100_0063),
    ] {
        assert_eq!(
            flags(&code_object(&with_target(target))),
            expected,
            "{target}"
        );
    }
    for target in [
        "amdgpu9.42-amd-amdhsa--gfx906",
        "amdgpu9-amd-amdhsa--gfx908",
    ] {
        let found = errors(&with_target(target), &Options::default());
        assert!(
            matches!(&found[..], [only] if only.contains("is no triple for")),
            "{found:?}"
        );
    }
    let mut options = Options::default();
    options.triple = Some("amdgpu11.70-amd-amdhsa".to_owned());
    let assembly = kdasm::assemble(&Source::new("k.s", ""), &options, &NoIncludes).unwrap();
    assert_eq!(assembly.object().target().processor(), "gfx1170");
}

#[test]
fn gfx1250_keeps_the_flags_of_its_release() {
    for (text, expected, xnack) in [
        (
            with_target("amdgcn-amd-amdhsa--gfx1250"),
            0x549,
            FeatureSetting::Any,
        ),
        (
            with_target("amdgpu12.50-amd-amdhsa-unknown-gfx1250"),
            0x449,
            FeatureSetting::Unsupported,
        ),
        (
            with_target("amdgcn-amd-amdhsa--gfx1250") + "x = min(1, 2)",
            0x449,
            FeatureSetting::Unsupported,
        ),
    ] {
        let elf = code_object(&text);
        assert_eq!(flags(&elf), expected, "{text}");
        let object = CodeObject::parse(&elf).unwrap();
        assert_eq!(object.target().xnack(), xnack);
        let printed = object.to_asm(&PrintOptions::default());
        assert_eq!(flags(&code_object(&printed)), expected, "{printed}");
    }
}

#[test]
fn printing_says_when_it_cannot_keep_the_flags() {
    let elf = code_object(&with_target("amdgpu12.50-amd-amdhsa-unknown-gfx1250"));
    let mut options = PrintOptions::default();
    options.llvm = Some("22".parse().unwrap());
    let printed = CodeObject::parse(&elf).unwrap().to_asm(&options);
    assert!(
        printed.contains("e_flags 0x449, and this text gives 0x549"),
        "{printed}"
    );
    assert_eq!(flags(&code_object(&printed)), 0x549);
}

/// `tests/live/triton.rs` holds the same files to LLVM.
#[test]
fn functions_and_records_have_the_bytes_of_llvm() {
    assert_eq!(
        section(include_str!("../inputs/newest/expressions.s"), ".data"),
        [0, 1, 1, 2, 63, 63, 63, 255, 10, 10, 8, 7, 6, 1, 9, 2]
    );
    let records = include_str!("../inputs/newest/records.s");
    assert_eq!(section(records, ".amdgpu.strtab"), b"\0vi\0ii\0");
    let mut rest = &section(records, ".amdgpu.info")[..];
    let mut found = Vec::new();
    while let [kind, size, value @ ..] = rest {
        found.push(format!("{kind}={}", value[0]));
        rest = &value[usize::from(*size)..];
    }
    assert_eq!(
        found.join(" "),
        "1=0 2=5 3=32 4=0 5=3 6=0 7=0 8=0 9=1 10=4 1=0 2=0 3=0 4=0 6=0 10=1"
    );
}

#[test]
fn lds_is_rounded_up_to_its_block_only_after_llvm_22() {
    let text = TRIPLE
        .replace(
            ".amdhsa_kernarg_size 8",
            ".amdhsa_group_segment_fixed_size 13000",
        )
        .replace(
            ".max_flat_workgroup_size: 64",
            ".max_flat_workgroup_size: 256",
        );
    for (text, expected) in [(text.replace("amdgpu9.42", "amdgcn"), 5), (text, 4)] {
        let elf = code_object(&text.replace("amdgcn-amd-amdhsa-unknown", "amdgcn-amd-amdhsa-"));
        let object = CodeObject::parse(&elf).unwrap();
        let kernel = &object.kernels()[0];
        assert_eq!(
            kernel.resources(object.metadata().kernel(kernel)).occupancy,
            expected
        );
    }
}

#[test]
fn what_a_later_llvm_may_bring_is_one_error_that_suggests_a_newer_kdasm() {
    for text in [
        INFO.replace("amdgpu_info", "amdgpu_cluster_layout"),
        INFO.replace(".amdgpu_flags", ".amdgpu_temperature"),
        INFO.replace("kernarg_size", "cluster_shape"),
        PREFETCH.replace("instprefsize", "cachelines"),
        INFO.replace("gfx906", "gfx1500"),
        TRIPLE.replace("9.42", "15.00").replace("gfx942", "gfx1500"),
    ] {
        let found = errors(&text, &Options::default());
        assert!(
            matches!(&found[..], [only] if only.contains("newer kdasm")),
            "{found:?}"
        );
    }
}

#[test]
fn an_object_for_an_unknown_processor_is_listed_with_its_metadata() {
    let stated = "amdhsa.target: amdgpu15.00-amd-amdhsa-unknown-gfx1500:xnack-";
    let mut elf = code_object(&TRIPLE.replace(
        "amdhsa.target: amdgpu9.42-amd-amdhsa-unknown-gfx942",
        stated,
    ));
    elf[FLAGS.start] = 0x77;
    let object = CodeObject::parse(&elf).unwrap();
    let (target, kernel) = (object.target(), &object.kernels()[0]);
    assert!(!target.is_known());
    assert!(
        target.matches("gfx1500") && !target.matches("gfx1500:xnack+") && !target.matches("gfx942")
    );
    assert_eq!(kernel.launch().get("kernarg_size"), Some(8));
    assert_eq!(kernel.launch().get("accum_offset"), None);
    let used = kernel.resources(object.metadata().kernel(kernel));
    assert_eq!((used.vgprs, used.sgprs, used.wave_size), (8, 16, 64));
    assert!(used.unknown.contains(Resource::Occupancy) && !used.unknown.contains(Resource::Vgprs));

    let mut nameless = code_object(INFO);
    nameless[FLAGS.start] = 0x77;
    let folder = Folder::with(&[("k.o", &elf), ("nameless.o", &nameless)]);
    assert!(folder.run("dump k.o").exits(0).contains("gfx1500:xnack-"));
    assert!(
        folder
            .run("dump nameless.o")
            .exits(0)
            .contains("unknown-0x77")
    );
    let printed = folder.run("dump k.o --emit asm").exits(0);
    assert!(
        printed.contains(".amdgcn_target \"amdgpu15.00-amd-amdhsa-unknown-gfx1500:xnack-\""),
        "{printed}"
    );
    assert!(printed.contains(".vgpr_count:"), "{printed}");
    assert!(
        folder
            .run("show k.o")
            .exits(0)
            .contains("Occupancy: unknown")
    );
    folder.run("check k.o").refuses(0, "does not know gfx1500");
}

#[test]
fn a_v1_object_shows_its_version_and_its_processor() {
    for (isa, processor) in [("8,0,0", "gfx802"), ("8,0,4", "gfx803")] {
        let text =
            format!(".hsa_code_object_version 1,0\n.hsa_code_object_isa {isa},\"AMD\",\"AMDGPU\"");
        let mut elf = code_object(&text);
        assert_eq!(
            CodeObject::parse(&elf).unwrap().target().processor(),
            processor
        );
        // The finalizer left the flags at 0.
        elf[FLAGS].fill(0);
        let target = CodeObject::parse(&elf).unwrap().target();
        assert_eq!(
            (target.processor(), target.code_object_version()),
            (processor, 1)
        );
    }
}
