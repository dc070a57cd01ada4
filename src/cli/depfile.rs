//! The rule that tells make which files a result depends on.

use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(next_help_heading = "Dependencies for make (as clang's, with one dash or two)")]
pub struct DepfileOptions {
    /// Write the files that were read to OUT with the ending .d
    #[arg(long = "MD", alias = "MMD")]
    is_wanted: bool,
    /// Write them to this file instead
    #[arg(long = "MF", value_name = "FILE")]
    file: Option<PathBuf>,
    /// The rule's target [default: OUT]
    #[arg(long = "MT", value_name = "TARGET")]
    targets: Vec<String>,
    /// Add an empty rule for each include, so that make survives its removal
    #[arg(long = "MP")]
    has_empty_rules: bool,
}

impl DepfileOptions {
    pub fn path(&self, output: &Path) -> Option<PathBuf> {
        let by_default = self.is_wanted.then(|| output.with_extension("d"));
        self.file.clone().or(by_default)
    }

    /// `named` are those of the `read` files that the command line gave.
    pub fn rule(&self, output: &Path, read: &[PathBuf], named: &[PathBuf]) -> Vec<u8> {
        let mut rule = if self.targets.is_empty() {
            escaped(output)
        } else {
            self.targets.join(" ").into_bytes()
        };
        rule.push(b':');
        for path in read {
            rule.extend(b" \\\n  ");
            rule.extend(escaped(path));
        }
        rule.push(b'\n');
        if self.has_empty_rules {
            for path in read.iter().filter(|path| !named.contains(path)) {
                rule.extend([&b"\n"[..], &escaped(path), b":\n"].concat());
            }
        }
        rule
    }
}

/// A file's name must stay a name to make. No escape exists for a line break, so it becomes a wildcard.
fn escaped(path: &Path) -> Vec<u8> {
    let mut name = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b' ' | b'\t' | b'#' => name.extend([b'\\', byte]),
            b':' if cfg!(unix) => name.extend(b"\\:"),
            b'$' => name.extend(b"$$"),
            b'\n' | b'\r' | b';' | b'=' | b'|' => name.push(b'?'),
            _ => name.push(byte),
        }
    }
    name
}
