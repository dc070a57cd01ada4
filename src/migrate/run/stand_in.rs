//! No release assembles a v2 source whose includes were ported with another source. For comparing
//! it, those includes get stand-ins: the same code under v2's names, with empty headers.

use crate::edit::Edit;
use crate::migrate::changes::{self, Changes};
use crate::migrate::names::{self, CARRIER_MACRO, MODE_PROBE};
use crate::migrate::program::{Item, Program};
use crate::source::{Loader, Source};
use crate::spec::{Action, Predefined, Repeat, Schema};
use crate::syntax::literal;
use crate::syntax::token::tokens;
use crate::target::{Claims, Options, TargetId, Triple};

const EMPTY_HEADER: &str = ".amd_kernel_code_t\n.end_amd_kernel_code_t";

pub(super) fn undo_ported_includes(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
) -> Changes {
    let program = Program::read(source, std::iter::empty(), &options.include_dirs, loader);
    let mut edits = Vec::new();
    for item in program.items.iter().filter(|it| !it.is_in_source_file()) {
        match stand_in_for(&program, item) {
            Some(edit) => edits.push(edit),
            None => edits.extend(old_names(&program, item)),
        }
    }
    Changes::of_edits(changes::resolved(&program.map, edits))
}

/// A v3 source needs only its includes' target strings back.
pub(super) fn undo_ported_targets(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
) -> Changes {
    let program = Program::read(source, std::iter::empty(), &options.include_dirs, loader);
    let old_spelling = |item: &Item| {
        let (triple, id) = target_in(program.bytes(item.operands()))?;
        let claims = Claims {
            triple: Some(triple),
            version: Some(3),
            ..id.into()
        };
        Some(Edit::replace(
            item.operands(),
            format!("\"{}\"", claims.setup().target_string()?),
        ))
    };
    let targets = program.with_action(|action| action == Action::Target);
    let edits = targets
        .filter(|item| !item.is_in_source_file())
        .filter_map(old_spelling);
    Changes::of_edits(changes::resolved(&program.map, edits.collect()))
}

fn target_in(operand: &[u8]) -> Option<(Triple, TargetId)> {
    let (triple, spelling) =
        Triple::split(str::from_utf8(literal::contents(operand)).ok()?).ok()?;
    Some((triple, TargetId::parse(spelling).ok()?))
}

fn stand_in_for(program: &Program, item: &Item) -> Option<Edit> {
    let replace = |text: &str| Some(Edit::replace(item.whole(), text));
    if let Some((name, _)) = program.assignment(item) {
        names::saved_value(program.bytes(name))?;
        return replace("");
    }
    let first_name = program.listed_names(item).next()?;
    match item.action() {
        Some(Action::CodeObjectVersion) => replace(".hsa_code_object_version 2, 1"),
        Some(Action::Target) => replace(&isa_note(program.bytes(item.operands()))?),
        Some(Action::Descriptor) => replace(&mark_of(program, item)),
        Some(Action::Metadata(Schema::Modern)) => replace(""),
        Some(Action::PopSection) if program.before(item)?.action() == Some(Action::Descriptor) => {
            replace(&format!(".popsection\n{EMPTY_HEADER}"))
        }
        Some(Action::Repeat(Repeat::Values)) if first_name == MODE_PROBE.as_bytes() => {
            let wrapper = item.code.through(program.partner(item)?.code);
            Some(Edit::replace(wrapper, ""))
        }
        Some(Action::PurgeMacro) if first_name == CARRIER_MACRO.as_bytes() => replace(""),
        Some(Action::Macro) if first_name == CARRIER_MACRO.as_bytes() => {
            let end = program.partner(item)?;
            let mark = mark_of(program, program.before(end)?);
            Some(Edit::replace(item.code.through(end.code), mark))
        }
        None if program.spelling(item.word()) == CARRIER_MACRO => replace(EMPTY_HEADER),
        _ => None,
    }
}

/// The port has removed the directive that made a kernel of the name that `item` is given.
fn mark_of(program: &Program, item: &Item) -> String {
    format!(".amdgpu_hsa_kernel {}", program.spelling(item.operands()))
}

fn isa_note(operand: &[u8]) -> Option<String> {
    let (_, id) = target_in(operand)?;
    let [major, minor, stepping] = match id.xnack {
        Some(true) => id.processor.xnack_isa(),
        _ => id.processor.isa,
    };
    Some(format!(
        ".hsa_code_object_isa {major}, {minor}, {stepping}, \"AMD\", \"AMDGPU\""
    ))
}

/// The port sets the counts to 0 where v2 reset them itself, and this release lets it.
fn old_names(program: &Program, item: &Item) -> Vec<Edit> {
    let rename = |(_, at)| {
        let name = program.bytes(at);
        let old = Predefined::named(name)?.legacy?;
        (old.as_bytes() != name).then(|| Edit::replace(at, old))
    };
    tokens(&program.text, item.code)
        .filter_map(rename)
        .collect()
}
