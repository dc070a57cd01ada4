//! What a patch does to the metadata. Each result must be the object that the edited source gives.

use kdasm::{CodeObject, Error, NoIncludes, Options, Source, bundle, patch};

use crate::command::{Folder, LEGACY, MODERN, code_object};
use crate::linking::Linked;
use crate::support::snapshot;

pub const V2: &str = include_str!("../inputs/v2_metadata.s");
pub const V5: &str = include_str!("../inputs/v5_metadata.s");

fn plans(file: &[u8], assignments: &[&str]) -> Result<Vec<patch::EntryPlan>, Error> {
    let assignments = assignments.iter().map(|text| text.parse());
    let assignments = assignments.collect::<Result<Vec<_>, _>>()?;
    patch::plan_file(file, &Default::default(), &assignments)
}

pub fn patched(file: &[u8], assignments: &[&str]) -> Result<Vec<u8>, Error> {
    bundle::repack(file, &patch::edits(&plans(file, assignments)?))?.to_vec()
}

#[track_caller]
fn edited(source: &str, edits: &[(&str, &str)]) -> String {
    let mut source = source.to_owned();
    for (from, to) in edits {
        assert!(source.contains(from), "{from}");
        source = source.replace(from, to);
    }
    source
}

/// Each of the assignments, alone, does what all the edits do.
#[track_caller]
fn each_gives(source: &str, assignments: &[&str], edits: &[(&str, &str)]) {
    let wanted = code_object(&edited(source, edits));
    for assignment in assignments {
        let found = patched(&code_object(source), &[assignment]).unwrap();
        assert!(found == wanted, "{assignment}");
    }
}

#[test]
fn a_descriptor_and_its_metadata_change_together() {
    each_gives(
        V5,
        &[
            "group_segment_fixed_size=65536",
            ".group_segment_fixed_size=lds+65536",
        ],
        &[
            (
                "group_segment_fixed_size 0",
                "group_segment_fixed_size 65536",
            ),
            (
                "group_segment_fixed_size: 0",
                "group_segment_fixed_size: 65536",
            ),
        ],
    );
    each_gives(
        V5,
        &[
            ".amdhsa_private_segment_fixed_size=300",
            "PrivateSegmentFixedSize=300",
        ],
        &[
            (
                "private_segment_fixed_size 0",
                "private_segment_fixed_size 300",
            ),
            (
                "private_segment_fixed_size: 0",
                "private_segment_fixed_size: 300",
            ),
        ],
    );
    each_gives(
        V5,
        &[
            "kernarg_size=200",
            ".kernarg_segment_size=.kernarg_segment_size*25",
        ],
        &[
            ("kernarg_size 8", "kernarg_size 200"),
            ("segment_size: 8", "segment_size: 200"),
        ],
    );
    each_gives(
        V5,
        &["workgroup_processor_mode=0", ".workgroup_processor_mode=0"],
        &[("mode 1", "mode 0"), ("mode: 1", "mode: 0")],
    );
    each_gives(
        V5,
        &["uses_dynamic_stack=1", ".uses_dynamic_stack=true"],
        &[
            ("stack 0", "stack 1"),
            (".sgpr_count", ".uses_dynamic_stack: true\n    .sgpr_count"),
        ],
    );
}

#[test]
fn another_wave_size_keeps_the_number_of_vgprs() {
    let narrow = edited(V5, &[("vgpr 3", "vgpr 64"), ("count: 3", "count: 61")]);
    let widen = [
        ("size32 1", "size32 0"),
        ("front_size: 32", "front_size: 64"),
    ];
    each_gives(
        &narrow,
        &["wavefront_size32=0", ".wavefront_size=64"],
        &widen,
    );
    each_gives(
        &edited(&narrow, &widen),
        &["wavefront_size32=1", ".wavefront_size=32"],
        &widen.map(|(from, to)| (to, from)),
    );
}

#[test]
fn a_field_that_the_linker_fills_in_is_patched_only_after_linking() {
    let assignment = ["kernel_code_entry_byte_offset=256"];
    let refusal = patched(&code_object(V5), &assignment).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "kernel `copy`: the linker fills in `kernel_code_entry_byte_offset`; link the object, and patch that"
    );
    let linked = patched(&Linked::new(&code_object(V5)).0, &assignment).unwrap();
    let object = CodeObject::parse(&linked).unwrap();
    let offset = object.kernels()[0]
        .launch()
        .get("kernel_code_entry_byte_offset");
    assert_eq!(offset, Some(256));
}

