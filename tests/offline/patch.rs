//! Patching fields, through the library and the command.

use kdasm::{CodeObject, patch};

use crate::bundles::fat_binary;
use crate::command::{Folder, LEGACY, MODERN, code_object};
use crate::dump::library;
use crate::support::snapshot;

fn plan(elf: &[u8], assignments: &[&str]) -> Result<patch::Plan, kdasm::Error> {
    let assignments = assignments
        .iter()
        .map(|text| text.parse())
        .collect::<Result<Vec<_>, _>>()?;
    patch::plan(&CodeObject::parse(elf)?, &assignments)
}

#[test]
fn a_patch_gives_the_object_that_the_edited_source_gives() {
    for (source, assignments, from, to) in [
        (
            LEGACY,
            &["kernarg_segment_byte_size=1<<40"][..],
            "byte_size = 16",
            "byte_size = 1<<40",
        ),
        (
            LEGACY,
            &[
                "compute_pgm_rsrc2_user_sgpr=4",
                "user_sgpr_count = user_sgpr_count + 2",
            ],
            "user_sgpr_count = 2",
            "user_sgpr_count = 6",
        ),
        (
            MODERN,
            &[".amdhsa_next_free_sgpr=.amdhsa_next_free_sgpr+24"],
            "next_free_sgpr 10",
            "next_free_sgpr 34",
        ),
        (
            MODERN,
            &["float_denorm_mode_32=3"],
            ".end_amdhsa_kernel",
            ".amdhsa_float_denorm_mode_32 3\n.end_amdhsa_kernel",
        ),
    ] {
        let mut elf = code_object(source);
        plan(&elf, assignments).unwrap().apply(&mut elf).unwrap();
        assert!(
            elf == code_object(&source.replace(from, to)),
            "{assignments:?}"
        );
    }
}

#[test]
fn a_plan_for_the_blocks_alone_warns_of_the_metadata() {
    let mut elf = code_object(MODERN);
    let plan = plan(&elf, &["group_segment_fixed_size=max(4096, lds)"]).unwrap();
    assert!(plan.writes().all(|(_, block)| block.len() == 64));
    let codes: Vec<_> = plan
        .diagnostics()
        .iter()
        .map(|found| found.code.to_string())
        .collect();
    assert_eq!(codes, ["lds-size", "lds-size"]);

    plan.apply(&mut elf).unwrap();
    let original = code_object(MODERN);
    let [before, after] = [&original, &elf].map(|elf| CodeObject::parse(elf).unwrap());
    assert_eq!(before.notes(), after.notes());
}

#[test]
fn a_descriptor_that_llvm_mc_would_refuse_is_refused() {
    let kernel = |processor: &str, lines: &str| {
        format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{processor}\"\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 64\n\
             .amdhsa_next_free_sgpr 16\n{lines}\n.end_amdhsa_kernel\n"
        )
    };
    let cdna = code_object(&kernel(
        "gfx90a",
        ".amdhsa_accum_offset 64\n.amdhsa_kernarg_size 8",
    ));
    let rdna = code_object(&kernel("gfx1030", ".amdhsa_wavefront_size32 1"));
    for (elf, refused, words, cure) in [
        (
            &cdna,
            &["accum_offset=128"][..],
            "start at 128, past the 64",
            "next_free_vgpr=128",
        ),
        (
            &cdna,
            &["next_free_vgpr=32"],
            "start at 64, past the 32",
            "accum_offset=32",
        ),
        (
            &cdna,
            &["granulated_workitem_vgpr_count=0"],
            "past the 8",
            "accum_offset=8",
        ),
        (
            &cdna,
            &["user_sgpr_dispatch_ptr=1"],
            "is 0, but 2 user SGPRs",
            "user_sgpr_count=2",
        ),
        (
            &cdna,
            &["user_sgpr_count=4", "user_sgpr_kernarg_preload_length=4"],
            "reads 16 bytes of arguments, but there are 8",
            "kernarg_size=16",
        ),
        (
            &rdna,
            &["shared_vgpr_count=1"],
            "only waves of 64",
            "wavefront_size32=0",
        ),
    ] {
        let refusal = plan(elf, refused).unwrap_err().to_string();
        assert!(
            refusal.contains("llvm-mc would refuse") && refusal.contains(words),
            "{refusal}"
        );
        plan(elf, &[refused, &[cure]].concat()).unwrap();
    }

    // A fault that is there already does not stand in the way of other changes.
    let mut faulty = cdna.clone();
    let offset = CodeObject::parse(&cdna).unwrap().kernels()[0]
        .file_offset()
        .unwrap();
    faulty[offset + 44] = 31;
    assert_eq!(plan(&faulty, &["ieee_mode=0"]).unwrap().changes().len(), 1);
}

