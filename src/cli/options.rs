//! llvm-mc's options, which describe a source file.

use std::ffi::OsString;
use std::path::PathBuf;

use kdasm::{Options, Release};

use crate::console::{Failure, Outcome};

/// The long options that makefiles spell with one dash.
const LLVM_MC_NAMES: [&str; 7] = [
    "triple",
    "arch",
    "mcpu",
    "mattr",
    "amdhsa-code-object-version",
    "defsym",
    "filetype",
];

#[derive(clap::Args)]
#[command(
    next_help_heading = "Input options (llvm-mc's; one dash works too; none is needed where the file says it)"
)]
pub struct SourceOptions {
    /// The target triple [default: amdgcn-amd-amdhsa]
    #[arg(long)]
    triple: Option<String>,
    #[arg(long, hide = true, value_parser = ["amdgcn"])]
    arch: Option<String>,
    /// A processor or a target id, such as fiji or gfx90a:xnack-
    #[arg(long, value_name = "ID")]
    mcpu: Option<String>,
    /// Features to turn on or off, such as -xnack,+wavefrontsize64
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// The code object version, from 2 to 6
    #[arg(long, value_name = "N")]
    amdhsa_code_object_version: Option<u8>,
    /// A folder in which to look for included files
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Define a symbol before the first line
    #[arg(long, value_name = "NAME=INTEGER", value_parser = definition)]
    defsym: Vec<(String, i64)>,
    /// Follow this LLVM release, and refuse what it refuses [default: accept every era]
    #[arg(long, value_name = "N")]
    llvm: Option<Release>,
}

impl SourceOptions {
    pub fn validated(self) -> Outcome<Options> {
        let mut options = Options::default();
        options.triple = self.triple;
        options.mcpu = self.mcpu;
        options.mattr = self.mattr;
        options.code_object_version = self.amdhsa_code_object_version;
        options.include_dirs = self.include_dirs;
        options.defsyms = self.defsym;
        options.llvm = self.llvm;
        options.validate().map_err(Failure::usage)?;
        Ok(options)
    }
}

/// Turns `-mcpu=gfx900` into `--mcpu=gfx900`.
pub fn with_two_dashes(
    arguments: impl Iterator<Item = OsString>,
) -> impl Iterator<Item = OsString> {
    let mut are_options = true;
    arguments.map(move |argument| {
        are_options &= argument != "--";
        let name = argument
            .to_str()
            .and_then(|text| text.strip_prefix('-')?.split('=').next());
        match name {
            Some(name) if are_options && LLVM_MC_NAMES.contains(&name) => {
                format!("-{}", argument.display()).into()
            }
            _ => argument,
        }
    })
}

fn definition(text: &str) -> Result<(String, i64), &'static str> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("expected NAME=INTEGER")?;
    let (sign, digits) = value
        .strip_prefix('-')
        .map_or((1, value), |digits| (-1, digits));
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', b'o', ..] => (8, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    let magnitude =
        u64::from_str_radix(digits, radix).map_err(|_| "the value is no 64-bit integer")?;
    Ok((name.to_owned(), magnitude.cast_signed().wrapping_mul(sign)))
}
