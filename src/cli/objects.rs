//! Visits the code objects of a binary.

use std::collections::BTreeSet;

use kdasm::CodeObject;
use kdasm::bundle::{Content, Entry, Format};
use rayon::prelude::*;

use crate::console::{Console, Failure, Outcome, shown};
use crate::selection::Selection;

enum Visit<Made> {
    Done(Made),
    Damaged(kdasm::Error),
    Other(Content),
}

impl Selection<'_> {
    /// Runs `work` on each wanted code object, in parallel, and `take` on the results in order.
    pub fn visit_objects<Made: Send>(
        &self,
        console: &mut Console,
        work: impl Fn(&Entry, CodeObject) -> Made + Sync,
        mut take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        let visit = |entry: &Entry| match entry.content() {
            Content::CodeObject => entry
                .code_object()
                .map_or_else(Visit::Damaged, |object| Visit::Done(work(entry, object))),
            other => Visit::Other(other),
        };
        let visit_all = |entries: &[Entry]| match entries {
            [only] => vec![visit(only)],
            _ => entries.par_iter().map(visit).collect(),
        };
        let mut contents = BTreeSet::new();
        self.visit(console, visit_all, |console, visited| {
            contents.insert(if let Visit::Other(content) = visited {
                content
            } else {
                Content::CodeObject
            });
            match visited {
                Visit::Done(made) => take(console, made)?,
                Visit::Damaged(error) => {
                    console.error(format_args!("{}: {error}", shown(self.path)))
                }
                Visit::Other(_) => {}
            }
            Ok(())
        })?;
        if contents.is_empty() || contents.contains(&Content::CodeObject) {
            return Ok(());
        }
        let held = contents
            .iter()
            .map(Content::to_string)
            .collect::<Vec<_>>()
            .join(", ");
        Err(Failure::in_file(
            self.path,
            format!("no entry is a code object ({held}); see `kdasm bundle list`"),
        ))
    }
}

/// Says which entry of its file a code object is, unless it is the whole file.
pub fn place_of(entry: &Entry) -> Option<String> {
    let bundle = entry.bundle();
    let member = bundle.member().map(kdasm::printable);
    let within = (bundle.format() != Format::CodeObject).then(|| {
        format!(
            "bundle {}, {}",
            bundle.index(),
            kdasm::printable(entry.id().as_bytes())
        )
    });
    [member, within]
        .into_iter()
        .flatten()
        .reduce(|member, within| format!("{member}, {within}"))
}
