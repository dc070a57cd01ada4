//! The formatter: its layout, what it leaves alone, and that it is stable.

use bstr::{BString, ByteSlice};
use kdasm::{FormatOptions, Indent, Source};
use proptest::prelude::*;

use crate::command::Folder;
use crate::support::{seeded, snapshot};

const UNTIDY: &str = include_str!("../inputs/untidy.s");
const HAND_LAID_OUT: &str = include_str!("../inputs/hand-laid-out.s");

/// Also checks that formatting again changes nothing.
#[track_caller]
fn formatted_with(text: impl AsRef<[u8]>, options: &FormatOptions) -> BString {
    let format =
        |text: &[u8]| BString::from(kdasm::format(&Source::new("k.s", text), options).unwrap());
    let once = format(text.as_ref());
    assert_eq!(format(&once), once, "not stable");
    once
}

#[track_caller]
fn formatted(text: impl AsRef<[u8]>) -> BString {
    formatted_with(text, &FormatOptions::default())
}

fn settings(indent: Option<Indent>, flush_instructions: Option<bool>) -> FormatOptions {
    let mut options = FormatOptions::default();
    options.indent = indent;
    options.flush_instructions = flush_instructions;
    options
}

#[test]
fn layout() {
    snapshot("format-layout", formatted(UNTIDY).to_str().unwrap());
}

#[test]
fn operands_get_regular_spacing() {
    for (written, spaced) in [
        ("x=-a- -b*( c+1 )", "x = -a - -b * (c + 1)"),
        ("x = ! a!b", "x = !a ! b"),
        ("x = max (a,[ b ])&1", "x = max(a, [b]) & 1"),
        ("x = ' '+';'", "x = ' ' + ';'"),
        ("x = 1e+2+0x1e+2", "x = 1e+2 + 0x1e + 2"),
        (".SET\tx ,f@rel32@lo+4", ".SET x, f@rel32@lo + 4"),
        (
            ".section .a-b,#alloc,#write",
            ".section .a-b, #alloc, #write",
        ),
        ("a:.ascii \"x,y\\n\"\"z\"", "a: .ascii \"x,y\\n\" \"z\""),
        (
            ".amdhsa_kernel\tk\n.amdhsa_x\t(1+2)",
            ".amdhsa_kernel k\n    .amdhsa_x (1 + 2)",
        ),
    ] {
        assert_eq!(formatted(written), format!("{spaced}\n"));
    }
}

#[test]
fn blanks_that_may_mean_something_stay() {
    for text in [
        "    m 1 -2,3\n    m 1 - 2\n",
        ".macro m a b ,c=1+2\n    x=\\a+1\n    y=a&b\n    .long a&&b\n.endm\n",
        ".irp x,1 -2\n.endr\n.ifc a+b,a + b\n.endif\n",
        ".macro v_all a:vararg\n.endm\n    v_all 1   // one\n    v_all 2  \n",
        "    included 1   // may be vararg\n",
        ".macro .size a b\n.endm\n.size a,1 -2\n",
        "x=1+/* one */2\n.set  y,(\n",
        "  #define TWO \\\n  x=1 \\\n y=2\n",
        "    .ascii \"one  \n  x=1\n  two\"\n",
        "  /* a\n x=1\n */\n",
        ".end\n  x=1",
        "  // kdasm-fmt: off\n  x=1\n  ; kdasm-fmt: on\n",
        ".amdgpu_metadata  \n a:   1  \n\n  \n.if:  2\n.end_amdgpu_metadata\n",
        ".amdgpu_metadata\na: |\n b\n   .end_amdgpu_metadata\n",
        ".amdgpu_code_object_metadata\na: 1\n   .end_amdgpu_code_object_metadata\n",
    ] {
        assert_eq!(formatted(text), text);
    }
}

#[test]
fn a_file_laid_out_by_hand_stays() {
    assert_eq!(formatted(HAND_LAID_OUT), HAND_LAID_OUT);
}

