//! `bundle replace` and `bundle prune`.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use kdasm::bundle;

use crate::bundles::{archive, host_object, plain};
use crate::command::{Folder, code_object};
use crate::containers::{empty_object, entries};
use crate::linking::{E_FLAGS, Linked, OS_ABI, SH_TYPE};
use crate::many_binaries::wheel;
use crate::patch_metadata::V5;
use crate::repack::{GFX906, GFX1100, HOST, aligned, library, noise};
use crate::support::snapshot;

fn kernels(target: &str, names: &[&str]) -> Vec<u8> {
    let mut text = format!(".amdgcn_target \"amdgcn-amd-amdhsa--{target}\"\n");
    for name in names {
        text += &format!(
            ".amdhsa_kernel {name}\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n"
        );
    }
    Linked::new(&code_object(&text)).0
}

fn two_units() -> Vec<u8> {
    let unit = |names| aligned(&kernels("gfx906", names), &kernels("gfx1100", names));
    library(&[unit(&["add", "scale"]), unit(&["copy"])])
}

fn names(file: &[u8]) -> Vec<String> {
    entries(file).into_iter().map(|(name, _)| name).collect()
}

/// Each command with its status and all that it prints.
fn transcript(folder: &Folder, lines: &[&str]) -> String {
    let describe = |line: &&str| {
        let run = folder.run(&format!("bundle {line}"));
        format!(
            "$ {line}\n{}{}status {}\n\n",
            run.exits(run.status),
            run.stderr,
            run.status
        )
    };
    lines.iter().map(describe).collect()
}

#[test]
fn a_replacement_goes_to_the_one_entry_that_is_meant() {
    let new = kernels("gfx906", &["copy", "fill"]);
    let folder = Folder::with(&[("lib.so", &two_units()), ("new", &new)]);
    let mode = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(folder.path("lib.so"), mode).unwrap();
    let line = "bundle replace lib.so --bundle 1 gfx906=new";
    folder.run(&format!("{line} -o out.so")).exits(0);
    let mut wanted = entries(&two_units());
    wanted[4].1 = new;
    assert!(entries(&folder.read("out.so")) == wanted);
    assert_eq!(
        folder.path("out.so").metadata().unwrap().mode() & 0o100,
        0o100
    );

    assert!(folder.run(&format!("{line} -o -")).stdout == folder.read("out.so"));
    folder.run(&format!("{line} --dry-run")).exits(0);
    assert!(folder.read("lib.so") == two_units());
    folder.run(&format!("{line} --in-place")).exits(0);
    assert!(folder.read("lib.so") == folder.read("out.so"));
    assert_eq!(folder.list("."), ["lib.so", "new", "out.so"]);
}

#[test]
fn replace_refuses_and_warns() {
    let whole = two_units();
    let unit = host_object(&[(".hip_fatbin", &aligned(&kernels("gfx906", &["add"]), b"x"))]);
    let folder = Folder::with(&[
        ("lib.so", &whole),
        ("cut.so", &whole[..whole.len() - 100]),
        ("lib.a", &archive(&[("a.o", &unit), ("b.o", &unit)])),
        ("pkg.whl", &wheel(&[("lib.so", &whole)])),
        ("add", &kernels("gfx906", &["add"])),
        ("gfx900", &kernels("gfx900", &["add"])),
        ("xnack", &kernels("gfx906:xnack+", &["add"])),
        ("unlinked", &empty_object("gfx906")),
        (
            "large",
            &[kernels("gfx906", &["copy"]), noise(40_000)].concat(),
        ),
        ("add.s", b"s_endpgm\n"),
        ("bundle", &aligned(b"one", b"two")),
    ]);
    let refused = [
        "replace lib.so gfx906=add -o out",
        "replace lib.so gfx90a=add -o out",
        "replace lib.so --bundle 2 gfx906=add -o out",
        "replace lib.so --bundle 0 gfx906=gfx900 -o out",
        "replace lib.so --bundle 0 gfx906=xnack -o out",
        "replace lib.so --bundle 0 gfx906=unlinked -o out",
        "replace lib.so --bundle 0 gfx906=add.s -o out",
        "replace lib.so --bundle 0 gfx906=bundle -o out",
        "replace lib.so --bundle 1 gfx906=large -o out",
        "replace lib.a --member a.o gfx906=add gfx906=add -o out",
        "replace lib.a --member a.o gfx906=add -o add",
        "replace cut.so --bundle 0 gfx906=add -o out",
        "replace pkg.whl gfx906=add -o out",
    ];
    let before = folder.list(".");
    let refusals = transcript(&folder, &refused);
    assert_eq!(folder.list("."), before);
    let done = [
        "replace lib.so --bundle 0 gfx906=add -o out",
        "replace lib.a --member b.o gfx906=large -o out",
    ];
    snapshot("bundle_replace", &(refusals + &transcript(&folder, &done)));
}

