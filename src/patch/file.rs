//! Patches code objects where they lie in a bundle, a program, a library or an archive.

use super::{Assignment, Plan, Write, plan};
use crate::bundle::{Entry, Format};
use crate::diagnostic::{Error, ErrorKind};
use crate::model::CodeObject;
use crate::query::Selection;

/// Plans the assignments for the selected kernels of a file, with one plan for each code object.
///
/// A damaged file is refused, and so is a selected kernel in a compressed bundle.
///
/// ```
/// use kdasm::{NoIncludes, Options, Source, bundle, patch, query::Selection};
///
/// let text = r#"
///     .amdgcn_target "amdgcn-amd-amdhsa--gfx906"
///     .amdhsa_kernel add
///         .amdhsa_next_free_vgpr 8
///         .amdhsa_next_free_sgpr 8
///     .end_amdhsa_kernel"#;
/// let elf = kdasm::assemble(&Source::new("add.s", text), &Options::default(), &NoIncludes)?.to_elf();
/// let file = bundle::create(&[("hip-amdgcn-amd-amdhsa--gfx906", elf)], &Default::default())?;
///
/// let assignments = ["ieee_mode=0".parse()?];
/// let plans = patch::plan_file(&file, &Selection::default(), &assignments)?;
/// let patched = patch::pieces(&file, &plans)?.concat();
///
/// let again = patch::plan_file(&patched, &Selection::default(), &assignments)?;
/// assert_eq!((plans[0].changes().len(), again[0].changes().len()), (1, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn plan_file(
    file: &[u8],
    selection: &Selection,
    assignments: &[Assignment],
) -> Result<Vec<Plan>, Error> {
    selection.map_objects(file, |entry, object| plan_entry(entry, object, assignments))
}

/// One step of [`plan_file`], for a caller that drives its own [`Search`](crate::query::Search).
pub fn plan_entry(
    entry: &Entry,
    object: &CodeObject,
    assignments: &[Assignment],
) -> Result<Plan, Error> {
    let place = entry.place();
    let in_place = |error: Error| match &place {
        Some(place) => error.within(place),
        None => error,
    };
    let Some(start) = entry.file_offset() else {
        let advice = match entry.bundle().format() {
            Format::Kpack => "patch the library before it is packed",
            _ => {
                "build without --offload-compress, or use `kdasm bundle extract`, patch the code \
                 object, then `kdasm bundle create --compress`"
            }
        };
        let message = format!("a compressed entry cannot be patched in place; {advice}");
        return Err(in_place(ErrorKind::Unsupported.about(message)));
    };
    let mut plan = plan(object, assignments).map_err(in_place)?;
    for write in &mut plan.writes {
        write.offset += start;
    }
    plan.place = place;
    Ok(plan)
}

/// The patched file, as pieces to write one after another, so that a large library is never copied.
///
/// Like [`Plan::apply`], it fails if `file` is not what the plans were made for.
pub fn pieces<'a>(file: &'a [u8], plans: &'a [Plan]) -> Result<Vec<&'a [u8]>, Error> {
    let mut writes: Vec<&Write> = plans.iter().flat_map(|plan| &plan.writes).collect();
    writes.sort_unstable();
    // Aliases share one block.
    writes.dedup();
    let mut pieces = Vec::new();
    let mut copied = 0;
    for write in writes {
        write.verify(file)?;
        if write.offset < copied {
            return Err(ErrorKind::Damaged.at(write.offset, "two kernels overlap"));
        }
        pieces.push(&file[copied..write.offset]);
        pieces.push(&write.new);
        copied = write.end();
    }
    pieces.push(&file[copied..]);
    Ok(pieces)
}
