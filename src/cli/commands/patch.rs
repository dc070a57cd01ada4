//! `kdasm patch`.

use std::path::{Path, PathBuf};

use kdasm::bundle::Entry;
use kdasm::patch::{self, Assignment, Plan};
use kdasm::{CodeObject, Severity, printable};

use crate::console::{Console, Failure, Outcome, shown};
use crate::objects::place_of;
use crate::output::{self, Batch};
use crate::selection::{ArchFilter, KernelGlob, Selection};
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
    /// The kernels to change, by symbol or demangled name
    #[arg(long, value_name = "GLOB", value_parser = KernelGlob::parse)]
    kernel: KernelGlob,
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

/// The plan for one code object of the file.
struct Planned {
    plan: Plan,
    file_offset: usize,
    target: String,
    origin: String,
}

impl Patch {
    pub fn run(self, console: &mut Console) -> Outcome {
        if self.in_place {
            output::require_file(&self.file, "--in-place")?;
        }
        self.output
            .as_deref()
            .map_or(Ok(()), output::require_no_terminal)?;
        let selection = Selection::open(&self.file, &self.arch)?;
        let mut plans = Vec::new();
        selection.visit_objects(
            console,
            |entry, object| self.plan(selection.path, entry, object),
            |_, planned| planned.map(|planned| plans.extend(planned)),
        )?;
        if console.has_failed() {
            return Err(Failure::in_file(
                selection.path,
                "a damaged file is not patched",
            ));
        }
        if plans.is_empty() {
            return Err(self.kernel.found_nothing(selection.path));
        }
        let changes = changes(&plans);
        let destination = self
            .output
            .as_ref()
            .or((self.in_place && !changes.is_empty()).then_some(&self.file));
        if let Some(destination) = destination {
            let mut batch = Batch::default();
            batch.add(destination, &patched_pieces(&selection, &plans)?)?;
            batch.inherit_execution(&self.file);
            batch.commit()?;
        }
        for planned in &plans {
            console.diagnostics(&planned.origin, planned.plan.diagnostics());
        }
        match destination {
            _ if changes.is_empty() => {
                console.say(Severity::Note, "every field has that value already")
            }
            Some(stream) if output::is_stream(stream) => console.remark(&changes),
            _ => console.print(changes)?,
        }
        Ok(())
    }

    /// `None` if the object has none of the kernels.
    fn plan(&self, path: &Path, entry: &Entry, mut object: CodeObject) -> Outcome<Option<Planned>> {
        object.retain_kernels(|kernel| self.kernel.matches(kernel.name()));
        if object.kernels().is_empty() {
            return Ok(None);
        }
        let origin = place_of(entry)
            .map_or_else(|| shown(path), |place| format!("{}: {place}", shown(path)));
        let refusal = |reason: &str| Failure::Input(format!("{origin}: {reason}"));
        let file_offset = entry.file_offset().ok_or_else(|| {
            refusal(
                "a compressed entry cannot be patched in place; build without --offload-compress, or use \
                 `kdasm bundle extract`, patch the code object, then `kdasm bundle create --compress`",
            )
        })?;
        let plan =
            patch::plan(&object, &self.assignments).map_err(|error| refusal(&error.to_string()))?;
        Ok(Some(Planned {
            plan,
            file_offset,
            target: object.target().to_string(),
            origin,
        }))
    }
}

/// The file's bytes with the new blocks between them, so that a large library is never copied in memory.
fn patched_pieces<'a>(selection: &'a Selection, plans: &'a [Planned]) -> Outcome<Vec<&'a [u8]>> {
    let in_file = |planned: &'a Planned| {
        planned
            .plan
            .writes()
            .map(|(offset, block)| (planned.file_offset + offset, block))
    };
    let mut writes: Vec<_> = plans.iter().flat_map(in_file).collect();
    writes.sort_unstable();
    // Aliases share one block.
    writes.dedup();
    let (mut pieces, mut copied) = (Vec::new(), 0);
    for (offset, block) in writes {
        let overlap = || {
            Failure::in_file(
                selection.path,
                format!("at offset {offset}: two kernels overlap"),
            )
        };
        pieces.extend([
            selection.bytes.get(copied..offset).ok_or_else(overlap)?,
            block,
        ]);
        copied = offset + block.len();
    }
    pieces.push(&selection.bytes[copied..]);
    Ok(pieces)
}

fn changes(plans: &[Planned]) -> String {
    let mut rows = Vec::new();
    for Planned { plan, target, .. } in plans {
        rows.extend(plan.changes().iter().map(|change| {
            let (old, new) = (change.old.to_string(), change.new.to_string());
            [
                target.clone(),
                change.field.to_owned(),
                old,
                new,
                printable(&change.kernel),
            ]
        }));
    }
    table::render(
        [
            Left("TARGET"),
            Left("FIELD"),
            Right("OLD"),
            Right("NEW"),
            Left("KERNEL"),
        ],
        &rows,
    )
}