#[test]
fn a_header_and_its_metadata_change_together() {
    each_gives(
        V2,
        &[
            "workgroup_group_segment_byte_size=4096",
            ".group_segment_fixed_size=4096",
        ],
        &[
            (
                "group_segment_byte_size = 0",
                "group_segment_byte_size = 4096",
            ),
            ("GroupSegmentFixedSize: 0", "GroupSegmentFixedSize: 4096"),
        ],
    );
    each_gives(
        V2,
        &["kernarg_segment_alignment=7", ".kernarg_segment_align=128"],
        &[
            ("alignment = 4", "alignment = 7"),
            ("Align: 16", "Align: 128"),
        ],
    );
    each_gives(
        V2,
        &["is_dynamic_callstack=1", ".uses_dynamic_stack=1"],
        &[
            ("callstack = 0", "callstack = 1"),
            ("Stack: false", "Stack: true"),
        ],
    );
    each_gives(
        V2,
        &["is_xnack_enabled=1", "IsXNACKEnabled=true"],
        &[
            ("enabled = 0", "enabled = 1"),
            ("Enabled: false", "Enabled: true"),
        ],
    );
    each_gives(
        V2,
        &["workitem_vgpr_count=0", "NumVGPRs=0"],
        &[
            ("vgpr_count = 8", "vgpr_count = 0"),
            ("VGPRs: 8", "VGPRs: 0"),
        ],
    );
}

#[test]
fn register_counts_follow_the_allocation_and_never_lower_it() {
    each_gives(
        V5,
        &[
            "next_free_vgpr=200",
            ".vgpr_count=200",
            "granulated_workitem_vgpr_count=24",
        ],
        &[("vgpr 3", "vgpr 200"), ("vgpr_count: 3", "vgpr_count: 200")],
    );
    each_gives(
        MODERN,
        &["next_free_sgpr=40", ".sgpr_count=46"],
        &[("sgpr 10", "sgpr 40"), ("sgpr_count: 16", "sgpr_count: 46")],
    );
    each_gives(
        MODERN,
        &[".sgpr_count=4"],
        &[("sgpr_count: 16", "sgpr_count: 4")],
    );
    each_gives(V5, &["reserve_vcc=0", "kernarg_size=kernarg"], &[]);

    let lowered = plans(&code_object(MODERN), &["next_free_vgpr=8"]).unwrap();
    let warnings: Vec<_> = lowered[0]
        .diagnostics()
        .iter()
        .map(|found| &found.message)
        .collect();
    assert_eq!(
        warnings,
        [
            "kernel `_Z5scaleIfEvPT_` now allocates 8 VGPRs, but its metadata said that the code uses 70"
        ]
    );
}

#[test]
fn a_kernarg_size_that_is_not_given_says_nothing() {
    each_gives(
        V5,
        &["kernarg_size=0"],
        &[("kernarg_size 8", "kernarg_size 0")],
    );
    let v3 = edited(
        MODERN,
        &[
            (".amdhsa_code_object_version 4", ""),
            ("[1, 1]", "[1, 0]"),
            ("gfx906", "gfx906+xnack+sram-ecc"),
        ],
    );
    each_gives(
        &v3,
        &[".kernarg_segment_size=8"],
        &[("segment_size: 0", "segment_size: 8")],
    );
}

#[test]
fn naming_a_field_mends_metadata_that_disagrees() {
    let stale = edited(
        V5,
        &[(
            "group_segment_fixed_size: 0",
            "group_segment_fixed_size: 999",
        )],
    );
    let elf = code_object(&stale);
    assert!(patched(&elf, &["group_segment_fixed_size=0"]).unwrap() == code_object(V5));
    assert!(patched(&elf, &["ieee_mode=1"]).unwrap() == elf);
}

#[test]
fn keys_of_each_type_are_set_in_each_version() {
    for (assignment, in_v2, in_v5) in [
        (
            ".max_flat_workgroup_size=1024",
            ("GroupSize: 64", "GroupSize: 1024"),
            ("workgroup_size: 64", "workgroup_size: 1024"),
        ),
        (
            ".reqd_workgroup_size=[max(.max_flat_workgroup_size, 2), 1, 1]",
            (
                "Args:",
                "Attrs: { ReqdWorkGroupSize: [64, 1, 1] }\n    Args:",
            ),
            (".args:", ".reqd_workgroup_size: [64, 1, 1]\n    .args:"),
        ),
        (
            ".language='OpenCL C'",
            ("Args:", "Language: OpenCL C\n    Args:"),
            (".args:", ".language: OpenCL C\n    .args:"),
        ),
        (
            ".args[0].type_name=float*",
            ("Size: 8, Align", "TypeName: 'float*', Size: 8, Align"),
            (".size: 8", ".type_name: 'float*', .size: 8"),
        ),
        (
            ".args[0].address_space=constant",
            ("Qual: Global", "Qual: Constant"),
            ("space: global", "space: constant"),
        ),
        (
            "Args[0].IsConst=true",
            ("Size: 8, Align", "IsConst: true, Size: 8, Align"),
            (".size: 8", ".is_const: true, .size: 8"),
        ),
    ] {
        each_gives(V2, &[assignment], &[in_v2]);
        each_gives(V5, &[assignment], &[in_v5]);
    }
}

