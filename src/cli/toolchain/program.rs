//! One of LLVM's programs, and how to run it.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;

type Version = Result<u32, String>;

pub struct Program {
    /// Without any version, such as `llvm-mc`.
    pub name: &'static str,
    pub path: PathBuf,
    version: LazyLock<Version, Box<dyn FnOnce() -> Version + Send>>,
}

impl Program {
    /// With no `version` in its name, it is asked at once, so that the answer is there when needed.
    pub fn new(name: &'static str, path: PathBuf, version: Option<u32>) -> Self {
        let answer: Box<dyn FnOnce() -> Version + Send> = match version {
            Some(version) => Box::new(move || Ok(version)),
            None => {
                let child = start(&path, ["--version".into()]);
                Box::new(move || read_version(child).map_err(|error| error.to_string()))
            }
        };
        Self {
            name,
            path,
            version: LazyLock::new(answer),
        }
    }

    /// The major number.
    pub fn version(&self) -> io::Result<u32> {
        (*self.version).clone().map_err(io::Error::other)
    }

    /// A crash is an `Err`; a refusal is not.
    pub fn run(
        &self,
        arguments: impl IntoIterator<Item = OsString>,
        input: &[u8],
    ) -> io::Result<Output> {
        finish(start(&self.path, arguments)?, input)
    }
}

fn start(program: &Path, arguments: impl IntoIterator<Item = OsString>) -> io::Result<Child> {
    Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
}

fn finish(mut child: Child, input: &[u8]) -> io::Result<Output> {
    let stdin = child.stdin.take();
    let finished = std::thread::scope(|scope| {
        // A program that stops reading says why in its status.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })?;
    if finished.status.code().is_some_and(|code| code <= 1) {
        return Ok(finished);
    }
    let mut message = format!("it crashed ({})", finished.status);
    let reasons = String::from_utf8_lossy(&finished.stderr);
    if let Some(reason) = reasons
        .lines()
        .find(|line| !line.starts_with("PLEASE submit"))
    {
        message += &format!(", saying \"{reason}\"");
    }
    Err(io::Error::other(message))
}

/// From a line such as `Debian LLVM version 14.0.6` or `AMD clang version 19.0.0git`.
fn read_version(child: io::Result<Child>) -> io::Result<u32> {
    let answer = finish(child?, b"")?.stdout;
    let answer = String::from_utf8_lossy(&answer);
    let (_, rest) = answer.split_once("version ").unwrap_or_default();
    let major = rest.split(|c: char| !c.is_ascii_digit()).next();
    let major = major.and_then(|digits| digits.parse().ok());
    major.ok_or_else(|| io::Error::other("`--version` does not say which LLVM this is"))
}
