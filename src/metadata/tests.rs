//! The expected bytes and texts are llvm-mc's.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::diagnostic::Mistake;
use crate::source::Extent;
use crate::spec::Key;

const KERNEL: &str = "\
---
amdhsa.version: [1, 1]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 4
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 4
    .max_flat_workgroup_size: 64
    .args:
      - { .name: a, .offset: 0, .size: 4, .value_kind: by_value }
...
";

const LAX_V2: &str = "\
    { Version: [ 1, 0 ],
        Kernels:
  - { Name: k, SymbolName: 'k@kd', Language: OpenCL C,
      Attrs:
        { ReqdWorkGroupSize: [ 0x40, 1, 1 ] }
      Args:
      - { Name: N , Size: 4, Align: 4, ValueKind: ByValue, ValueType: I32, AccQual: Default, IsConst: no }
      - { Size: 010, Align: 8, ValueKind: GlobalBuffer, TypeName: 'float*', IsConst: yes }
    }
}
";

const NORMAL_V2: &str = "\
---
Version:         [ 1, 0 ]
Kernels:
  - Name:            k
    SymbolName:      'k@kd'
    Language:        OpenCL C
    Attrs:
      ReqdWorkGroupSize: [ 64, 1, 1 ]
    Args:
      - Name:            N
        Size:            4
        Align:           4
        ValueKind:       ByValue
        AccQual:         Default
      - TypeName:        'float*'
        Size:            8
        Align:           8
        ValueKind:       GlobalBuffer
        IsConst:         true
    CodeProps:
      KernargSegmentSize: 0
      GroupSegmentFixedSize: 0
      PrivateSegmentFixedSize: 0
      KernargSegmentAlign: 0
      WavefrontSize:   0
...
";

fn llvm(release: u8) -> Release {
    release.to_string().parse().unwrap()
}

fn encode(schema: Schema, yaml: &[u8], release: Release) -> Result<Vec<u8>, Vec<Mistake>> {
    Document::parse(schema, yaml, release).into_payload()
}

fn as_json(node: &Node) -> serde_json::Value {
    serde_json::to_value(node).unwrap()
}

/// The encoding of a value under a key that the schema lacks.
fn encoded(value: &str, release: u8) -> Vec<u8> {
    let yaml = format!("amdhsa.version: [1, 1]\namdhsa.kernels: []\nz: {value}\n");
    let payload = encode(Schema::Modern, yaml.as_bytes(), llvm(release)).unwrap();
    payload.split_once_str(b"\xa1z").unwrap().1.to_vec()
}

/// Each mistake as `place | message | help`.
fn mistakes(schema: Schema, yaml: &str, release: u8) -> Vec<String> {
    let text = without_comments(yaml.as_bytes());
    let describe = |mistake: Mistake| {
        let place = text[mistake.labels[0].0].as_bstr();
        format!(
            "{place} | {} | {}",
            mistake.message,
            mistake.help.unwrap_or_default()
        )
    };
    encode(schema, &text, llvm(release))
        .unwrap_err()
        .into_iter()
        .map(describe)
        .collect()
}

#[test]
fn scalars_are_typed_as_llvm_mc_types_them() {
    let cases: &[(&str, u8, &[u8])] = &[
        ("010", 14, b"\x08"),
        ("\"0x100\"", 14, b"\xcd\x01\x00"),
        ("-33", 14, b"\xd0\xdf"),
        ("n", 14, b"\xc2"),
        ("n", 22, b"\xa1n"),
        ("!str n", 14, b"\xa1n"),
        ("!!str 1", 14, b"\x01"),
        ("08", 14, b"\xc0"),
        ("+1", 22, b"\xca\x3f\x80\0\0"),
        ("0x1.8p1", 22, b"\xca\x40\x40\0\0"),
        ("''", 22, b"\xcb\0\0\0\0\0\0\0\0"),
        ("", 14, b"\x90"),
        ("null", 14, b"\xa4null"),
        ("a\n  b", 14, b"\xa5a\n  b"),
        ("a\n  b", 22, b"\xa3a b"),
        ("'it''s'", 14, b"\xa4it's"),
        ("\"\\xe9\\n\"", 14, b"\xa3\xc3\xa9\n"),
        ("|\n  a\n   b", 14, b"\xa5a\n b\n"),
        (
            "{b: 1, 2: 2, -1: 3, true: 4, a: 5}",
            14,
            b"\x85\xff\x03\x02\x02\xc3\x04\xa1a\x05\xa1b\x01",
        ),
        ("{a: 1, a: 2}", 14, b"\x81\xa1a\x02"),
    ];
    for (value, release, bytes) in cases {
        assert_eq!(
            encoded(value, *release).as_bstr(),
            bytes.as_bstr(),
            "{value} in LLVM {release}"
        );
    }
}