#[test]
fn a_v2_note_keeps_the_layout_of_its_release() {
    let source = edited(V2, &[("Align: 8,", "Align: 8, ValueType: F32,")]);
    for release in ["6", "9", "14"] {
        let mut options = Options::default();
        options.llvm = Some(release.parse().unwrap());
        let object = |text: &str| {
            let assembly = kdasm::assemble(&Source::new("k.s", text), &options, &NoIncludes);
            assembly.unwrap().to_elf()
        };
        let found = patched(&object(&source), &["MaxFlatWorkGroupSize=256"]).unwrap();
        assert!(
            found == object(&source.replace("GroupSize: 64", "GroupSize: 256")),
            "{release}"
        );
    }
}

#[test]
fn the_form_of_2017_is_patched_under_its_own_names() {
    let source = format!(
        "{LEGACY}.amdgpu_code_object_metadata\nVersion: [ 1, 0 ]\nKernels:\n  - Name: copy\n    CodeProps:\n      \
         KernargSegmentAlign: 4\n.end_amdgpu_code_object_metadata\n"
    );
    let assignments = [
        ".kernarg_segment_align=32",
        "workgroup_group_segment_byte_size=256",
    ];
    let found = patched(&code_object(&source), &assignments).unwrap();
    let object = CodeObject::parse(&found).unwrap();
    let text = String::from_utf8_lossy(object.notes().last().unwrap().payload());
    assert!(
        text.contains("WorkgroupGroupSegmentSize: 256\n      KernargSegmentAlign: 5\n"),
        "{text}"
    );
}

#[test]
fn each_note_that_describes_a_kernel_is_changed() {
    let block = &V5[V5.find(".amdgpu_metadata").unwrap()..];
    each_gives(
        &format!("{V5}{block}"),
        &[".max_flat_workgroup_size=1024"],
        &[("workgroup_size: 64", "workgroup_size: 1024")],
    );
}

#[test]
fn bad_keys_and_values_are_refused() {
    let cases = [
        (V5, ".max_flat_workgroup_siz=1"),
        (V5, "max_flat_workgroup_size=1"),
        (V5, ".max_flat_workgroup_size=-1"),
        (V5, ".max_flat_workgroup_size=.agpr_count"),
        (V5, ".uses_dynamic_stack=2"),
        (V5, ".reqd_workgroup_size=[64,1]"),
        (V5, ".language=Cobol"),
        (V5, ".vec_type_hint="),
        (V5, ".symbol=other.kd"),
        (V5, ".args=[]"),
        (V5, ".args[1].size=4"),
        (V5, ".args[0].sise=4"),
        (V5, "amdhsa.version=[1,1]"),
        (V5, ".wavefront_size=48"),
        (V5, ".vgpr_count=999"),
        (MODERN, ".wavefront_size=32"),
        (V2, ".uniform_work_group_size=1"),
        (V2, ".args[0].value_kind=hidden_heap_v1"),
        (V2, ".kernarg_segment_align=24"),
        (V2, "kernarg_segment_alignment=200"),
        (LEGACY, ".max_flat_workgroup_size=64"),
    ];
    let refusals = cases.map(|(source, text)| {
        let refusal = patched(&code_object(source), &[text]).unwrap_err();
        format!("{text}: {refusal}\n")
    });
    snapshot("patch_key_refusals", &refusals.concat());
}

#[test]
fn the_command_lists_keys_beside_fields() {
    let folder = Folder::with(&[("k.o", &code_object(V5))]);
    let line = "patch k.o --kernel copy --in-place --set uses_dynamic_stack=1 .reqd_workgroup_size=128,1,1";
    let run = folder.run(line);
    snapshot("patch_key_report", &(run.exits(0) + "\n" + &run.stderr));
    folder.run(line).refuses(0, "that value already");
}
