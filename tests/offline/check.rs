//! `check`, `fix` and `check_object`. Each rule's own examples are tested beside the rules.

use std::fmt::Write;
use std::path::Path;

use kdasm::{CheckOptions, CodeObject, Diagnostics, NoIncludes, Severity, Source};

use crate::support::{for_processor, snapshot};

const USER_SGPRS: &str = include_str!("../inputs/silent/v2-user-sgpr-count.s");
const UNDERCOUNT: &str = include_str!("../inputs/silent/vgpr-undercount.s");
const NO_KERNARG_SIZE: &str = include_str!("../inputs/silent/kernarg-size-zero.s");
const OVERLAP: &str = include_str!("../inputs/silent/args-overlap.s");
const LDS: &str = include_str!("../inputs/silent/lds-mismatch.s");

fn allowing(names: &[&str]) -> CheckOptions {
    let mut options = CheckOptions::default();
    options.allow = names.iter().map(ToString::to_string).collect();
    options
}

/// Leaves out what every short example would draw.
fn quiet() -> CheckOptions {
    allowing(&[
        "missing-metadata",
        "obsolete-version",
        "unstable-default",
        "local-kernel",
        "version-note",
        "isa-note",
        "unset-register",
    ])
}

fn codes(found: &Diagnostics) -> Vec<String> {
    found
        .iter()
        .map(|found| format!("{} {}", found.severity, found.code))
        .collect()
}

fn check(cpu: &str, text: &str) -> Vec<String> {
    codes(&kdasm::check(
        &Source::new("k.s", text),
        &for_processor(cpu),
        &NoIncludes,
        &quiet(),
    ))
}

fn fixed(cpu: &str, text: impl AsRef<[u8]>) -> Vec<u8> {
    let result = kdasm::fix(
        &Source::new("k.s", text.as_ref()),
        &for_processor(cpu),
        &NoIncludes,
        &quiet(),
    );
    result
        .rewrites
        .first()
        .map_or(text.as_ref(), |rewrite| rewrite.after.text())
        .to_vec()
}

fn descriptor(code: &str, lines: &str) -> String {
    format!(".p2align 8\nk:\n{code}\n.p2align 6\n.amdhsa_kernel k\n{lines}\n.end_amdhsa_kernel\n")
}

fn header(lines: &str, code: &str) -> String {
    format!(
        ".p2align 8\n.amdgpu_hsa_kernel k\nk:\n.amd_kernel_code_t\n{lines}\n.end_amd_kernel_code_t\n{code}\n"
    )
}

fn counts(vgprs: u32, sgprs: u32) -> String {
    format!(".amdhsa_next_free_vgpr {vgprs}\n.amdhsa_next_free_sgpr {sgprs}")
}

pub fn describe(found: &Diagnostics) -> String {
    let mut text = String::new();
    for diagnostic in found.iter() {
        writeln!(text, "{diagnostic}").unwrap();
        for label in diagnostic.labels.iter().chain(&diagnostic.trail) {
            let place = String::from_utf8_lossy(&label.source.text()[label.range.clone()]);
            writeln!(
                text,
                "{}",
                format!("    line {}, `{place}` {}", label.position().0, label.text).trim_end()
            )
            .unwrap();
        }
        text.extend(
            diagnostic
                .help
                .iter()
                .map(|help| format!("    help: {help}\n")),
        );
    }
    text
}

#[test]
fn the_reported_silent_mistakes_are_found() {
    let inputs = [
        ("v2-user-sgpr-count", "gfx803", USER_SGPRS),
        ("vgpr-undercount", "gfx900", UNDERCOUNT),
        ("kernarg-size-zero", "gfx906", NO_KERNARG_SIZE),
        ("args-overlap", "gfx906", OVERLAP),
        ("lds-mismatch", "gfx900", LDS),
    ];
    let report = |(name, cpu, text): (&str, &str, &str)| {
        describe(&kdasm::check(
            &Source::new(name, text),
            &for_processor(cpu),
            &NoIncludes,
            &CheckOptions::default(),
        ))
    };
    snapshot("check_silent_mistakes", &inputs.map(report).join("\n"));
}

