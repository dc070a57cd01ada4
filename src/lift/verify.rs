//! Builds the text, and compares its sections with the file's.

use rustc_hash::FxHashMap;

use super::plan::{Body, Plan};
use super::relocations::size_of_value;
use crate::binary::{Contents, Place, flags_of};
use crate::build::build;
use crate::diagnostic::{Finding, Severity, codes};
use crate::lower::Encoder;
use crate::source::{NoIncludes, Source};
use crate::target::{Options, Setup};
use crate::text::printable;

/// The first way in which the text builds to something else.
pub(super) fn difference(
    text: &str,
    file: &[u8],
    plan: &Plan<'_>,
    encoder: &dyn Encoder,
) -> Option<Box<Finding>> {
    let options = options_for(&plan.printer.setup);
    let message = match build(&Source::new("source", text), &options, &NoIncludes, encoder) {
        Ok(built) if flags_of(&built.object) != flags_of(file) => {
            "the source builds to other `e_flags`".to_owned()
        }
        Ok(built) => match Contents::of(&built.object) {
            Some(again) => {
                let place = first_difference(plan, &again)?;
                format!("{}: the source builds to other bytes", plan.in_words(place))
            }
            None => "the source builds to no sound object".to_owned(),
        },
        Err(diagnostics) => {
            let error = diagnostics
                .iter()
                .find(|found| found.severity == Severity::Error)?;
            format!(
                "the source does not build: {}",
                printable(error.message.as_bytes())
            )
        }
    };
    Some(codes::NOT_REBUILT.about(message))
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
    last.is_some_and(|(start, fixup)| place < start.plus(size_of_value(fixup.kind)))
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
