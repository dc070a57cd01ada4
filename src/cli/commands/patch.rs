//! `kdasm patch`.

use std::path::{Path, PathBuf};

use kdasm::patch::{self, Assignment, Plan};
use kdasm::query::{KernelGlob, Search};
use kdasm::{Severity, printable};

use crate::binaries;
use crate::binary::{ArchFilter, Binary};
use crate::console::{Console, Outcome, origin, shown};
use crate::files::{self, Batch, Inputs};
use crate::view::table::{self, Column::Left, Column::Right};

#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("destination").required(true),
    after_help = "\
Examples:
  kdasm patch k.hsaco --kernel add --set group_segment_fixed_size=4096 -o k2.hsaco
  kdasm patch app --arch gfx90a --kernel 'gemm*' --set next_free_vgpr=next_free_vgpr+8 --in-place
  kdasm patch app --kernel '*' --set float_denorm_mode_32=3 --dry-run"
)]
pub struct Patch {
    /// A code object, or a bundle, program, library or archive that is not compressed
    file: PathBuf,
    #[command(flatten)]
    arch: ArchFilter,
    /// The kernels to change, by symbol or demangled name; may be repeated
    #[arg(long = "kernel", required = true, value_name = "GLOB")]
    kernels: Vec<KernelGlob>,
    /// A field and its new value; the expression may name the kernel's fields
    #[arg(long = "set", required = true, num_args = 1.., value_name = "NAME=EXPR")]
    assignments: Vec<Assignment>,
    /// Write the patched file here
    #[arg(short, long, value_name = "OUT", group = "destination")]
    output: Option<PathBuf>,
    /// Replace the file
    #[arg(long, group = "destination")]
    in_place: bool,
    /// Only show the changes
    #[arg(long, group = "destination")]
    dry_run: bool,
}

impl Patch {
    pub fn run(self, console: &mut Console) -> Outcome {
        if self.in_place {
            files::require_file(&self.file, "--in-place")?;
        }
        if let Some(output) = &self.output {
            files::require_no_terminal(output)?;
        }
        let inputs = Inputs::default();
        let binary = Binary::of_file(&self.file, inputs.binary(&self.file)?);
        if files::is_wheel(&binary.bytes) {
            return Err(binary.failure("a wheel is not patched; unpack it, and name the library"));
        }
        if let Some(moved) = kdasm::bundle::kpack_reference(&binary.bytes) {
            return Err(binary.failure(moved.as_error()));
        }
        let plans = self.plan(&binary, console)?;
        let changes = table_of_changes(&plans);
        let destination = match &self.output {
            Some(output) => Some(output),
            None if self.in_place && !changes.is_empty() => Some(&self.file),
            None => None,
        };
        if let Some(destination) = destination {
            self.write(&inputs, &binary, &plans, destination)?;
        }
        for plan in &plans {
            console.diagnostics(&origin(binary.name, plan.place()), plan.diagnostics());
        }
        if changes.is_empty() {
            console.say(Severity::Note, "every field has that value already");
        } else if self.output.as_deref().is_some_and(files::is_stream) {
            console.remark(&changes);
        } else {
            console.print(changes)?;
        }
        Ok(())
    }

    /// What [`patch::plan_file`] does, on all cores and with all the damage reported.
    fn plan(&self, binary: &Binary, console: &mut Console) -> Outcome<Vec<Plan>> {
        let mut plans = Vec::new();
        let selection = self.arch.selection(&self.kernels);
        let search = Search::new(&selection);
        let visited = binary.visit_objects(
            &search,
            console,
            |entry, object| patch::plan_entry(entry, object, &self.assignments),
            |_, plan| {
                plans.push(plan.map_err(|error| binary.failure(error))?);
                Ok(())
            },
        );
        if console.has_failed() {
            return Err(binary.failure("a damaged file is not patched"));
        }
        visited?;
        binaries::finish(search, &shown(binary.name), console)?;
        Ok(plans)
    }

    fn write(&self, inputs: &Inputs, binary: &Binary, plans: &[Plan], output: &Path) -> Outcome {
        let pieces = patch::pieces(&binary.bytes, plans).map_err(|error| binary.failure(error))?;
        let mut batch = Batch::new(inputs);
        let added = batch.revise([self.file.as_path()], output, &pieces);
        binary.bytes.require_intact().and(added)?;
        batch.inherit_execution(&self.file);
        batch.commit()
    }
}

fn table_of_changes(plans: &[Plan]) -> String {
    let columns = [
        Left("TARGET"),
        Left("FIELD"),
        Right("OLD"),
        Right("NEW"),
        Left("KERNEL"),
    ];
    let mut rows = Vec::new();
    for plan in plans {
        for change in plan.changes() {
            rows.push([
                plan.target().to_string(),
                change.field.to_owned(),
                change.old.to_string(),
                change.new.to_string(),
                printable(&change.kernel),
            ]);
        }
    }
    table::render(columns, &rows)
}
