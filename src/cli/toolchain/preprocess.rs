//! Runs clang's C preprocessor.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Output;

use kdasm::{Source, printable};

use super::ToolchainOptions;
use crate::console::shown;

const PREPROCESSORS: &[&str] = &["clang"];
const DEFAULT_TRIPLE: &str = "amdgcn-amd-amdhsa";

/// One run of the preprocessor. The target decides which macros are predefined.
pub struct Preprocessing<'a> {
    pub source: &'a Source,
    /// Whether the source's path leads to its text. If not, it goes through standard input.
    pub is_file: bool,
    pub triple: Option<&'a str>,
    pub mcpu: Option<&'a str>,
    pub features: &'a [String],
    pub include_dirs: &'a [PathBuf],
    /// Each `-DNAME[=VALUE]` and `-UNAME`.
    pub macros: &'a [String],
}

impl ToolchainOptions {
    /// The text with its line markers, and any warnings. `purpose` says why it is needed, if there is no clang.
    pub fn preprocess(&self, job: &Preprocessing<'_>, purpose: &str) -> Result<Output, String> {
        let search = self.search();
        let Some(clang) = search.find(PREPROCESSORS) else {
            return Err(search.lack_of(PREPROCESSORS, purpose));
        };
        let input = if job.is_file { &[] } else { job.source.text() };
        let finished = clang
            .run(arguments(job), input)
            .map_err(|error| format!("{}: {error}", shown(&clang.path)))?;
        if finished.status.success() {
            return Ok(finished);
        }
        let lines = finished.stderr.split(|byte| *byte == b'\n').map(printable);
        let errors: Vec<String> = lines.filter(|line| line.contains("error: ")).collect();
        Err(format!(
            "the C preprocessor refuses it:\n{}",
            errors.join("\n")
        ))
    }
}

fn arguments(job: &Preprocessing<'_>) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = ["-E", "-x", "assembler-with-cpp", "-nogpulib", "-target"]
        .map(OsString::from)
        .into();
    arguments.push(job.triple.unwrap_or(DEFAULT_TRIPLE).into());
    // A quoted line of source could look like a message.
    arguments.push("-fno-caret-diagnostics".into());
    arguments.extend(job.mcpu.map(|id| format!("-mcpu={id}").into()));
    for feature in job.features.iter().flat_map(|list| list.split(',')) {
        arguments.extend(["-Xclang", "-target-feature", "-Xclang", feature].map(OsString::from));
    }
    for folder in job.include_dirs {
        arguments.extend(["-I".into(), as_operand(folder)]);
    }
    // Text from standard input has no folder of its own.
    if let Some(folder) = job.source.path().parent().filter(|_| !job.is_file) {
        arguments.extend(["-iquote".into(), as_operand(&Path::new(".").join(folder))]);
    }
    arguments.extend(job.macros.iter().map(OsString::from));
    arguments.push(match job.is_file {
        true => as_operand(job.source.path()),
        false => "-".into(),
    });
    arguments
}

/// clang would take `-x.S` for an option, and `@x.S` for a file of options.
fn as_operand(path: &Path) -> OsString {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path).into(),
        _ => path.into(),
    }
}
