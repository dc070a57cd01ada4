//! Runaway source is refused, and source just inside a limit needs no large stack.

use std::io;
use std::path::Path;

use kdasm::{Assembly, Diagnostics, Source};

use crate::support::for_processor;

/// Every included file is the source itself. The stack is that of a spawned thread.
fn assemble(text: String) -> Result<bool, Diagnostics> {
    let run = move || {
        let options = for_processor("gfx900");
        let source = Source::new("k.s", text);
        let itself = |_: &Path| -> io::Result<Source> { Ok(source.clone()) };
        kdasm::assemble(&source, &options, &itself)
            .map(|assembly| Assembly::has_instructions(&assembly))
    };
    std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap()
}

fn nested(opening: &str, middle: &str, closing: &str, depth: usize) -> String {
    [opening.repeat(depth), middle.into(), closing.repeat(depth)].concat()
}

/// Each symbol waits for the next, so the first cannot be known before the last.
fn chain(length: usize) -> String {
    let links: String = (0..length)
        .map(|index| format!("s{index} = s{} + 1\n", index + 1))
        .collect();
    format!("{links}s{length} = 0\n.if s0\n.endif\n")
}

#[test]
fn runaway_source_is_refused_with_one_error() {
    for (text, words) in [
        (".rept 1 << 40\n.endr".into(), "statements"),
        (".fill 1 << 40".into(), "all sections"),
        (".zero 1 << 62".into(), "all sections"),
        (".org 1 << 40".into(), "all sections"),
        (".byte 1\n.p2align 31".into(), "all sections"),
        (".include \"k.s\"".into(), "levels of macros"),
        (".macro m\nm\nm\n.endm\nm".into(), "levels of macros"),
        (nested(".rept 2\n", "", ".endr\n", 200), "levels of macros"),
        (
            format!(".long {}", nested("(", "1", ")", 1_000_000)),
            "levels of brackets",
        ),
        (
            format!(".long {}", nested("max(", "1", ")", 1000)),
            "levels of brackets",
        ),
        (
            format!(".long {}", nested("-", "1", "", 1_000_000)),
            "levels of brackets",
        ),
        (
            format!(
                ".amdgpu_metadata\n{}\n.end_amdgpu_metadata",
                nested("[", "", "]", 1000)
            ),
            "nesting in metadata",
        ),
        (chain(1000), "symbols that each wait"),
        (
            (0..40_000)
                .map(|index| format!(".section s{index}\n"))
                .collect(),
            "sections",
        ),
    ] {
        let refusal = assemble(text).unwrap_err().to_string();
        assert!(
            refusal.contains(words) && refusal.lines().count() == 1,
            "no `{words}` alone in: {refusal}"
        );
    }
}

#[test]
fn an_error_on_every_line_is_counted() {
    let refusal = assemble(".unknown\n".repeat(5000)).unwrap_err();
    assert_eq!((refusal.iter().len(), refusal.omitted()), (200, 4800));
}

#[test]
fn the_deepest_nesting_fits_a_small_stack() {
    let expressions = [
        nested("(", "1", ")", 96),
        nested("-", "1", "", 96),
        nested("max(1, ", "1", ")", 48),
        nested("max(", "1", ")", 96),
        nested("1||1&&1==1+1|1*-(", "1", ")", 12),
    ];
    let expression = expressions.join(", ");
    let metadata = format!("a: {}", nested("[", "", "]", 62));
    let deepest = format!(
        ".long {expression}\n{}.amdgpu_pal_metadata\n{metadata}\n.end_amdgpu_pal_metadata\ns_endpgm\n",
        chain(256)
    );
    for text in [
        nested(".irp x, 1\n", &deepest, ".endr\n", 128),
        format!("n = 0\n.macro m\nn = n + 1\n.if n < 128\nm\n.else\n{deepest}.endif\n.endm\nm"),
        format!(
            ".ifndef n\nn = 0\n.endif\nn = n + 1\n.if n < 129\n.include \"k.s\"\n.else\n{deepest}.endif"
        ),
    ] {
        assert!(assemble(text).unwrap_or_else(|errors| panic!("{errors}")));
    }
}