#[test]
fn a_binary_gets_the_rules_that_need_no_source() {
    let report = |(cpu, text): (&str, &str)| {
        let elf = kdasm::assemble(&Source::new("k.s", text), &for_processor(cpu), &NoIncludes)
            .unwrap()
            .to_elf();
        describe(&kdasm::check_object(
            &CodeObject::parse(&elf).unwrap(),
            &CheckOptions::default(),
        ))
    };
    let inputs = [
        ("gfx803", USER_SGPRS),
        ("gfx900", UNDERCOUNT),
        ("gfx906", OVERLAP),
        ("gfx900", LDS),
    ];
    snapshot("check_binaries", &inputs.map(report).concat());
}

#[test]
fn registers_are_followed_through_symbols_and_macros() {
    let code = "base = 6\n.macro clear first\nv_mov_b32 v[\\first + 2], 0\n.endm\nclear base";
    let text = descriptor(code, &counts(8, 8));
    snapshot(
        "check_macro",
        &describe(&kdasm::check(
            &Source::new("k.s", text),
            &for_processor("gfx900"),
            &NoIncludes,
            &quiet(),
        )),
    );
}

#[test]
fn only_the_extras_in_use_are_counted() {
    let sixteen = |cpu, code| check(cpu, &header("granulated_wavefront_sgpr_count = 1", code));
    assert!(sixteen("gfx803", "s_mov_b32 s15, 0").is_empty());
    assert!(sixteen("gfx803", "s_mov_b32 s13, vcc_lo").is_empty());
    assert_eq!(
        sixteen("gfx803", "s_mov_b32 s14, vcc_lo"),
        ["error sgpr-overflow"]
    );
    assert_eq!(
        sixteen("gfx803", "s_mov_b32 flat_scratch_lo, s10"),
        ["error sgpr-overflow"]
    );
    assert!(sixteen("gfx700", "s_mov_b32 flat_scratch_lo, s10").is_empty());

    assert_eq!(
        check("gfx801", &header("is_xnack_enabled = 1", "s_mov_b32 s7, 0")),
        ["warning sgpr-overflow"]
    );

    let text = descriptor("s_mov_b32 s12, 0", &counts(4, 8));
    assert_eq!(check("gfx900", &text), ["error sgpr-overflow"]);
    assert_eq!(check("gfx900:xnack-", &text), ["warning understated-count"]);
}

#[test]
fn sgpr_counts_are_read_as_the_hardware_reads_them() {
    let text = header(
        "granulated_wavefront_sgpr_count = 2\nwavefront_sgpr_count = 32",
        "s_mov_b32 s31, 0",
    );
    assert_eq!(
        check("gfx803", &text),
        ["error granulated-count", "error sgpr-overflow"]
    );
    assert!(check("gfx900", &text).is_empty());
    assert!(check("gfx1030", &descriptor("s_mov_b32 s100, 0", &counts(4, 0))).is_empty());
}

#[test]
fn agprs_are_counted_in_their_own_file_or_after_the_vgprs() {
    let code = "v_accvgpr_write_b32 a7, v7";
    assert!(check("gfx908", &descriptor(code, &counts(8, 8))).is_empty());
    let unified = |vgprs, offset| {
        check(
            "gfx90a",
            &descriptor(
                code,
                &format!("{}\n.amdhsa_accum_offset {offset}", counts(vgprs, 8)),
            ),
        )
    };
    assert!(unified(16, 8).is_empty());
    assert_eq!(unified(8, 8), ["error agpr-overflow"]);
    assert_eq!(unified(16, 4), ["error vgpr-overflow"]);
    let no_agprs = descriptor(
        "v_mov_b32 v15, 0",
        &(counts(16, 8) + "\n.amdhsa_accum_offset 4"),
    );
    assert!(check("gfx90a", &no_agprs).is_empty());
}

