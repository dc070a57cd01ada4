//! Today's llvm-mc assembles each port.

use std::path::Path;
use std::process::Command;

use crate::tools::{KDASM, run};

#[test]
fn llvm_22_assembles_the_ports_and_agrees_with_kdasm() {
    let ports = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs/ports");
    let folder = tempfile::tempdir().unwrap();
    let mut names = Vec::new();
    for entry in std::fs::read_dir(ports).unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        names.extend(
            entry
                .file_name()
                .into_string()
                .ok()
                .filter(|name| name.ends_with(".s")),
        );
    }
    assert!(!names.is_empty());
    for name in names {
        let text = std::fs::read_to_string(folder.path().join(&name)).unwrap();
        let options: Vec<&str> = text
            .lines()
            .next()
            .unwrap()
            .split_whitespace()
            .skip(1)
            .collect();
        let kept: Vec<&str> = options
            .iter()
            .copied()
            .filter(|option| !option.contains("version"))
            .collect();
        let run = |program: &str, arguments: &[&str], options: &[&str]| {
            let output = Command::new(program)
                .current_dir(&folder)
                .args(arguments)
                .args(options)
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{program} on {name}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
            output.stdout
        };
        run(KDASM, &["migrate", &name, "--in-place"], &options);
        // llvm-mc wants to be told the features that the file names.
        let features: &[&str] = if text.contains("+xnack") {
            &["-mattr=+xnack"]
        } else {
            &[]
        };
        let theirs = run(
            "llvm-mc-22",
            &[
                "--triple=amdgcn-amd-amdhsa",
                "--filetype=obj",
                "-o",
                "-",
                &name,
            ],
            &[&kept[..], features].concat(),
        );
        run(KDASM, &["asm", &name, "--no-code", "-o", "ours.o"], &kept);
        let ours = std::fs::read(folder.path().join("ours.o")).unwrap();
        let printed = |elf: &[u8]| {
            kdasm::CodeObject::parse(elf)
                .unwrap()
                .to_asm(&kdasm::PrintOptions::default())
        };
        assert_eq!(printed(&ours), printed(&theirs), "{name}");
    }
}

const KERNEL: &str = ".hsa_code_object_version 2, 1\n.hsa_code_object_isa 8, 0, 3, \"AMD\", \"AMDGPU\"\n\
    .globl k\n.hidden k\n.p2align 8\n.amdgpu_hsa_kernel k\nk:\n.amd_kernel_code_t\n.end_amd_kernel_code_t\n";