#[test]
fn lax_flow_style_becomes_the_normal_v2_note() {
    assert_eq!(
        encode(Schema::V2, LAX_V2.as_bytes(), llvm(14))
            .unwrap()
            .as_bstr(),
        NORMAL_V2
    );
    assert_eq!(
        print(Schema::V2, NORMAL_V2.as_bytes(), llvm(14)).unwrap(),
        NORMAL_V2
    );
    assert_eq!(print(Schema::V2, LAX_V2.as_bytes(), llvm(14)), None);
}

#[test]
fn line_breaks_tabs_and_comments_change_nothing() {
    for (schema, yaml) in [
        (Schema::Modern, KERNEL),
        (Schema::V2, LAX_V2),
        (Schema::V2, NORMAL_V2),
    ] {
        let payload = |text: &[u8]| encode(schema, &without_comments(text), llvm(14)).unwrap();
        let clean = yaml.as_bytes();
        for line_end in [
            &b"\r\n"[..],
            b"\r",
            b"\t; caf\xe9: [\n",
            b" // '\n",
            b" # {\n\n",
        ] {
            assert_eq!(payload(&clean.replace("\n", line_end)), payload(clean));
        }
        assert_eq!(
            payload(&clean.replace(": ", ":\t").replace("\n  ", "\n\t\t")),
            payload(clean)
        );
        assert_eq!(payload(clean.trim_ascii_end()), payload(clean));
    }
}

#[test]
fn all_schema_mistakes_are_reported_at_their_places() {
    let yaml = KERNEL
        .replace(".name: a", ".name: n")
        .replace("    .max_flat_workgroup_size: 64\n", "")
        .replace(".sgpr_count", ".sgpr_cuont")
        .replace("by_value", "ByValue");
    assert_eq!(
        mistakes(Schema::Modern, &yaml, 14),
        [
            ".name: k | kernel `k` lacks `.max_flat_workgroup_size` | add it: it has no default",
            ".sgpr_cuont | `.sgpr_cuont` is not a key of a kernel | did you mean `.sgpr_count`?",
            "n | `.name` must be a string, but `n` reads as a boolean | write `!str n`; quotes alone make no difference",
            "ByValue | `ByValue` is not a value of `.value_kind` | did you mean `by_value`?",
        ]
    );
    assert_eq!(
        mistakes(
            Schema::V2,
            &LAX_V2.replace("Align: 4", "Allign: 4").replace("010", "-1"),
            14
        ),
        [
            "Allign | `Allign` is not a key of an argument | did you mean `Align`?",
            "-1 | `Size` must be an integer from 0 to 4294967295, but it is `-1` | ",
        ]
    );
}

#[test]
fn one_reading_gives_the_version_the_payload_and_the_tree() {
    let document = Document::parse(Schema::Modern, KERNEL.as_bytes(), llvm(22));
    assert_eq!(document.version(), Some(4));
    for (schema, yaml) in [
        (Schema::Modern, KERNEL),
        (Schema::V2, LAX_V2),
        (Schema::CodeObject, LAX_V2),
    ] {
        let parse = || Document::parse(schema, yaml.as_bytes(), llvm(14));
        let (payload, tree) = parse().into_payload_and_tree().unwrap();
        assert_eq!(payload, parse().into_payload().unwrap());
        let tree = tree.unwrap();
        let name = tree.items_of(Key::KERNELS)[0].get(Key::NAME).unwrap();
        assert_eq!(&yaml.as_bytes()[name.at], b"k");
    }
}

