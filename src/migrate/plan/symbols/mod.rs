//! The labels and directives that mention each kernel's symbol.

mod alignment;
mod export;
mod naming;

use rustc_hash::FxHashMap;

pub(super) use self::naming::Naming;
use super::survey::Survey;
use crate::migrate::names::KernelName;
use crate::migrate::program::Item;
use crate::spec::{Action, Visibility};

pub(super) struct Symbols<'a> {
    survey: &'a Survey<'a>,
    /// The labels of each name, and the directives that give it a binding, type or visibility.
    mentions: FxHashMap<KernelName, Vec<&'a Item>>,
    /// Whether a macro hides a symbol that its caller names.
    hides_by_macro: bool,
    /// The `.amdgpu_hsa_kernel` directives.
    marks: Vec<&'a Item>,
    /// Whether any file may open `.rodata` for data of its own.
    has_constants: bool,
}

impl<'a> Symbols<'a> {
    pub fn of(survey: &'a Survey<'a>) -> Self {
        let program = survey.program;
        let mut mentions: FxHashMap<KernelName, Vec<&Item>> = FxHashMap::default();
        for item in &program.items {
            let names = match item.action() {
                _ if item.is_label() => vec![program.bytes(item.word())],
                Some(Action::KernelSymbol | Action::Type) => {
                    program.listed_names(item).take(1).collect()
                }
                Some(Action::Bind(_) | Action::Visibility(_)) => {
                    program.listed_names(item).collect()
                }
                _ => continue,
            };
            for name in names {
                mentions
                    .entry(KernelName::spelled(name))
                    .or_default()
                    .push(item);
            }
        }
        Self {
            survey,
            hides_by_macro: mentions
                .iter()
                .any(|(name, items)| name.has_parameter() && items.iter().copied().any(is_hiding)),
            mentions,
            marks: program
                .with_action(|action| action == Action::KernelSymbol)
                .collect(),
            has_constants: program
                .items
                .iter()
                .any(|item| opens_constants(survey, item)),
        }
    }

    fn mentions(&self, name: &KernelName) -> impl Iterator<Item = &'a Item> {
        self.mentions.get(name).into_iter().flatten().copied()
    }

    pub fn labels(&self, name: &KernelName) -> impl Iterator<Item = &'a Item> {
        self.mentions(name).filter(|item| item.is_label())
    }

    fn marks_of(&self, name: &KernelName) -> impl Iterator<Item = &'a Item> {
        self.mentions(name)
            .filter(|item| item.action() == Some(Action::KernelSymbol))
    }

    /// The names that `.amdgpu_hsa_kernel` is given.
    pub fn marked_names(&self) -> impl Iterator<Item = KernelName> {
        self.marks.iter().map(|mark| self.name_at(mark))
    }

    /// The name of a label, or the operand of a directive.
    fn name_at(&self, item: &Item) -> KernelName {
        let at = if item.is_label() {
            item.word()
        } else {
            item.operands()
        };
        KernelName::spelled(self.survey.program.bytes(at))
    }

    /// Whether a descriptor in `.rodata` might split or move the source's own data.
    pub fn may_have_constants(&self, header: &Item) -> bool {
        // Any of the sources that include a file may have such data.
        !header.is_in_source_file() || self.has_constants
    }
}

fn is_hiding(item: &Item) -> bool {
    matches!(
        item.action(),
        Some(Action::Visibility(
            Visibility::Hidden | Visibility::Internal
        ))
    )
}

/// Whether a directive switches to `.rodata` for something other than a descriptor.
fn opens_constants(survey: &Survey<'_>, item: &Item) -> bool {
    let program = survey.program;
    let name = match item.action() {
        Some(Action::StandardSection) => program.bytes(item.word()),
        Some(Action::Section | Action::PushSection) => {
            program.listed_names(item).next().unwrap_or_default()
        }
        Some(Action::NamedSection(flags)) => super::directives::standard_section(flags).as_bytes(),
        _ => return false,
    };
    let mut following = program.items[item.index + 1..].iter();
    let next = following.find(|next| !matches!(next.action(), Some(Action::Align(..))));
    let name = KernelName::spelled(name);
    (name.0 == b".rodata" || name.has_parameter())
        && next.is_some_and(|next| next.action() != Some(Action::Descriptor))
}
