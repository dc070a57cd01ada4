//! `kdasm diff`, and the comparison behind it.

use kdasm::diff::{self, Kernel};
use kdasm::{CodeObject, NoIncludes, Options, Source};

use crate::bundles::{archive, fat_binary, plain};
use crate::command::{Folder, LEGACY, MODERN, code_object};
use crate::dump::library;
use crate::many_binaries::wheel;
use crate::query::{kernel_called, run_with};
use crate::support::snapshot;

const OLD: &str = include_str!("../inputs/diff/old.s");
const NEW: &str = include_str!("../inputs/diff/new.s");

fn folder() -> Folder {
    Folder::with(&[
        ("old.s", OLD.as_bytes()),
        ("new.s", NEW.as_bytes()),
        ("old.co", &code_object(OLD)),
        ("new.co", &code_object(NEW)),
    ])
}

/// One copy of the kernel `k` for each target and VGPR count.
fn copies(all: &[(&str, u32)]) -> Vec<Kernel> {
    let copy = |(target, vgprs): &(&str, u32)| {
        let elf = code_object(&format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{target}\"
             .amdhsa_kernel k
               .amdhsa_next_free_vgpr {vgprs}
               .amdhsa_next_free_sgpr 0
               .amdhsa_reserve_flat_scratch 0
             .end_amdhsa_kernel"
        ));
        Kernel::all(&CodeObject::parse(&elf).unwrap(), "", "")
    };
    all.iter().flat_map(copy).collect()
}

fn verdicts(old: &[(&str, u32)], new: &[(&str, u32)]) -> String {
    let (old, new) = (copies(old), copies(new));
    let pairs = diff::compare(&old, &new);
    let verdicts: Vec<_> = pairs
        .iter()
        .map(|pair| pair.verdict().to_string())
        .collect();
    verdicts.join(" ")
}

#[test]
fn the_worst_comes_first_in_every_form() {
    let folder = folder();
    let lines = [
        "diff old.co new.co",
        "diff old.co new.co --emit markdown",
        "diff old.co new.co --emit json --kernel spills --kernel fresh",
    ];
    let transcript = lines.map(|line| format!("$ kdasm {line}\n{}", folder.run(line).exits(0)));
    snapshot("cli_diff", &transcript.join("\n"));
}

#[test]
fn a_source_does_not_differ_from_its_binary() {
    let without_metadata = MODERN.split(".amdgpu_metadata").next().unwrap();
    for text in [OLD, NEW, MODERN, LEGACY, without_metadata] {
        let folder = Folder::with(&[("k.s", text.as_bytes()), ("k.co", &code_object(text))]);
        for line in ["diff k.s k.co --emit json", "diff k.co k.s --emit json"] {
            assert_eq!(folder.run(line).exits(0), "{\"schema\":1,\"kernels\":[]}\n");
        }
    }
}

#[test]
fn a_port_differs_from_its_original_only_in_format() {
    let folder = Folder::with(&[("v2.s", LEGACY.as_bytes())]);
    folder.run("migrate v2.s -o v5.s").exits(0);
    let document = folder.run("diff v2.s v5.s --emit json").json(0);
    let changes = document["kernels"][0]["changes"].as_array().unwrap();
    assert!(changes.iter().any(|change| change["new"] == "descriptor"));
    assert!(
        changes.iter().all(|change| change["subject"] != "field"),
        "{document}"
    );

    let port = String::from_utf8(folder.read("v5.s")).unwrap();
    let edited = port.replace("float_denorm_mode_16_64 0", "float_denorm_mode_16_64 2");
    let report = folder.pipe(edited.as_bytes(), "diff v2.s -").exits(0);
    assert!(
        report.contains("float_denorm_mode_16_64: 0 -> 2"),
        "{report}{port}"
    );
    let gate = "new.float_denorm_mode_16_64>old.float_denorm_mode_16_64";
    let run = folder.pipe(edited.as_bytes(), &format!("diff v2.s - --fail-if {gate}"));
    run.refuses(1, "holds for 1 kernel");
}

#[test]
fn the_order_of_copies_and_spare_ones_make_no_difference() {
    let [small, middle, large] = [8, 32, 64].map(|vgprs| ("gfx906", vgprs));
    assert_eq!(
        verdicts(&[small, large], &[large, small]),
        "unchanged unchanged"
    );
    assert_eq!(verdicts(&[small], &[small, small]), "unchanged unchanged");
    assert_eq!(verdicts(&[small, small], &[small]), "unchanged");
    assert_eq!(
        verdicts(&[small, small], &[small, large]),
        "worse unchanged"
    );
    assert_eq!(
        verdicts(&[small, large], &[middle, small]),
        "better unchanged"
    );
    assert_eq!(verdicts(&[small, large], &[large]), "worse unchanged");
}