#[test]
fn the_other_booleans_excuse_a_block_only_if_they_leave_no_mistake() {
    let yaml = KERNEL.replace(".name: a", ".name: n");
    let mut document = Document::parse(Schema::Modern, yaml.as_bytes(), llvm(14));
    assert_eq!(document.accept_other_booleans().len(), 1);
    assert!(document.into_payload().unwrap().contains_str(b"\xa1n"));

    let yaml = yaml.replace("by_value", "ByValue");
    let mut document = Document::parse(Schema::Modern, yaml.as_bytes(), llvm(14));
    assert!(document.accept_other_booleans().is_empty());
    assert_eq!(document.into_payload().unwrap_err().len(), 2);
}

#[test]
fn keys_that_llvm_mc_does_not_check_take_any_value() {
    let yaml = KERNEL
        .replace("    .args:", "    .agpr_count: many\n    .args:")
        .replace("amdhsa.kernels:", "amdhsa.target: [1]\namdhsa.kernels:");
    assert!(encode(Schema::Modern, yaml.as_bytes(), llvm(22)).is_ok());
}

#[test]
fn syntax_errors_name_their_cause() {
    let cases = [
        (
            "a: 1\n  b: 2\n",
            "b | the key `b` reads as part of the value before it | indent it",
        ),
        (
            "{ a: 1\n b: 2 }\n",
            "b | the key `b` reads as part of the value before it | put a `,`",
        ),
        (
            "a:\n    - [1]\n\t- [2]\n",
            "this line is indented with a tab",
        ),
        ("  ---\n  a: 1\n", "must not be indented"),
        ("a: 'b;c'\n", "start a comment even in single quotes"),
        ("a: 'b;c'\nd: 'e'\n", "'b | this string is never closed"),
        ("a: [1, 2\n...\n", "[ | this bracket is never closed"),
        ("a: 1\n/* b */\nc: 2\n", "is no comment in metadata"),
        ("a: 1\na: 2\n", "`a` is given twice"),
        ("a: *b\n", "cannot hold aliases"),
        (&"[".repeat(100_000), "levels of nesting"),
        (&"- ".repeat(100_000), "levels of nesting"),
    ];
    for (yaml, cause) in cases {
        let found = mistakes(Schema::Modern, yaml, 22);
        assert!(
            found.len() == 1 && found[0].contains(cause),
            "{cause}: {found:?}"
        );
    }
}

#[test]
fn pal_registers_are_numbered_and_always_present() {
    let registers = |yaml: &str| {
        let payload = encode(Schema::Pal, yaml.as_bytes(), llvm(14)).unwrap();
        as_json(&decode(Schema::Pal, &payload).unwrap())["amdpal.pipelines"][0][".registers"]
            .clone()
    };
    assert_eq!(
        registers("amdpal.pipelines:\n- .registers:\n    0x2c0a (NAME): 5\n"),
        json!({"11274": 5})
    );
    assert_eq!(registers("amdpal.version: [2, 6]\n"), json!({}));
}

