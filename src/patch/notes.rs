//! The metadata notes of a code object while they are being changed.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::diagnostic::{Error, ErrorKind};
use crate::metadata::{Editor, Setting, Slot};
use crate::model::Note;
use crate::model::metadata::described_kernels;
use crate::spec::Schema;

#[derive(Default)]
pub(super) struct Notes<'a> {
    /// By the number of the note.
    editors: BTreeMap<usize, Editor<'a>>,
    /// By a kernel's name. Readers differ on which of several counts, so all are changed.
    entries: FxHashMap<Vec<u8>, Vec<Entry>>,
    changed: BTreeSet<usize>,
}

/// A note, and a place in its list of kernels.
type Entry = (usize, usize);

impl<'a> Notes<'a> {
    pub fn of(notes: &'a [Note<'_>]) -> Self {
        let mut all = Self::default();
        for (number, note) in notes.iter().enumerate() {
            let editor = note
                .schema()
                .and_then(|schema| Editor::open(schema, note.payload()));
            let Some(editor) = editor else {
                continue;
            };
            all.editors.insert(number, editor);
            for (index, name) in described_kernels(note).into_iter().enumerate() {
                if let Some(name) = name {
                    all.entries.entry(name).or_default().push((number, index));
                }
            }
        }
        all
    }

    /// The form of the metadata that describes a kernel, if any does.
    pub fn schema(&self, kernel: &[u8]) -> Option<Schema> {
        Some(self.first_entry(kernel)?.0.schema())
    }

    pub fn get(&self, kernel: &[u8], slot: Slot) -> Option<Setting> {
        let (editor, index) = self.first_entry(kernel)?;
        editor.get(index, slot)
    }

    pub fn set(&mut self, kernel: &[u8], slot: Slot, setting: &Setting) -> Result<(), Error> {
        let Some(entries) = self.entries.get(kernel) else {
            let message = format!("it has no metadata that can be read, so `{slot}` cannot be set");
            return Err(ErrorKind::NotFound.about(message));
        };
        for &(number, index) in entries {
            let Some(editor) = self.editors.get_mut(&number) else {
                continue;
            };
            if editor.get(index, slot).as_ref() == Some(setting) {
                continue;
            }
            let count = editor.argument_count(index);
            if slot.argument.is_some_and(|argument| argument >= count) {
                let message =
                    format!("it has no `{slot}`: arguments count from 0, and it has {count}");
                return Err(ErrorKind::NotFound.about(message));
            }
            if editor.set(index, slot, setting).is_none() {
                let value = setting.shown_for(slot.key);
                let message =
                    format!("metadata of its version cannot say that `{slot}` is {value}");
                return Err(ErrorKind::Unsupported.about(message));
            }
            self.changed.insert(number);
        }
        Ok(())
    }

    /// The new payload of each note that has changed, by its number.
    pub fn into_payloads(self) -> BTreeMap<usize, Vec<u8>> {
        let editors = self.editors.into_iter();
        editors
            .filter(|(number, _)| self.changed.contains(number))
            .map(|(number, editor)| (number, editor.into_payload()))
            .collect()
    }

    fn first_entry(&self, kernel: &[u8]) -> Option<(&Editor<'a>, usize)> {
        let (number, index) = self.entries.get(kernel)?.first()?;
        Some((self.editors.get(number)?, *index))
    }
}
