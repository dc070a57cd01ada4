//! `migrate`. Each file in `tests/inputs/ports` has its options in its first line.

use std::path::Path;

use kdasm::{Diagnostics, Loader, NoIncludes, Options, Rewrite, Source};

use crate::support::{for_processor, snapshot};

const PORTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs/ports");

fn load(path: &Path) -> std::io::Result<Source> {
    Ok(Source::new(
        path,
        std::fs::read(Path::new(PORTS).join(path))?,
    ))
}

fn options_of(source: &Source) -> Options {
    let mut options = Options::default();
    let first_line = String::from_utf8_lossy(&source.text()[source.line_at(0).1]).into_owned();
    for (name, value) in first_line
        .split_whitespace()
        .filter_map(|word| word.split_once('='))
    {
        match (name, value.split_once('=')) {
            ("--mcpu", _) => options.mcpu = Some(value.to_owned()),
            ("--amdhsa-code-object-version", _) => options.code_object_version = value.parse().ok(),
            ("--defsym", Some((name, value))) => options
                .defsyms
                .push((name.to_owned(), value.parse().unwrap())),
            _ => panic!("unknown option {name}"),
        }
    }
    options
}

fn cases() -> Vec<Source> {
    let mut names: Vec<_> = std::fs::read_dir(PORTS)
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    names.retain(|name| name.as_encoded_bytes().ends_with(b".s"));
    names.sort();
    assert!(names.len() >= 8);
    names
        .iter()
        .map(|name| load(name.as_ref()).unwrap())
        .collect()
}

/// The files as they are once the rewrites are saved.
fn saved(rewrites: &[Rewrite]) -> impl Loader {
    move |path: &Path| match rewrites.iter().find(|rewrite| rewrite.after.path() == path) {
        Some(rewrite) => Ok(rewrite.after.clone()),
        None => load(path),
    }
}

fn described(diagnostics: &Diagnostics) -> String {
    let describe = |diagnostic: &kdasm::Diagnostic| {
        format!(
            "{diagnostic}\n{}",
            diagnostic
                .help
                .iter()
                .map(|help| format!("  help: {help}\n"))
                .collect::<String>()
        )
    };
    diagnostics.iter().map(describe).collect()
}

fn port(text: &str, to: u8) -> Result<String, Diagnostics> {
    let options = for_processor("gfx803");
    let migration = kdasm::migrate(&Source::new("k.s", text), &options, &NoIncludes, to)?;
    Ok(String::from_utf8(migration.rewrites[0].after.text().to_vec()).unwrap())
}

fn kernel(fields: &str, rest: &str) -> String {
    format!(
        ".amdgpu_hsa_kernel k\nk:\n.amd_kernel_code_t\n{fields}\n.end_amd_kernel_code_t\n{rest}\n"
    )
}

fn with_argument(argument: &str) -> String {
    let yaml = format!(
        "Version: [1, 0]\nKernels:\n- Name: k\n  SymbolName: k\n  Args:\n  - {{ Size: 8, Align: 8, {argument} }}"
    );
    format!(".amd_amdgpu_hsa_metadata\n{yaml}\n.end_amd_amdgpu_hsa_metadata")
}

#[test]
fn ports_read_as_recorded() {
    for source in cases() {
        let migration = kdasm::migrate(&source, &options_of(&source), &load, 4).unwrap();
        let mut text = described(&migration.diagnostics);
        for Rewrite { after, .. } in &migration.rewrites {
            text += &format!(
                "\n==> {}\n{}",
                after.path().display(),
                String::from_utf8_lossy(after.text())
            );
        }
        snapshot(
            &format!("migrate_{}", source.path().file_stem().unwrap().display()),
            &text,
        );
    }
}

