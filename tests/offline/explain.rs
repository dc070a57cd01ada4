//! `explain`, for each kind of topic.

use kdasm::{TopicKind, explain, explanations};

use crate::support::snapshot;

#[test]
fn each_kind_of_topic() {
    let topics = [
        "compute_pgm_rsrc1_float_mode",
        "amd_code_version_minor",
        "max_scratch_backing_memory_byte_size",
        "user_sgpr_count",
        ".amdhsa_accum_offset",
        ".hsa_code_object_isa",
        ".value_kind",
        "gfx90a",
        "undefined-symbol",
        "user-sgpr-count",
    ];
    snapshot(
        "explain-topics",
        &topics
            .map(|topic| format!("$ {topic}\n{}", explain(topic).unwrap()))
            .join("\n"),
    );
}

#[test]
fn any_name_finds_a_topic() {
    for (other, usual) in [
        ("next_free_vgpr", ".amdhsa_next_free_vgpr"),
        ("amdhsa_next_free_vgpr", ".amdhsa_next_free_vgpr"),
        ("compute_pgm_rsrc1_ieee_mode", "enable_ieee_mode"),
        (".end_amdhsa_kernel", ".amdhsa_kernel"),
        (".EQU", ".set"),
        (".cfi_startproc", ".loc"),
        ("NumVGPRs", ".vgpr_count"),
        ("vgpr_count", ".vgpr_count"),
        (".kernel.vgpr_count", ".amdgcn.next_free_vgpr"),
        ("Fiji", "gfx803"),
        ("gfx90a:xnack+", "gfx90a"),
    ] {
        assert_eq!(explain(other).unwrap(), explain(usual).unwrap(), "{other}");
    }
}

#[test]
fn an_unknown_topic_gets_a_suggestion() {
    let refusal = |topic| explain(topic).unwrap_err().to_string();
    assert_eq!(
        refusal("is_prt64"),
        "nothing is called `is_prt64`; did you mean `is_ptr64`?"
    );
    assert!(refusal("\x1b[2J").starts_with(r"nothing is called `\u{1b}[2J`; name a field"));
}

#[test]
fn an_explanation_has_only_the_facts_that_apply() {
    let directive = &explanations(".endm").unwrap()[0];
    assert_eq!(directive.kind, TopicKind::Directive);
    assert_eq!(directive.summary, "Ends a macro's definition.");
    let labels: Vec<_> = directive.facts.iter().map(|(label, _)| *label).collect();
    assert_eq!(labels, ["Also", "Releases"]);
    assert_eq!(directive.facts[0].1, "`.endmacro`");
}

#[test]
fn the_explanation_of_a_rule_has_its_examples() {
    let rule = &explanations("lds-size").unwrap()[0];
    assert_eq!(rule.kind, TopicKind::Rule);
    let headings: Vec<_> = rule.examples.iter().map(|(heading, _)| *heading).collect();
    assert_eq!(headings, ["Reported", "Mended"]);
    assert_eq!(rule.to_string(), explain("lds-size").unwrap());
}