#[test]
fn what_the_first_release_wrote_stays() {
    for text in [
        include_str!("../inputs/formatted-by-0.1/untidy.s"),
        include_str!("../inputs/formatted-by-0.1/hand-laid-out.s"),
        include_str!("../inputs/formatted-by-0.1/columns.s"),
    ] {
        assert_eq!(formatted(text), text);
    }
}

#[test]
fn chosen_columns_stay() {
    for text in [
        ".set a,     1\n.set a_very_long_name, 2\n.set bcd,   3\n",
        ".set a    , 1\n.set bcd  , 2\n",
        ".set a,\t1\n.set bcd,\t2\n",
        "    .long   1,  20\n    .long 300,   4\n",
        "a       = 1\nbcd     = 2\n\ne       = 3\n",
        "a = 1\nbc = 2\ndef = 3\nghij = 4\n",
        "    s_nop 0       ; a\n    s_endpgm      ; b\n",
        "    s_nop 0 ; a\n    s_nop 10 ; b\n    s_nop 0 ; c\n    s_nop 10 ; d\n",
        "    s_nop 0    ; a\n    s_nop 10    ; b\n    s_nop 0    ; c\n    s_nop 10    ; d\n",
        "    s_nop 0\t; a\n    s_nop 10;\n",
        &"x = x+1\n".repeat(8),
    ] {
        assert_eq!(formatted(text), text);
    }
}

#[test]
fn chosen_indentation_stays() {
    for text in [
        "k:\n  s_nop 0\n  s_nop 1\n  .if 1\n    s_nop 2\n  .endif\n  s_endpgm\n",
        "\t.text\n\t.p2align 8\nk:\n\ts_endpgm\n",
        "k:\n    s_nop 0\n    loop:\n        s_nop 1\n        s_nop 2\n    s_nop 3\n    s_endpgm\n",
        "    s_nop 0\n   _v_add v0\n    s_nop 1\n",
        "static_assert(1)\n",
        &"s_nop 0\n".repeat(32),
        &format!(".if 1\n{}.endif\n", "x = 1\n".repeat(32)),
    ] {
        assert_eq!(formatted(text), text);
    }
}

#[test]
fn slips_are_brought_into_line_with_the_file() {
    for (written, mended) in [
        (".set a,   1\n.set b, 2\n", ".set a, 1\n.set b, 2\n"),
        (".set a ,1\n.set b ,2\n", ".set a, 1\n.set b, 2\n"),
        (
            "a     = 1\nb     = 2\nc=3\n",
            "a     = 1\nb     = 2\nc     = 3\n",
        ),
        (
            "    s_nop 0    ; a\n    s_nop 1    ; b\n    s_nop 2 ; c\n",
            "    s_nop 0    ; a\n    s_nop 1    ; b\n    s_nop 2    ; c\n",
        ),
        (
            "  a\n  b\n  c\n     d\ns_endpgm\n",
            "  a\n  b\n  c\n  d\n  s_endpgm\n",
        ),
        ("   a = 1\n   _v_add v0\n", "    a = 1\n    _v_add v0\n"),
        (
            ".if 1\n        a\n        .if 1\n; c\n.endif\n.endif\n",
            ".if 1\n        a\n        .if 1\n                ; c\n        .endif\n.endif\n",
        ),
        ("\ta\n\tb\n\tc\n d\n", "\ta\n\tb\n\tc\n\td\n"),
        (
            "\t\ta = 1\n\t\tb = 2\n\tc = 3\n",
            "        a = 1\n        b = 2\nc = 3\n",
        ),
    ] {
        assert_eq!(formatted(written), mended);
    }
}

#[test]
fn preprocessor_lines_stay() {
    for lines in [
        "#define LOAD(to,from)  \\\n  x=to+1   \\\n\t.long  to,from\n",
        "  #  if A>1 && \\  \n B<2\n#endif\n",
        "#define EMPTY \\\n  \n",
        "#define A 1 /* one,\n               x=2 */ \\\n  +1\n",
        " /* c */ #define A \\\n  x=1\n",
        "#define A /* one */ 1\n# all of dir/*\n",
    ] {
        for line_break in ["\n", "\r\n"] {
            assert_eq!(
                formatted(format!("{lines}y=2\n").replace('\n', line_break)),
                format!("{lines}y = 2\n").replace('\n', line_break)
            );
        }
    }
}

