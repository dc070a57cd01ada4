//! The build refuses a bad spec, and names the row.

#[path = "../../grammar/compiler/mod.rs"]
mod compiler;

use std::io;
use std::path::Path;

use crate::support::snapshot;

fn read(name: &str) -> io::Result<String> {
    std::fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("grammar")
            .join(name),
    )
}

/// Why the specs are refused once the first `from` in `file` has become `to`.
fn refusal(file: &str, from: &str, to: &str) -> String {
    assert!(read(file).unwrap().contains(from), "{file} has no `{from}`");
    let broken = |name: &str| {
        Ok(if name == file {
            read(name)?.replacen(from, to, 1)
        } else {
            read(name)?
        })
    };
    compiler::compile(&broken)
        .err()
        .expect("the spec was accepted")
}

#[test]
fn the_real_specs_compile() {
    let tables = compiler::compile(&read).unwrap();
    let header = tables
        .iter()
        .find(|table| table.file_name == "header.rs")
        .unwrap();
    assert!(header.rust.contains("SIZE: usize = 256;"));
}

#[test]
fn each_kind_of_bad_spec_is_refused_by_row() {
    // The mistake, the file, the edit that makes the mistake, and the name that the refusal must give.
    let cases = [
        (
            "overlap",
            "header.toml",
            r#"bits = "9:6""#,
            r#"bits = "9:5""#,
            "granulated_wavefront_sgpr_count",
        ),
        (
            "overlap on some processors",
            "descriptor.toml",
            r#""gfx6-11 !no_ieee_mode", default"#,
            r#""", default"#,
            "dx10_clamp",
        ),
        (
            "gap",
            "header.toml",
            r#"bits = "9:6""#,
            r#"bits = "9:7""#,
            "granulated_wavefront_sgpr_count",
        ),
        (
            "wrong size",
            "header.toml",
            "size = 256",
            "size = 260",
            "control_directives",
        ),
        (
            "clashing names",
            "header.toml",
            r#""is_debug_enabled""#,
            r#""is_ptr64""#,
            "is_ptr64",
        ),
        (
            "clashing old name",
            "header.toml",
            r#""compute_pgm_rsrc1_priority""#,
            r#""float_mode""#,
            "priority",
        ),
        (
            "default too large",
            "descriptor.toml",
            "default = 3",
            "default = 4",
            "float_denorm_mode_16_64",
        ),
        (
            "later default too large",
            "descriptor.toml",
            r#""21" = 1"#,
            r#""21" = 2"#,
            "forward_progress",
        ),
        (
            "unknown counterpart",
            "header.toml",
            r#"["kernarg_size"]"#,
            r#"["size"]"#,
            "kernarg_segment_byte_size",
        ),
        (
            "unknown feature of a field",
            "descriptor.toml",
            r#""gfx9+""#,
            r#""warp""#,
            "fp16_overflow",
        ),
        (
            "unknown feature of a processor",
            "processors.toml",
            r#"["sgpr_init_bug"]"#,
            r#"["warp"]"#,
            "gfx802",
        ),
        (
            "unknown release",
            "descriptor.toml",
            r#"since = "13""#,
            r#"since = "2""#,
            "kernarg_size",
        ),
        (
            "clashing processors",
            "processors.toml",
            r#""tahiti""#,
            r#""fiji""#,
            "fiji",
        ),
        (
            "clashing directives",
            "directives.toml",
            r#"[".equiv"]"#,
            r#"[".equ"]"#,
            ".equ",
        ),
        (
            "unknown type of a key",
            "metadata.toml",
            r#""strings""#,
            r#""words""#,
            "amdhsa.printf",
        ),
        (
            "unknown metadata key",
            "header.toml",
            r#"".sgpr_count""#,
            r#"".sgprs""#,
            "wavefront_sgpr_count",
        ),
        (
            "unknown C type",
            "header.toml",
            r#""u16""#,
            r#""uu16""#,
            "amd_machine_kind",
        ),
        (
            "unknown granules",
            "descriptor.toml",
            r#"granules = "granulated_"#,
            r#"granules = ""#,
            "next_free_vgpr",
        ),
        (
            "condition that nothing meets",
            "descriptor.toml",
            r#""gfx9+""#,
            r#""gfx90+""#,
            "fp16_overflow",
        ),
        (
            "unknown generation",
            "processors.toml",
            "[12, 5, 1]",
            "[14, 5, 1]",
            "gfx1251",
        ),
        (
            "unknown closer",
            "directives.toml",
            r#"closer = ".endm""#,
            r#"closer = ".emdm""#,
            ".macro",
        ),
    ];
    let lines = cases.map(|(mistake, file, from, to, row)| {
        let refusal = refusal(file, from, to);
        assert!(
            refusal.starts_with(file) && refusal.contains(&format!("`{row}`")),
            "{mistake}: {refusal}"
        );
        format!("{mistake}\n    {refusal}\n")
    });
    snapshot("specs-refusals", &lines.concat());
}

