//! Decides what each statement becomes.
//!
//! Decisions rest on the text, so that they hold in every branch. What the runs have seen serves
//! for warnings, and for choices between forms that mean the same. An included file is ported by
//! its own text alone, so that every source that includes it wants the same edits.
//!
//! | Module | Job |
//! |---|---|
//! | `survey` | The program, and what its runs have seen |
//! | `processors` | The processors that the source allows |
//! | `header`, `registers`, `conversion`, `descriptor` | From a header's lines to a descriptor's |
//! | `symbols` | Each kernel's name, binding and alignment |
//! | `metadata` | The blocks of metadata, ported and generated |
//! | `modern`, `defaults` | The blocks of v3 and later |
//! | `directives`, `instructions` | The other statements |
//! | `substitution` | The words that arguments can make |
//! | `parameters` | The macros that later releases would expand differently |
//! | `hazards` | What cannot be ported for some value of a symbol |

mod conversion;
mod defaults;
mod descriptor;
mod directives;
mod hazards;
mod header;
mod instructions;
mod metadata;
mod modern;
mod padding;
mod parameters;
mod processors;
mod registers;
mod substitution;
mod survey;
mod symbols;

use super::program::Program;
use super::run::Original;
use crate::diagnostic::Findings;
use crate::edit::Edit;
use crate::model::view::ObjectView;
use crate::source::{Loader, Source, SourceMap};
use descriptor::Kernel;
use survey::Survey;
use symbols::Symbols;

#[derive(Default)]
pub(super) struct Plan {
    pub edits: Vec<Edit>,
    pub findings: Findings,
}

/// The places in the plan are those of the map. There is at least one original.
pub(super) fn plan(
    source: &Source,
    originals: &[Original],
    loader: &dyn Loader,
    to: u8,
) -> (SourceMap, Plan) {
    let program = read_program(source, originals, loader);
    let views: Vec<ObjectView<'_>> = originals
        .iter()
        .map(|original| ObjectView::of_source(&original.run.object, &original.run.map))
        .collect();
    let plan = plan_of(&Survey::new(&program, originals, &views, to));
    (program.map, plan)
}

fn plan_of(survey: &Survey<'_>) -> Plan {
    let mut plan = Plan::default();
    let symbols = Symbols::of(survey);
    let mut kernels = Kernel::all(survey, &symbols, &mut plan.findings);
    // The metadata comes first, since it may need a descriptor to save a value.
    metadata::port(survey, &symbols, &mut kernels, &mut plan);
    for kernel in &kernels {
        kernel.write(survey, &symbols, &mut plan);
    }
    symbols.port(&kernels, &mut plan);
    modern::port(survey, &symbols, &mut plan);
    instructions::port(survey, &mut plan);
    padding::port(survey, &mut plan);
    parameters::protect(survey, &mut plan);
    directives::port(survey, &mut plan);
    hazards::report_call_numbers(survey, &mut plan);
    hazards::report(survey, &symbols, &mut plan.findings);
    plan
}

fn read_program(source: &Source, originals: &[Original], loader: &dyn Loader) -> Program {
    let mut assembled = Vec::new();
    for original in originals {
        for (_, file) in original.run.map.files() {
            let mut stand_ins = original.stand_ins.rewrites().iter();
            let stand_in = stand_ins.find(|rewrite| rewrite.after.path() == file.path());
            assembled.push(stand_in.map_or(file, |rewrite| &rewrite.before));
        }
    }
    let include_dirs = &originals[0].options.include_dirs;
    Program::read(source, assembled.into_iter(), include_dirs, loader)
}
