//! The rules for what ROCr, HIP and OpenCL refuse. `tests/live/runtime.rs` has the real linkers' files.

use bstr::ByteSlice;
use kdasm::{CheckOptions, CodeObject, Diagnostics, NoIncludes, Options, Source};

use crate::bundles::{host_object, plain};
use crate::command::{Folder, LEGACY, code_object};
use crate::linking::{
    ABI_VERSION, E_FLAGS, E_TYPE, E_VERSION, Linked, OS_ABI, SH_INFO, SH_TYPE, Segment,
};

const LOCAL: &str = include_str!("../inputs/silent/local-kernel.s");
const LDS_IN_DESCRIPTOR: &str = include_str!("../inputs/silent/lds-only-in-descriptor.s");
const NO_ARGUMENTS: &str = include_str!("../inputs/silent/no-arguments.s");
const METADATA_AS_DATA: &str = include_str!("../inputs/silent/metadata-as-data.s");

const NOTHING: [&str; 0] = [];

/// A kernel with no finding. Its descriptor is aligned as code is, since `Linked` leaves the entry there.
fn sound() -> String {
    LOCAL
        .replace(".text", ".text\n.globl k")
        .replace(".p2align 6", ".p2align 8")
}

fn rules() -> CheckOptions {
    let mut rules = CheckOptions::default();
    rules.allow = vec!["obsolete-version".to_owned()];
    rules
}

fn codes(found: Diagnostics) -> Vec<String> {
    let describe = |found: kdasm::Diagnostic| format!("{} {}", found.severity, found.code);
    let mut codes: Vec<String> = found.into_iter().map(describe).collect();
    codes.sort();
    codes
}

fn of_source(text: &str) -> Vec<String> {
    codes(kdasm::check(
        &Source::new("k.s", text),
        &Options::default(),
        &NoIncludes,
        &rules(),
    ))
}

fn of_file(bytes: &[u8]) -> Vec<String> {
    codes(kdasm::check_object(
        &CodeObject::parse(bytes).unwrap(),
        &rules(),
    ))
}

/// The findings of a source, which must be those of its object too.
#[track_caller]
fn of_both(text: &str) -> Vec<String> {
    let found = of_source(text);
    assert_eq!(found, of_file(&code_object(text)), "{text}");
    found
}

fn linked(text: &str) -> Linked {
    Linked::new(&code_object(text))
}

/// The object of a source, with some bytes replaced by as many others.
fn with_note_changed(text: &str, from: &[u8], to: &[u8]) -> Vec<u8> {
    code_object(text).replace(from, to)
}

#[test]
fn a_size_that_is_too_small_on_either_side_is_an_error() {
    assert_eq!(of_both(&sound()), NOTHING);
    assert_eq!(of_both(LDS_IN_DESCRIPTOR), ["error lds-size"]);
    assert_eq!(
        of_both(&sound().replace("size 1024", "size 0")),
        ["error lds-size"]
    );
    let scratch = sound().replace(
        ".end_amdhsa",
        ".amdhsa_private_segment_fixed_size 16\n.end_amdhsa",
    );
    assert_eq!(
        of_both(&scratch),
        ["error scratch-size", "warning scratch-not-enabled"]
    );
}

#[test]
fn arguments_that_hip_would_not_copy_are_reported() {
    assert_eq!(of_both(NO_ARGUMENTS), ["warning no-arguments"]);
    let empty_segment = sound().replace("segment_size: 8", "segment_size: 0");
    assert_eq!(
        of_both(&empty_segment),
        ["error argument-past-segment", "warning kernarg-size"]
    );
    let hidden = |size| {
        sound().replace(
            "8, .value_kind: global_buffer",
            &format!("{size}, .value_kind: hidden_block_count_x"),
        )
    };
    assert_eq!(of_both(&hidden(2)), ["error argument-size"]);
    assert_eq!(of_both(&hidden(4)), NOTHING);
}