#[test]
fn a_vgpr_count_must_not_lean_on_the_granule_of_32_lanes() {
    let declaring = |vgprs| check("gfx1030", &descriptor("v_mov_b32 v7, 0", &counts(vgprs, 8)));
    assert_eq!(declaring(4), ["error vgpr-overflow"]);
    assert_eq!(declaring(5), ["warning understated-count"]);
}

#[test]
fn counts_that_limit_occupancy_need_not_match_the_metadata() {
    let clean = LDS.replace("2048", "0");
    let declaring = |vgprs, sgprs| {
        check(
            "gfx900",
            &clean
                .replace("free_vgpr 4", &format!("free_vgpr {vgprs}"))
                .replace("free_sgpr 8", &format!("free_sgpr {sgprs}")),
        )
    };
    assert!(declaring(85, 96).is_empty());
    assert_eq!(declaring(84, 8), ["warning register-count"]);
    assert_eq!(declaring(4, 40), ["warning register-count"]);
}

/// Metadata for the kernel of `descriptor`, with more keys.
fn metadata(keys: &str) -> String {
    format!(
        ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n- {{.name: k, .symbol: k.kd, \
         .kernarg_segment_size: 8, .kernarg_segment_align: 8, .group_segment_fixed_size: 0, \
         .private_segment_fixed_size: 0, .max_flat_workgroup_size: 64, .sgpr_count: 8, {keys}}}\n\
         .end_amdgpu_metadata\n"
    )
}

fn described(code: &str, lines: &str, keys: &str) -> String {
    let lines = format!("{lines}\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_kernarg_size 8");
    descriptor(code, &lines) + &metadata(keys)
}

const ONE_VALUE: &str = ".args: [{.offset: 0, .size: 8, .value_kind: by_value}]";

#[test]
fn all_the_vgprs_that_a_wave_can_name_limit_occupancy_too() {
    let keys = format!(".wavefront_size: 32, .vgpr_count: 2, {ONE_VALUE}");
    let declaring = |vgprs| check("gfx1030", &described("s_endpgm", &counts(vgprs, 8), &keys));
    assert!(declaring(256).is_empty());
    assert_eq!(declaring(248), ["warning register-count"]);
}

#[test]
fn the_agpr_count_lies_between_the_code_and_the_allocation() {
    let stating = |offset: &str, agprs: u32| {
        let keys =
            format!(".wavefront_size: 64, .vgpr_count: 16, .agpr_count: {agprs}, {ONE_VALUE}");
        described(
            "v_accvgpr_write_b32 a5, v0",
            &(counts(16, 8) + offset),
            &keys,
        )
    };
    for (cpu, offset, allocated) in [
        ("gfx90a", "\n.amdhsa_accum_offset 4", 12),
        ("gfx908", "", 16),
    ] {
        for agprs in [6, allocated] {
            assert!(check(cpu, &stating(offset, agprs)).is_empty());
        }
        for agprs in [5, allocated + 1] {
            assert_eq!(
                check(cpu, &stating(offset, agprs)),
                ["warning register-count"]
            );
        }
        assert_eq!(
            fixed(cpu, stating(offset, 0)),
            stating(offset, 6).as_bytes()
        );
    }
}

#[test]
fn only_a_pointer_into_lds_is_in_the_local_address_space() {
    let taking = |kind: &str| {
        let keys = format!(
            ".wavefront_size: 64, .vgpr_count: 4, .args: [{{.offset: 0, .size: 8, .value_kind: {kind}}}]"
        );
        check("gfx900", &described("s_endpgm", &counts(4, 8), &keys))
    };
    for sound in [
        "global_buffer",
        "dynamic_shared_pointer, .address_space: local",
    ] {
        assert!(taking(sound).is_empty());
    }
    for wrong in [
        "global_buffer, .address_space: local",
        "dynamic_shared_pointer, .address_space: global",
        "dynamic_shared_pointer",
    ] {
        assert_eq!(taking(wrong), ["error argument-space"]);
    }
}

