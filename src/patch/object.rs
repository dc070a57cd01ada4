//! Patches one code object: drafts each kernel, writes a copy, and reads that back.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::draft::{Draft, SetKey};
use super::notes::Notes;
use super::{Assignment, Change, KeyChange, warnings};
use crate::binary;
use crate::diagnostic::{Diagnostics, Error, ErrorKind};
use crate::model::{CodeObject, Kernel, Launch, Note};
use crate::spec::Kind;
use crate::text::shown;

/// How much of a code object may change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Blocks,
    BlocksAndMetadata,
}

/// A patched copy of a code object, and what is different in it.
pub(super) struct Patched {
    pub bytes: Vec<u8>,
    /// The headers or descriptors that change, at their offsets in the original.
    pub blocks: Vec<Block>,
    pub changes: Vec<Change>,
    pub key_changes: Vec<KeyChange>,
    pub diagnostics: Diagnostics,
}

#[derive(Clone, Debug)]
pub(super) struct Block {
    pub offset: usize,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

impl Block {
    pub fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.old.len()
    }
}

/// A kernel, and what the patch makes of it.
struct Drafted<'k> {
    kernel: &'k Kernel,
    offset: usize,
    launch: Launch,
    keys: Vec<SetKey>,
}

/// By the number of the note.
type Payloads = BTreeMap<usize, Vec<u8>>;

pub(super) fn patch(
    chosen: &CodeObject,
    assignments: &[Assignment],
    reach: Reach,
) -> Result<Patched, Error> {
    let file = chosen.file.ok_or_else(unparsed)?.0;
    // The caller may have dropped kernels and their metadata.
    let original = CodeObject::parse(file)?;
    let (drafts, payloads) = draft(&original, chosen.kernels(), assignments, reach)?;

    let relocated = binary::relocated_offsets(file)?;
    for draft in &drafts {
        draft.require_unrelocated(&relocated)?;
    }

    let blocks: Vec<Block> = drafts.iter().filter_map(Drafted::block).collect();
    let mut copy = file.to_vec();
    for block in &blocks {
        copy[block.range()].copy_from_slice(&block.new);
    }
    if !payloads.is_empty() {
        copy = binary::with_payloads(&copy, &payloads)?;
    }
    let patched = CodeObject::parse(&copy)?;
    verify_blocks(&original, &patched, &drafts)?;
    if !payloads.is_empty() {
        verify_metadata(&patched, &copy, &drafts)?;
    }

    Ok(Patched {
        blocks,
        changes: drafts.iter().flat_map(Drafted::changes).collect(),
        key_changes: drafts.iter().flat_map(Drafted::key_changes).collect(),
        diagnostics: warnings::about(&original, &patched),
        bytes: copy,
    })
}

fn unparsed() -> Error {
    ErrorKind::Unsupported.about("only a code object that was parsed can be patched")
}

fn draft<'k>(
    original: &CodeObject,
    kernels: &'k [Kernel],
    assignments: &[Assignment],
    reach: Reach,
) -> Result<(Vec<Drafted<'k>>, Payloads), Error> {
    let metadata = original.metadata();
    let mut notes = (reach == Reach::BlocksAndMetadata).then(|| Notes::of(original.notes()));
    let mut drafts = Vec::new();
    for kernel in kernels {
        let (launch, keys) = Draft::new(kernel, metadata.kernel(kernel), notes.as_mut())
            .with(assignments)
            .map_err(|error| error.within(format_args!("kernel `{}`", shown(kernel.name()))))?;
        drafts.push(Drafted {
            kernel,
            offset: kernel.file_offset().ok_or_else(unparsed)?,
            // Only the bytes are kept, so what is reported is read from them.
            launch: Launch::decode(launch.encode(), original.target())?,
            keys,
        });
    }
    Ok((drafts, notes.map(Notes::into_payloads).unwrap_or_default()))
}