#[test]
fn metadata_that_is_written_as_data_counts() {
    assert_eq!(
        of_both(METADATA_AS_DATA),
        ["error lds-size", "error local-kernel"]
    );
}

#[test]
fn a_descriptor_must_be_a_global_object() {
    let local = ["error local-kernel"];
    assert_eq!(of_both(LOCAL), local);
    assert_eq!(of_file(&linked(&sound().replace(".globl k", "")).0), local);
    assert_eq!(of_both(&format!("{LOCAL}.globl k\n")), local);
    assert_eq!(
        of_both(&sound().replace(".globl k", ".globl k\n.hidden k")),
        local
    );
    assert_eq!(of_both(&sound().replace(".globl k", ".weak k")), NOTHING);

    let as_data = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n.rodata\n.p2align 6\n.globl k.kd\nk.kd: .zero 64\n";
    assert_eq!(
        of_both(as_data),
        ["error untyped-kernel", "warning missing-metadata"]
    );
    assert_eq!(
        of_both(&format!("{as_data}.type k.kd, @object\n")),
        ["warning missing-metadata"]
    );
}

#[test]
fn a_work_group_limit_of_0_fails_the_load() {
    let text = sound().replace("workgroup_size: 64", "workgroup_size: 0");
    assert_eq!(of_both(&text), ["error workgroup-size"]);
}

#[test]
fn a_note_must_decode_and_have_the_required_keys() {
    let changed = |from: &[u8], to: &[u8]| of_file(&with_note_changed(&sound(), from, to));
    let unreadable = ["error unreadable-metadata"];
    assert_eq!(changed(b"amdhsa.version", b"amdhsa.Version"), unreadable);
    assert_eq!(changed(b".max_flat", b".max_flap"), unreadable);
    assert_eq!(changed(b".offset", b".offsat"), unreadable);
    assert_eq!(
        changed(b"\x82\xaeamdhsa", b"\x8f\xaeamdhsa"),
        ["error unreadable-metadata", "warning missing-metadata"]
    );
}

#[test]
fn notes_of_metadata_must_merge() {
    let printing = |format: &str| {
        sound().replace(
            "amdhsa.kernels",
            &format!("amdhsa.printf: ['1:0:{format}']\namdhsa.kernels"),
        )
    };
    let second = |text: String| {
        text.replace(" k\n", " j\n")
            .replace("k:", "j:")
            .replace(" k,", " j,")
            .replace("k.kd", "j.kd")
    };
    assert_eq!(of_both(&(sound() + &second(printing("b")))), NOTHING);
    assert_eq!(of_both(&(printing("a") + &second(printing("a")))), NOTHING);
    assert_eq!(
        of_both(&(printing("a") + &second(printing("b")))),
        ["error ignored-metadata"]
    );
}

#[test]
fn the_notes_of_v2_must_be_there_and_agree() {
    let usual = of_both(LEGACY);
    let new =
        |found: Vec<String>| Vec::from_iter(found.into_iter().filter(|code| !usual.contains(code)));
    let changed = |from, to| new(of_both(&LEGACY.replace(from, to)));
    assert_eq!(
        changed(".hsa_code_object_version 2, 1", ""),
        ["error version-note"]
    );
    assert_eq!(
        changed("version 2, 1", "version 1, 0"),
        ["error version-note"]
    );
    assert_eq!(
        changed("version 2, 1", "version 3, 0"),
        ["error version-note"]
    );
    assert_eq!(changed("\"AMDGPU\"", "\"GPU\""), ["error isa-note"]);

    let stepping = |stepping: u8| {
        let to = [8, 0, 0, 0, 0, 0, 0, 0, stepping];
        new(of_file(&with_note_changed(
            LEGACY,
            &[8, 0, 0, 0, 0, 0, 0, 0, 3],
            &to,
        )))
    };
    assert!(!stepping(4).contains(&"error isa-note".to_owned()));
    assert_eq!(stepping(2), ["error isa-note", "warning machine-version"]);

    // A linker drops this section, but keeps a build id.
    let with_later_section = format!("{LEGACY}.section .note.GNU-stack\n");
    assert_eq!(new(of_both(&with_later_section)), NOTHING);
    assert_eq!(
        new(of_file(&linked(&with_later_section).0)),
        ["error isa-note", "error version-note"]
    );
}

