//! Today's llvm-mc assembles each port.

use std::path::Path;
use std::process::Command;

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
        let kdasm = env!("CARGO_BIN_EXE_kdasm");
        run(kdasm, &["migrate", &name, "--in-place"], &options);
        let theirs = run(
            "llvm-mc-22",
            &[
                "--triple=amdgcn-amd-amdhsa",
                "--filetype=obj",
                "-o",
                "-",
                &name,
            ],
            &kept,
        );
        run(kdasm, &["asm", &name, "--no-code", "-o", "ours.o"], &kept);
        let ours = std::fs::read(folder.path().join("ours.o")).unwrap();
        let printed = |elf: &[u8]| {
            kdasm::CodeObject::parse(elf)
                .unwrap()
                .to_asm(&kdasm::PrintOptions::default())
        };
        assert_eq!(printed(&ours), printed(&theirs), "{name}");
    }
}
