//! `kdasm bundle replace`.

use std::collections::HashSet;
use std::path::PathBuf;

use kdasm::bundle::{Edit, Entry};
use kdasm::query::{Search, Selection};
use kdasm::{CodeObject, Error, Severity, printable};

use super::id_and_file;
use crate::binary::Binary;
use crate::commands::destination::Destination;
use crate::console::{Console, Failure, Outcome, shown};
use crate::files::Inputs;
use crate::view::table::{self, Column::Left, Column::Right};

/// How many entries a message lists.
const MOST_LISTED: usize = 4;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm bundle replace app gfx90a=new.hsaco -o app2
  kdasm bundle replace librocrand.so --bundle 3 gfx90a:xnack-=new.hsaco --in-place

`kdasm bundle list` shows the ids and the numbers of the bundles.")]
pub struct Replace {
    /// A bundle, host object, archive, program or library
    file: PathBuf,
    /// An entry's id or target, and the file that it is to hold
    #[arg(required = true, value_name = "ID=FILE", value_parser = id_and_file)]
    entries: Vec<(String, PathBuf)>,
    /// The number of the bundle, if several have such an entry
    #[arg(long, value_name = "N")]
    bundle: Option<usize>,
    /// The member of an archive, if several have such an entry
    #[arg(long, value_name = "NAME")]
    member: Option<String>,
    #[command(flatten)]
    destination: Destination,
}

/// An entry that an id may mean.
struct Candidate {
    place: String,
    old_size: usize,
    /// Whether the id spells its own, and is not only compatible.
    is_exact: bool,
    shares_a_kernel: bool,
    warnings: Result<Vec<String>, Error>,
}

/// What is needed only of the candidate that is chosen.
struct Swap {
    edit: Edit,
    old_contents: Vec<u8>,
}

impl Replace {
    pub fn run(self, console: &mut Console) -> Outcome {
        let inputs = Inputs::default();
        let binary = self.destination.open(&inputs, &self.file)?;
        let (mut edits, mut rows) = (Vec::new(), Vec::new());
        for (id, path) in &self.entries {
            let contents = inputs.binary(path)?;
            let (entry, swap) = self.find(&binary, id, &contents, console)?;
            contents.require_intact()?;
            let refusal = |error| Failure::in_file(path, error);
            for warning in entry.warnings.map_err(refusal)? {
                console.say(
                    Severity::Warning,
                    format_args!("{}: {warning}", shown(path)),
                );
            }
            if let [Ok(old), Ok(new)] = [&swap.old_contents[..], &contents].map(CodeObject::parse) {
                console.diagnostics(&shown(path), &kdasm::check_edit(&old, &new));
            }
            edits.push(swap.edit);
            rows.push([
                entry.old_size.to_string(),
                contents.len().to_string(),
                entry.place,
            ]);
        }
        let table = table::render([Right("OLD"), Right("NEW"), Left("ENTRY")], &rows);
        self.destination
            .write(&inputs, &self.file, &binary, &edits, &table, console)
    }

    /// The one entry that `id` means.
    fn find(
        &self,
        binary: &Binary,
        id: &str,
        contents: &[u8],
        console: &mut Console,
    ) -> Outcome<(Candidate, Swap)> {
        let mut selection = Selection::default();
        selection.targets.push(id.to_owned());
        let search = Search::new(&selection);
        let kernels = kernel_names(CodeObject::parse(contents).ok());
        let consider = |entry: &Entry| {
            self.is_in_scope(entry).then(|| {
                let candidate = Candidate::new(entry, id, contents, &kernels);
                let swap = Swap {
                    edit: Edit::replace(entry, contents),
                    old_contents: entry.bytes().to_vec(),
                };
                (candidate, swap)
            })
        };
        let mut candidates = Vec::new();
        // Only a lone candidate is edited, so the others need not hold a copy of the contents.
        let mut swap = None;
        binary.visit_entries(&search, console, consider, |_, found| {
            let Some((candidate, its_swap)) = found else {
                return Ok(());
            };
            if candidate.is_exact || swap.is_none() {
                swap = Some(its_swap);
            }
            candidates.push(candidate);
            Ok(())
        })?;
        if console.has_failed() {
            return Err(binary.failure("it has to be read whole to be edited"));
        }
        search.finish().map_err(|error| binary.failure(error))?;
        if candidates.iter().any(|candidate| candidate.is_exact) {
            candidates.retain(|candidate| candidate.is_exact);
        }
        let id = printable(id.as_bytes());
        if candidates.len() > 1 {
            return Err(binary.failure(ambiguity(&id, candidates)));
        }
        candidates.pop().zip(swap).ok_or_else(|| {
            binary.failure(format_args!(
                "no entry matches `{id}` in that bundle or member; see `kdasm bundle list`"
            ))
        })
    }

    fn is_in_scope(&self, entry: &Entry) -> bool {
        let bundle = entry.bundle();
        let is_member = |name: &String| bundle.member() == Some(name.as_bytes());
        self.bundle.is_none_or(|index| index == bundle.index())
            && self.member.as_ref().is_none_or(is_member)
    }
}

impl Candidate {
    fn new(entry: &Entry, id: &str, contents: &[u8], kernels: &HashSet<Vec<u8>>) -> Self {
        Self {
            place: entry
                .place()
                .unwrap_or_else(|| printable(entry.id().as_bytes())),
            old_size: entry.bytes().len(),
            is_exact: id == entry.id() || id == entry.target(),
            shares_a_kernel: !kernel_names(entry.code_object().ok()).is_disjoint(kernels),
            warnings: entry.check_replacement(contents),
        }
    }
}

fn kernel_names(object: Option<CodeObject>) -> HashSet<Vec<u8>> {
    let kernels = object.iter().flat_map(CodeObject::kernels);
    kernels.map(|kernel| kernel.name().to_vec()).collect()
}

fn ambiguity(id: &str, mut candidates: Vec<Candidate>) -> String {
    let mut message = format!(
        "{} entries match `{id}`; choose one with --bundle, --member or its whole id",
        candidates.len()
    );
    if candidates.iter().any(|candidate| candidate.shares_a_kernel) {
        candidates.retain(|candidate| candidate.shares_a_kernel);
        message += "; the same kernels are in";
    } else {
        message += ", such as";
    }
    let places = candidates
        .iter()
        .map(|candidate| format!(" ({})", candidate.place));
    message.extend(places.take(MOST_LISTED));
    message
}