#[test]
fn an_object_of_v1_is_not_taken_for_a_faulty_one_of_v2() {
    let object = code_object(&LEGACY.replace("version 2, 1", "version 1, 0"));
    let with_segment = Linked(object).with_segments(&[Segment::at(0, 256)]);
    let segment_type = with_segment.0.len() - 56;
    let v1 = with_segment.with(segment_type, &0x6000_0003_u32.to_le_bytes());
    assert_eq!(of_file(&v1.0), of_file(&code_object(LEGACY)));
}

#[test]
fn the_elf_header_must_suit_the_loader() {
    let changed = |offset, value| of_file(&linked(&sound()).with(offset, &[value]).0);
    assert_eq!(changed(E_TYPE, 2), NOTHING);
    assert_eq!(changed(E_TYPE, 4), ["error elf-header"]);
    assert_eq!(changed(E_VERSION, 0), ["error elf-header"]);
    assert_eq!(changed(OS_ABI, 0), ["error elf-header"]);
    assert_eq!(changed(ABI_VERSION, 0), ["error version-note"]);

    let gfx803 = sound()
        .replace("gfx90a", "gfx803")
        .replace(".amdhsa_accum_offset 4", "");
    let with_xnack = |bits| of_file(&linked(&gfx803).with(E_FLAGS + 1, &[bits]).0);
    assert_eq!(with_xnack(0), NOTHING);
    assert_eq!(with_xnack(2), ["error elf-header"]);
}

#[test]
fn segments_must_be_in_order_and_hold_the_kernels() {
    let file = linked(&sound());
    let end = file.start_of(".note") as u64;
    let with = |segments: &[Segment]| of_file(&file.clone().with_segments(segments).0);
    let (first, second) = (Segment::at(0, 256), Segment::at(256, end - 256));
    let bad = ["error bad-segment"];
    assert_eq!(with(&[first, second]), NOTHING);
    assert_eq!(with(&[]), bad);
    assert_eq!(with(&[second, first]), bad);
    assert_eq!(with(&[Segment::at(16, end)]), bad);
    assert_eq!(with(&[Segment::at(0, 1 << 20)]), bad);
    assert_eq!(with(&[first, Segment { size: 8, ..second }]), bad);
    assert_eq!(with(&[Segment::at(0, 64)]), ["error unloaded-kernel"]);

    let entry = file.start_of(".rodata") + 16;
    let up_to_entry = Segment::at(0, file.start_of(".rodata") as u64 + 256);
    let empty = file
        .clone()
        .with(entry, &[0, 1])
        .with_segments(&[up_to_entry]);
    assert_eq!(of_file(&empty.0), NOTHING);
    let astray = file.with(entry, &0x10_0000_u64.to_le_bytes());
    assert_eq!(of_file(&astray.0), ["error unloaded-kernel"]);
}

#[test]
fn a_stripped_object_is_a_warning() {
    let stripped =
        linked(&sound()).with_section_field(".symtab", SH_TYPE, object::elf::SHT_DYNSYM.0);
    assert_eq!(of_file(&stripped.0), ["warning stripped-symbols"]);
}

