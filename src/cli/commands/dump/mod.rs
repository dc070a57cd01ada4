//! `kdasm dump`.

mod conditions;
mod source;

use std::path::PathBuf;
use std::sync::Arc;

use kdasm::bundle::Entry;
use kdasm::query::Profile;
use kdasm::{CodeObject, Release, json};

use self::conditions::Conditions;
use crate::binaries::Binaries;
use crate::binary::Binary;
use crate::console::{Console, Failure, Outcome, origin, shown};
use crate::files::Inputs;
use crate::objects::Filter;
use crate::toolchain::ToolchainOptions;
use crate::view::csv;
use crate::view::kernels::{self, Origin, Row, SortKey, Style};
use crate::view::width::Width;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm dump librocrand.so --arch gfx90a --sort vgprs     The hungriest kernels first
  kdasm dump build/ --where 'spills > 0 || scratch > 0'   The kernels that spill
  kdasm dump app --fail-if 'occupancy < 4'                A gate for CI
  kdasm dump plugin.whl --emit csv                        One row for each kernel
  kdasm dump app --kernel 'gemm*' --emit json             Fields, resources and metadata
  kdasm dump kernel.hsaco --emit asm                      Directives that assemble to the same bytes
  kdasm dump kernel.hsaco --emit asm --code               Source to edit and build, with code and data

EXPR is an expression of the assembler over vgprs, agprs, sgprs, lds, scratch, dynamic_stack, kernarg,
spills, occupancy, code_size and the names of fields.")]
pub struct Dump {
    /// Code objects, bundles, programs, libraries, archives, wheels and folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    conditions: Conditions,
    /// What to print
    #[arg(long, value_name = "KIND", default_value = "table")]
    emit: Emit,
    /// Print one table for everything, with the kernels that need most at the top
    #[arg(long, value_name = "KEY")]
    sort: Option<SortKey>,
    /// Show symbols in the table as they are stored
    #[arg(long)]
    no_demangle: bool,
    /// Do not fit the table to the terminal, which cuts names and leaves out columns
    #[arg(long)]
    wide: bool,
    /// With --emit asm, print only the fields that differ from their defaults
    #[arg(long)]
    compact: bool,
    /// With --emit asm, print for this LLVM release
    #[arg(long, value_name = "N")]
    llvm: Option<Release>,
    /// With --emit asm, print the whole code object, as source for `kdasm build`
    #[arg(long)]
    code: bool,
    #[command(flatten)]
    toolchain: ToolchainOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    Table,
    Json,
    Csv,
    Asm,
}

impl Dump {
    pub fn run(self, console: &mut Console) -> Outcome {
        if self.compact && self.emit != Emit::Asm {
            return Err(Failure::usage("--compact needs --emit asm"));
        }
        if self.code && self.emit != Emit::Asm {
            return Err(Failure::usage("--code needs --emit asm"));
        }
        let is_sorted = self.sort.is_some();
        match self.emit {
            Emit::Table if is_sorted || self.conditions.has_filter() => self.one_table(console),
            Emit::Table => self.tables(console),
            Emit::Csv if is_sorted => self.sorted_csv(console),
            Emit::Csv => self.csv(console),
            _ if is_sorted => Err(Failure::usage("--sort needs --emit table or csv")),
            Emit::Json => self.json(console),
            Emit::Asm => self.source(console),
        }
    }

    fn tables(&self, console: &mut Console) -> Outcome {
        let style = Style {
            demangle: !self.no_demangle,
            width: Width::of_output(self.wide),
        };
        let table = |binary: &Binary, entry: &Entry, object: &CodeObject| {
            let mut place = entry.place();
            if !binary.is_all_of(&self.paths) {
                place = Some(origin(binary.name, place.as_deref()));
            }
            kernels::of_object(object, &Profile::all(object), place, style)
        };
        let mut gap = "";
        self.visit(console, table, |console, table| {
            console.print(gap.to_owned() + &table)?;
            gap = "\n";
            Ok(())
        })
    }

    fn one_table(&self, console: &mut Console) -> Outcome {
        let (rows, visited) = self.all_rows(console);
        let table = kernels::of_rows(rows, self.sort, Width::of_output(self.wide));
        console.print(table).and(visited)
    }

    fn sorted_csv(&self, console: &mut Console) -> Outcome {
        let (rows, visited) = self.all_rows(console);
        visited?;
        console.print(csv::heading())?;
        console.print(csv::records(&rows))
    }

    fn csv(&self, console: &mut Console) -> Outcome {
        let mut heading = csv::heading();
        self.visit(
            console,
            |binary, entry, object| csv::records(&self.rows(binary, entry, object)),
            |console, records| {
                console.print(std::mem::take(&mut heading))?;
                console.print(records)
            },
        )?;
        console.print(heading)
    }

    /// In the order of `--sort`. The rows that were read come even if the rest failed.
    fn all_rows(&self, console: &mut Console) -> (Vec<Row>, Outcome) {
        let mut rows = Vec::new();
        let visited = self.visit(
            console,
            |binary, entry, object| self.rows(binary, entry, object),
            |_, more| {
                rows.extend(more);
                Ok(())
            },
        );
        if let Some(key) = self.sort {
            rows.sort_by(|a, b| key.compare(a, b));
        }
        (rows, visited)
    }

    fn rows(&self, binary: &Binary, entry: &Entry, object: &CodeObject) -> Vec<Row> {
        let is_file_plain = self.emit == Emit::Table && binary.is_all_of(&self.paths);
        let file = (!is_file_plain).then(|| shown(binary.name));
        let origin = Arc::new(Origin::of(file.unwrap_or_default(), entry, object));
        let row = |kernel: Profile| Row {
            origin: Arc::clone(&origin),
            name: kernels::name(&kernel, !self.no_demangle),
            kernel,
        };
        Profile::all(object).into_iter().map(row).collect()
    }

    fn json(&self, console: &mut Console) -> Outcome {
        let mut list = json::List::of_objects();
        let visited = self.visit(
            console,
            |binary, entry, object| json::object_in(binary.name, object, Some(entry)),
            |console, object| {
                console.print(list.separator())?;
                console.print(object)
            },
        );
        if visited.is_ok() && !console.has_failed() {
            return console.print(list.end_even_if_empty());
        }
        console.print(list.end()).and(visited)
    }

    /// Runs `work` on each code object that has kernels to show, and then reports on the conditions.
    fn visit<Made: Send>(
        &self,
        console: &mut Console,
        work: impl Fn(&Binary, &Entry, &CodeObject) -> Made + Sync,
        mut take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        let sift_and_work = |binary: &Binary, entry: &Entry, object: &CodeObject| {
            let mut tally = self.conditions.new_tally();
            let object = self.conditions.apply(object, &mut tally);
            (object.map(|object| work(binary, entry, &object)), tally)
        };
        let mut total = self.conditions.new_tally();
        let count_and_take = |console: &mut Console, (made, tally): (Option<Made>, _)| {
            total.append(tally);
            match made.map_or(Ok(()), |made| take(console, made)) {
                // A gate must see every kernel, even after the reader has left.
                Err(Failure::ClosedPipe) if self.conditions.has_gate() => Ok(()),
                outcome => outcome,
            }
        };
        let inputs = Inputs::default();
        let binaries = Binaries::at(&inputs, &self.paths, self.filter.selection());
        binaries.visit_objects(console, sift_and_work, count_and_take)?;
        self.conditions.report(&total, console);
        Ok(())
    }
}
