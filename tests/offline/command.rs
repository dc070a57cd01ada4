//! Runs the `kdasm` command in a folder of its own.

use std::fs;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Output};

/// A v4 kernel pair with metadata, and no instructions.
pub const MODERN: &str = include_str!("../inputs/two_descriptors.s");
/// A v2 kernel with one instruction.
pub const LEGACY: &str = include_str!("../inputs/one_header.s");

pub const KDASM: &str = env!("CARGO_BIN_EXE_kdasm");

pub struct Folder(tempfile::TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().unwrap(),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    /// Closes the child's standard input, and waits for it to end.
    pub fn of(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }

    /// Standard output, once the status is seen to be right.
    #[track_caller]
    pub fn exits(&self, status: i32) -> String {
        assert_eq!(self.status, status, "{}", self.stderr);
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    #[track_caller]
    pub fn json(&self, status: i32) -> serde_json::Value {
        serde_json::from_str(&self.exits(status)).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, status: i32, words: &str) {
        self.exits(status);
        assert!(
            self.stderr.contains(words),
            "no `{words}` in: {}",
            self.stderr
        );
    }
}

impl Folder {
    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, bytes) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), bytes).unwrap();
        }
        folder
    }

    pub fn with_texts(files: &[(&str, impl AsRef<str>)]) -> Self {
        let files = files
            .iter()
            .map(|(name, text)| (*name, text.as_ref().as_bytes()));
        Self::with(&Vec::from_iter(files))
    }

    /// Makes the stand-ins for LLVM's programs appear under `llvm/`.
    pub fn link_toolchains(&self) {
        let scripts = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs/toolchains");
        std::os::unix::fs::symlink(scripts, self.path("llvm")).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(KDASM);
        command.current_dir(&self.0).args(line.split_whitespace());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        self.pipe(b"", line)
    }

    pub fn pipe(&self, input: &[u8], line: &str) -> Run {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin
            .write_all(input)
            .and_then(|()| stdin.rewind())
            .unwrap();
        self.command(line).stdin(stdin).output().unwrap().into()
    }
}

pub fn code_object(text: &str) -> Vec<u8> {
    kdasm::assemble(
        &kdasm::Source::new("k.s", text),
        &Default::default(),
        &kdasm::NoIncludes,
    )
    .unwrap()
    .to_elf()
}
