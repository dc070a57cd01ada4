//! Descriptors and metadata of v3 and later, which need only what newer releases read differently.

use super::metadata::tree_of;
use super::survey::Survey;
use super::symbols::Symbols;
use super::{Plan, defaults};
use crate::diagnostic::{Findings, codes};
use crate::edit::Edit;
use crate::metadata::{self, Document, Node, Value};
use crate::migrate::names::KernelName;
use crate::migrate::program::Item;
use crate::spec::launch::CODE_ALIGNMENT;
use crate::spec::{
    Action, Behaviour, Content, Dialect, KEYS, Key, Schema, ValueKind, Version, first_version_with,
};
use crate::target::Setup;

pub(super) fn port(survey: &Survey<'_>, symbols: &Symbols<'_>, plan: &mut Plan) {
    refuse_moved_arguments(survey, &mut plan.findings);
    let is_modern =
        |index: &usize| survey.originals[*index].run.setup().target.dialect() == Dialect::Modern;
    let Some(first_modern) = (0..survey.originals.len()).find(is_modern) else {
        return;
    };
    let is_block = |action| {
        matches!(
            action,
            Action::Descriptor | Action::Metadata(Schema::Modern)
        )
    };
    for item in survey.program.blocks(is_block) {
        let index = survey
            .reaching(item)
            .first()
            .copied()
            .unwrap_or(first_modern);
        let (old, new) = (survey.originals[index].run.setup(), &survey.ported[index]);
        if !survey.is_assembled(item) && old.target.version == new.target.version {
            continue;
        }
        if item.action() == Some(Action::Descriptor) {
            defaults::pin(survey, item, index, plan);
            if old.target.version < new.target.version {
                align_entries(survey, symbols, item, plan);
            }
        } else {
            plan.edits.extend(metadata_edits(survey, item, old, new));
        }
    }
}

fn align_entries(survey: &Survey<'_>, symbols: &Symbols<'_>, descriptor: &Item, plan: &mut Plan) {
    let sightings = survey.sightings(descriptor);
    if sightings.is_empty() {
        let name = KernelName::spelled(survey.program.bytes(descriptor.operands()));
        symbols
            .labels(&name)
            .for_each(|label| symbols.align(label, plan));
    }
    for seen in sightings {
        let address = seen.view.origin.and_then(|origin| origin.code_address);
        let is_aligned = address.and_then(|it| it.is_aligned_to(CODE_ALIGNMENT)) == Some(true);
        if let (Some(label), false) = (seen.label, is_aligned) {
            symbols.align(label, plan);
        }
    }
}

fn metadata_edits(survey: &Survey<'_>, item: &Item, old: &Setup, new: &Setup) -> Vec<Edit> {
    let contents = item.contents();
    let yaml = metadata::without_comments(survey.program.bytes(contents));
    let release = Behaviour::YamlWordBooleans.releases().last;
    let Some(tree) = Document::parse(Schema::Modern, &yaml, release).into_tree() else {
        return Vec::new();
    };
    let mut edits = Vec::new();
    spell_out_booleans(&tree, &yaml, &mut edits);
    if old.target.version < new.target.version
        && let Some(minor) = tree.items_of(Key::VERSION).get(1)
        && let Some(wanted) = Version::metadata_minor_of(new.target.version)
    {
        edits.push(Edit::replace(minor.at, wanted.to_string()));
    }
    for edit in &mut edits {
        edit.written = edit.written.shifted(contents.start());
    }
    edits
}

/// Makes a word such as `n` or `yes` mean to every release what its key needs it to mean.
fn spell_out_booleans(node: &Node<'_>, yaml: &[u8], edits: &mut Vec<Edit>) {
    for item in node.items() {
        spell_out_booleans(item, yaml, edits);
    }
    for (key, value) in node.pairs() {
        let Value::Bool(truth) = value.value else {
            spell_out_booleans(value, yaml, edits);
            continue;
        };
        let mut rows = KEYS
            .iter()
            .filter(|row| row.modern.is_some_and(|name| key.is(name)));
        let is_string = rows.any(|row| matches!(row.content, Content::String));
        match &yaml[value.at] {
            [b'!', ..] => {}
            _ if is_string => edits.push(Edit::insert(value.at.start(), "!str ")),
            b"true" | b"false" => {}
            _ => edits.push(Edit::replace(value.at, truth.to_string())),
        }
    }
}

fn refuse_moved_arguments(survey: &Survey<'_>, findings: &mut Findings) {
    let versions = survey
        .originals
        .iter()
        .map(|it| it.run.setup().target.version);
    let (from, to) = (versions.min().unwrap_or_default(), survey.version());
    let moved_in = first_version_with::PLACED_HIDDEN_ARGUMENTS;
    if from >= moved_in || to < moved_in {
        return;
    }
    for item in survey
        .program
        .blocks(|action| matches!(action, Action::Metadata(_)))
    {
        let (Some(Action::Metadata(schema)), Ok(mut tree)) =
            (item.action(), tree_of(survey.program, item))
        else {
            continue;
        };
        if schema != Schema::Modern {
            tree = metadata::modernize(&tree, schema).tree;
        }
        for kernel in tree.items_of(Key::KERNELS) {
            let mut kinds = kernel
                .items_of(Key::ARGS)
                .iter()
                .filter_map(|it| it.get(Key::ARG_VALUE_KIND));
            let Some(kind) = kinds.find(|kind| is_moved(kind)) else {
                continue;
            };
            let message =
                format!("code object v{to} has its hidden arguments at other offsets than v{from}");
            let help = "port with `--to 4`, which keeps them in place, or remove them if the code reads none";
            findings.push(codes::CANNOT_MIGRATE.at(kind.at.into(), message).help(help));
        }
    }
}

fn is_moved(kind: &Node<'_>) -> bool {
    let is_hidden = kind
        .as_text()
        .is_some_and(|text| text.starts_with(b"hidden_"));
    is_hidden && !kind.is(ValueKind::HiddenNone.name())
}