#[test]
fn older_forms_take_the_shape_of_v3() {
    let modern = |schema, yaml: &str| {
        let modern = modernize(&read_yaml(yaml.as_bytes(), llvm(14)).unwrap(), schema);
        let kernel = as_json(&modern.tree)["amdhsa.kernels"][0].clone();
        (kernel, json!(modern.left_out))
    };
    let kernel = json!({
        ".name": "k", ".symbol": "k.kd", ".language": "OpenCL C", ".reqd_workgroup_size": [64, 1, 1],
        ".args": [
            {".name": "N", ".size": 4, ".offset": 0, ".value_kind": "by_value", ".value_type": "i32", ".is_const": false},
            {".size": 8, ".offset": 8, ".value_kind": "global_buffer", ".type_name": "float*", ".is_const": true},
        ],
    });
    assert_eq!(modern(Schema::V2, LAX_V2), (kernel, json!([])));

    let in_macro = r"Kernels: [{ Name: \name, Args: [{Size: \size, Align: 4}, {Size: 4, Align: 4}],
        CodeProps: {WavefrontSize: 6, IsXNACKEnabled: true}, DebugProps: {ReservedNumVGPRs: 0} }]";
    let kernel = json!({
        ".name": r"\name", ".symbol": r"\name\().kd", ".wavefront_size": 64,
        ".args": [{".size": r"\size", ".offset": 0}, {".size": 4}],
    });
    assert_eq!(
        modern(Schema::CodeObject, in_macro),
        (kernel, json!(["IsXNACKEnabled"]))
    );

    let runtime =
        "amd.Kernels: [{amd.Args: [{amd.ArgKind: 7, amd.ArgAccQual: 0}], amd.KernelIndex: 1}]";
    let kernel = json!({".args": [{".value_kind": "hidden_global_offset_x"}]});
    assert_eq!(
        modern(Schema::Runtime, runtime),
        (kernel, json!(["amd.KernelIndex"]))
    );
}

#[test]
fn a_scalar_s_place_covers_its_tag_and_quotes() {
    let root = read_yaml(b"a: !str 'b' # c", llvm(22)).unwrap();
    assert_eq!(root.named("a").unwrap().at, Extent::new(3, 11));
}

fn damaged(bytes: &[u8], changes: &[(prop::sample::Index, u8)]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for (index, byte) in changes {
        *index.get_mut(&mut bytes) = *byte;
    }
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_string_survives_spelling_and_printing(
        text in "[ -~\t\n\x1b\x7f\u{85}é]{0,8}|n|off|[0-9.ex+-]{1,4}|\\.end_amdgpu_metadata|---|\\.\\.\\.",
        release in 13..=22_u8,
    ) {
        let spelling = string_scalar(text.as_bytes());
        let yaml = KERNEL
            .replace(".name: k", &format!(".name: {spelling}"))
            .replace(".name: a", &format!(".name: {spelling}"));
        let payload = encode(
            Schema::Modern,
            &without_comments(yaml.as_bytes()),
            llvm(release),
        )
        .unwrap();
        let kernel = &as_json(&decode(Schema::Modern, &payload).unwrap())["amdhsa.kernels"][0];
        prop_assert_eq!(&kernel[".name"], &text);
        prop_assert_eq!(&kernel[".args"][0][".name"], &text);
        prop_assert!(print(Schema::Modern, &payload, llvm(release)).is_some());

        let yaml = LAX_V2.replace("Name: k", &format!("Name: {spelling}"));
        let payload = encode(Schema::V2, &without_comments(yaml.as_bytes()), llvm(14)).unwrap();
        prop_assert!(print(Schema::V2, &payload, llvm(14)).is_some());
    }

    #[test]
    fn damaged_yaml_is_read_or_refused_at_a_place_in_it(
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"-:,[]{}'\"\\!&|>#\n\r\t \xff"[..])), 1..6),
    ) {
        for (schema, yaml) in [
            (Schema::Modern, KERNEL),
            (Schema::Pal, KERNEL),
            (Schema::V2, LAX_V2),
        ] {
            let yaml = damaged(yaml.as_bytes(), &changes);
            match encode(schema, &yaml, llvm(22)) {
                Ok(payload) => prop_assert!(decode(schema, &payload).is_some()),
                Err(mistakes) => prop_assert!(
                    mistakes
                        .iter()
                        .all(|mistake| mistake.labels[0].0.end() <= yaml.len())
                ),
            }
        }
    }

    #[test]
    fn a_damaged_note_is_printed_faithfully_or_not_at_all(changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..3)) {
        let payload = damaged(
            &encode(Schema::Modern, KERNEL.as_bytes(), llvm(22)).unwrap(),
            &changes,
        );
        if let Some(text) = print(Schema::Modern, &payload, llvm(22)) {
            prop_assert_eq!(
                encode(Schema::Modern, text.as_bytes(), llvm(22)).unwrap(),
                payload
            );
        }
    }
}
