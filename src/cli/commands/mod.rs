//! The subcommands, one file each.

mod asm;
mod build;
mod bundle;
mod check;
mod destination;
mod diff;
mod dump;
mod explain;
mod fmt;
mod manual;
mod migrate;
mod overview;
mod patch;
mod show;

pub use self::overview::help_template;
use crate::console::{Console, Outcome};

#[derive(clap::Subcommand)]
// Building only the chosen subcommand's arguments keeps start-up short.
#[command(defer = true)]
pub enum Command {
    /// Assemble a source file's kernel headers, descriptors and notes
    Asm(asm::Asm),
    /// Build a loadable code object from source of any era, with the LLVM at hand
    Build(build::Build),
    /// Give source files one layout
    Fmt(fmt::Fmt),
    /// Port code object v2 or v3 source to today's LLVM
    Migrate(migrate::Migrate),
    /// Find the mistakes that llvm-mc assembles silently, in source or binaries
    Check(check::Check),
    /// Show what a kernel gets at launch, and its resources against their limits
    Show(show::Show),
    /// List the kernels in code objects, bundles, programs, libraries, folders and wheels
    Dump(dump::Dump),
    /// Compare the kernels of two builds, the worst changes first
    Diff(diff::Diff),
    /// Set descriptor fields and metadata keys in a binary
    Patch(patch::Patch),
    /// List, extract, create or edit offload bundles, and check their targets
    #[command(subcommand)]
    Bundle(bundle::Bundle),
    /// Describe a field, a directive, a processor or a diagnostic's code
    Explain(explain::Explain),
    /// Serve an editor through the Language Server Protocol
    Lsp(crate::lsp::Lsp),
    /// Print a completion script for a shell
    Completions(manual::Completions),
    /// Print the man page, or write one for each command
    Man(manual::Man),
}

impl Command {
    pub fn run(self, console: &mut Console) -> Outcome {
        match self {
            Self::Asm(command) => command.run(console),
            Self::Build(command) => command.run(console),
            Self::Fmt(command) => command.run(console),
            Self::Migrate(command) => command.run(console),
            Self::Check(command) => command.run(console),
            Self::Show(command) => command.run(console),
            Self::Dump(command) => command.run(console),
            Self::Diff(command) => command.run(console),
            Self::Patch(command) => command.run(console),
            Self::Bundle(command) => command.run(console),
            Self::Explain(command) => command.run(console),
            Self::Lsp(command) => command.run(),
            Self::Completions(command) => command.run(console),
            Self::Man(command) => command.run(console),
        }
    }
}
