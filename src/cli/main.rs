//! The `kdasm` command. It does all the I/O, and knows the library only by its public API.

mod binaries;
mod binary;
mod commands;
mod console;
mod depfile;
mod files;
mod gate;
mod lsp;
mod objects;
mod options;
mod parallel;
mod project;
mod repack;
mod report;
mod toolchain;
mod view;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::console::{Console, Failure};
use crate::options::CommandLine;

/// The exit status that clap gives too.
const WRONG_USAGE: u8 = 2;

/// Assembles, checks, ports, compares and edits AMDGPU kernel headers, descriptors and metadata
#[derive(Parser)]
#[command(
    name = "kdasm",
    version,
    args_override_self = true,
    max_term_width = 110,
    help_template = commands::help_template(),
    after_help = "\
Examples:
  kdasm asm kernel.s                         Show each kernel's registers and occupancy
  kdasm migrate kernel.s --in-place          Port code object v2 or v3 source to today's LLVM
  kdasm check kernels/                       Find the mistakes that llvm-mc assembles silently
  kdasm dump librocrand.so --arch gfx906     Read the kernels in a library
  kdasm diff old.so new.so                   See which kernels got worse
  kdasm explain user_sgpr_count              Describe a field

Exit status: 0 fine, 1 the input has errors or a gate failed, 2 wrong usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Write diagnostics to standard error as lines of JSON
    #[arg(long, global = true)]
    json_diagnostics: bool,
}

fn main() -> ExitCode {
    let mut console = Console::new();
    let line = match CommandLine::translate(std::env::args_os()) {
        Ok(line) => line,
        Err(refusal) => return wrong_usage(refusal, &mut console),
    };
    let cli = line.parse::<Cli>();
    console.is_for_program = cli.json_diagnostics;
    match cli.command.run(&mut console) {
        Ok(()) | Err(Failure::ClosedPipe) => {}
        Err(Failure::Input(message) | Failure::NoMatch(message)) => console.error(message),
        Err(Failure::Usage(message)) => return wrong_usage(message, &mut console),
        Err(Failure::Config(mistakes)) => {
            console.diagnostics(kdasm::config::FILE_NAME, &mistakes);
            return ExitCode::from(WRONG_USAGE);
        }
        Err(Failure::OptionValue(option, error)) => {
            let flag = line.spelling_of(option);
            return wrong_usage(format!("{flag}: {error}"), &mut console);
        }
    }
    ExitCode::from(u8::from(console.has_failed()))
}

fn wrong_usage(message: String, console: &mut Console) -> ExitCode {
    console.error(message);
    ExitCode::from(WRONG_USAGE)
}
