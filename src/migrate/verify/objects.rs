//! Builds and links the original and the port with a toolchain, and compares the results.

use std::collections::BTreeSet;
use std::fmt;

use super::contents;
use crate::assemble::S_NOP;
use crate::binary::{executable_sections, exported_symbols};
use crate::diagnostic::{Diagnostics, Findings, Severity, codes};
use crate::lower::{Encoder, Recorded, Toolchain};
use crate::model::{CodeObject, DESCRIPTOR_SUFFIX};
use crate::source::{Loader, Source};
use crate::spec::launch::CODE_ALIGNMENT;
use crate::target::Options;
use crate::text::shown;

/// A toolchain that can link too.
pub trait Linker: Encoder {
    /// Makes a code object of one relocatable object, as `ld.lld -shared` does. An `Err` says why not.
    fn link_object(&self, object: &[u8]) -> Result<Vec<u8>, String>;
}

/// How far a comparison of the code has gone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Depth {
    Text,
    Built,
    Linked,
}

impl fmt::Display for Depth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "the code was compared as text only",
            Self::Built => "both were built to the same code, but not linked",
            Self::Linked => {
                "both were built and linked, to the same code, entries and exported symbols"
            }
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub source: &'a Source,
    pub options: &'a Options,
    pub loader: &'a dyn Loader,
}

impl Side<'_> {
    fn build(self, encoder: &dyn Encoder) -> Result<Vec<u8>, Diagnostics> {
        let (recorded, mut findings) =
            Recorded::of(self.source, self.options, self.loader, Some(encoder))?;
        match (Toolchain {
            encoder,
            recorded: &recorded,
        })
        .object(&mut findings)
        {
            Ok(Some(object)) => return Ok(object),
            Ok(None) => {}
            Err(failure) => findings.push(failure),
        }
        findings.retain(|finding| finding.severity == Severity::Error);
        Err(findings.resolve(&recorded.map))
    }
}

/// An `Err` has what the toolchain refuses. A difference goes to `findings`.
pub(super) fn compare(
    original: Side<'_>,
    port: Side<'_>,
    toolchain: &dyn Linker,
    findings: &mut Findings,
) -> Result<Depth, Diagnostics> {
    let not_compared =
        |cause: &str| codes::NOT_COMPARED.about(format!("the objects were not compared: {cause}"));
    let built = original
        .build(toolchain)
        .and_then(|old| Ok((old, port.build(toolchain)?)));
    let (old, new) = match built {
        Ok(objects) => objects,
        Err(errors) => {
            // A note of this kind only comes with a refusal of the source.
            let mut failures = errors.iter().filter(|it| it.severity == Severity::Error);
            let Some(failure) =
                failures.find(|it| it.code == codes::TOOLCHAIN.name && it.labels.is_empty())
            else {
                return Err(errors);
            };
            findings.push(not_compared(&failure.message));
            return Ok(Depth::Text);
        }
    };
    let unlinked = code_difference(&old, &new).or_else(|| contents::difference(&old, &new));
    let (depth, difference) = match (toolchain.link_object(&old), toolchain.link_object(&new)) {
        (Ok(old_linked), Ok(new_linked)) => {
            let linked = || linked_difference(&old_linked, &new, &new_linked);
            (Depth::Linked, unlinked.or_else(linked))
        }
        (Ok(_), Err(cause)) => (Depth::Built, Some(format!("does not link: {cause}"))),
        (Err(cause), _) => {
            findings.push(
                codes::NOT_COMPARED.about(format!("the original does not link by itself: {cause}")),
            );
            (Depth::Built, unlinked)
        }
    };
    findings.extend(
        difference.map(|how| codes::CANNOT_MIGRATE.about(format!("once built, the port {how}"))),
    );
    Ok(depth)
}

/// The code of a relocatable object, without headers and `s_nop 0`.
///
/// A word of zeros is an instruction too, so a run of them is kept, as one.
#[derive(PartialEq)]
struct Code {
    words: Vec<u32>,
    /// The word at which each kernel starts, by its name.
    entries: BTreeSet<(Vec<u8>, Option<usize>)>,
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.chunks(4).map(|chunk| {
        chunk
            .iter()
            .rev()
            .fold(0, |word, byte| word << 8 | u32::from(*byte))
    })
}

