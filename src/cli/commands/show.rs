//! `kdasm show`.

use std::path::PathBuf;

use kdasm::query::Profile;
use kdasm::{CodeObject, json};

use crate::console::{Console, Failure, Outcome};
use crate::files::name_of;
use crate::objects::{Filter, Objects, Place};
use crate::options::SourceOptions;
use crate::project::Project;
use crate::view::launch;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm show kernel.s                                    Registers at launch, arguments and limits
  kdasm show libfoo.so --arch gfx942 --kernel 'gemm*'    The same for kernels in a library
  kdasm show kernel.s -mcpu=gfx1100 --emit json          For another processor, as JSON")]
pub struct Show {
    /// A source, a binary, a wheel or a folder, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    filter: Filter,
    /// What to print
    #[arg(long, value_name = "KIND", default_value = "table")]
    emit: Emit,
    #[command(flatten)]
    options: SourceOptions<()>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    Table,
    Json,
}

impl Show {
    pub fn run(self, console: &mut Console) -> Outcome {
        let objects = Objects {
            project: &Project::new(&self.options)?,
            path: &self.file,
            selection: self.filter.selection(),
        };
        let mut list = json::List::of_kernels();
        let mut is_first = true;
        let print = |console: &mut Console, kernels: Vec<String>| {
            for kernel in kernels {
                let separator = match self.emit {
                    Emit::Json => list.separator(),
                    Emit::Table if is_first => String::new(),
                    Emit::Table => "\n\n".to_owned(),
                };
                is_first = false;
                console.print(separator + &kernel)?;
            }
            Ok(())
        };
        let visited = objects.visit(console, |place, object| self.describe(place, object), print);
        console.print(list.end()).and(visited)?;
        if is_first && !console.has_failed() {
            return Err(Failure::in_file(
                name_of(&self.file),
                "it has no kernel; `kdasm dump` lists what it has",
            ));
        }
        Ok(())
    }

    fn describe(&self, place: &Place, object: &CodeObject) -> Vec<String> {
        let origin = place.in_words();
        let metadata = object.metadata();
        let kernels = std::iter::zip(object.kernels(), Profile::all(object));
        let described = kernels.map(|(kernel, profile)| match self.emit {
            Emit::Table => launch::render(kernel, metadata.kernel(kernel), &profile, &origin),
            Emit::Json => json::launch(kernel, metadata.kernel(kernel), &origin),
        });
        described.collect()
    }
}