#[test]
fn each_kernel_answers_for_its_own_code() {
    let second = descriptor("v_mov_b32 v40, 0", &counts(41, 8))
        .replace("k:", "other:")
        .replace(" k\n", " other\n");
    assert!(
        check(
            "gfx900",
            &(descriptor("v_mov_b32 v3, 0", &counts(4, 8)) + &second)
        )
        .is_empty()
    );
}

#[test]
fn alignment_is_an_error_only_when_it_is_certainly_wrong() {
    let aligned = descriptor("s_endpgm", &counts(4, 8));
    let after = |text: &str| aligned.replace("k:", &format!("{text}\nk:"));
    assert_eq!(
        check("gfx900", &after(".long 0")),
        ["error misaligned-kernel"]
    );
    assert_eq!(
        check("gfx900", &after("s_nop 0")),
        ["warning misaligned-kernel"]
    );
    assert_eq!(
        fixed("gfx900", after(".long 0")),
        after(".long 0\n.p2align 8").as_bytes()
    );
}

#[test]
fn v3_is_obsolete_only_where_the_source_or_an_option_insists_on_it() {
    let found = |target: &str, version| {
        let (mut options, text) = (
            for_processor("gfx900"),
            LDS.replace("2048", "0").replace("[1, 1]", "[1, 0]"),
        );
        options.code_object_version = version;
        codes(&kdasm::check(
            &Source::new("k.s", [target, &text].concat()),
            &options,
            &NoIncludes,
            &allowing(&["unset-register"]),
        ))
    };
    assert!(found("", None).is_empty());
    assert_eq!(found("", Some(3)), ["warning obsolete-version"]);
    assert_eq!(
        found(".amdgcn_target \"amdgcn-amd-amdhsa--gfx900+xnack\"\n", None),
        ["warning obsolete-version"]
    );
}

#[test]
fn a_rule_is_allowed_by_option_or_on_any_line_that_it_shows() {
    let source = Source::new("k.s", LDS);
    assert_eq!(
        kdasm::check(
            &source,
            &for_processor("gfx900"),
            &NoIncludes,
            &allowing(&["lds-size", "unset-register"])
        )
        .worst(),
        None
    );
    let commented = |line: &str, comment: &str| {
        check("gfx900", &LDS.replace(line, &format!("{line} {comment}")))
    };
    assert!(
        commented(
            "2048",
            "# kdasm-allow: wave-size, lds-size as the launch adds it"
        )
        .is_empty()
    );
    assert!(commented(".amdhsa_kernel probe", "; kdasm-allow: lds-size").is_empty());
    assert_eq!(
        commented("s_endpgm", "; kdasm-allow: lds-size"),
        ["error lds-size"]
    );
    assert_eq!(
        commented("2048", "; kdasm-allow: lds_size"),
        ["error lds-size", "warning unknown-rule"]
    );

    assert_eq!(
        check("gfx803", &header("priority = 5", "")),
        ["error truncated-value"]
    );
    assert!(
        check(
            "gfx803",
            &header("priority = 5 // kdasm-allow: truncated-value", "")
        )
        .is_empty()
    );
    assert_eq!(
        check(
            "gfx803",
            &header("nonsense = 5 // kdasm-allow: unknown-field", "")
        ),
        ["error unknown-field"]
    );
}

#[test]
fn allowed_findings_do_not_crowd_out_the_rest() {
    let kernel = |index| header("", "").replace(" k\nk:", &format!(" k{index}\nk{index}:"));
    let text = (0..500).map(kernel).collect::<String>() + &header("user_sgpr_count = 2", "");
    let found = kdasm::check(
        &Source::new("k.s", text),
        &for_processor("gfx803"),
        &NoIncludes,
        &quiet(),
    );
    assert_eq!(
        (codes(&found), found.omitted()),
        (vec!["warning unused-user-sgprs".to_owned()], 0)
    );
}