#[test]
fn a_second_run_with_the_same_options_changes_nothing() {
    for source in cases() {
        let mut options = options_of(&source);
        let name = source.path().to_string_lossy();
        if !name.starts_with("form_of") && name != "version_3.s" {
            options.llvm = "14".parse().ok();
        }
        options.code_object_version.get_or_insert(2);
        let first = kdasm::migrate(&source, &options, &load, 4).unwrap();
        let files = saved(&first.rewrites);
        let second =
            kdasm::migrate(&files.load(source.path()).unwrap(), &options, &files, 4).unwrap();
        assert!(second.rewrites.is_empty(), "{source:?}");
    }
}

#[test]
fn a_port_follows_other_values_of_its_symbols() {
    let varying: Vec<Source> = cases()
        .into_iter()
        .filter(|source| !options_of(source).defsyms.is_empty())
        .collect();
    assert_eq!(varying.len(), 4);
    for source in varying {
        let mut options = options_of(&source);
        let migration = kdasm::migrate(&source, &options, &load, 4).unwrap();
        let files = saved(&migration.rewrites);
        for tile in [1, 5, 40] {
            options.defsyms[0].1 = tile;
            let old = kdasm::assemble(&source, &options, &load).unwrap();
            let new =
                kdasm::assemble(&files.load(source.path()).unwrap(), &options, &files).unwrap();
            assert_eq!(old.object().kernels().len(), new.object().kernels().len());
            let metadata = new.object().metadata();
            for (old, new) in old.object().kernels().iter().zip(new.object().kernels()) {
                let granules =
                    |kernel: &kdasm::Kernel| kernel.launch().get("granulated_workitem_vgpr_count");
                let (before, said) = (old.resources(None), metadata.kernel(new).unwrap());
                assert_eq!(
                    (granules(old), before.lds_bytes),
                    (granules(new), new.resources(None).lds_bytes)
                );
                assert_eq!(
                    said.number(".group_segment_fixed_size"),
                    Some(before.lds_bytes),
                    "{source:?}"
                );
                assert_eq!(
                    said.number(".vgpr_count"),
                    Some(before.vgprs.into()),
                    "{source:?} with {tile}"
                );
            }
        }
    }
}

#[test]
fn line_endings_and_latin_1_comments_are_kept_and_a_bom_goes() {
    let as_saved = |text: &[u8]| {
        let text = String::from_utf8_lossy(text).replace('\n', "\r\n");
        text.replace("Arguments", "Argum\u{e9}nts")
            .chars()
            .map(|c| c as u8)
            .collect::<Vec<u8>>()
    };
    for source in cases() {
        let options = options_of(&source);
        let clean = kdasm::migrate(&source, &options, &load, 4).unwrap();
        let saved = kdasm::migrate(
            &Source::new(
                source.path(),
                [b"\xef\xbb\xbf", &as_saved(source.text())[..]].concat(),
            ),
            &options,
            &load,
            4,
        )
        .unwrap();
        assert!(
            saved.rewrites[0].after.text() == as_saved(clean.rewrites[0].after.text()),
            "{source:?}"
        );
    }
}

#[test]
fn what_would_change_the_kernel_is_refused() {
    let later_value = "s_mov_b32 s0, late\nlate = 1\nlate = 2";
    let refusals = [
        port(
            &kernel(
                "enable_sgpr_grid_workgroup_count_x = 1\nuser_sgpr_count = 1",
                "",
            ),
            4,
        ),
        port(&kernel("kernel_code_entry_byte_offset = 512", ""), 4),
        port(
            &kernel("", &with_argument("ValueKind: HiddenGlobalOffsetX")),
            5,
        ),
        port(&kernel("", later_value), 4),
        port(&kernel("kernarg_segment_byte_size = 1 << 32", ""), 4),
        port(
            &format!(
                ".macro m line\n{}.endm\nm \"priv = 0\"",
                kernel("\\line", "")
            ),
            4,
        ),
        port(
            &format!(
                ".macro m kind\n{}.endm\nm ByValue",
                kernel("", &with_argument("ValueKind: \\kind"))
            ),
            4,
        ),
        port(".amd_kernel_code_t\n.end_amd_kernel_code_t\n", 4),
        port(".amdgpu_hsa_kernel k\nk: .zero 256\n", 4),
        port(&kernel("", ""), 3),
    ];
    snapshot(
        "migrate_refusals",
        &refusals
            .map(|refusal| described(&refusal.unwrap_err()))
            .join("\n"),
    );
}

