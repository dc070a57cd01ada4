//! One pass over a file, which remembers what it passed over.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::glob::Names;
use super::{KernelGlob, Selection};
use crate::bundle::{Bundle, Content, Entry};
use crate::diagnostic::{Error, ErrorKind};
use crate::model::CodeObject;
use crate::text::printable;

/// Targets that one message lists.
const MOST_LISTED: usize = 40;

/// Applies a [`Selection`] to the bundles of one file. Threads can share it.
///
/// Give it each item of [`bundle::read`](crate::bundle::read), then call [`finish`](Self::finish).
#[derive(Debug)]
pub struct Search<'a> {
    selection: &'a Selection,
    seen: Mutex<Seen>,
}

#[derive(Debug, Default)]
struct Seen {
    has_damage: bool,
    has_entry: bool,
    /// The globs that have matched a kernel, by their place in the selection.
    matched_globs: BTreeSet<usize>,
    /// The same for the targets that have matched an entry.
    matched_targets: BTreeSet<usize>,
    /// The targets of the entries that are not wanted.
    other_targets: BTreeSet<String>,
    /// What the entries hold that were asked for their code object.
    contents: BTreeSet<Content>,
    /// How many of those are for a device and hold something else, by what they hold.
    unread: BTreeMap<Content, usize>,
}

impl<'a> Search<'a> {
    /// A search that has seen nothing yet.
    pub fn new(selection: &'a Selection) -> Self {
        Self {
            selection,
            seen: Mutex::default(),
        }
    }

