//! `kdasm bundle`.

mod create;
mod extract;
mod list;

use crate::console::{Console, Outcome};

#[derive(clap::Subcommand)]
#[command(
    defer = true,
    after_help = "\
Examples:
  kdasm bundle list librocrand.so
  kdasm bundle extract app -o objects --arch gfx1100
  kdasm bundle create -o kernels.co hipv4-amdgcn-amd-amdhsa--gfx906=kernel.hsaco"
)]
pub enum Bundle {
    /// List the entries of every bundle in a file
    List(list::List),
    /// Write entries to files, named as llvm-objdump names them
    Extract(extract::Extract),
    /// Make a binary bundle
    Create(create::Create),
}

impl Bundle {
    pub fn run(self, console: &mut Console) -> Outcome {
        match self {
            Self::List(command) => command.run(console),
            Self::Extract(command) => command.run(console),
            Self::Create(command) => command.run(console),
        }
    }
}
