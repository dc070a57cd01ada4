//! `check` and the table go on past values that depend on the size of code.

use kdasm::{CheckOptions, NoIncludes, Options, Resource, Severity, Source};

use crate::command::Folder;

const PADDED: &str = include_str!("../inputs/padding.s");
const PADDING: &str = ".rept (192 - (. - k) % 64) / 4\n  s_code_end\n.endr\n";

fn codes(text: &str, least: Severity) -> Vec<&'static str> {
    let source = Source::new("k.s", text);
    let found = kdasm::check(
        &source,
        &Options::default(),
        &NoIncludes,
        &CheckOptions::default(),
    );
    let serious = found.iter().filter(|found| found.severity >= least);
    serious.map(|found| found.code).collect()
}

#[test]
fn padding_from_an_address_hides_no_mistake_and_needs_no_llvm() {
    let folder = Folder::with(&[("k.s", PADDED.as_bytes())]);
    let run = |line: &str| {
        crate::command::Run::from(folder.command(line).env("PATH", "").output().unwrap())
    };
    let checked = run("check k.s");
    checked.refuses(1, "error[vgpr-overflow]");
    assert_eq!(
        checked.stderr.matches("error[").count(),
        1,
        "{}",
        checked.stderr
    );
    let table = run("asm k.s");
    table.refuses(0, "note[depends-on-code]");
    assert!(table.exits(0).contains("1 kernel"));
    run("asm k.s --no-code -o k.o").refuses(1, "error[depends-on-code]");
}

#[test]
fn no_rule_is_lost_to_a_size_or_a_condition() {
    // Two of these findings come from rules that need to have seen the whole source.
    let flawed = PADDED
        .replace(".p2align 6", ".p2align 6\n.long 0")
        .replace("k.kd", "other.kd");
    let expected = codes(&flawed.replace(PADDING, ""), Severity::Warning);
    for code in ["vgpr-overflow", "misaligned-kernel", "unknown-symbol"] {
        assert!(expected.contains(&code), "{expected:?}");
    }
    for statement in [
        PADDING,
        ".fill (256 - (. - k)) / 4, 4, 0\n",
        ".zero 256 - (. - k)\n",
        ".org 512\n",
        ".if . - k > 4096\n.error \"too long\"\n.elseif 1\n.Lpad: s_nop 0\n.else\n.long 0\n.endif\n",
        "size = . - k\n.ifgt size - 64\nfar = 1\n.if far\n.endif\n.endif\n.rept far\n.endr\n",
    ] {
        let text = flawed.replace(PADDING, statement);
        assert_eq!(codes(&text, Severity::Warning), expected, "{statement}");
        assert!(codes(&text, Severity::Note).contains(&"depends-on-code"));
    }
}

#[test]
fn only_instructions_that_are_certain_to_be_there_count() {
    let sound = PADDED.replace("v40", "v4");
    let repeated = sound.replace("s_code_end", "v_mov_b32 v40, 0");
    assert_eq!(codes(&repeated, Severity::Error), ["vgpr-overflow"]);
    let branch = sound.replace(PADDING, ".if . - k > 64\nv_mov_b32 v40, 0\n.endif\n");
    assert_eq!(codes(&branch, Severity::Error), [""; 0]);
}

#[test]
fn an_unknown_field_is_marked_and_draws_no_finding_of_its_own() {
    let with_end = PADDED.replace(PADDING, "end:\n");
    let with_lds = with_end
        .replace(
            ".amdhsa_kernarg_size 8",
            ".amdhsa_kernarg_size 8\n.amdhsa_group_segment_fixed_size end - k",
        )
        .replace(
            ".group_segment_fixed_size: 0",
            ".group_segment_fixed_size: 8",
        );
    assert_eq!(
        codes(&with_lds, Severity::Warning),
        codes(&with_end, Severity::Warning)
    );
    let with_vgprs = with_end.replace("next_free_vgpr 8", "next_free_vgpr 64 + end - k");
    assert_eq!(codes(&with_vgprs, Severity::Error), [""; 0]);

    let source = Source::new("k.s", with_vgprs);
    let (object, _) = kdasm::inspect(&source, &Options::default(), &NoIncludes).unwrap();
    let kernel = &object.kernels()[0];
    let printed = object.to_asm(&Default::default());
    assert!(printed.contains(".error \"next_free_vgpr"), "{printed}");
    let fields: Vec<_> = kernel.launch().unknown_fields().collect();
    assert_eq!(fields, ["next_free_vgpr", "granulated_workitem_vgpr_count"]);
    let figures: Vec<_> = kernel.resources(None).unknown.iter().collect();
    assert_eq!(
        figures,
        [
            Resource::Vgprs,
            Resource::AllocatedVgprs,
            Resource::Occupancy
        ]
    );

    let folder = Folder::with(&[("k.s", with_lds.as_bytes())]);
    assert!(folder.run("asm k.s").exits(0).contains("?/16"));
    let kernel = &folder.run("asm k.s --emit json").json(0)["objects"][0]["kernels"][0];
    assert!(
        kernel["fields"]
            .get("group_segment_fixed_size")
            .unwrap()
            .is_null()
    );
    assert_eq!(
        kernel["resources"]["unknown"],
        serde_json::json!(["lds_bytes", "occupancy"])
    );
}

#[test]
fn an_object_gets_0_for_a_hint_with_a_warning() {
    let source = Source::new("k.s", include_str!("../inputs/newest/prefetch-size.s"));
    let assembly = kdasm::assemble(&source, &Options::default(), &NoIncludes).unwrap();
    let found: Vec<_> = assembly
        .diagnostics()
        .iter()
        .map(|found| (found.code, found.severity))
        .collect();
    assert_eq!(found, [("depends-on-code", Severity::Warning)]);
    assert_eq!(
        assembly.object().kernels()[0]
            .launch()
            .get("inst_pref_size"),
        None
    );
}