#[test]
fn replace_says_what_the_runtime_or_the_host_would_miss() {
    let variable =
        |name: &str| format!(".data\n.globl {name}\n.type {name}, @object\n{name}: .long 0\n");
    let linked = |text: &str| Linked::new(&code_object(text));
    let full = [V5, &variable("table"), &variable("__hip_cuid_1")].concat();
    let old = linked(&full);
    let file = plain(&[("hipv4-amdgcn-amd-amdhsa--gfx1030", &old.0)]);
    let undescribed = full.replace(&V5[V5.find(".amdgpu_metadata").unwrap()..], "");
    let dynamic_only = object::elf::SHT_DYNSYM.0;
    let folder = Folder::with(&[
        ("file", &file),
        ("recompiled", &linked(&full.replace("cuid_1", "cuid_2")).0),
        ("pal", &old.clone().with(OS_ABI, &[65, 0]).0),
        (
            "stripped",
            &old.with_section_field(".symtab", SH_TYPE, dynamic_only).0,
        ),
        ("undescribed", &linked(&undescribed).0),
        ("no-table", &linked(V5).0),
        (
            "by-value",
            &linked(&full.replace(
                "8, .value_kind: global_buffer, .address_space: global",
                "4, .value_kind: by_value",
            ))
            .0,
        ),
    ]);
    let lines = [
        "recompiled",
        "pal",
        "stripped",
        "undescribed",
        "no-table",
        "by-value",
    ]
    .map(|new| format!("replace file gfx1030={new} --dry-run"));
    let lines = lines.each_ref().map(String::as_str);
    snapshot("bundle_replace_hazards", &transcript(&folder, &lines));
}

#[test]
fn code_for_a_later_processor_has_to_be_for_that_of_the_old_code() {
    let later = |machine| {
        Linked(kernels("gfx906", &["add"]))
            .with(E_FLAGS, &[machine])
            .0
    };
    let file = plain(&[("hip-amdgcn-amd-amdhsa--gfx998", &later(0xfe))]);
    let folder = Folder::with(&[
        ("file", &file),
        ("same", &later(0xfe)),
        ("other", &later(0xfd)),
    ]);
    folder
        .run("bundle replace file gfx998=same -o out")
        .exits(0);
    folder
        .run("bundle replace file gfx998=other -o out")
        .refuses(1, "it is for unknown-0xfd");
}

#[test]
fn a_later_code_object_version_draws_a_warning() {
    let of_version = |version: u8| {
        let text = format!(
            ".amdhsa_code_object_version {version}\n.amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"\n"
        );
        code_object(&text)
    };
    let folder = Folder::with(&[
        ("file", &plain(&[(GFX906, &of_version(4))])),
        ("new", &of_version(6)),
    ]);
    let run = folder.run("bundle replace file gfx906=new -o out");
    run.refuses(
        0,
        "warning: new: it is code object v6, where the old one is v4",
    );
}