#[test]
fn a_mistyped_column_or_word_is_refused_by_row() {
    // The file, a column or word in it, its mistyped form, and the first row that has it.
    #[rustfmt::skip]
    let cases = [
        ("header.toml", "checked =", "cheked =", "workitem_private_segment_byte_size"),
        ("header.toml", r#""overlay""#, r#""overly""#, "compute_pgm_resource_registers"),
        ("header.toml", r#""isa_minor""#, r#""isa_miner""#, "amd_machine_version_minor"),
        ("header.toml", r#"port = "refuse""#, r#"port = "refuze""#, "kernel_code_entry_byte_offset"),
        ("descriptor.toml", r#""reserved""#, r#""reversed""#, "at = 12"),
        ("descriptor.toml", r#""vcc""#, r#""vvc""#, "reserve_vcc"),
        ("directives.toml", r#""set_once""#, r#""set_one""#, ".equiv"),
        ("directives.toml", r#""not_zero""#, r#""nonzero""#, ".if"),
        ("directives.toml", "leb128.signed", "leb128.singed", ".uleb128"),
        ("directives.toml", r#""file_part""#, r#""file""#, ".incbin"),
        ("directives.toml", r#""amdpal""#, r#""pal""#, ".amd_amdgpu_pal_metadata"),
        ("directives.toml", r#""modern""#, r#""new""#, ".amdhsa_kernel"),
        ("directives.toml", r#""scalar""#, r#""scaler""#, ".amdgcn.next_free_sgpr"),
        ("metadata.toml", "required =", "requried =", "amdhsa.version"),
        ("metadata.toml", r#"v2 = "Pipe""#, r#"v3 = "Pipe""#, "pipe"),
        ("processors.toml", r#""with_xnack""#, r#""xnack""#, "gfx801"),
        ("processors.toml", "rdna =", "rnda =", "number = 10"),
        ("spellings.toml", r#"later = "refuse""#, r#"later = "refuze""#, "gfx8-add"),
        ("releases.toml", "metadata =", "metdata =", "number = 3"),
        ("releases.toml", r#"until = "6""#, r#"untill = "6""#, "true_is_one"),
    ];
    for (file, from, to, row) in cases {
        let refusal = refusal(file, from, to);
        let start = format!("{file}: `{row}`: unknown ");
        assert!(refusal.starts_with(&start), "{refusal}");
    }
}

#[test]
fn a_mistyped_value_of_a_key_is_refused_by_row() {
    #[rustfmt::skip]
    let cases = [
        (r#"required = "both""#, r#"required = "always""#, "`amdhsa.version`: `required` is"),
        (r#"level = "kernel""#, r#"level = "kernal""#, "`.name`: no key leads to the level"),
        (r#"type = "strings""#, r#"type = "[string]""#, "`amdhsa.printf`: no type is called"),
        (r#"type = "strings""#, r#"type = "strings", length = 2"#, "`amdhsa.printf`: `length`"),
        (r#"type = "strings""#, r#"type = "strings", absent = 1"#, "`amdhsa.printf`: `absent`"),
        (r#"checked = "never""#, r#"checked = "no""#, "`amdhsa.target`: no release"),
        (r#"checked = "never""#, r#"required = "v2""#, "`amdhsa.target`: it is required in"),
        (r#"checked = "never""#, r#"until = "10""#, "`amdhsa.target`: `v2_2017` and `until`"),
        (r#"doc = "AGPRs in use.""#, r#"doc = """#, "`.agpr_count`: it needs `doc`"),
        (r#"key = ".agpr_count", "#, "", "`AGPRs in use.`: it needs `key` or `v2`"),
        (r#"".agpr_count""#, r#"".version""#, "the constant `VERSION` is used twice"),
        (r#"free_in = "v2""#, r#"free_in = "2""#, "`language`: `free_in` is"),
        (r#"key = "sampler""#, r#"key = "image""#, "`value_kind`: the choice `image`"),
    ];
    for (from, to, expected) in cases {
        let refusal = refusal("metadata.toml", from, to);
        let expected = format!("metadata.toml: {expected}");
        assert!(refusal.starts_with(&expected), "{refusal}");
    }
}