impl Code {
    fn of(bytes: &[u8]) -> Option<Self> {
        let object = CodeObject::parse(bytes).ok()?;
        let mut without_headers = bytes.to_vec();
        for kernel in object.kernels().iter().filter(|it| it.launch.is_header()) {
            let start = kernel.file_offset?;
            let header = without_headers.get_mut(start..start + kernel.launch.encode().len())?;
            header.as_chunks_mut().0.fill(S_NOP);
        }
        let (mut kept, mut offsets) = (Vec::new(), Vec::new());
        for (start, contents) in executable_sections(&without_headers)? {
            let mut previous = None;
            for (index, word) in words(contents).enumerate() {
                let is_another_zero = word == 0 && previous == Some(0);
                if !is_another_zero && word.to_le_bytes() != S_NOP {
                    kept.push(word);
                    offsets.push(start + 4 * index);
                }
                previous = Some(word);
            }
        }
        let code = object.code();
        let entries = object.kernels().iter().map(|kernel| {
            let entry = code
                .kernel(kernel)
                .map(|it| offsets.partition_point(|at| *at < it.file_offset));
            (kernel.name.clone(), entry)
        });
        Some(Self {
            entries: entries.collect(),
            words: kept,
        })
    }
}

fn code_difference(old: &[u8], new: &[u8]) -> Option<String> {
    let (Some(old), Some(new)) = (Code::of(old), Code::of(new)) else {
        return Some("or its original cannot be read".to_owned());
    };
    if old.words != new.words {
        let same = old
            .words
            .iter()
            .zip(&new.words)
            .take_while(|(old, new)| old == new)
            .count();
        return Some(format!(
            "has other code, after {} bytes of instructions",
            4 * same
        ));
    }
    let (name, _) = old.entries.symmetric_difference(&new.entries).next()?;
    Some(format!("starts `{}` at another instruction", shown(name)))
}

fn linked_difference(old_linked: &[u8], new: &[u8], new_linked: &[u8]) -> Option<String> {
    let parse = |bytes| CodeObject::parse(bytes).ok();
    let (Some(old), Some(unlinked), Some(linked)) =
        (parse(old_linked), parse(new), parse(new_linked))
    else {
        return Some("or its original cannot be read".to_owned());
    };
    let mut expected: BTreeSet<Vec<u8>> = exported_symbols(old_linked)?
        .into_iter()
        .map(<[u8]>::to_vec)
        .collect();
    let mut exported: BTreeSet<Vec<u8>> = exported_symbols(new_linked)?
        .into_iter()
        .map(<[u8]>::to_vec)
        .collect();
    for kernel in old.kernels().iter().filter(|it| it.launch.is_header()) {
        expected.insert([kernel.name(), DESCRIPTOR_SUFFIX].concat());
        // A local kernel has to become global.
        if !expected.contains(kernel.name()) {
            exported.remove(kernel.name());
        }
    }
    if let Some(name) = expected.symmetric_difference(&exported).next() {
        return Some(format!(
            "differs from the original in exporting `{}`",
            shown(name)
        ));
    }
    let is_raised = old.target().version < linked.target().version;
    let (before, after) = (unlinked.code(), linked.code());
    let by_name: rustc_hash::FxHashMap<_, _> = unlinked
        .kernels()
        .iter()
        .map(|it| (it.name(), it))
        .collect();
    for kernel in linked.kernels() {
        let Some(own) = by_name.get(kernel.name()).and_then(|it| before.kernel(it)) else {
            continue;
        };
        // A kernel with no instructions has nothing to lead to.
        if own.bytes.is_empty() {
            continue;
        }
        let leads_to_code = after.kernel(kernel).is_some_and(|found| {
            // The linker fills in the words that were 0.
            let is_same = words(own.bytes)
                .zip(words(found.bytes))
                .all(|(own, found)| own == found || own == 0);
            is_same && (found.entry.is_multiple_of(CODE_ALIGNMENT) || !is_raised)
        });
        if !leads_to_code {
            return Some(format!(
                "has a descriptor that does not lead to the aligned code of `{}`",
                shown(kernel.name())
            ));
        }
    }
    None
}