#[test]
fn a_copy_that_becomes_like_another_has_changed() {
    let [small, middle, large] = [8, 32, 64].map(|vgprs| ("gfx906", vgprs));
    assert_eq!(
        verdicts(&[small, small, large], &[small, large, large]),
        "worse unchanged unchanged"
    );
    assert_eq!(
        verdicts(&[small, middle, large], &[small, large, large]),
        "worse unchanged unchanged"
    );
}

fn source_with(vgprs: &str) -> Vec<u8> {
    let text = format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"
         .amdhsa_kernel k
           .amdhsa_next_free_vgpr {vgprs}
           .amdhsa_next_free_sgpr 8
         .end_amdhsa_kernel"
    );
    text.into_bytes()
}

fn binary_with(vgprs: &str) -> Vec<u8> {
    code_object(std::str::from_utf8(&source_with(vgprs)).unwrap())
}

#[test]
fn namesakes_are_told_apart_by_their_file_or_member() {
    let [small, large] = ["8", "128"].map(binary_with);
    let old: [(&str, &[u8]); 2] = [("a.o", &small), ("b.o", &large)];
    let new: [(&str, &[u8]); 2] = [("a.o", &large), ("b.o", &small)];
    let folder = Folder::with(&[
        ("old/a.s", &source_with("8")),
        ("old/b.s", &source_with("128")),
        ("new/a.s", &source_with("128")),
        ("new/b.s", &source_with("8")),
        ("more/a.s", &source_with("8")),
        ("more/b.s", &source_with("128")),
        ("more/c.s", &source_with("64")),
        ("p-1.whl", &wheel(&old)),
        ("p-2.whl", &wheel(&new)),
        ("old.a", &archive(&old)),
        ("new.a", &archive(&new)),
    ]);
    for (sides, totals) in [
        ("old new", "1 worse, 1 better"),
        ("./old/ new", "1 worse, 1 better"),
        ("p-1.whl p-2.whl", "1 worse, 1 better"),
        ("old.a new.a", "1 worse, 1 better"),
        ("old more", "1 added, 2 unchanged"),
        ("more old", "1 removed, 2 unchanged"),
    ] {
        let report = folder.run(&format!("diff {sides}")).exits(0);
        assert!(
            report.ends_with(&format!(": {totals}\n")),
            "{sides}: {report}"
        );
    }
}

#[test]
fn sources_find_their_binaries_in_any_order() {
    let with_code = |vgprs: &str| {
        let code = ".text\n.type k,@function\nk: .long 0xbf810000\n.size k, 4\n.rodata\n";
        code.to_owned() + std::str::from_utf8(&source_with(vgprs)).unwrap()
    };
    let [small, large] = ["5", "125"].map(with_code);
    let folder = Folder::with(&[
        ("src/a.s", small.as_bytes()),
        ("src/b.s", large.as_bytes()),
        ("out/1.o", &code_object(&large)),
        ("out/2.o", &code_object(&small)),
    ]);
    let report = folder.run("diff src out").exits(0);
    assert_eq!(report, "2 kernels: 2 unchanged\n");
}

#[test]
fn a_side_with_no_code_object_is_refused_whatever_is_chosen() {
    let bitcode = plain(&[("hip-amdgcn-amd-amdhsa--gfx906", b"BC\xc0\xde")]);
    let folder = Folder::with(&[
        ("k.co", &binary_with("8")),
        ("rdc.o", &bitcode),
        ("host.so", &fat_binary(&[])),
    ]);
    for filter in ["--arch gfx906", "--kernel k"] {
        let run = |new: &str| folder.run(&format!("diff k.co {new} {filter} --fail-if worse"));
        run("rdc.o").refuses(1, "no entry is a code object (bitcode)");
        run("host.so").refuses(1, "no device code");
    }
}

#[test]
fn targets_match_exactly_or_else_where_one_leaves_a_feature_open() {
    let [any, off, on] = ["gfx906", "gfx906:xnack-", "gfx906:xnack+"].map(|target| (target, 8));
    assert_eq!(verdicts(&[any], &[off, on]), "changed changed");
    assert_eq!(verdicts(&[any], &[any, on]), "added unchanged");
    assert_eq!(verdicts(&[off], &[on]), "removed added");
    assert_eq!(verdicts(&[any], &[("gfx900", 8)]), "removed added");
}

