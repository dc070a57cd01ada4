//! `kdasm patch`.

use std::path::PathBuf;

use indexmap::IndexMap;
use kdasm::patch::{self, Assignment, EntryPlan};
use kdasm::query::{KernelGlob, Search};
use kdasm::{Severity, printable};

use super::destination::Destination;
use crate::binaries;
use crate::binary::{ArchFilter, Binary};
use crate::console::{Console, Outcome, origin, shown};
use crate::files::Inputs;
use crate::view::table::{self, Column::Left, Column::Right};

#[derive(clap::Args)]
#[command(after_help = "\
A value that the descriptor and the metadata both give is changed in both, so HIP and HSA see the same.

Examples:
  kdasm patch k.hsaco --kernel add --set group_segment_fixed_size=4096 -o k2.hsaco
  kdasm patch app --arch gfx90a --kernel 'gemm*' --set next_free_vgpr=next_free_vgpr+8 --in-place
  kdasm patch libk.so --kernel add --set .max_flat_workgroup_size=512 -o libk2.so
  kdasm patch app --kernel '*' --set float_denorm_mode_32=3 --dry-run")]
pub struct Patch {
    /// A code object, or a bundle, program, library or archive, compressed or not
    file: PathBuf,
    #[command(flatten)]
    arch: ArchFilter,
    /// The kernels to change, by symbol or demangled name; may be repeated
    #[arg(long = "kernel", required = true, value_name = "GLOB")]
    kernels: Vec<KernelGlob>,
    /// A field or metadata key, and its new value; the expression may name the kernel's fields and keys
    #[arg(long = "set", required = true, num_args = 1.., value_name = "NAME=EXPR")]
    assignments: Vec<Assignment>,
    #[command(flatten)]
    destination: Destination,
}

impl Patch {
    pub fn run(self, console: &mut Console) -> Outcome {
        let inputs = Inputs::default();
        let binary = self.destination.open(&inputs, &self.file)?;
        if let Some(moved) = kdasm::bundle::kpack_reference(&binary.bytes) {
            return Err(binary.failure(moved.as_error()));
        }
        let plans = self.plan(&binary, console)?;
        let changes = table_of_changes(&plans);
        let edits = patch::edits(&plans);
        self.destination
            .write(&inputs, &self.file, &binary, &edits, &changes, console)?;
        for plan in &plans {
            console.diagnostics(&origin(binary.name, plan.place()), plan.diagnostics());
        }
        if edits.is_empty() {
            console.say(Severity::Note, "every field has that value already");
        }
        Ok(())
    }

    /// What [`patch::plan_file`] does, on all cores and with all the damage reported.
    fn plan(&self, binary: &Binary, console: &mut Console) -> Outcome<Vec<EntryPlan>> {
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
}

fn table_of_changes(plans: &[EntryPlan]) -> String {
    let columns = [
        Left("TARGET"),
        Left("FIELD"),
        Right("OLD"),
        Right("NEW"),
        Left("KERNEL"),
    ];
    let mut rows = Vec::new();
    for plan in plans {
        // Each kernel's fields and keys stand together.
        let mut by_kernel: IndexMap<&[u8], Vec<[String; 3]>> = IndexMap::new();
        for change in plan.changes() {
            let cells = [
                change.field.to_owned(),
                change.old.to_string(),
                change.new.to_string(),
            ];
            by_kernel.entry(&change.kernel).or_default().push(cells);
        }
        for change in plan.key_changes() {
            let old = change.old.as_deref().unwrap_or("-");
            let cells = [&change.key, old, &change.new].map(str::to_owned);
            by_kernel.entry(&change.kernel).or_default().push(cells);
        }
        for (kernel, changes) in by_kernel {
            for [name, old, new] in changes {
                rows.push([plan.target().to_string(), name, old, new, printable(kernel)]);
            }
        }
    }
    table::render(columns, &rows)
}
