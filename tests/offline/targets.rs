//! `bundle targets`, and the names of GPUs.

use serde_json::json;

use crate::bundles::{archive, fat_binary, host_object, plain};
use crate::command::{Folder, Run, code_object};
use crate::containers::empty_object;
use crate::many_binaries::wheel;
use crate::support::snapshot;

const MI200: &str = "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-";

fn bundle_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let id = |(target, _): &(&str, _)| format!("hipv4-amdgcn-amd-amdhsa--{target}");
    let ids: Vec<String> = entries.iter().map(id).collect();
    let mut all: Vec<(&str, &[u8])> = vec![("host-x86_64-unknown-linux-gnu-", b"")];
    all.extend(std::iter::zip(&ids, entries).map(|(id, (_, payload))| (id.as_str(), *payload)));
    plain(&all)
}

/// One bundle for each list of targets.
fn library(bundles: &[&str]) -> Vec<u8> {
    let bundle = |targets: &&str| {
        let entries = targets.split(' ').map(|target| (target, &b"code"[..]));
        bundle_of(&Vec::from_iter(entries))
    };
    fat_binary(&Vec::from_iter(bundles.iter().map(bundle)))
}

fn require(file: &[u8], gpu: &str) -> Run {
    Folder::with(&[("a", file)]).run(&format!("bundle targets a --require {gpu}"))
}

#[test]
fn files_and_wheels_are_summed_up() {
    let partial = library(&[
        "gfx1100 gfx90a:xnack-",
        "gfx1100 gfx90a:xnack+",
        "gfx1100",
        "gfx1100",
    ]);
    let folder = Folder::with(&[
        ("lib/liba.so", &partial),
        ("lib/libhost.so", &host_object(&[])),
        (
            "p.whl",
            &wheel(&[("p/_k.so", &library(&["gfx90a gfx11-generic"]))]),
        ),
    ]);
    let line = format!("bundle targets lib p.whl --require {MI200} --require gfx1100");
    let run = folder.run(&line);
    snapshot("bundle_targets", &(run.exits(1) + &run.stderr));
    let document = folder.run(&format!("{line} --emit json")).json(1);
    assert_eq!([&document["files"], &document["bundles"]], [2, 5]);
    let total =
        json!({"target": "gfx1100", "files": 1, "bundles": 4, "size": 16, "contents": ["text"]});
    assert!(document["targets"].as_array().unwrap().contains(&total));
    let gap = json!({
        "file": "lib/liba.so", "member": null, "bundle": 1,
        "targets": ["gfx90a:xnack+", "gfx1100"], "reasons": ["gfx90a:xnack+ needs XNACK on"],
    });
    assert_eq!(document["required"][0]["missing"][0], gap);
    assert_eq!(document["required"][1]["missing"], json!([]));
}

#[test]
fn all_bundles_must_run_with_the_same_settings() {
    let either = require(&library(&["gfx90a:xnack+ gfx90a:xnack-"]), "gfx90a");
    either.refuses(0, "note: every bundle has code for gfx90a\n");
    let one = require(&library(&["gfx90a", "gfx90a:xnack+"]), "gfx90a");
    one.refuses(0, "but only as gfx90a:xnack+;");
    let mixed = require(&library(&["gfx90a:xnack-", "gfx90a:xnack+"]), "gfx90a");
    mixed.refuses(1, "bundle 1: gfx90a:xnack+ needs XNACK on");
}

#[test]
fn a_label_is_not_enough() {
    let v3 = code_object(".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a+xnack+sram-ecc\"\n");
    let other = empty_object("gfx906");
    for (target, payload, words) in [
        ("gfx90a", &b""[..], "gfx90a is empty"),
        ("gfx90a", &other, "loads only on gfx906"),
        ("gfx90a", &v3, "loads only on gfx90a:sramecc+:xnack+"),
        ("gfx90a", &other[..100], "cannot be read"),
        ("gfx90a", &[0; 64], "no known kind of code"),
        ("gfx90a", &host_object(&[]), "for another machine"),
        ("gfx90a:sramecc-", b"code", "needs SRAMECC off"),
        ("gfx90a:xnack-:sramecc+", b"code", "xnack before sramecc"),
    ] {
        require(&bundle_of(&[(target, payload)]), MI200).refuses(1, words);
    }
    let v2 = code_object(".hsa_code_object_isa 9,0,7,\"AMD\",\"AMDGPU\"\n");
    require(&v2, "gfx906:sramecc-:xnack+").exits(0);
    require(&v2, "gfx906:sramecc+").refuses(1, "loads only on gfx906:sramecc-:xnack+");
}

#[test]
fn a_feature_in_an_old_name_is_on() {
    let file = library(&["gfx906:xnack-"]);
    require(&file, "gfx906+xnack").refuses(1, "gfx906:xnack- needs XNACK off");
    require(&file, "gfx906+sram-ecc").refuses(0, "has code for gfx906:sramecc+:xnack-\n");
    require(&file, "gfx906+xnak").exits(2);
}

#[test]
fn spirv_counts_with_a_warning() {
    let file = library(&["amdgcnspirv", "amdgcnspirv gfx942"]);
    require(&file, "gfx942").refuses(0, "in 1 bundle that code is SPIR-V");
}

#[test]
fn members_of_one_name_are_bundles_of_their_own() {
    let file = archive(&[
        ("k.o", &library(&["gfx906"])),
        ("k.o", &library(&["gfx942"])),
    ]);
    require(&file, "gfx942").refuses(1, "in 1 of 2 bundles");
}

#[test]
fn damage_or_no_code_fails_the_gate() {
    let whole = library(&["gfx942", "gfx942"]);
    let cut = require(&whole[..300], "gfx942");
    cut.refuses(1, "cut or corrupt");
    assert!(!cut.stderr.contains("every bundle"));
    require(&host_object(&[]), "gfx942").refuses(1, "there is no device code in it");
}

#[test]
fn a_mistyped_gpu_is_wrong_usage_and_a_later_one_is_not() {
    let file = library(&["gfx942 gfx9999:xnack+"]);
    require(&file, "gfx924").refuses(2, "no processor is called `gfx924`");
    require(&file, "MI300").refuses(2, "no processor is called `MI300`");
    require(&file, "gfx1100:xnack+").refuses(2, "has no setting");
    require(&file, "amdgcn-amd-amdhsa--gfx9999:sramecc+:xnack+").exits(0);
    require(&file, "gfx9999:xnack-").refuses(1, "needs XNACK on");

    const MACHINE_IN_FLAGS: usize = 48;
    let mut later = empty_object("gfx1100");
    later[MACHINE_IN_FLAGS] = 0xf0;
    require(&bundle_of(&[("gfx9999", &later)]), "gfx9999").exits(0);
    require(&bundle_of(&[("gfx1100", &later)]), "gfx1100").exits(1);
}

#[test]
fn arch_takes_the_name_that_rocminfo_prints() {
    let folder = Folder::with(&[
        ("fat", &library(&["gfx90a:xnack+ gfx90a:xnack- gfx906"])),
        ("bare", &empty_object("gfx90a:xnack-")),
    ]);
    for file in ["fat", "bare"] {
        for name in [MI200, "amdgcn-amd-amdhsa--gfx90a+sram-ecc"] {
            let line = format!("bundle list {file} --arch {name} --emit json");
            let listed = folder.run(&line).json(0);
            let entries = listed["entries"].as_array().unwrap();
            assert_eq!(entries.len(), 1);
            assert_eq!(entries[0]["target"], "gfx90a:xnack-");
        }
    }
}
