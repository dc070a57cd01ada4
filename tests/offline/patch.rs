//! Patching fields, through the library and the command.

use kdasm::{CodeObject, patch};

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
fn bad_assignments_are_refused() {
    let elf = code_object(MODERN);
    let assignments = [
        "ieee_mode",
        "ieee_mode=",
        "ieee_mode=2",
        "ieee_mod=1",
        "ieee_mode=dx10_clam",
        "ieee_mode=1/0",
        "ieee_mode=max(0,1)",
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
    assert_eq!((changed, folder.read("out.so").len()), (4, library().len()));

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
    let mut options = kdasm::bundle::CreateOptions::default();
    options.compress = true;
    let packed = kdasm::bundle::create(
        &[("hip-amdgcn-amd-amdhsa--gfx906", code_object(MODERN))],
        &options,
    )
    .unwrap();
    let whole = library();
    let folder = Folder::with(&[
        ("packed", &packed),
        ("lib.so", &whole),
        ("cut.so", &whole[..whole.len() - 1]),
    ]);
    for (arguments, words) in [
        (
            "packed --kernel add",
            "a compressed entry cannot be patched",
        ),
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
    assert_eq!(folder.list("."), ["cut.so", "lib.so", "packed"]);
}
