//! A descriptor names its kernel, where a header only follows a label. This finds the name.

use rustc_hash::FxHashSet;

use super::Symbols;
use crate::diagnostic::{Finding, Findings, codes};
use crate::migrate::names::KernelName;
use crate::migrate::program::Item;
use crate::spec::Action;

/// How many macros deep a call is looked into.
const DEEPEST_CALL: usize = 3;

pub(in crate::migrate::plan) struct Naming<'a> {
    pub name: KernelName,
    /// The label that comes before the header on every path.
    pub label: Option<&'a Item>,
    /// What `.amdgpu_hsa_kernel` is given, where only a macro's arguments make that the same name.
    pub marked_as: Option<KernelName>,
}

/// Whether `.amdgpu_hsa_kernel` is given a label's name wherever a header follows that label.
enum Marking {
    Always,
    Unknown,
    NotAlways,
}

impl Naming<'_> {
    pub fn is_carried(&self) -> bool {
        self.name == KernelName::carried()
    }
}

impl<'a> Symbols<'a> {
    pub fn naming_of(
        &self,
        header: &'a Item,
        findings: &mut Findings,
    ) -> Result<Naming<'a>, Box<Finding>> {
        let sightings = self.survey.sightings(header);
        if sightings.iter().any(|seen| seen.label.is_none()) {
            let message = "this header has no label, and a descriptor needs its kernel's name";
            let finding = codes::CANNOT_MIGRATE.at(header.word().into(), message);
            return Err(finding.help("put a label directly before the header"));
        }
        if sightings.iter().any(|seen| !seen.view.kernel.has_symbol) {
            return Err(no_kernel(
                header,
                "no `.amdgpu_hsa_kernel` marks the label of this header",
            ));
        }
        let is_always = |label: &&Item| {
            let mut seen = sightings.iter().filter_map(|seen| seen.label);
            seen.all(|other| other.index == label.index)
        };
        if let Some(label) = self.label_before(header).filter(is_always) {
            let name = self.name_at(label);
            let mut marked_as = None;
            match self.marking(&name, header) {
                Marking::Always => {}
                Marking::Unknown => match self.own_mark(label, header) {
                    Some(mark) => marked_as = Some(self.name_at(mark)),
                    None => findings.push(unknown_marking(header)),
                },
                Marking::NotAlways => {
                    let cause =
                        "`.amdgpu_hsa_kernel` does not mark the label of this header in every case";
                    return Err(no_kernel(header, cause));
                }
            }
            return Ok(Naming {
                name,
                label: Some(label),
                marked_as,
            });
        }
        let calls = self.calls_leading_to(header);
        if let Some(call) = calls.iter().find(|call| self.follows_function(call)) {
            let cause =
                "this call puts a header after a label that `.amdgpu_hsa_kernel` does not mark";
            return Err(no_kernel(call, cause));
        }
        let name = self.only_name(header).unwrap_or_else(KernelName::carried);
        Ok(Naming {
            name,
            label: None,
            marked_as: None,
        })
    }

    /// The one `.amdgpu_hsa_kernel` that the macro of a header has on the way to it.
    fn own_mark(&self, label: &Item, header: &Item) -> Option<&'a Item> {
        let program = self.survey.program;
        let template = program.template_around(label)?;
        let is_own = |mark: &&&Item| program.ancestors(mark).any(|it| it.index == template.index);
        let own: Vec<_> = self.marks.iter().filter(is_own).collect();
        let [mark] = own[..] else {
            return None;
        };
        program.always_precedes(mark, header).then_some(*mark)
    }

    /// The calls of the macro that holds a header, and of the macros that hold those calls.
    fn calls_leading_to(&self, header: &'a Item) -> Vec<&'a Item> {
        let program = self.survey.program;
        let (mut calls, mut pending, mut seen) = (Vec::new(), vec![header], FxHashSet::default());
        while let Some(item) = pending.pop() {
            let mut around = program.ancestors(item);
            let definition = around.find(|it| it.action() == Some(Action::Macro));
            if let Some(definition) = definition.filter(|it| seen.insert(it.index)) {
                for call in program.calls(program.macro_name(definition)) {
                    calls.push(call);
                    if self.label_before(call).is_none() {
                        pending.push(call);
                    }
                }
            }
        }
        calls
    }

    /// Whether a call that the runs may have passed by stands at a label that is no kernel's.
    fn follows_function(&self, call: &Item) -> bool {
        let program = self.survey.program;
        let Some(label) = self.label_before(call).filter(|_| call.parent.is_some()) else {
            return false;
        };
        // Another macro may bring the kernel's own label.
        let mut between = program.items[label.index..call.index].iter();
        !between.any(|item| program.is_call(item))
            && matches!(self.marking(&self.name_at(label), call), Marking::NotAlways)
    }

    /// The kernel's label, if it comes before the header on every path through their macro or file.
    fn label_before(&self, header: &Item) -> Option<&'a Item> {
        let program = self.survey.program;
        let template_of = |item: &Item| program.template_around(item).map(|opener| opener.index);
        let earlier = std::iter::successors(program.before(header), |item| program.before(item));
        let mut nearest = None;
        for item in earlier.filter(|item| template_of(item) == template_of(header)) {
            let is_on_path = program.always_precedes(item, header);
            if item.is_label() && self.marks_of(&self.name_at(item)).next().is_some() {
                return is_on_path.then_some(item);
            }
            if item.is_label() && is_on_path {
                nearest = nearest.or(Some(item));
            }
            if is_on_path && self.emits(item, DEEPEST_CALL) {
                break;
            }
        }
        nearest
    }

    /// Whether a statement is sure to put bytes between a label before it and a header after it.
    fn emits(&self, item: &Item, depth: usize) -> bool {
        let program = self.survey.program;
        if !program.is_call(item) {
            return item.is_command()
                || matches!(item.action(), Some(Action::Header | Action::Data(_)));
        }
        let always_emits = |definition: &Item| {
            let end = definition.partner.unwrap_or(definition.index);
            let body = program.items[definition.index..end].iter();
            body.take_while(|it| it.action() != Some(Action::ExitMacro))
                .any(|it| it.parent == Some(definition.index) && self.emits(it, depth - 1))
        };
        depth > 0
            && program
                .definitions(program.bytes(item.word()))
                .all(always_emits)
    }

    /// The name of the one kernel that the header's own file has.
    fn only_name(&self, header: &Item) -> Option<KernelName> {
        let [mark] = self.marks[..] else {
            return None;
        };
        let name = self.name_at(mark);
        (mark.file == header.file && !name.has_parameter()).then_some(name)
    }

    /// A name with no mark of its own spelling gets it through a macro's argument, if at all.
    fn marking(&self, name: &KernelName, header: &Item) -> Marking {
        let program = self.survey.program;
        let marks: Vec<&Item> = self.marks_of(name).collect();
        let condition = |branch: &Item| {
            let opener = program.opener_of(branch);
            (
                opener.map(|opener| program.bytes(opener.code)),
                program.bytes(branch.code),
            )
        };
        let conditions: Vec<_> = program.branches_around(header).map(condition).collect();
        let is_as_sure = |mark: &&Item| {
            let mut own = program.branches_around(mark).map(condition);
            mark.file != header.file || own.all(|it| conditions.contains(&it))
        };
        let may_be_passed =
            || name.has_parameter() || self.marked_names().any(|it| it.has_parameter());
        match marks.len() {
            _ if marks.iter().any(is_as_sure) => Marking::Always,
            0 if may_be_passed() => Marking::Unknown,
            0 | 1 => Marking::NotAlways,
            _ => Marking::Unknown,
        }
    }
}

fn unknown_marking(header: &Item) -> Box<Finding> {
    let message = "the port makes a kernel of each label that this header follows";
    codes::NOT_COMPARED
        .at(header.word().into(), message)
        .help("check that `.amdgpu_hsa_kernel` marks them all, under other values too")
}

fn no_kernel(header: &Item, cause: &str) -> Box<Finding> {
    let message = format!("{cause}, and a descriptor would make it a kernel");
    codes::CANNOT_MIGRATE
        .at(header.word().into(), message)
        .help("mark it with `.amdgpu_hsa_kernel` if it is one, and else remove the header")
}