#[test]
fn assigning_a_defsym_is_refused_because_llvm_22_refuses_it() {
    let source = Source::new("k.s", kernel("", "TILE = TILE * 2"));
    let options = options_of(&Source::new("", "--mcpu=gfx803 --defsym=TILE=1"));
    let refusal = kdasm::migrate(&source, &options, &NoIncludes, 4).unwrap_err();
    assert!(
        refusal
            .to_string()
            .contains("k.s:6:1: error[cannot-migrate]: LLVM 22 would refuse the port"),
        "{refusal}"
    );
}

#[test]
fn a_shim_that_defines_the_old_symbols_for_v3_is_left_alone() {
    let shim = ".ifdef V3\n.ifdef .option.machine_version_major\n.err\n.endif\n\
                .set .option.machine_version_major, .amdgcn.gfx_generation_number\n.endif\n";
    let ported = port(
        &format!(
            "{shim}{}",
            kernel("", "s_nop .option.machine_version_major")
        ),
        4,
    )
    .unwrap();
    assert!(
        ported.contains(shim) && ported.contains("s_nop .amdgcn.gfx_generation_number"),
        "{ported}"
    );
}

#[test]
fn later_versions_take_kernels_without_hidden_arguments() {
    for to in [5, 6] {
        let ported = port(&kernel("", &with_argument("ValueKind: ByValue")), to).unwrap();
        let assembly = kdasm::assemble(
            &Source::new("k.s", &*ported),
            &options_of(&Source::new("", "--mcpu=gfx803")),
            &NoIncludes,
        );
        assert_eq!(
            assembly.unwrap().object().target().code_object_version(),
            to
        );
        assert!(ported.contains("amdhsa.version: [ 1, 2 ]"));
    }
}

#[test]
fn the_dropped_name_of_both_resource_registers_is_split() {
    let ported = port(
        &kernel("compute_pgm_resource_registers = 0x00000080002c0042", ""),
        4,
    )
    .unwrap();
    for line in ["next_free_vgpr 12", "next_free_sgpr 10", "ieee_mode 0"] {
        assert!(ported.contains(line), "{ported}");
    }
    assert!(
        !ported.contains("dx10_clamp") && !ported.contains("workgroup_id_x"),
        "{ported}"
    );
}

#[test]
fn the_walk_through_shows_the_real_port() {
    let ported = port(include_str!("../../examples/add.s"), 4).unwrap();
    let (before, after) = (
        include_str!("../../examples/add.s"),
        include_str!("../../docs/migrate.md"),
    );
    let listings: Vec<&str> = after
        .split("```asm\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    assert_eq!(listings.len(), 3);
    assert!(before.contains(listings[0]));
    assert!(
        ported.contains(listings[1]) && ported.contains(listings[2]),
        "{ported}"
    );
}

#[test]
fn words_that_only_some_releases_read_as_booleans_are_taken_by_default_and_spelled_out() {
    let original =
        String::from_utf8(load("version_3.s".as_ref()).unwrap().text().to_vec()).unwrap();
    let with_yes = original.replace(".name: n,", ".is_const: yes,");
    for (text, version, spelled) in [
        (&original, 3, ".name: !str n,"),
        (&with_yes, 4, ".is_const: true,"),
    ] {
        let source = Source::new(
            "k.s",
            text.replace("+xnack", if version == 3 { "+xnack" } else { "" }),
        );
        let mut options = Options::default();
        options.code_object_version = Some(version);
        let assembly = kdasm::assemble(&source, &options, &NoIncludes).unwrap();
        assert_eq!(
            assembly.diagnostics().worst(),
            Some(kdasm::Severity::Warning)
        );
        let migration = kdasm::migrate(&source, &options, &NoIncludes, 4).unwrap();
        assert!(String::from_utf8_lossy(migration.rewrites[0].after.text()).contains(spelled));
    }
}
