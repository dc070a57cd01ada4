//! Ports the directives that are not blocks, and the predefined symbols.

use rustc_hash::FxHashSet;

use super::Port;
use super::amount::{Amount, renamed_symbols};
use super::outline::Item;
use crate::binary::elf;
use crate::diagnostic::codes;
use crate::edit::Edit;
use crate::source::Extent;
use crate::spec::{Action, Binding, Dialect, Test};
use crate::syntax::literal;
use crate::syntax::statement::{Statement, name_length};
use crate::target::{TargetId, Triple};

impl Port<'_> {
    pub(super) fn port_directives(&mut self) {
        let outline = self.outline;
        let reached: FxHashSet<usize> = self
            .trace()
            .directives
            .iter()
            .map(|(_, span)| span.written.start())
            .collect();
        let version = format!(".amdhsa_code_object_version {}", self.new.target.version);
        let is_older = self.old().target.version < self.new.target.version;
        let names = outline
            .items
            .iter()
            .filter_map(assigned_at)
            .map(|at| &outline.text[at..]);
        let assigned: FxHashSet<&[u8]> = names.map(|rest| &rest[..name_length(rest)]).collect();
        let (mut states_version, mut states_target) = (false, false);
        for item in &outline.items {
            let is_reached = reached.contains(&item.word().start());
            let operands = outline.spelling(item.operands());
            let lines: Vec<String> = match item.action() {
                Some(Action::CodeObjectVersion) if !is_older => {
                    states_version |= is_reached;
                    continue;
                }
                Some(Action::VersionNote | Action::CodeObjectVersion) => {
                    states_version |= is_reached;
                    vec![version.clone()]
                }
                Some(Action::IsaNameNote) if states_target && is_reached => Vec::new(),
                Some(Action::IsaNote | Action::IsaNameNote | Action::Target) => {
                    let target = self
                        .target_named_by(item, is_reached)
                        .map(|target| format!("\"{target}\""));
                    states_target |= is_reached && target.is_some();
                    if matches!(item.action(), Some(Action::Target)) {
                        self.edits.extend(
                            target
                                .filter(|target| *target != operands)
                                .map(|target| Edit::replace(item.operands(), target)),
                        );
                        continue;
                    }
                    target
                        .map(|target| format!(".amdgcn_target {target}"))
                        .into_iter()
                        .collect()
                }
                Some(Action::NamedSection(flags)) => vec![standard_section(flags).to_owned()],
                Some(Action::HsaVariable(binding)) => {
                    let global = (binding == Binding::Global).then(|| format!(".globl {operands}"));
                    global
                        .into_iter()
                        .chain([format!(".type {operands},@object")])
                        .collect()
                }
                _ => {
                    self.rename_symbols(item, &assigned);
                    continue;
                }
            };
            self.edits.push(outline.replace(item, &lines));
        }
        // Without it, llvm-mc would write its own default version, with other hidden arguments.
        if let Some(first) = outline
            .items
            .first()
            .filter(|_| !states_version && (is_older || !self.edits.is_empty()))
        {
            self.edits
                .insert(0, outline.insert_before(first, &[version]));
        }
    }

    pub(super) fn names_target(&self) -> bool {
        let items = self
            .trace()
            .directives
            .iter()
            .filter_map(|(_, span)| self.outline.item_at(span.written.start()));
        items
            .into_iter()
            .any(|item| self.id_named_by(item).is_some())
    }

    /// `None` where the operands are left out or are not plain.
    fn id_named_by(&self, item: &Item) -> Option<TargetId> {
        let operands = self.outline.spelling(item.operands());
        if matches!(item.action()?, Action::IsaNote) {
            let mut numbers = operands
                .split(',')
                .map(|number| u32::try_from(Amount::new(number.trim().to_owned()).literal?).ok());
            return TargetId::from_v2_isa([numbers.next()??, numbers.next()??, numbers.next()??]);
        }
        let text = std::str::from_utf8(literal::contents(operands.as_bytes())).ok()?;
        let (_, spelling) = Triple::split(text)
            .ok()
            .filter(|_| matches!(item.action(), Some(Action::IsaNameNote | Action::Target)))?;
        let old = self.old().target;
        TargetId::parse_stated(spelling, old.os, Some(old.version)).ok()
    }

    /// The operand of `.amdgcn_target` for a directive that names a processor.
    fn target_named_by(&mut self, item: &Item, is_reached: bool) -> Option<String> {
        let (named, actual) = (self.id_named_by(item)?, self.new.target.id());
        if is_reached && named.processor != actual.processor {
            let message = format!(
                "this names {}, but the options say {actual}, and so does the port",
                named.processor.name
            );
            self.findings
                .push(codes::VALUE_CHANGED.at(item.code.into(), message));
        }
        Some(
            self.new
                .triple
                .join(&if is_reached { actual } else { named }.to_string()),
        )
    }

    /// A source that assigns one of v2's symbols does so for the sake of v3. That line stays, and so
    /// does an `.ifdef` that guards it.
    fn rename_symbols(&mut self, item: &Item, assigned: &FxHashSet<&[u8]>) {
        if self.old().target.dialect() == Dialect::Modern || item.body.is_some() {
            return;
        }
        let is_guard = matches!(item.action(), Some(Action::If(Test::Defined(_))));
        let stays = |at: Extent| {
            Some(at.start()) == assigned_at(item)
                || (is_guard && assigned.contains(self.outline.bytes(at)))
        };
        let uses = renamed_symbols(&self.outline.text, item.code).filter(|(at, _)| !stays(*at));
        self.edits
            .extend(uses.map(|(at, name)| Edit::replace(at, name)));
    }
}

/// Where the name of the symbol that a statement assigns starts.
fn assigned_at(item: &Item) -> Option<usize> {
    match (item.statement, item.action()) {
        (Statement::Assignment { name, .. }, _) => Some(name.start()),
        (_, Some(Action::Set | Action::SetOnce)) => Some(item.operands().start()),
        _ => None,
    }
}

fn standard_section(flags: u64) -> &'static str {
    match (flags & elf::SHF_EXECINSTR, flags & elf::SHF_WRITE) {
        (0, 0) => ".rodata",
        (0, _) => ".data",
        _ => ".text",
    }
}
