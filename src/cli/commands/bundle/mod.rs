//! `kdasm bundle`.

mod create;
mod extract;
mod list;
mod targets;

use crate::console::{Console, Outcome};

#[derive(clap::Subcommand)]
#[command(
    defer = true,
    after_help = "\
Examples:
  kdasm bundle list librocrand.so
  kdasm bundle targets dist/*.whl --require gfx942
  kdasm bundle extract app -o objects --arch gfx1100
  kdasm bundle create -o kernels.co hipv4-amdgcn-amd-amdhsa--gfx906=kernel.hsaco"
)]
pub enum Bundle {
    /// List the entries of every bundle in a file
    List(list::List),
    /// Sum up the code by target, and check that it runs on a GPU
    Targets(targets::Targets),
    /// Write entries to files, named as llvm-objdump names them
    Extract(extract::Extract),
    /// Make a binary bundle
    Create(create::Create),
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    Table,
    Json,
}

impl Bundle {
    pub fn run(self, console: &mut Console) -> Outcome {
        match self {
            Self::List(command) => command.run(console),
            Self::Targets(command) => command.run(console),
            Self::Extract(command) => command.run(console),
            Self::Create(command) => command.run(console),
        }
    }
}
