//! `kdasm dump`.

use std::path::PathBuf;

use kdasm::bundle::{Entry, Format};
use kdasm::{CodeObject, Release, Severity, printable};

use super::asm::print_options;
use crate::console::{Console, Failure, Outcome};
use crate::objects::place_of;
use crate::selection::{ArchFilter, KernelGlob, Selection};
use crate::view::kernels::{self, SortKey};
use crate::view::{JsonList, json};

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
    #[arg(long, value_name = "GLOB", value_parser = KernelGlob::parse)]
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
            |entry, object| kernels::of_object(object, place_of(entry), !self.no_demangle),
            |console, table| console.print(std::mem::replace(&mut gap, "\n").to_owned() + &table),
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
        let mut list = JsonList::new("objects");
        let visited = self.visit(
            console,
            |entry, object| json::of_object(object, Some(entry)),
            |console, object| {
                console
                    .print(list.separator())
                    .and_then(|()| console.print(object))
            },
        );
        console.print(list.end()).and(visited)
    }

    /// Bundled objects are printed as a text bundle, as by `clang -S`. Its markers are comments.
    fn directives(&self, console: &mut Console) -> Outcome {
        let options = print_options(self.compact, self.llvm);
        let print = |entry: &Entry, object: &CodeObject| {
            let (text, id) = (object.to_asm(&options), printable(entry.id().as_bytes()));
            let marker = |edge: &str| format!("\n# __CLANG_OFFLOAD_BUNDLE____{edge}__ {id}\n");
            let is_alone =
                entry.bundle().format() == Format::CodeObject && entry.bundle().member().is_none();
            if is_alone {
                text
            } else {
                [marker("START"), text, marker("END")].concat()
            }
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
        mut take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        let selection = Selection::open(&self.file, &self.arch)?;
        let filtered = |entry: &Entry, mut object: CodeObject| {
            if let Some(glob) = &self.kernel {
                object.retain_kernels(|kernel| glob.matches(kernel.name()));
            }
            (self.kernel.is_none() || !object.kernels().is_empty()).then(|| work(entry, &object))
        };
        let mut is_any_found = false;
        selection.visit_objects(console, filtered, |console, made| {
            is_any_found |= made.is_some();
            made.map_or(Ok(()), |made| take(console, made))
        })?;
        match &self.kernel {
            Some(glob) if !is_any_found => Err(glob.found_nothing(selection.path)),
            _ => Ok(()),
        }
    }
}
