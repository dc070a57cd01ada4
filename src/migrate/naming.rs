//! A descriptor names its kernel, where a header only follows a label. This finds the name, and
//! gives the kernel's symbol what the loader needs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::header::Header;
use super::outline::Item;
use super::{Port, Run};
use crate::diagnostic::codes;
use crate::spec::{Action, Dialect, Meaning, PREDEFINED};
use crate::syntax::literal;
use crate::syntax::statement::Statement;

/// Where the header cannot see its kernel's name, it becomes the first of these macros, and the
/// second, defined where the name is known, calls it.
pub(super) const DESCRIPTOR_MACRO: &str = "kernel_descriptor";
pub(super) const CARRIER_MACRO: &str = "describe_kernel";
pub(super) const NAME_PARAMETER: &str = "kernel_symbol";

/// How far back a label or an alignment is looked for, in statements.
const LOOK_BACK: usize = 500;

pub(super) enum Name<'a> {
    /// The label before the header, in the same file or macro. The flag says nothing is between.
    Label(&'a Item, bool),
    /// The label is elsewhere in the file, and always the same.
    Fixed(String),
    Carried,
}

impl Name<'_> {
    /// Where the label is, if it is before the header.
    pub fn label(&self) -> Option<usize> {
        match self {
            Self::Label(label, _) => Some(label.code.start()),
            Self::Fixed(_) | Self::Carried => None,
        }
    }
}

impl<'a> Port<'a> {
    pub(super) fn name_of(&mut self, index: usize, runs: &[Run<'a>]) -> Option<Name<'a>> {
        let header = &self.outline.items[index];
        let labels: Option<Vec<&Item>> = runs
            .iter()
            .map(|run| self.outline.item_at(run.origin.label?.written.start()))
            .collect();
        let Some(labels) = labels else {
            let finding = codes::CANNOT_MIGRATE.at(
                header.word().into(),
                "this header has no label, and a descriptor needs its kernel's name",
            );
            self.findings
                .push(finding.help("put a label directly before the header"));
            return None;
        };
        let is_always = |label: &Item| labels.iter().all(|other| other.code == label.code);
        if let Some(label) = self.label_before(index).filter(|label| is_always(label)) {
            return Some(Name::Label(
                label,
                self.outline.items[index - 1].code == label.code,
            ));
        }
        let label = labels.first()?;
        let file = |item: &Item| self.map().resolve(item.code).0.path();
        let is_fixed = is_always(label)
            && file(label) == file(header)
            && header.scope != label.scope
            && !self.outline.bytes(label.code).contains(&b'\\');
        Some(if is_fixed {
            Name::Fixed(literal::symbol(runs[0].kernel.name()))
        } else {
            Name::Carried
        })
    }

    /// The label that comes before a statement on every path, with nothing emitted between.
    fn label_before(&self, index: usize) -> Option<&'a Item> {
        let scope = self.outline.items[index].scope;
        let mut closed_conditions = 0usize;
        for item in self.outline.items[..index]
            .iter()
            .rev()
            .take(LOOK_BACK)
            .filter(|item| item.scope == scope)
        {
            match (item.action(), item.statement) {
                (_, Statement::Label { .. }) => return (closed_conditions == 0).then_some(item),
                (Some(Action::EndIf), _) => closed_conditions += 1,
                (Some(Action::Else | Action::ElseIf), _) => {
                    closed_conditions = closed_conditions.max(1)
                }
                (Some(Action::If(_)), _) => closed_conditions = closed_conditions.saturating_sub(1),
                (Some(Action::Header | Action::Data(_)) | None, Statement::Command { .. })
                    if closed_conditions == 0 =>
                {
                    return None;
                }
                _ => {}
            }
        }
        None
    }

    pub(super) fn spelling_of(&self, name: &Name<'_>) -> String {
        match name {
            Name::Label(label, _) => self.outline.spelling(label.code).into_owned(),
            Name::Fixed(name) => name.clone(),
            Name::Carried => format!("\\{NAME_PARAMETER}"),
        }
    }

    /// The labels of a header that nothing aligns to 256 bytes.
    pub(super) fn unaligned_labels(&self, header: &Header<'a>) -> Vec<&'a Item> {
        let runs = &header.fields.runs;
        if let (Name::Label(label, _), true) = (&header.name, runs.is_empty()) {
            let mut directives = self
                .outline
                .before(label)
                .take(LOOK_BACK)
                .map_while(Item::action);
            return if directives.any(|action| matches!(action, Action::Align(..))) {
                Vec::new()
            } else {
                vec![label]
            };
        }
        let unaligned = runs
            .iter()
            .filter(|run| run.origin.block_address.is_aligned_to(256) != Some(true));
        unaligned
            .filter_map(|run| self.outline.item_at(run.origin.label?.written.start()))
            .collect()
    }

    /// The loader finds a kernel through a global descriptor, which takes the binding that the
    /// kernel's symbol has at that point.
    pub(super) fn attributes_for(&self, header: &Header<'_>, name: &str) -> Vec<String> {
        let runs = &header.fields.runs;
        let always = |has: fn(&Run<'_>) -> bool| !runs.is_empty() && runs.iter().all(has);
        let binding = (!always(|run| run.origin.was_bound)).then(|| format!(".globl {name}"));
        binding
            .into_iter()
            .chain(
                (!always(|run| run.origin.is_function)).then(|| format!(".type {name},@function")),
            )
            .collect()
    }

    /// `.amdgpu_hsa_kernel` goes. What it did besides marking the symbol takes its place.
    pub(super) fn port_kernel_symbols(&mut self, headers: &[Header<'a>]) {
        let outline = self.outline;
        let by_name: FxHashMap<String, &Header<'_>> = headers
            .iter()
            .map(|header| (self.spelling_of(&header.name), header))
            .collect();
        let is_carrying = headers
            .iter()
            .any(|header| matches!(header.name, Name::Carried));
        let used: FxHashSet<&[u8]> = self
            .trace()
            .predefined_uses
            .iter()
            .map(|span| outline.bytes(span.written))
            .collect();
        let counters = PREDEFINED.iter().filter(|row| {
            matches!(row.meaning, Meaning::Count(_))
                && self.old().target.dialect() == Dialect::Legacy
        });
        let counters = counters.filter(|row| {
            row.legacy
                .is_some_and(|name| used.contains(name.as_bytes()))
        });
        let resets: Vec<String> = counters
            .filter_map(|row| Some(format!(".set {}, 0", row.modern?)))
            .collect();
        for (_, item) in outline.with_action(|action| matches!(action, Action::KernelSymbol)) {
            let name = outline.spelling(item.operands());
            let mut lines = resets.clone();
            if is_carrying && !by_name.contains_key(&*name) {
                lines.push(format!(
                    "// The header is defined where this name is not known, and calls `{CARRIER_MACRO}`."
                ));
                lines.extend([
                    format!(".macro {CARRIER_MACRO}"),
                    format!("    {DESCRIPTOR_MACRO} {name}"),
                    ".endm".to_owned(),
                ]);
            }
            self.edits.push(outline.replace(item, &lines));
        }
    }
}
