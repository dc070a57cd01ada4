//! `analyze` goes on past errors, and watches a run without changing it.

use std::fs;
use std::path::Path;

use kdasm::{Analysis, CheckOptions, Label, NoIncludes, Options, PrintOptions, Source};

use crate::recorded::cases;
use crate::support::contents;

/// Each of the three mistakes has something after it that the analysis must still find.
const BROKEN: &str = r#"
    .amdgcn_target "amdgcn-amd-amdhsa--gfx900"
    .long 1 +
    TILE = 4 * 16
    no_such_macro 1
.macro clear register, value=0
    v_mov_b32 v[\register], \value
.endm
bad:
    s_endpgm
    .p2align 8
add:
    clear TILE
    .rodata
    .amdhsa_kernel bad
        .amdhsa_next_free_vgpr 4000
        .amdhsa_next_free_sgpr 8
    .end_amdhsa_kernel
    .amdhsa_kernel add
        .amdhsa_next_free_vgpr 4
        .amdhsa_next_free_sgpr 8
    .end_amdhsa_kernel
"#;

fn analyze(text: &str) -> Analysis {
    let source = Source::new("k.s", text);
    kdasm::analyze(
        &source,
        &Options::default(),
        &NoIncludes,
        &CheckOptions::default(),
    )
}

fn codes(analysis: &Analysis) -> Vec<&'static str> {
    analysis
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.code)
        .collect()
}

/// The line of a place in [`BROKEN`], and the text there.
fn written(place: &Label) -> (usize, &'static str) {
    (place.position().0, &BROKEN[place.range.clone()])
}

#[test]
fn errors_hide_neither_sound_kernels_nor_lints() {
    let analysis = analyze(BROKEN);
    let codes = codes(&analysis);
    for code in ["syntax", "unknown-statement", "conflict", "vgpr-overflow"] {
        assert!(codes.contains(&code), "no {code} in {codes:?}");
    }
    let object = analysis.object.unwrap();
    let names: Vec<_> = object
        .kernels()
        .iter()
        .map(|kernel| kernel.name())
        .collect();
    assert_eq!(names, [b"add"]);
}

#[test]
fn a_fix_mends_its_lint_in_spite_of_errors() {
    let analysis = analyze(BROKEN);
    let mut diagnostics = analysis.diagnostics.iter();
    let lint = diagnostics.find(|diagnostic| diagnostic.code == "vgpr-overflow");
    let [edit] = &lint.unwrap().fix[..] else {
        panic!("{lint:?}");
    };
    let mut mended = BROKEN.to_owned();
    mended.replace_range(
        edit.range.clone(),
        str::from_utf8(&edit.replacement).unwrap(),
    );
    assert!(mended.contains(".amdhsa_next_free_vgpr 65\n"), "{mended}");
    assert!(!codes(&analyze(&mended)).contains(&"vgpr-overflow"));
}

#[test]
fn symbols_and_macros_have_their_places_in_spite_of_errors() {
    let Analysis {
        symbols, macros, ..
    } = analyze(BROKEN);
    let symbols: Vec<_> = symbols
        .iter()
        .map(|symbol| (&symbol.name[..], written(&symbol.place), symbol.value))
        .collect();
    let expected = [
        (&b"TILE"[..], (4, "TILE"), Some(64)),
        (b"bad", (9, "bad"), None),
        (b"add", (12, "add"), None),
        (b"bad.kd", (15, "bad"), None),
        (b"add.kd", (19, "add"), None),
    ];
    assert_eq!(symbols, expected);

    assert_eq!(macros.len(), 1);
    assert_eq!(macros[0].name, b"clear");
    assert_eq!(written(&macros[0].place), (6, "clear"));
    assert_eq!(macros[0].parameters, [&b"register"[..], b"value"]);
}

#[test]
fn observing_changes_nothing() {
    let load = |path: &Path| Ok(Source::new(path, fs::read(path)?));
    for case in cases() {
        let (name, options) = (case.path.display(), case.options());
        let assembly = case.assemble(&*case.text, &options);
        let source = Source::new(&case.path, &*case.text);
        let analysis = kdasm::analyze(&source, &options, &load, &CheckOptions::default());
        let (plain, observed) = (assembly.object(), analysis.object.unwrap());
        assert_eq!(contents(&observed), contents(plain), "{name}");
        assert_eq!(observed.target(), plain.target(), "{name}");
        // The text also has the bindings and the LDS variables.
        let style = PrintOptions::default();
        assert_eq!(observed.to_asm(&style), plain.to_asm(&style), "{name}");
    }
}
