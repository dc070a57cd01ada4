//! The subcommands, one file each.

mod bundle;
mod explain;
mod fmt;
mod manual;

use crate::console::{Console, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give source files one layout
    Fmt(fmt::Fmt),
    /// List, extract or create offload bundles
    #[command(subcommand)]
    Bundle(bundle::Bundle),
    /// Describe a field, a directive, a processor or a diagnostic's code
    Explain(explain::Explain),
    /// Print a completion script for a shell
    Completions(manual::Completions),
    /// Print the man page, or write one for each command
    Man(manual::Man),
}

impl Command {
    pub fn run(self, console: &mut Console) -> Outcome {
        match self {
            Self::Fmt(command) => command.run(console),
            Self::Bundle(command) => command.run(console),
            Self::Explain(command) => command.run(console),
            Self::Completions(command) => command.run(console),
            Self::Man(command) => command.run(console),
        }
    }
}
