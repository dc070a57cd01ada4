//! Whether new contents can stand in for an entry's.

use rustc_hash::FxHashSet;

use super::gpu::{Gpu, as_loaded};
use super::id::{processor_of, target_satisfies};
use super::{Content, Entry};
use crate::binary::{Definition, Layout, is_relocatable};
use crate::diagnostic::{Error, ErrorKind};
use crate::model::{CodeObject, KernelMetadata};
use crate::text::{listed_briefly, shown};

/// Starts a variable that clang names anew for each compilation. No program looks it up.
const UNIT_MARKER: &[u8] = b"__hip_cuid_";

impl Entry<'_> {
    /// Refuses contents of another kind than the entry's, and code that would not load wherever
    /// the old code does. What it returns are warnings, such as of a kernel that is lacking.
    pub fn check_replacement(&self, contents: &[u8]) -> Result<Vec<String>, Error> {
        let (old, new) = (self.content(), Content::of(contents));
        if old != new && !matches!(old, Content::Empty | Content::Data | Content::Text) {
            return Err(ErrorKind::Invalid.about(format!(
                "its content is `{new}`, but the entry's is `{old}`{}",
                advice(contents, old)
            )));
        }
        if new != Content::CodeObject {
            return Ok(Vec::new());
        }
        let new = CodeObject::parse(contents)?;
        // A damaged entry is a good one to replace.
        let old = self.code_object().ok();
        if let Some(old) = &old {
            require_runtime(old, &new)?;
        }
        require_target(self.target(), old.as_ref(), &new)?;
        let Some(old) = old else {
            return Ok(Vec::new());
        };
        if is_relocatable(contents) && !is_relocatable(self.bytes()) {
            return Err(ErrorKind::Invalid.about(
                "it is not linked, as the old one is; make it with `kdasm build`, without -c",
            ));
        }
        let warnings = [
            lacking_kernels(&old, &new),
            lacking_variables(self.bytes(), contents),
            other_arguments(&old, &new),
            later_version(&old, &new),
        ];
        Ok(warnings.into_iter().flatten().collect())
    }
}

fn advice(contents: &[u8], wanted: Content) -> &'static str {
    let is_bundle = super::is_binary(contents) && Content::of(contents) == Content::Data;
    match Content::of(contents) {
        _ if is_bundle => "; take the entry out of it with `kdasm bundle extract`",
        Content::Text if wanted == Content::CodeObject => "; assemble it with `kdasm build`",
        _ => "",
    }
}

fn require_runtime(old: &CodeObject, new: &CodeObject) -> Result<(), Error> {
    if old.target().os == new.target().os {
        return Ok(());
    }
    let (old, new) = (old.triple(), new.triple());
    Err(ErrorKind::Invalid.about(format!("it is for {new}, but the old one is for {old}")))
}

/// The runtime picks an entry by its label, so the code has to load on each device that does that.
fn require_target(label: &str, old: Option<&CodeObject>, new: &CodeObject) -> Result<(), Error> {
    let code = id_of(new);
    // Without metadata, a later processor has only its number, which the old code gives a meaning.
    if !new.target().is_known() && old.is_some_and(|old| id_of(old) == code) {
        return Ok(());
    }
    let gpu = label.parse::<Gpu>().ok();
    let Some(gpu) = gpu.filter(|gpu| processor_of(&gpu.to_string()) == processor_of(&code)) else {
        let label = if label.is_empty() { "the host" } else { label };
        let message = format!("it is for {code}, but the entry is for {}", shown(label));
        return Err(ErrorKind::Invalid.about(message));
    };
    let old = old.map(id_of);
    let is_lost = |device: &String| {
        let was_served = old.as_ref().is_none_or(|old| target_satisfies(old, device));
        was_served && !target_satisfies(&code, device)
    };
    match gpu.devices().into_iter().find(is_lost) {
        Some(device) => Err(ErrorKind::Invalid.about(format!(
            "it is for {code}, but the entry is for {gpu}, and has to load on {device}"
        ))),
        None => Ok(()),
    }
}

/// Code for a processor that is newer than this kdasm has to be taken at its word.
fn id_of(object: &CodeObject) -> String {
    if object.target().is_known() {
        as_loaded(object).to_string()
    } else {
        object.target().to_string()
    }
}

fn lacking_kernels(old: &CodeObject, new: &CodeObject) -> Option<String> {
    let present: FxHashSet<_> = new.kernels().iter().map(|kernel| kernel.name()).collect();
    let names = old.kernels().iter().map(|kernel| kernel.name());
    let lacking: Vec<_> = names.filter(|name| !present.contains(name)).collect();
    (!lacking.is_empty()).then(|| {
        format!(
            "it lacks kernels that the old one has: {}",
            listed_briefly(&lacking)
        )
    })
}

/// The host's code finds a variable by its name, as it does a kernel.
fn lacking_variables(old: &[u8], new: &[u8]) -> Option<String> {
    let (old, new) = (Layout::of_file(old)?, Layout::of_file(new)?);
    let is_present = |name: &[u8]| new.definition(name).is_some_and(Definition::is_registered);
    let mut lacking: Vec<_> = old.variables().collect();
    lacking.retain(|name| !is_present(name) && !name.starts_with(UNIT_MARKER));
    lacking.sort_unstable();
    (!lacking.is_empty()).then(|| {
        format!(
            "it lacks variables that the old one has: {}",
            listed_briefly(&lacking)
        )
    })
}

/// The host's code still passes the old arguments. The runtime takes their offsets from the metadata.
fn other_arguments(old: &CodeObject, new: &CodeObject) -> Option<String> {
    let (old_metadata, new_metadata) = (old.metadata(), new.metadata());
    let mut changed = Vec::new();
    for kernel in new.kernels() {
        let [was, is] = [&old_metadata, &new_metadata].map(|metadata| metadata.kernel(kernel));
        if let (Some(was), Some(is)) = (was, is)
            && argument_sizes(was) != argument_sizes(is)
        {
            changed.push(kernel.name());
        }
    }
    (!changed.is_empty()).then(|| {
        format!(
            "it changes the number or size of the arguments of {}; the host still passes the old ones",
            listed_briefly(&changed)
        )
    })
}

fn argument_sizes(kernel: KernelMetadata) -> Vec<Option<u64>> {
    let passed = kernel.arguments().filter(|argument| !argument.is_hidden());
    passed.map(|argument| argument.size()).collect()
}

fn later_version(old: &CodeObject, new: &CodeObject) -> Option<String> {
    let [old, new] = [old, new].map(|object| object.target().code_object_version());
    (new > old).then(|| {
        format!(
            "it is code object v{new}, where the old one is v{old}; an older runtime may refuse it"
        )
    })
}