#[test]
fn compressed_entries_are_patched() {
    let mut options = kdasm::bundle::CreateOptions::default();
    options.compress = true;
    let pack = |source: &str| {
        let entries = [
            ("hip-amdgcn-amd-amdhsa--gfx906", code_object(source)),
            ("hip-amdgcn-amd-amdhsa--gfx803", code_object(LEGACY)),
        ];
        kdasm::bundle::create(&entries, &options).unwrap()
    };
    let (packed, wanted) = (pack(MODERN), pack(&MODERN.replace("512", "65536")));
    let host = fat_binary(&[packed.clone(), packed.clone()]);
    let folder = Folder::with(&[("packed", &packed), ("host", &host)]);
    for file in ["packed", "host"] {
        let set = "--set group_segment_fixed_size=65536";
        folder
            .run(&format!("patch {file} --kernel scale* {set} --in-place"))
            .exits(0);
    }
    assert!(folder.read("packed") == wanted);
    let host = folder.read("host");
    let bundles = kdasm::bundle::read(&host).map(|bundle| &host[bundle.unwrap().range()]);
    assert!(bundles.eq([&wanted[..], &wanted[..]]));
}

#[test]
fn bad_assignments_are_refused() {
    let elf = code_object(MODERN);
    let assignments = [
        "ieee_mode",
        "ieee_mode=",
        "ieee_mode=2",
        "ieee_mod=1",
        "ieee_mode=dx10_clam",
        "ieee_mode=1/0",
        "ieee_mode=mux(0,1)",
        "ieee_mode=0&&dx10_clam",
        ".sgpr_count=20",
        "wavefront_size32=1",
        "next_free_vgpr=999",
    ];
    let refusals =
        assignments.map(|text| format!("{text}: {}\n", plan(&elf, &[text]).unwrap_err()));
    snapshot("patch_refusals", &refusals.concat());
    assert!(
        plan(&elf, &["ieee_mode=0"])
            .unwrap()
            .apply(&mut [0; 64])
            .is_err()
    );
}

#[test]
fn the_command_shows_its_changes_and_touches_nothing_else() {
    let folder = Folder::with(&[("lib.so", &library())]);
    let line = "patch lib.so --arch gfx906 --kernel scale* --set group_segment_fixed_size=768 next_free_vgpr=77";
    let run = folder.run(&format!("{line} -o out.so"));
    snapshot("patch_report", &(run.exits(0) + "\n" + &run.stderr));
    let changed = std::iter::zip(library(), folder.read("out.so"))
        .filter(|(old, new)| old != new)
        .count();
    assert_eq!((changed, folder.read("out.so").len()), (8, library().len()));

    assert_eq!(
        folder.run(&format!("{line} -o -")).stdout,
        folder.read("out.so")
    );
    assert_eq!(folder.run(&format!("{line} --dry-run")).stdout, run.stdout);
    assert_eq!(folder.read("lib.so"), library());
    folder.run(&format!("{line} --in-place")).exits(0);
    assert_eq!(folder.read("lib.so"), folder.read("out.so"));
    folder
        .run(&format!("{line} --in-place"))
        .refuses(0, "that value already");
}

#[test]
fn a_refused_patch_writes_nothing() {
    let whole = library();
    let folder = Folder::with(&[("lib.so", &whole), ("cut.so", &whole[..whole.len() - 1])]);
    for (arguments, words) in [
        ("cut.so --kernel add", "a damaged file is not patched"),
        ("lib.so --kernel mul", "no kernel matches"),
        ("lib.so --kernel *", "kernel `copy`: a header has no field"),
    ] {
        folder
            .run(&format!(
                "patch {arguments} --set float_denorm_mode_32=3 -o out"
            ))
            .refuses(1, words);
    }
    assert_eq!(folder.list("."), ["cut.so", "lib.so"]);
}
