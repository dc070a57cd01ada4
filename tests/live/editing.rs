//! Runs the commands of docs/editing.md, and loads the library that they make.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::repack::registered;
use crate::tools::{KDASM, run};

const PAGE: &str = include_str!("../../docs/editing.md");

/// Each command of the page, with what the page says that it prints.
fn steps() -> Vec<(&'static str, &'static str)> {
    let blocks = PAGE.split("```console").skip(1);
    let blocks = blocks.filter_map(|rest| rest.split("\n```").next());
    let steps = blocks.flat_map(|block| block.split("\n$ ").skip(1));
    steps
        .map(|step| step.split_once('\n').unwrap_or((step, "")))
        .collect()
}

/// The size of a code object changes with the name of the compiler's build, which it holds.
fn without_sizes(text: &str) -> Vec<&str> {
    let is_size = |word: &&str| word.parse().is_ok_and(|number: usize| number > 99);
    text.split_whitespace()
        .filter(|word| !is_size(word))
        .collect()
}

#[test]
fn the_page_walks_a_kernel_out_of_a_library_and_back() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
    std::os::unix::fs::symlink(examples, folder.join("examples")).unwrap();
    let programs = Path::new(KDASM).parent().unwrap().display();
    let path = format!("{programs}:{}", std::env::var("PATH").unwrap());
    for (command, expected) in steps() {
        let output = Command::new("sh")
            .args(["-c", &format!("exec 2>&1; {command}")])
            .current_dir(folder)
            .env("PATH", &path)
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success(), "{command}: {printed}");
        assert_eq!(
            without_sizes(&printed),
            without_sizes(expected),
            "{command}"
        );
    }

    let code = run(folder, "llvm-objdump-22", "-d scale.hsaco");
    assert!(code.contains("v_max_f32_e32 v1, 0, v1"), "{code}");
    let mut expected = registered(folder, "libscale.so");
    let (id, gfx90a) = &mut expected[0][1];
    assert!(id.ends_with("gfx90a"));
    *gfx90a = fs::read(folder.join("scale.hsaco")).unwrap();
    assert!(registered(folder, "libscale-new.so") == expected);
}
