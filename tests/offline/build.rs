//! Lowering, and `build` with stand-ins for LLVM. `tests/live/build.rs` has the real one.

use std::fmt::Write;
use std::io;

use kdasm::{Encoder, Job, NoIncludes, Options, Output, Reply, Source};

use crate::command::{Folder, LEGACY};
use crate::support::snapshot;

/// Says that `v_` instructions have 8 bytes and `s_` instructions 4.
struct Measurer;

impl Encoder for Measurer {
    fn name(&self) -> String {
        "measurer".into()
    }

    fn version(&self) -> io::Result<u32> {
        Ok(22)
    }

    fn run(&self, job: &Job<'_>) -> io::Result<Reply> {
        assert_eq!(job.output, Output::Encodings);
        let mut listing = String::new();
        for line in str::from_utf8(job.text).unwrap().lines() {
            let bytes = match line.get(..3) {
                Some("\tv_") => " ; encoding: [0,0,0,0,0,0,0,0]",
                Some("\ts_") => " ; encoding: [0,0,0,0]",
                _ => "",
            };
            writeln!(listing, "{line}{bytes}").unwrap();
        }
        Ok(Reply::new(true, listing.into(), Vec::new()))
    }
}

fn flat(text: &str, llvm: Option<&str>, encoder: Option<&dyn Encoder>) -> Result<String, String> {
    let mut options = Options::default();
    options.mcpu = Some("gfx900".into());
    options.llvm = llvm.map(|release| release.parse().unwrap());
    match kdasm::lower(&Source::new("k.s", text), &options, &NoIncludes, encoder) {
        Ok(lowered) => Ok(String::from_utf8(lowered.text).unwrap()),
        Err(errors) => Err(errors.to_string()),
    }
}

#[test]
fn a_legacy_kernel_as_flat_text() {
    let folder = Folder::with(&[("k.s", LEGACY.as_bytes())]);
    snapshot("flat-legacy", &folder.run("asm k.s --emit flat").exits(0));
}

#[test]
fn flat_text_is_the_same_however_the_file_was_saved() {
    let clean = ".macro m a\n.if \\a\nv_mov_b32 v\\a, 0 ; x\n.endif\n.endm\nm 0\nm 1\n";
    let saved = format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n"));
    assert!(
        flat(clean, None, None)
            .unwrap()
            .ends_with("\n\tv_mov_b32 v1, 0\n")
    );
    assert_eq!(flat(&saved, None, None), flat(clean, None, None));
}

#[test]
fn a_refused_spelling_is_always_rewritten_and_a_changed_one_only_for_its_release() {
    let text = "global_load_dword v0, v[2:3], s[0:1]\nv_mad_f16 v0, v1, v2, v3\n";
    let ending = |llvm| {
        flat(text, llvm, None)
            .unwrap()
            .split_once("\tglobal")
            .unwrap()
            .1
            .to_owned()
    };
    assert_eq!(
        ending(None),
        "_load_dword v0, v2, s[0:1]\n\tv_mad_f16 v0, v1, v2, v3\n"
    );
    assert_eq!(
        ending(Some("5")),
        "_load_dword v0, v2, s[0:1]\n\tv_mad_legacy_f16 v0, v1, v2, v3\n"
    );
}

#[test]
fn a_distance_across_instructions_comes_from_the_encoder_or_is_refused() {
    let text = "k:\nv_mov_b32 v0, 1234\ns_endpgm\n.rept (32 - (. - k)) / 4\ns_nop 0\n.endr\n";
    assert!(
        flat(text, None, None)
            .unwrap_err()
            .contains("depends-on-code")
    );
    assert_eq!(
        flat(text, None, Some(&Measurer))
            .unwrap()
            .matches("s_nop")
            .count(),
        5
    );
}

#[test]
fn a_size_can_decide_which_instructions_are_measured_next() {
    let text = "k:\ns_nop 0\n.if . - k == 4\nv_nop\n.endif\n.if . - k == 12\ns_endpgm\n.endif\n";
    assert!(
        flat(text, None, Some(&Measurer))
            .unwrap()
            .contains("s_endpgm")
    );
}

#[test]
fn a_failed_build_leaves_no_file_and_keeps_the_old_one() {
    let folder = Folder::with(&[("k.s", b"v_mov_b32 v999, 0"), ("old.o", b"old")]);
    folder.link_toolchains();
    for toolchain in ["refusing", "crashing", "old", "babbling", "missing"] {
        for output in ["old.o", "new.o"] {
            let line =
                format!("build k.s -mcpu=gfx1100 -c -MD -o {output} --toolchain llvm/{toolchain}");
            folder.run(&line).exits(1);
        }
    }
    assert_eq!(folder.list("."), ["k.s", "llvm", "old.o"]);
    assert_eq!(folder.read("old.o"), b"old");
}

#[test]
fn the_option_beats_the_variable() {
    let folder = Folder::with(&[("k.s", b"s_endpgm")]);
    folder.link_toolchains();
    let messages = |option: &str, variable: &str| {
        let mut command = folder.command(&format!("build k.s -mcpu=gfx1100 -c -o k.o {option}"));
        command.env("KDASM_TOOLCHAIN", variable);
        String::from_utf8(command.env_remove("ROCM_PATH").output().unwrap().stderr).unwrap()
    };
    assert!(messages("--toolchain llvm/crashing", "llvm/old").contains("llvm/crashing/llvm-mc-22"));
    assert!(messages("", "llvm/old").contains("llvm/old/llvm-mc-14"));
    assert!(messages("", "nowhere").contains("none in nowhere, which KDASM_TOOLCHAIN names"));
}