#[test]
fn two_sources_are_compared_by_their_exact_counts() {
    let [old, new] = [69, 70].map(|count| {
        let text = MODERN.split(".amdgpu_metadata").next().unwrap();
        let source = Source::new("k.s", text.replace("70", &count.to_string()));
        let assembly = kdasm::assemble(&source, &Options::default(), &NoIncludes).unwrap();
        Kernel::all(assembly.object(), "k.s", "")
    });
    assert_eq!(
        diff::compare(&old, &new)[0].changes()[0].to_string(),
        "vgprs: 69 -> 70"
    );
}

#[test]
fn a_gate_fails_the_run_if_any_kernel_matches() {
    let folder = folder();
    for (gate, status, words) in [
        (
            "new.spills > old.spills",
            1,
            "holds for 1 kernel:\n  gfx906  spills\n",
        ),
        ("new.ieee_mode != old.ieee_mode", 1, "gfx906  mode"),
        ("removed", 1, "gfx906  gone"),
        ("added && new.lds", 1, "gfx906  fresh"),
        ("new.vgprs == 12", 1, "gfx906  same"),
        (
            "new.vgprs > 200",
            0,
            "1 kernel, where `new.vgprs` has no value",
        ),
        ("spills > 0", 2, "write `old.spills` or `new.spills`"),
        ("new.spils", 2, "did you mean `spills`?"),
    ] {
        run_with(&folder, "diff old.s new.co --fail-if", gate).refuses(status, words);
    }
}

#[test]
fn a_filter_must_match_on_one_side() {
    let folder = folder();
    let report = folder
        .run("diff old.s new.s --kernel fresh -arch=amdgcn")
        .exits(0);
    assert!(report.ends_with("1 kernel: 1 added\n"), "{report}");
    folder
        .run("diff old.s new.co --kernel mul")
        .refuses(1, "new.co: no kernel matches `mul`");
    folder
        .run("diff old.s new.co --arch gfx90a")
        .refuses(1, "old.s: no entry matches `gfx90a`");
    folder
        .pipe(&fat_binary(&[]), "diff old.s -")
        .refuses(1, "no device code");
    folder.run("diff - -").refuses(2, "only one side");
}

#[test]
fn nothing_is_compared_with_a_side_that_has_errors() {
    let whole = library();
    let folder = Folder::with(&[("lib.so", &whole), ("bad.s", b".amdhsa_kernel")]);
    for (input, line) in [
        (&whole[..whole.len() / 2], "diff lib.so -"),
        (b"", "diff bad.s lib.so"),
    ] {
        let run = folder.pipe(input, line);
        run.refuses(1, "nothing is compared");
        assert!(run.stdout.is_empty());
    }
}

#[test]
fn folders_give_their_binaries_and_each_combination_of_their_sources() {
    let source = |vgprs: &str| {
        format!(
            ".amdhsa_kernel k\n.amdhsa_next_free_vgpr {vgprs}\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel"
        )
    };
    let folder = Folder::with(&[
        ("kdasm.toml", b"mcpu = [\"gfx900\", \"gfx906\"]"),
        ("old/k.s", source("8").as_bytes()),
        (
            "new/k.s",
            source("8 + 4 * (.amdgcn.gfx_generation_stepping / 6)").as_bytes(),
        ),
        ("old/lib.so", &library()),
        ("new/lib.so", &library()),
    ]);
    let report = folder.run("diff old new").exits(0);
    assert!(
        report.starts_with("worse    gfx906  k\n    vgprs: 8 -> 12\n"),
        "{report}"
    );
    assert!(
        report.ends_with("7 kernels: 1 worse, 6 unchanged\n"),
        "{report}"
    );
}

#[test]
fn a_name_stays_text_in_markdown() {
    let hostile = kernel_called("a|b`<img>\n@c");
    let folder = Folder::with(&[("a.co", &kernel_called("plain")), ("b.co", &hostile)]);
    let text = folder.run("diff a.co b.co --emit markdown").exits(0);
    assert!(text.contains(r"| `a\u{7c}b\u{60}<img>\n@c` |"), "{text}");
}

#[test]
fn markdown_fits_in_a_comment() {
    let many = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"
        .macro kernel
        .amdhsa_kernel kernel_\\@
        .amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel
        .endm\n.rept 1500\nkernel\n.endr";
    let text = folder()
        .pipe(many.as_bytes(), "diff old.s - --emit markdown")
        .exits(0);
    assert!(text.len() < 65_536 && text.ends_with(" more kernels.\n"));
}