#[test]
fn settings_override_the_file() {
    let text = "k:\n   s_nop 0\n   s_nop 1\n   .rept 2\n      s_nop 2\n   .endr\n   s_endpgm\n";
    let with = |indent, flush| formatted_with(text, &settings(indent, flush));
    assert_eq!(with(None, None), text);
    assert_eq!(
        with(Some(Indent::Spaces(2)), None),
        text.replace("   ", "  ")
    );
    assert_eq!(with(Some(Indent::Tab), None), text.replace("   ", "\t"));
    assert_eq!(
        with(Some(Indent::Spaces(2)), Some(true)),
        "k:\ns_nop 0\ns_nop 1\n.rept 2\n  s_nop 2\n.endr\ns_endpgm\n"
    );
    assert_eq!(
        formatted_with("s_nop 0\n".repeat(32), &settings(None, Some(false))),
        "    s_nop 0\n".repeat(32)
    );
}

#[test]
fn flags_override_the_configuration() {
    let folder = Folder::with(&[
        (
            "kdasm.toml",
            b"[format]\nindent = 2\nflush-instructions = true\n",
        ),
        ("k.s", b""),
    ]);
    for (flags, expected) in [
        ("", "s_nop 0\n.if 1\n  x = 1\n.endif\n"),
        ("--indent tab", "s_nop 0\n.if 1\n\tx = 1\n.endif\n"),
        (
            "--flush-instructions=false",
            "  s_nop 0\n.if 1\n  x = 1\n.endif\n",
        ),
        (
            "--no-config --flush-instructions",
            "s_nop 0\n.if 1\n    x = 1\n.endif\n",
        ),
    ] {
        std::fs::write(folder.path("k.s"), " s_nop 0\n.if 1\nx=1\n.endif\n").unwrap();
        folder.run(&format!("fmt {flags} k.s")).exits(0);
        assert_eq!(folder.read("k.s").as_bstr(), expected, "{flags}");
    }
}

#[test]
fn a_wrong_indent_is_refused() {
    let folder = Folder::with(&[("kdasm.toml", b"[format]\nindent = 0\n"), ("k.s", b"")]);
    let words = "a number of spaces from 1 to 16, or `tab`";
    folder
        .run("fmt --no-config --indent tabs k.s")
        .refuses(2, words);
    folder.run("fmt k.s").refuses(2, words);
}

#[test]
fn formatting_resumes() {
    for before in [
        "# kdasm-fmt: off\n.if  1\n/* kdasm-fmt: on */\n",
        ".if 1\n    .end\n",
        ".if 1\n#define A \\\n1\n",
        ".if 1\n    .macro m\n        .if 1\n    .endm\n",
        ".endif\n.endm\n.else\n.if 1\n",
    ] {
        assert_eq!(
            formatted(format!("{before}x=1")),
            format!("{before}    x = 1\n")
        );
    }
}

#[test]
fn line_breaks_and_encodings_are_kept() {
    assert_eq!(
        formatted(UNTIDY.replace('\n', "\r\n")),
        formatted(UNTIDY).replace("\n", "\r\n")
    );
    assert_eq!(formatted(UNTIDY.trim_end()), formatted(UNTIDY));
    assert_eq!(
        formatted(b"\xef\xbb\xbf x=1;\xe9\xa0\r\ny=2\n"),
        b"\xef\xbb\xbfx = 1 ;\xe9\xa0\r\ny = 2\n".as_bstr()
    );
    let refusal = kdasm::format(
        &Source::new("k.s", b"\xff\xfex\0"),
        &FormatOptions::default(),
    )
    .unwrap_err();
    assert!(refusal.to_string().contains("UTF-16"));
}

