//! Patches the code objects of a file: a bare one, or those in a bundle, a program, a library or an archive.

use super::object::{self, Reach};
use super::{Assignment, Change, KeyChange};
use crate::bundle::{Edit, Entry};
use crate::diagnostic::{Diagnostics, Error, ErrorKind};
use crate::model::CodeObject;
use crate::query::Selection;
use crate::target::Target;

/// What a patch would do to one code object of a file.
#[derive(Clone, Debug)]
pub struct EntryPlan {
    target: Target,
    place: Option<String>,
    changes: Vec<Change>,
    key_changes: Vec<KeyChange>,
    diagnostics: Diagnostics,
    /// `None` if nothing changes.
    edit: Option<Edit>,
}

/// Plans the assignments for the selected kernels of a file, with one plan for each code object.
///
/// Each assignment sees the results of those before it, and a value that both a header or descriptor and the
/// metadata give is changed in both. It refuses a damaged file, a value that does not fit, and a descriptor
/// that llvm-mc would refuse.
pub fn plan_file(
    file: &[u8],
    selection: &Selection,
    assignments: &[Assignment],
) -> Result<Vec<EntryPlan>, Error> {
    selection.map_objects(file, |entry, object| plan_entry(entry, object, assignments))
}

/// One step of [`plan_file`], for a caller that drives its own [`Search`](crate::query::Search).
pub fn plan_entry(
    entry: &Entry,
    object: &CodeObject,
    assignments: &[Assignment],
) -> Result<EntryPlan, Error> {
    let place = entry.place();
    let in_place = |error: Error| match &place {
        Some(place) => error.within(place),
        None => error,
    };
    if object.kernels().is_empty() && !object.shaders().is_empty() {
        let message = "a PAL shader has no header or descriptor to patch";
        return Err(in_place(ErrorKind::Unsupported.about(message)));
    }
    let patched = object::patch(object, assignments, Reach::BlocksAndMetadata).map_err(in_place)?;
    let is_changed = patched.bytes != entry.bytes();
    Ok(EntryPlan {
        target: object.target(),
        place,
        changes: patched.changes,
        key_changes: patched.key_changes,
        diagnostics: patched.diagnostics,
        edit: is_changed.then(|| Edit::replace(entry, &patched.bytes)),
    })
}

/// What to give [`bundle::repack`](crate::bundle::repack) for the patched file.
pub fn edits(plans: &[EntryPlan]) -> Vec<Edit> {
    plans.iter().filter_map(|plan| plan.edit.clone()).collect()
}

impl EntryPlan {
    /// The target of its code object.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Which code object of the file it is for: see [`Entry::place`].
    pub fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }

    /// The changes to headers or descriptors, kernel by kernel.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The changes to the metadata, kernel by kernel.
    pub fn key_changes(&self) -> &[KeyChange] {
        &self.key_changes
    }

    /// Warnings about the patched kernels: chiefly what `check` would newly report.
    pub fn diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }
}
