//! `kdasm dump`.

use std::path::PathBuf;

use kdasm::bundle::Entry;
use kdasm::query::KernelGlob;
use kdasm::{CodeObject, Release, Severity, json, printable};

use super::asm::print_options;
use crate::binaries::Binaries;
use crate::binary::ArchFilter;
use crate::console::{Console, Failure, Outcome};
use crate::files::Inputs;
use crate::view::kernels::{self, SortKey};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm dump librocrand.so --arch gfx90a --sort vgprs     The hungriest kernels first
  kdasm dump app --kernel 'gemm*' --emit json             Fields, resources and metadata
  kdasm dump kernel.hsaco --emit asm                      Directives that assemble to the same bytes")]
pub struct Dump {
    /// A code object, bundle, host object, program, library or archive, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    arch: ArchFilter,
    /// Only the kernels whose symbol or demangled name matches
    #[arg(long, value_name = "GLOB")]
    kernel: Option<KernelGlob>,
    /// What to print
    #[arg(long, value_name = "KIND", default_value = "table")]
    emit: Emit,
    /// Print one table for the whole file, with the kernels that need most at the top
    #[arg(long, value_name = "KEY")]
    sort: Option<SortKey>,
    /// Show symbols in the table as they are stored
    #[arg(long)]
    no_demangle: bool,
    /// With --emit asm, print only the fields that differ from their defaults
    #[arg(long)]
    compact: bool,
    /// With --emit asm, print for this LLVM release
    #[arg(long, value_name = "N")]
    llvm: Option<Release>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    Table,
    Json,
    Asm,
}

impl Dump {
    pub fn run(self, console: &mut Console) -> Outcome {
        if self.compact && self.emit != Emit::Asm {
            return Err(Failure::usage("--compact needs --emit asm"));
        }
        match (self.emit, self.sort) {
            (Emit::Table, None) => self.tables(console),
            (Emit::Table, Some(key)) => self.sorted_table(key, console),
            (Emit::Json, None) => self.json(console),
            (Emit::Asm, None) => self.directives(console),
            (_, Some(_)) => Err(Failure::usage("--sort needs --emit table")),
        }
    }

    fn tables(&self, console: &mut Console) -> Outcome {
        let mut gap = "";
        self.visit(
            console,
            |entry, object| kernels::of_object(object, entry.place(), !self.no_demangle),
            |console, table| {
                console.print(gap.to_owned() + &table)?;
                gap = "\n";
                Ok(())
            },
        )
    }

    fn sorted_table(&self, key: SortKey, console: &mut Console) -> Outcome {
        let mut rows = Vec::new();
        let visited = self.visit(
            console,
            |_, object| kernels::rows(object, !self.no_demangle),
            |_, more| {
                rows.extend(more);
                Ok(())
            },
        );
        rows.sort_by(|a, b| key.compare(a, b));
        console.print(kernels::render(&rows, true)).and(visited)
    }

    fn json(&self, console: &mut Console) -> Outcome {
        let mut list = json::List::of_objects();
        let visited = self.visit(
            console,
            |entry, object| json::object(object, Some(entry)),
            |console, object| {
                console.print(list.separator())?;
                console.print(object)
            },
        );
        console.print(list.end()).and(visited)
    }

    /// Bundled objects are printed as a text bundle, as by `clang -S`. Its markers are comments.
    fn directives(&self, console: &mut Console) -> Outcome {
        let options = print_options(self.compact, self.llvm);
        let print = |entry: &Entry, object: &CodeObject| {
            let text = object.to_asm(&options);
            if entry.place().is_none() {
                return text;
            }
            let id = printable(entry.id().as_bytes());
            let marker = |edge: &str| format!("\n# __CLANG_OFFLOAD_BUNDLE____{edge}__ {id}\n");
            [marker("START"), text, marker("END")].concat()
        };
        let mut count = 0;
        self.visit(console, print, |console, text| {
            count += 1;
            console.print(text)
        })?;
        if count > 1 {
            let advice = "choose one with --arch, or split the text with `kdasm bundle extract`";
            console.say(
                Severity::Note,
                format!("these {count} code objects assemble one at a time; {advice}"),
            );
        }
        Ok(())
    }

    fn visit<Made: Send>(
        &self,
        console: &mut Console,
        work: impl Fn(&Entry, &CodeObject) -> Made + Sync,
        take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        let selection = self.arch.selection(self.kernel.as_ref());
        let inputs = Inputs::default();
        let binaries = Binaries::at(&inputs, std::slice::from_ref(&self.file), selection);
        binaries.visit_objects(console, |_, entry, object| work(entry, object), take)
    }
}
