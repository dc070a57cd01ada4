//! `kdasm bundle`.

mod create;
mod extract;
mod list;
mod prune;
mod replace;
mod targets;

use std::path::PathBuf;

use crate::console::{Console, Outcome};

#[derive(clap::Subcommand)]
#[command(
    defer = true,
    after_help = "\
Examples:
  kdasm bundle list librocrand.so
  kdasm bundle targets dist/*.whl --require gfx942
  kdasm bundle extract app -o objects --arch gfx1100
  kdasm bundle replace app gfx1100=new.hsaco -o app2
  kdasm bundle prune librocrand.so --keep gfx90a --in-place
  kdasm bundle create -o kernels.co hipv4-amdgcn-amd-amdhsa--gfx906=kernel.hsaco"
)]
pub enum Bundle {
    /// List the entries of every bundle in a file
    List(list::List),
    /// Sum up the code by target, and check that it runs on a GPU
    Targets(targets::Targets),
    /// Write entries to files, named as llvm-objdump names them
    Extract(extract::Extract),
    /// Put new contents into entries
    Replace(replace::Replace),
    /// Drop the code for all but some GPUs
    Prune(prune::Prune),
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
            Self::Replace(command) => command.run(console),
            Self::Prune(command) => command.run(console),
            Self::Create(command) => command.run(console),
        }
    }
}

fn id_and_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (id, file) = text
        .split_once('=')
        .filter(|(_, file)| !file.is_empty())
        .ok_or("expected ID=FILE")?;
    Ok((id.to_owned(), file.into()))
}
