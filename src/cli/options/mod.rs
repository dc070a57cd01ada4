//! The options that describe a source file, as llvm-mc and clang spell them.

mod spellings;

use std::path::PathBuf;

use kdasm::{Options, Release};
pub use spellings::CommandLine;

use crate::console::{Failure, Outcome};
use crate::project::ConfigOptions;
use crate::toolchain::ToolchainOptions;

/// The one value that llvm-mc's `-arch` can have.
pub const LLVM_ARCH: &str = "amdgcn";

#[derive(clap::Args)]
#[command(
    next_help_heading = "Input options (llvm-mc's, with one dash or two, or clang's; \
        none is needed where the file says it)"
)]
pub struct SourceOptions<Arch: clap::Args = IgnoredArch> {
    /// The target triple [default: amdgcn-amd-amdhsa] [clang: -target]
    #[arg(long, alias = "target")]
    triple: Option<String>,
    #[command(flatten)]
    arch: Arch,
    /// A processor or a target id, such as fiji or gfx90a:xnack-
    #[arg(long, value_name = "ID")]
    mcpu: Option<String>,
    /// Features to turn on or off, such as -xnack,+wavefrontsize64 [clang: -mno-xnack, -mcumode, …]
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    #[arg(long, hide = true, overrides_with = "mno_wavefrontsize64")]
    mwavefrontsize64: bool,
    // In clang this only takes back the flag above. It does not turn the feature off.
    #[arg(long, hide = true, overrides_with = "mwavefrontsize64")]
    mno_wavefrontsize64: bool,
    /// The code object version, from 2 to 6 [clang: -mcode-object-version]
    #[arg(long, alias = "mcode-object-version", value_name = "N")]
    amdhsa_code_object_version: Option<u8>,
    /// A folder in which to look for included files
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    // From `-Wa,-I`. clang searches these last, and hides them from the preprocessor.
    #[arg(long, hide = true, value_name = "DIR")]
    assembler_include: Vec<PathBuf>,
    /// Define a symbol before the first line [clang: -Wa,-defsym,NAME=INTEGER]
    #[arg(long, value_name = "NAME=INTEGER", value_parser = definition)]
    defsym: Vec<(String, i64)>,
    /// Follow this LLVM release, and refuse what it refuses [default: accept every era]
    #[arg(long, value_name = "N")]
    llvm: Option<Release>,
    #[command(flatten)]
    pub toolchain: ToolchainOptions,
    #[command(flatten)]
    pub config: ConfigOptions,
    #[command(flatten)]
    pub preprocessor: PreprocessorOptions,
}

// What clang would tell the C preprocessor. The assembler sees none of it.
#[derive(clap::Args, Clone, Default)]
pub struct PreprocessorOptions {
    /// The language, as for clang; -D and -U are for the C preprocessor alone
    #[arg(short = 'x', value_name = "LANGUAGE")]
    pub language: Option<Language>,
    // Each `-DNAME[=VALUE]` and `-UNAME` as one word, in the order in which they were typed.
    #[arg(long = "preprocessor-macro", hide = true)]
    pub macros: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Language {
    Assembler,
    AssemblerWithCpp,
}

// llvm-mc's `-filetype`, for the commands whose output it does not choose.
#[derive(clap::Args)]
pub struct IgnoredFileType {
    #[arg(long, hide = true, value_parser = ["obj", "asm", "null"])]
    filetype: Option<String>,
}

// llvm-mc's `-arch`. A command that has its own `--arch` takes `SourceOptions<()>`.
#[derive(clap::Args)]
pub struct IgnoredArch {
    #[arg(long, hide = true, value_parser = [LLVM_ARCH])]
    arch: Option<String>,
}

impl<Arch: clap::Args> SourceOptions<Arch> {
    pub fn validated(&self) -> Outcome<Options> {
        // The options are checked as they are added, so that an error can name the last one.
        let check = |options: &Options, last| {
            options
                .validate()
                .map_err(|error| Failure::OptionValue(last, error))
        };
        let mut options = Options::default();
        options.triple = self.triple.clone();
        check(&options, "--triple")?;
        options.mcpu = self.mcpu.clone();
        check(&options, "--mcpu")?;
        options.code_object_version = self.amdhsa_code_object_version;
        check(&options, "--amdhsa-code-object-version")?;
        options.mattr = self.mattr.clone();
        if self.mwavefrontsize64 {
            options.mattr.push("+wavefrontsize64".to_owned());
        }
        options.include_dirs = [&self.include_dirs[..], &self.assembler_include].concat();
        options.defsyms = self.defsym.clone();
        options.llvm = self.llvm;
        options.validate().map_err(Failure::usage)?;
        Ok(options)
    }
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