#[test]
fn fixes_follow_one_another_until_the_file_is_clean() {
    let expected = UNDERCOUNT
        .replace("free_vgpr 4", "free_vgpr 22")
        .replace("vgpr_count: 4", "vgpr_count: 22");
    assert_eq!(fixed("gfx900", UNDERCOUNT), expected.as_bytes());
    assert!(check("gfx900", &expected).is_empty());

    let text = header("  workitem_vgpr_count = 0x8 ; plain", "v_mov_b32 v16, 0");
    let expected = header(
        "  workitem_vgpr_count = 0x11 ; plain\n  granulated_workitem_vgpr_count = 4",
        "v_mov_b32 v16, 0",
    );
    assert_eq!(fixed("gfx803", text), expected.as_bytes());
}

#[test]
fn a_fix_keeps_the_file_s_line_breaks_and_encoding() {
    let untidy = |text: &str| {
        [
            b"\xef\xbb\xbf; caf\xe9\r\n",
            text.trim_end().replace('\n', "\r\n").as_bytes(),
        ]
        .concat()
    };
    let expected = NO_KERNARG_SIZE.replace("ptr 1\n", "ptr 1\n  .amdhsa_kernarg_size 24\n");
    assert_eq!(fixed("gfx906", untidy(NO_KERNARG_SIZE)), untidy(&expected));
}

#[test]
fn what_is_not_certain_is_not_fixed() {
    let code = "v_mov_b32 v9, 0";
    let computed = descriptor(
        code,
        ".amdhsa_next_free_vgpr 2 * 2\n.amdhsa_next_free_sgpr 8",
    );
    let in_macro = format!(
        ".macro kernel\n{}.endm\nkernel\n",
        descriptor(code, &counts(4, 8))
    );
    let impossible = descriptor("s_mov_b32 s103, 0", &counts(4, 8));
    for text in [&computed, &in_macro, &impossible, LDS, OVERLAP] {
        assert!(
            check("gfx900", text)
                .iter()
                .any(|found| found.starts_with("error")),
            "{text}"
        );
        assert_eq!(fixed("gfx900", text), text.as_bytes());
    }
}

#[test]
fn a_fix_lands_in_the_include_that_holds_the_value() {
    let loader = |path: &Path| {
        Ok(Source::new(
            path,
            header("enable_sgpr_queue_ptr = 1\nuser_sgpr_count = 0", ""),
        ))
    };
    let result = kdasm::fix(
        &Source::new("k.s", ".include \"header.inc\"\n"),
        &for_processor("gfx803"),
        &loader,
        &quiet(),
    );
    let [rewrite] = &result.rewrites[..] else {
        panic!("{:?}", result.rewrites)
    };
    assert_eq!(rewrite.after.path(), "header.inc");
    assert_eq!(
        rewrite.after.text(),
        header("enable_sgpr_queue_ptr = 1\nuser_sgpr_count = 2", "").as_bytes()
    );
    assert!(result.diagnostics.worst() < Some(Severity::Warning));
}

#[test]
fn a_diagnostic_carries_its_fix_with_the_file_s_line_breaks() {
    let fix_for = |settings: &str| {
        let text = format!(
            ".amd_kernel_code_t\r\n  enable_sgpr_kernarg_segment_ptr = 1\r\n{settings}.end_amd_kernel_code_t\r\n"
        );
        let source = Source::new("k.s", text.as_str());
        let diagnostics = kdasm::check(&source, &for_processor("gfx803"), &NoIncludes, &quiet());
        let diagnostic = diagnostics
            .iter()
            .find(|it| it.code == "user-sgpr-count")
            .unwrap();
        let [edit] = &diagnostic.fix[..] else {
            panic!("{diagnostics}")
        };
        let replacement = String::from_utf8(edit.replacement.clone()).unwrap();
        (text[edit.range.clone()].to_owned(), replacement)
    };
    assert_eq!(
        fix_for("  user_sgpr_count = 1\r\n"),
        ("1".into(), "2".into())
    );
    assert_eq!(fix_for(""), ("".into(), "\r\n  user_sgpr_count = 2".into()));
}