#[test]
fn prune_keeps_what_runs_on_the_gpus() {
    let targets = ["gfx906:xnack-", "gfx906:xnack+", "gfx11-generic", "gfx1030"];
    let mut ids = targets
        .map(|target| format!("hipv4-amdgcn-amd-amdhsa--{target}"))
        .to_vec();
    ids.extend([HOST, "hip-spirv64-amd-amdhsa--amdgcnspirv"].map(str::to_owned));
    let rows: Vec<_> = ids.iter().map(|id| (id.as_str(), &b"code"[..])).collect();
    let folder = Folder::with(&[("all", &plain(&rows))]);
    for (keep, kept) in [
        ("gfx906", "gfx906:xnack- gfx906:xnack+ "),
        (
            "amdgcn-amd-amdhsa--gfx906:sramecc+:xnack-",
            "gfx906:xnack- ",
        ),
        ("gfx1101,gfx1030", "gfx11-generic gfx1030 "),
        ("gfx1030 gfx942", "gfx1030  amdgcnspirv"),
        ("gfx1030 --keep amdgcnspirv", "gfx1030  amdgcnspirv"),
    ] {
        folder
            .run(&format!("bundle prune all --keep {keep} -o out"))
            .exits(0);
        assert_eq!(
            names(&folder.read("out")).join(" ").replace("plain 0 ", ""),
            kept
        );
    }
}

#[test]
fn prune_refuses_and_warns() {
    let only_gfx1100 = plain(&[(HOST, b""), (GFX1100, b"code")]);
    let embedded = [empty_object("gfx906"), empty_object("gfx1100")].concat();
    let folder = Folder::with(&[
        ("lib.so", &two_units()),
        (
            "mixed.so",
            &library(&[aligned(b"one", b"two"), only_gfx1100]),
        ),
        ("embedded.o", &host_object(&[(".rodata", &embedded)])),
        ("host.o", &host_object(&[(".text", b"code")])),
        ("bundle", &aligned(b"one", b"two")),
    ]);
    let refused = [
        "prune lib.so --keep gfx942 -o out",
        "prune lib.so --keep gfx906,gfx110O -o out",
        "prune embedded.o --keep gfx906 -o out",
        "prune host.o --keep gfx906 -o out",
    ];
    let refusals = transcript(&folder, &refused);
    assert!(!folder.path("out").exists());
    let done = [
        "prune lib.so --keep gfx906,gfx942 -o out",
        "prune out --keep gfx906 --in-place",
        "prune mixed.so --keep gfx906 -o out",
        "prune bundle --keep gfx906 --in-place",
    ];
    snapshot("bundle_prune", &(refusals + &transcript(&folder, &done)));
}

#[test]
fn what_a_linked_file_frees_is_a_hole() {
    let whole = library(&[aligned(b"kept", &noise(2 << 20))]);
    let folder = Folder::with(&[("lib.so", &whole), ("linked.so", &whole)]);
    std::fs::hard_link(folder.path("linked.so"), folder.path("twin.so")).unwrap();
    for (edited, seen) in [("lib.so", "lib.so"), ("linked.so", "twin.so")] {
        folder
            .run(&format!("bundle prune {edited} --keep gfx906 --in-place"))
            .exits(0);
        let file = folder.path(seen).metadata().unwrap();
        assert_eq!(file.len(), whole.len() as u64);
        assert!(file.blocks() * 512 < file.len() / 4, "{seen}");
        assert_eq!(names(&folder.read(seen)), ["plain 0 ", "plain 0 gfx906"]);
    }
}

#[test]
fn create_puts_sramecc_before_xnack() {
    let entries = [(format!("{GFX906}:xnack-:sramecc+"), b"code")];
    let file = bundle::create(&entries, &Default::default()).unwrap();
    assert_eq!(names(&file), ["plain 0 gfx906:sramecc+:xnack-"]);
}

#[test]
fn create_warns_of_an_id_that_leaves_open_what_the_code_needs() {
    let folder = Folder::with(&[("k", &kernels("gfx906:xnack+", &["add"]))]);
    let run = folder.run(&format!("bundle create {GFX906}=k -o out"));
    run.refuses(0, "warning: k is for gfx906:xnack+, but its id is");
    let run = folder.run(&format!("bundle create {GFX906}:xnack+=k -o out"));
    assert_eq!(run.stderr, "");
}
