//! The formatter: its layout, what it leaves alone, and that it is stable.

use bstr::{BString, ByteSlice};
use kdasm::{FormatOptions, Source};
use proptest::prelude::*;

use crate::support::{seeded, snapshot};

const UNTIDY: &str = include_str!("../inputs/untidy.s");

/// Also checks that formatting again changes nothing.
#[track_caller]
fn formatted_with(text: impl AsRef<[u8]>, rename: bool) -> BString {
    let mut options = FormatOptions::default();
    options.rename = rename;
    let format =
        |text: &[u8]| BString::from(kdasm::format(&Source::new("k.s", text), &options).unwrap());
    let once = format(text.as_ref());
    assert_eq!(format(&once), once, "not stable");
    once
}

#[track_caller]
fn formatted(text: impl AsRef<[u8]>) -> BString {
    formatted_with(text, false)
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
    snapshot(
        "format-rename",
        formatted_with(text, true).to_str().unwrap(),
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
        let ink = |text: &[u8]| text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect::<BString>();
        prop_assert_eq!(ink(&formatted(&text)), ink(text.as_bytes()));
    }
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn the_indentation_of_the_input_does_not_matter(margins in prop::collection::vec(" {0,6}\t?", 50)) {
        let code = &UNTIDY[UNTIDY.find("  .hsa_").unwrap()..UNTIDY.find("// Copy").unwrap()];
        let shifted = code.lines().zip(&margins).map(|(line, margin)| format!("{margin}{}\n", line.trim_start()));
        prop_assert_eq!(formatted(shifted.collect::<String>()), formatted(code));
    }
}
