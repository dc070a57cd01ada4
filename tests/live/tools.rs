//! Runs the installed tools.

use std::path::Path;
use std::process::Command;

pub const KDASM: &str = env!("CARGO_BIN_EXE_kdasm");

/// Standard output. `arguments` is split at spaces.
#[track_caller]
pub fn output_of(folder: &Path, program: &str, arguments: &str) -> Vec<u8> {
    let output = Command::new(program)
        .current_dir(folder)
        .args(arguments.split_whitespace())
        .output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    assert!(
        output.status.success(),
        "{program} {arguments}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

#[track_caller]
pub fn run(folder: &Path, program: &str, arguments: &str) -> String {
    String::from_utf8(output_of(folder, program, arguments)).unwrap()
}