    /// The wanted entries of a bundle, and the damage among them.
    pub fn entries<'b>(&self, bundle: &'b Result<Bundle, Error>) -> Vec<Result<Entry<'b>, Error>> {
        let all = match bundle {
            Ok(bundle) => bundle.entries().collect(),
            Err(damage) => vec![Err(damage.clone())],
        };
        let mut seen = self.seen();
        let mut wanted = Vec::new();
        for entry in all {
            match &entry {
                Ok(entry) if self.selection.has_entry(entry) => {
                    seen.has_entry = true;
                    let matched = self.targets_where(|request| entry.matches(request));
                    seen.matched_targets.extend(matched);
                }
                Ok(entry) => {
                    seen.other_targets.insert(entry.target().to_owned());
                    continue;
                }
                Err(_) => seen.has_damage = true,
            }
            wanted.push(entry);
        }
        wanted
    }

    /// An entry's code object, with only the wanted kernels.
    ///
    /// `None` if it holds something else, or if kernels are asked for and it has none of them.
    pub fn code_object<'b>(&self, entry: &Entry<'b>) -> Result<Option<CodeObject<'b>>, Error> {
        let content = entry.content();
        self.seen().contents.insert(content);
        if content != Content::CodeObject {
            if content != Content::Empty && !entry.target().is_empty() {
                *self.seen().unread.entry(content).or_default() += 1;
            }
            return Ok(None);
        }
        Ok(self.with_wanted_kernels(entry.code_object()?))
    }

    /// The same for an object that is in no bundle, such as that of an assembly.
    ///
    /// `None` also if its target is not wanted.
    pub fn lone_object<'b>(&self, object: CodeObject<'b>) -> Option<CodeObject<'b>> {
        let target = object.target();
        let matched = self.targets_where(|request| target.matches(request));
        if matched.is_empty() && !self.selection.targets.is_empty() {
            self.seen().other_targets.insert(target.to_string());
            return None;
        }
        let mut seen = self.seen();
        seen.has_entry = true;
        seen.matched_targets.extend(matched);
        seen.contents.insert(Content::CodeObject);
        drop(seen);
        self.with_wanted_kernels(object)
    }

    /// The places in the selection of the targets that match.
    fn targets_where(&self, matches: impl Fn(&str) -> bool) -> Vec<usize> {
        let requests = &self.selection.targets;
        let places = 0..requests.len();
        places.filter(|&place| matches(&requests[place])).collect()
    }

    fn with_wanted_kernels<'b>(&self, mut object: CodeObject<'b>) -> Option<CodeObject<'b>> {
        let globs = &self.selection.kernels;
        if globs.is_empty() {
            return Some(object);
        }
        let mut matched = BTreeSet::new();
        let mut is_wanted = |name: &[u8]| {
            let names = Names::of(name);
            let matching = (0..globs.len()).filter(|&index| globs[index].matches_any(&names));
            let matching: Vec<usize> = matching.collect();
            matched.extend(&matching);
            !matching.is_empty()
        };
        object.retain_kernels(|kernel| is_wanted(kernel.name()));
        object.retain_shaders(|shader| is_wanted(shader.name()));
        self.seen().matched_globs.append(&mut matched);
        (!object.is_empty()).then_some(object)
    }

    /// What a search that succeeds has left out all the same, in printable words: each target or
    /// glob that has matched nothing, as a mistyped one would, and code that is no code object.
    pub fn warnings(&self) -> Vec<String> {
        let seen = self.seen();
        let mut warnings = Vec::new();
        for (place, target) in self.selection.targets.iter().enumerate() {
            if !seen.matched_targets.contains(&place) {
                warnings.push(format!("no entry matches `{target}`"));
            }
        }
        for (place, glob) in self.selection.kernels.iter().enumerate() {
            if !seen.matched_globs.contains(&place) {
                warnings.push(format!("no kernel matches `{glob}`"));
            }
        }
        for (content, count) in &seen.unread {
            let entries = if *count == 1 { "entry" } else { "entries" };
            warnings.push(format!(
                "passed over {count} {entries} of {content}; only a code object has kernels to read"
            ));
        }
        let made_printable = |warning: &String| printable(warning.as_bytes());
        warnings.iter().map(made_printable).collect()
    }

    /// Whether there was code to choose from, so that only the selection can have left nothing.
    pub fn has_code(&self) -> bool {
        let seen = self.seen();
        if seen.has_entry {
            return seen.contents.contains(&Content::CodeObject);
        }
        seen.other_targets.iter().any(|target| !target.is_empty())
    }

    /// Fails if nothing was wanted, and says what the file has instead.
    pub fn finish(self) -> Result<(), Error> {
        let seen = self.seen();
        let Selection { targets, kernels } = self.selection;
        let damage_explains_it = seen.has_damage && seen.other_targets.is_empty();
        let message = if !seen.has_entry && !damage_explains_it {
            no_entry(targets, &seen.other_targets)
        } else if !seen.contents.is_empty() && !seen.contents.contains(&Content::CodeObject) {
            no_code_object(&seen.contents)
        } else if !kernels.is_empty() && seen.matched_globs.is_empty() {
            no_kernel(kernels)
        } else {
            return Ok(());
        };
        Err(ErrorKind::NotFound.about(printable(message.as_bytes())))
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn no_entry(wanted: &[String], present: &BTreeSet<String>) -> String {
    // The host's target is empty.
    let devices = present.iter().filter(|target| !target.is_empty());
    let listed: Vec<&str> = devices.map(String::as_str).take(MOST_LISTED).collect();
    if listed.is_empty() {
        return "there is no device code in it".to_owned();
    }
    format!(
        "no entry matches `{}`; it has {}",
        wanted.join(","),
        listed.join(", ")
    )
}

fn no_code_object(contents: &BTreeSet<Content>) -> String {
    let contents: Vec<String> = contents.iter().map(Content::to_string).collect();
    format!(
        "no entry is a code object ({}); see `kdasm bundle list`",
        contents.join(", ")
    )
}

fn no_kernel(globs: &[KernelGlob]) -> String {
    let globs: Vec<String> = globs.iter().map(|glob| format!("`{glob}`")).collect();
    format!(
        "no kernel matches {}; `kdasm dump` lists them",
        globs.join(" or ")
    )
}