/// The copy has the same kernels, and each has the block that it should.
fn verify_blocks(
    original: &CodeObject,
    patched: &CodeObject,
    drafts: &[Drafted],
) -> Result<(), Error> {
    let drafted: BTreeMap<_, _> = drafts
        .iter()
        .map(|draft| (Some(draft.offset), &draft.launch))
        .collect();
    let wanted = original.kernels().iter().map(|kernel| {
        let launch = drafted.get(&kernel.file_offset()).copied();
        (kernel.name(), launch.unwrap_or(kernel.launch()))
    });
    let found = patched
        .kernels()
        .iter()
        .map(|kernel| (kernel.name(), kernel.launch()));
    if wanted.eq(found) {
        return Ok(());
    }
    Err(misread(
        "its kernels are not those that were planned, as when two overlap",
    ))
}

/// The copy's metadata has the new values, whether it is found through the sections or the segments.
fn verify_metadata(patched: &CodeObject, bytes: &[u8], drafts: &[Drafted]) -> Result<(), Error> {
    let notes = Notes::of(patched.notes());
    for draft in drafts {
        for SetKey { slot, new, .. } in &draft.keys {
            if notes.get(draft.kernel.name(), *slot).as_ref() != Some(new) {
                return Err(misread(&format!("`{slot}` has another value")));
            }
        }
    }
    let in_sections: FxHashSet<&[u8]> = patched.notes().iter().map(Note::payload).collect();
    let in_segments = binary::notes_in_segments(bytes)?;
    let mut metadata = in_segments.iter().filter(|note| note.schema().is_some());
    if metadata.all(|note| in_sections.contains(note.payload())) {
        return Ok(());
    }
    Err(misread(
        "its segments lead to other metadata than its sections",
    ))
}

fn misread(how: &str) -> Error {
    ErrorKind::Damaged.about(format!("the patched code object does not read back: {how}"))
}

impl Drafted<'_> {
    fn block(&self) -> Option<Block> {
        let (old, new) = (self.kernel.launch().encode(), self.launch.encode());
        (old != new).then(|| Block {
            offset: self.offset,
            old: old.to_vec(),
            new: new.to_vec(),
        })
    }

    /// The linker would write over the new value.
    fn require_unrelocated(&self, relocated: &FxHashSet<usize>) -> Result<(), Error> {
        const WORD_BYTES: usize = 4;
        let (old, new) = (self.kernel.launch(), &self.launch);
        for field in new.rows() {
            let is_changed =
                field.is_stored() && new.has(field) && old.value(field) != new.value(field);
            let word = field.bytes().start / WORD_BYTES * WORD_BYTES;
            if is_changed && relocated.contains(&(self.offset + word)) {
                return Err(ErrorKind::Unsupported.about(format!(
                    "kernel `{}`: the linker fills in `{}`; link the object, and patch that",
                    shown(self.kernel.name()),
                    field.name
                )));
            }
        }
        Ok(())
    }

    fn changes(&self) -> impl Iterator<Item = Change> {
        let fields = self.launch.rows().iter();
        let fields = fields.filter(|field| self.launch.has(field) && field.kind != Kind::Overlay);
        fields.filter_map(|field| {
            let launches = [self.kernel.launch(), &self.launch];
            let [old, new] = launches.map(|launch| field.number(launch.value(field)));
            (old != new).then(|| Change {
                kernel: self.kernel.name().to_vec(),
                field: field.name,
                old,
                new,
            })
        })
    }

    fn key_changes(&self) -> impl Iterator<Item = KeyChange> {
        let changed = self
            .keys
            .iter()
            .filter(|set| set.old.as_ref() != Some(&set.new));
        changed.map(|SetKey { slot, old, new }| KeyChange {
            kernel: self.kernel.name().to_vec(),
            key: slot.to_string(),
            old: old.as_ref().map(|old| old.shown_for(slot.key)),
            new: new.shown_for(slot.key),
        })
    }
}