/// Whether `k.s` is ported, and the messages.
fn migrate(folder: &Path, text: &str, options: &str) -> (bool, String) {
    std::fs::write(folder.join("k.s"), text).unwrap();
    let mut command = Command::new(KDASM);
    command
        .current_dir(folder)
        .args(["migrate", "k.s", "--in-place"]);
    let output = command.args(options.split_whitespace()).output().unwrap();
    (
        output.status.success(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

/// The dynamic symbols of `k.s`, built by LLVM 22 alone.
fn exported(folder: &Path, processor: &str) -> String {
    let options = format!("-triple=amdgcn-amd-amdhsa -mcpu={processor} -filetype=obj k.s -o k.o");
    run(folder, "llvm-mc-22", &options);
    run(folder, "ld.lld-22", "-shared k.o -o k.hsaco");
    run(folder, "llvm-nm-22", "--dynamic k.hsaco")
}

#[test]
fn the_descriptor_of_a_hidden_kernel_is_a_dynamic_symbol() {
    let folder = tempfile::tempdir().unwrap();
    let (is_ported, messages) = migrate(folder.path(), &format!("{KERNEL}s_endpgm\n"), "");
    assert!(
        is_ported && messages.contains("built and linked"),
        "{messages}"
    );
    assert!(exported(folder.path(), "gfx803").ends_with(" k.kd\n"));
}

#[test]
fn the_entry_of_a_v3_kernel_is_aligned_once_linked() {
    let folder = tempfile::tempdir().unwrap();
    let text = "s_nop 1\n.globl k\n.p2align 6\nk: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n\
        .amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel\n";
    let (is_ported, messages) = migrate(
        folder.path(),
        text,
        "--mcpu=gfx803 --amdhsa-code-object-version=3",
    );
    assert!(is_ported, "{messages}");
    assert!(exported(folder.path(), "gfx803").contains("00 T k\n"));
}

#[test]
fn a_toolchain_finds_what_the_text_does_not_show() {
    let folder = tempfile::tempdir().unwrap();
    for (code, cause) in [
        (".data\n.quad helper + 512", "has another address"),
        (
            ".globl first\nfirst = helper + 512",
            "gives `first` another value",
        ),
        (
            ".irp pad, .p2align\n\\pad 4, 0\n.endr\ns_endpgm",
            "has other code",
        ),
        ("v_no_such_thing v0", "invalid instruction"),
    ] {
        let text = format!("helper: s_endpgm\n{KERNEL}s_endpgm\n{code}\n");
        std::fs::write(folder.path().join("k.s"), &text).unwrap();
        let build = ["build", "k.s", "--to", "4", "-o", "k.hsaco"];
        let built = Command::new(KDASM)
            .current_dir(&folder)
            .args(build)
            .output()
            .unwrap();
        let messages = String::from_utf8(built.stderr).unwrap();
        assert!(
            !built.status.success() && messages.contains(cause),
            "{messages}"
        );
        let (is_ported, messages) = migrate(folder.path(), &text, "");
        assert!(!is_ported && messages.contains(cause), "{messages}");
        let (is_ported, messages) = migrate(folder.path(), &text, "--no-build");
        assert!(is_ported && messages.contains("as text only"), "{messages}");
    }
}

#[test]
fn data_and_addresses_that_keep_their_meaning_are_ported() {
    let folder = tempfile::tempdir().unwrap();
    let text = format!(
        "helper: s_endpgm\n{KERNEL}.Lstart: s_add_u32 s0, s0, table@rel32@lo + 4\n\
         .globl inner\ninner: s_endpgm\n.Lend:\n\
         .rodata\ntable: .long .Lend - .Lstart\n.data\n.quad helper\n.quad .Lstart, .Lend, table + 4\n"
    );
    let (is_ported, messages) = migrate(folder.path(), &text, "");
    assert!(
        is_ported && messages.contains("built and linked"),
        "{messages}"
    );
}

#[test]
fn sources_that_share_a_kernel_macro_are_ported_one_at_a_time() {
    let folder = tempfile::tempdir().unwrap();
    let shared = ".hsa_code_object_version 2, 1\n.hsa_code_object_isa 8, 0, 3, \"AMD\", \"AMDGPU\"\n\
        .macro kernel name\n.p2align 8\n.amdgpu_hsa_kernel \\name\n\\name:\n\
        .amd_kernel_code_t\n.end_amd_kernel_code_t\ns_endpgm\n.endm\n";
    std::fs::write(folder.path().join("shared.inc"), shared).unwrap();
    for name in ["a", "b"] {
        let text = format!(".include \"shared.inc\"\nkernel {name}\n");
        let (is_ported, messages) = migrate(folder.path(), &text, "");
        assert!(
            is_ported && messages.contains("built and linked"),
            "{messages}"
        );
    }
    assert!(exported(folder.path(), "gfx803").contains(" b.kd\n"));
}

#[test]
fn a_kernel_with_no_instructions_is_ported() {
    let folder = tempfile::tempdir().unwrap();
    let text = ".hsa_code_object_isa 8, 0, 3, \"AMD\", \"AMDGPU\"\n.p2align 8\n.amdgpu_hsa_kernel k\nk:\n\
        .amd_kernel_code_t\n.end_amd_kernel_code_t\n";
    let (is_ported, messages) = migrate(folder.path(), text, "");
    assert!(
        is_ported && messages.contains("built and linked"),
        "{messages}"
    );
}

#[test]
fn an_instruction_that_is_refused_while_it_is_measured_refuses_the_port() {
    let folder = tempfile::tempdir().unwrap();
    let code = "start: v_no_such_thing v0\n.rept (. - start) / 4\ns_nop 1\n.endr\n";
    let (is_ported, messages) = migrate(folder.path(), &format!("{KERNEL}{code}"), "");
    assert!(
        !is_ported && messages.contains("invalid instruction"),
        "{messages}"
    );
}