#[test]
fn dynamic_relocations_must_be_ones_that_rocr_applies() {
    let with_data = |kernel: &str, data: &str| {
        let file = linked(&format!("{kernel}.data\n.globl table\n{data}\n"));
        of_file(&file.with_section_field(".rela.data", SH_INFO, 0).0)
    };
    let typed = ".type table, @object\ntable: .quad table";
    let bad = ["error bad-relocation"];
    assert_eq!(with_data(&sound(), typed), NOTHING);
    assert_eq!(with_data(&sound(), "table: .quad table"), bad);
    assert_eq!(with_data(&sound(), ".quad table"), bad);
    assert_eq!(with_data(&sound(), ".quad k - ."), bad);
    let refuses = |version| {
        with_data(&LEGACY.replace("version 2, 1", version), typed).contains(&bad[0].to_owned())
    };
    assert!(refuses("version 2, 0") && !refuses("version 2, 1"));
}

/// What the command finds in a file.
fn of_command(file: &[u8]) -> Vec<String> {
    let run = Folder::with(&[("k", file)]).run("check k");
    let heads = run.stderr.lines().filter_map(|line| line.split_once("]: "));
    heads.map(|(head, _)| head.replace('[', " ")).collect()
}

#[test]
fn an_id_must_promise_what_its_code_object_is_for() {
    let bundled = |id: &str, target: &str| {
        let object = linked(&sound().replace("gfx90a", target));
        of_command(&plain(&[(
            &format!("hipv4-amdgcn-amd-amdhsa--{id}"),
            &object.0,
        )]))
    };
    let wrong = ["error bundle-id"];
    assert_eq!(bundled("gfx90a", "gfx90a"), NOTHING);
    assert_eq!(bundled("gfx90a:sramecc+:xnack-", "gfx90a:xnack-"), NOTHING);
    assert_eq!(bundled("gfx942", "gfx90a"), wrong);
    assert_eq!(bundled("gfx90a", "gfx90a:xnack+"), wrong);
    assert_eq!(bundled("gfx90a:xnack-", "gfx90a:xnack+"), wrong);
    assert_eq!(bundled("gfx90a:xnack-:sramecc+", "gfx90a"), wrong);

    let unlinked = plain(&[("hipv4-amdgcn-amd-amdhsa--gfx90a", &code_object(&sound()))]);
    assert_eq!(of_command(&unlinked), ["warning unlinked-entry"]);
}

#[test]
fn each_wrapper_must_lead_to_a_bundle_and_each_bundle_have_one() {
    let bundle = plain(&[("hipv4-amdgcn-amd-amdhsa--gfx90a", &linked(&sound()).0)]);
    let size = bundle.len().next_multiple_of(256);
    let mut padded = bundle.clone();
    padded.resize(size, 0);
    let record = [&b"FPIH\x01"[..], &[0; 19]].concat();
    let host = Linked::new(&host_object(&[
        (".hip_fatbin", &padded.repeat(2)),
        (".old", &bundle),
        (".hipFatBinSegment", &record.repeat(2)),
    ]));
    let (start, records) = (
        host.start_of(".hip_fatbin"),
        host.start_of(".hipFatBinSegment"),
    );
    let leading_to = |second: usize| {
        let file = host
            .clone()
            .with(records + 8, &(start as u64).to_le_bytes());
        file.with(records + 32, &(second as u64).to_le_bytes())
    };
    let stale = ["error stale-wrapper"];
    assert_eq!(of_command(&leading_to(start + size).0), NOTHING);
    assert_eq!(of_command(&leading_to(start + size + 8).0), stale);
    assert_eq!(of_command(&leading_to(1 << 30).0), stale);
    assert_eq!(of_command(&leading_to(host.start_of(".old")).0), stale);
    assert_eq!(of_command(&leading_to(start).0), ["warning stale-wrapper"]);
    assert_eq!(
        of_command(&leading_to(start + size).with(records + 4, &[2]).0),
        stale
    );
    assert_eq!(
        of_command(&leading_to(0).with(records + 24, b"HIPK").0),
        NOTHING
    );

    let emptied = leading_to(start).with(start, &vec![0; 2 * size]);
    let emptied = emptied.with(host.start_of(".old"), &vec![0; bundle.len()]);
    Folder::with(&[("lib.so", &emptied.0)])
        .run("check .")
        .refuses(1, "error[stale-wrapper]");
}
