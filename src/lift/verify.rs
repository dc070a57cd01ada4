//! Builds the text, and compares its sections, notes and symbols with the file's.

use rustc_hash::FxHashMap;

use super::plan::{Body, Plan};
use crate::binary::{Contents, Named, Place, size_of_relocated};
use crate::build::build;
use crate::diagnostic::Severity;
use crate::lower::Encoder;
use crate::model::CodeObject;
use crate::source::{NoIncludes, Source};
use crate::target::{Options, Setup};
use crate::text::{printable, shown};

/// A message for each part of the file that the text builds to something else.
pub(super) fn differences(
    text: &str,
    object: &CodeObject<'_>,
    plan: &Plan<'_>,
    encoder: &dyn Encoder,
) -> Vec<String> {
    let options = options_for(&plan.printer.setup);
    let built = match build(&Source::new("source", text), &options, &NoIncludes, encoder) {
        Ok(built) => built.object,
        Err(diagnostics) => {
            let error = diagnostics
                .iter()
                .find(|found| found.severity == Severity::Error);
            let cause = printable(error.map_or("", |error| &error.message).as_bytes());
            return vec![format!("the source does not build: {cause}")];
        }
    };
    let (Ok(rebuilt), Some(contents)) = (CodeObject::parse(&built), Contents::of(&built)) else {
        return vec!["the source builds to no sound object".to_owned()];
    };
    let mut messages = Vec::new();
    if rebuilt.elf_flags() != object.elf_flags() {
        messages.push("the source builds to other `e_flags`".to_owned());
    }
    if rebuilt.notes != object.notes {
        messages.push("the source builds to other notes".to_owned());
    }
    if let Some(name) = changed_symbol(plan, &contents) {
        let name = shown(name);
        messages.push(format!(
            "the source does not give the symbol `{name}` as it was"
        ));
    }
    if let Some(place) = first_difference(plan, &contents) {
        let place = plan.in_words(place);
        messages.push(format!("{place}: the source builds to other bytes"));
    }
    messages
}

/// Only global symbols mean something to a loader.
fn changed_symbol<'a>(plan: &Plan<'a>, again: &Contents<'_>) -> Option<&'a [u8]> {
    let facts = |named: &Named<'_>| (named.kind, named.binding, named.visibility, named.size);
    let is_kept =
        |named: &Named<'_>| again.symbols.get(named.name).map(facts) == Some(facts(named));
    let mut symbols = plan.symbols.iter().map(|symbol| &symbol.named);
    Some(
        symbols
            .find(|named| named.is_global() && !is_kept(named))?
            .name,
    )
}

fn options_for(setup: &Setup) -> Options {
    Options {
        triple: Some(setup.triple.to_string()),
        mcpu: Some(setup.target.processor.name.to_owned()),
        mattr: setup.target.llvm_features(),
        code_object_version: Some(setup.target.version),
        llvm: setup.is_strict.then_some(setup.release),
        ..Options::default()
    }
}

/// Sections that share a name become one, in their order.
fn first_difference(plan: &Plan<'_>, again: &Contents<'_>) -> Option<Place> {
    let sections = again.sections.iter();
    let mut next_places: FxHashMap<&[u8], Place> = sections
        .map(|(&section, loaded)| (loaded.name, Place { section, offset: 0 }))
        .collect();
    for (&section, loaded) in plan
        .sections
        .iter()
        .filter(|(_, loaded)| !loaded.bytes.is_empty())
    {
        let start = Place { section, offset: 0 };
        let Some(next) = next_places.get_mut(loaded.name) else {
            return Some(start);
        };
        let offset = next
            .offset
            .next_multiple_of(1 << loaded.alignment.max(1).ilog2());
        let theirs = Place { offset, ..*next };
        *next = theirs.plus(loaded.size);
        let rebuilt = again.sections[&theirs.section]
            .bytes
            .get(offset as usize..)
            .unwrap_or_default();
        let differs = |&index: &u64| {
            rebuilt.get(index as usize) != loaded.bytes.get(index as usize)
                && !(is_left_to_linker(again, theirs.plus(index))
                    && is_named(plan, start.plus(index)))
        };
        if let Some(index) = (0..loaded.size).find(differs) {
            return Some(start.plus(index));
        }
    }
    None
}

fn is_left_to_linker(contents: &Contents<'_>, place: Place) -> bool {
    let last = contents.relocations.range(..=place).next_back();
    last.is_some_and(|(start, fixup)| place < start.plus(size_of_relocated(fixup.kind)))
}

/// Whether the plan has an expression for the byte at a place.
fn is_named(plan: &Plan<'_>, place: Place) -> bool {
    plan.item_over(place)
        .is_some_and(|(_, item)| match &item.body {
            Body::Instruction(instruction) => instruction.is_symbolic,
            Body::Opaque => false,
            Body::Block(_) | Body::Address(_) => true,
        })
}
