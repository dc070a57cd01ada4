//! What `kdasm asm` says about faulty source.
//!
//! `tests/inputs/mistakes/KIND.s` holds the sources for one kind of diagnostic. Each follows a comment
//! with its command, which finds it in `k.s`.

use std::fs;

use kdasm::{NoIncludes, Options, Severity, Source};

use crate::command::{Folder, MODERN, code_object};
use crate::support::snapshot;

const INPUTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs");
const OUTER: &str =
    ".include \"inner.inc\"\n.macro require_fit size\n  at_most \\size, 1024\n.endm\n";
const INNER: &str = ".warning \"old header\"
.macro at_most value, most
  .if \\value > \\most
    .error \"\\value is more than \\most\"
  .endif
.endm
";

const WRONG_CONFIG: &str = r#"mcpu = ["gfx906", "gfx9o8"]
includes = ["inc"]
allow = ["obsolete-versions"]
defsym = { TILE = "16" }

[[files]]
mcpu = []
exclude = ["old"]
"#;

/// Every kind but those of `migrate`, which come last.
fn kinds() -> Vec<&'static str> {
    let rows = include_str!("../../src/diagnostic/codes.rs")
        .lines()
        .skip_while(|line| *line != "codes! {")
        .skip(1);
    let names = rows.map_while(|row| row.split('"').nth(1));
    names.take_while(|name| *name != "cannot-migrate").collect()
}

fn transcript(folder: &Folder, line: &str) -> String {
    let run = folder.run(line);
    format!("$ kdasm {line}\n{}exit {}\n", run.stderr, run.status)
}

#[test]
fn every_kind_has_a_snapshot() {
    let utf16: Vec<u8> = "\u{feff}.text"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let folder = Folder::with(&[
        ("utf16.s", &utf16),
        ("binary.o", &code_object(MODERN)),
        ("lib/outer.inc", OUTER.as_bytes()),
        ("lib/inner.inc", INNER.as_bytes()),
        ("early/k.s", b""),
        ("early/kdasm.toml", b"include = [\"generated\"]\n"),
        ("misconfigured/k.s", b""),
        ("misconfigured/kdasm.toml", WRONG_CONFIG.as_bytes()),
    ]);
    folder.link_toolchains();
    assert!(kinds().len() > 20);
    // The command refuses bad options as wrong usage, so only the library gives that kind.
    for kind in kinds().into_iter().filter(|kind| *kind != "bad-option") {
        let sources = fs::read_to_string(format!("{INPUTS}/mistakes/{kind}.s")).expect(kind);
        let runs = sources.split("; kdasm ").skip(1).map(|part| {
            let (line, text) = part.split_once('\n').unwrap();
            fs::write(folder.path("k.s"), text).unwrap();
            transcript(&folder, line)
        });
        let messages = runs.collect::<Vec<_>>().join("\n");
        assert!(messages.contains(&format!("[{kind}]")), "{messages}");
        snapshot(&format!("mistakes-{kind}"), &messages);
    }
}

fn diagnostics(text: &str, processor: &str) -> kdasm::Diagnostics {
    let mut options = Options::default();
    options.mcpu = Some(processor.into());
    kdasm::assemble(&Source::new("k.s", text), &options, &NoIncludes).unwrap_err()
}

#[test]
fn the_library_reports_a_bad_option() {
    snapshot("mistakes-bad-option", &diagnostics("", "figi").to_string());
}

#[test]
fn one_mistake_is_one_error() {
    for text in [
        "x = (1\n.long x\n.if x\n.endif",
        ".set x 1\ny = x + 1\n.rept y\n.endr",
        ".if absent\n.error\n.else\n.error\n.endif\n.rept absent\n.endr",
        ".include \"absent.inc\"\nits_macro\n.if its_symbol\n.endif",
        ".macro m a:bad\n.long \\a\n.endm\nm 1",
        ".rept 100\n.byte 256\n.endr",
        ".rept absent\n.long \\x\n.endr",
        ".macro m\n.endm junk\nm",
        ".amd_kernel_code_t\npriority = absent\npriv = absent\n.end_amd_kernel_code_t",
        ".amd_kernel_code_t\npriority = 1\n.end_amd_kernel_code\ns_endpgm",
        ".amd_kernel_code_t\n.if 1\npriority = 1\n.else\npriority = 2\n.endif\n.end_amd_kernel_code_t",
        ".amd_kernel_code\npriority = 1\n.end_amd_kernel_code_t",
        ".amdhsa_kernel k\n.amdhsa_next_free_vgp 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel",
        ".amdhsa_kernal k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel",
        ".amdgpu_metdata\n---\namdhsa.version: [1, 2]\namdhsa.kernels:\n  - .name: k\n...\n.end_amdgpu_metadata",
        ".marco m a\n.long \\a\n.endm\nm 1",
        ".iff 1\n.long 1\n.else\n.long 2\n.endif",
        "a = b\nb = a\n.long a, b",
    ] {
        let messages = diagnostics(text, "gfx900");
        assert_eq!(
            messages
                .iter()
                .filter(|one| one.severity == Severity::Error)
                .count(),
            1,
            "{text}\n{messages}"
        );
    }
}

/// Problems that people have reported with llvm-mc. The first line of each gives its options.
#[test]
fn reported_problems() {
    for (name, lines) in [
        ("v2-unknown-directive", &["", "--llvm 22"][..]),
        ("v3-removed", &["", "--llvm 22"]),
        (
            "old-target-syntax",
            &[
                "--llvm 22 -mcpu=gfx908 --amdhsa-code-object-version=4",
                "--amdhsa-code-object-version=4",
            ],
        ),
        ("target-needs-mattr", &["--llvm 22 -mcpu=gfx90a"]),
        ("reserve-xnack", &["-mcpu=gfx906"]),
        ("error-cascade", &["-mcpu=gfx1012"]),
        ("metadata-no-location", &["--llvm 14 -mcpu=gfx900"]),
        ("metadata-missing-key", &["-mcpu=gfx900"]),
    ] {
        let file = format!("{name}.s");
        let folder = Folder::with(&[(
            &file,
            &fs::read(format!("{INPUTS}/reported/{file}")).unwrap(),
        )]);
        let runs = lines.iter().map(|options| {
            let line = format!("asm {file} {options}");
            transcript(&folder, line.trim_end())
                + &String::from_utf8(folder.run(&line).stdout).unwrap()
        });
        snapshot(
            &format!("reported-{name}"),
            &runs.collect::<Vec<_>>().join("\n"),
        );
    }
}

#[test]
fn a_dumped_descriptor_assembles_with_no_options() {
    let folder = Folder::with(&[(
        "k.s",
        include_bytes!("../inputs/reported/roundtrip-xnack.s"),
    )]);
    folder
        .run("asm k.s -mcpu=gfx906 --amdhsa-code-object-version=4 --no-code -o k.o")
        .exits(0);
    let printed = folder.run("dump k.o --emit asm").exits(0);
    snapshot("reported-roundtrip-xnack", &printed);
    let read = |elf: &[u8]| crate::support::contents(&kdasm::CodeObject::parse(elf).unwrap());
    assert_eq!(read(&code_object(&printed)), read(&folder.read("k.o")));
}