#[test]
fn rename_changes_only_the_fields_of_headers() {
    let text = "machine_kind = 1\n.amd_kernel_code_t machine_kind=1\nmachine_kind=machine_kind,machine_kind=2\n\
                machine_kind=\\a,machine_kind=\\machine_kind\nis_ptr64=1\n.end_amd_kernel_code_t\n";
    let mut options = FormatOptions::default();
    options.rename = true;
    snapshot(
        "format-rename",
        formatted_with(text, &options).to_str().unwrap(),
    );
}

#[test]
fn the_output_grows_in_step_with_the_input() {
    let long = "n".repeat(10_000);
    for text in [
        ".if 1\n".repeat(2000),
        format!("{long} = {long} ; c\n{}", "a = 1 ; c\n".repeat(2000)),
    ] {
        assert!(formatted(&text).len() < 20 * text.len());
    }
}

fn scraps() -> impl Strategy<Value = String> {
    let words = ".if .else .endif .macro .endm .rept .endr .long .section .amd_kernel_code_t .end_amd_kernel_code_t \
                 .amdhsa_kernel .amdgpu_metadata .end_amdgpu_metadata s_nop a bcd 1 = : , - & ( ) \\ \" ' ; // /* */ #";
    let blanks = [" ", " ", "    ", "\t", "\n", "\n", "\n", "\n", "\r\n", "\r"];
    let pieces: Vec<&str> = words.split(' ').chain(blanks).chain(blanks).collect();
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn only_blanks_change(text in scraps()) {
        let ink = |text: &[u8]| {
            text.iter()
                .copied()
                .filter(|byte| !byte.is_ascii_whitespace())
                .collect::<BString>()
        };
        prop_assert_eq!(ink(&formatted(&text)), ink(text.as_bytes()));
    }
}

/// Stretches of like lines, so that habits, tables and runs form.
fn untidy_lines() -> impl Strategy<Value = String> {
    let code = prop_oneof![
        "s_nop 10?|m 1|_v_add v0|l:|; c|",
        r"(a|bcd) {0,4}= {0,3}(1|a\+1)",
        r"\.set (a|bcd), {0,4}16?",
        r"\.(if 1|else|endif|rept 2|endr|amdhsa_kernel k|amdhsa_x  ?1|end_amdhsa_kernel)",
    ];
    let stretch = ("( {0,4}|\t{1,2})", code, "( {1,5}; c)?", 1..4usize).prop_map(
        |(margin, code, comment, count)| format!("{margin}{code}{comment}\n").repeat(count),
    );
    prop::collection::vec(stretch, 0..20).prop_map(|stretches| stretches.concat())
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_layout_settles_at_once_under_any_settings(
        text in untidy_lines(),
        indent in prop::sample::select(&[None, None, Some(Indent::Spaces(2)), Some(Indent::Tab)]),
        flush_instructions: Option<bool>,
    ) {
        let once = formatted_with(&text, &settings(indent, flush_instructions));
        prop_assert_eq!(once.lines().count(), text.lines().count());
    }
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn the_indentation_of_fields_does_not_matter(margins in prop::collection::vec(" {0,6}\t?", 3)) {
        let fields = margins
            .iter()
            .map(|margin| format!("{margin}is_ptr64 = 1\n"));
        let header =
            |fields: String| format!(".amd_kernel_code_t\n{fields}.end_amd_kernel_code_t\n");
        prop_assert_eq!(
            formatted(header(fields.collect())),
            header("    is_ptr64 = 1\n".repeat(3))
        );
    }
}

#[test]
fn a_call_hangs_only_where_it_has_a_margin_of_its_own() {
    let text = "\t\t.rept 2\n   .if 1\n   s_nop 0\n   _v_add 1 -2\n   s_nop 0\n   .endif\n        .rept 2\n \t.rept 2\n\
                .rept 2\nv_mov_b32 v0, 1\n.endr\n    .if 2\n \tm 1, 2\n    .endif\n";
    let once = formatted_with(text, &settings(None, Some(true)));
    assert!(
        once.contains_str("\n    s_nop 0\n    _v_add 1 -2\n"),
        "{once}"
    );
}
