//! A descriptor names its kernel, where a header only follows a label. This finds the name, and
//! gives the kernel's symbol what the loader needs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Plan;
use super::descriptor::Kernel;
use super::survey::Survey;
use crate::diagnostic::{Finding, Findings, codes};
use crate::migrate::CODE_ALIGNMENT;
use crate::migrate::expression::Expression;
use crate::migrate::names::{CARRIER_MACRO, KernelName};
use crate::migrate::print::{self, Attributes, Descriptor};
use crate::migrate::program::Item;
use crate::migrate::run::Original;
use crate::spec::{Action, Alignment, Binding, Meaning, PREDEFINED, Visibility};

/// How many macros deep a call is looked into.
const DEEPEST_CALL: usize = 3;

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

pub(super) struct Naming<'a> {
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
            let opener = program.partner(branch).filter(|it| it.index < branch.index);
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

    /// A descriptor with no lines yet.
    pub fn descriptor_for(&self, naming: &Naming<'_>, header: &Item) -> Descriptor {
        let sightings = self.survey.sightings(header).iter();
        let seen_names = sightings.map(|seen| KernelName(seen.view.name().to_vec()));
        let mut names = seen_names.chain([naming.name.clone()]);
        let mut descriptor = Descriptor::named(naming.name.clone());
        descriptor.marked_as = naming.marked_as.clone();
        descriptor.is_hidden =
            self.hides_by_macro || names.any(|name| self.mentions(&name).any(is_hiding));
        if !naming.is_carried() {
            descriptor.attributes = self.attributes(&naming.name, header);
        }
        descriptor
    }

    /// The loader finds a kernel through a global descriptor, which takes the binding that the
    /// kernel's symbol has at that point.
    fn attributes(&self, name: &KernelName, at: &Item) -> Attributes {
        let program = self.survey.program;
        let is_binding = |item: &Item| {
            matches!(
                item.action(),
                Some(Action::Bind(Binding::Global | Binding::Weak))
            ) && program.always_precedes(item, at)
        };
        let is_type = |item: &Item| item.action() == Some(Action::Type) && item.file == at.file;
        Attributes {
            needs_binding: !self.mentions(name).any(is_binding),
            needs_type: !self.mentions(name).any(is_type),
        }
    }

    /// Whether a descriptor in `.rodata` might split or move the source's own data.
    pub fn may_have_constants(&self, header: &Item) -> bool {
        // Any of the sources that include a file may have such data.
        !header.is_in_source_file() || self.has_constants
    }

    /// The labels that a header follows.
    fn kernel_labels(&self) -> Vec<&'a Item> {
        let mut labels: Vec<&Item> = Vec::new();
        for name in self.marked_names() {
            labels.extend(self.labels(&name));
        }
        for header in self
            .survey
            .program
            .blocks(|action| action == Action::Header)
        {
            labels.extend(
                self.survey
                    .sightings(header)
                    .iter()
                    .filter_map(|seen| seen.label),
            );
        }
        labels
    }

    pub fn port(&self, kernels: &[Kernel<'a>], plan: &mut Plan) {
        let program = self.survey.program;
        let is_carrying = kernels.iter().any(|kernel| kernel.naming.is_carried())
            || program.calls(CARRIER_MACRO.as_bytes()).next().is_some();
        let own_labels = kernels.iter().filter_map(|kernel| kernel.naming.label);
        let with_header: FxHashSet<usize> = own_labels.clone().map(|label| label.index).collect();
        let mut labels = self.kernel_labels();
        labels.extend(own_labels);
        labels.sort_by_key(|label| label.index);
        labels.dedup_by_key(|label| label.index);
        for label in labels {
            let name = self.name_at(label);
            let has_carrier = self.survey.is_ported_already(label.file)
                && program.has_word(label.file, CARRIER_MACRO);
            if is_carrying && !has_carrier && !with_header.contains(&label.index) {
                let lines = print::carrier(&name, self.attributes(&name, label));
                plan.edits
                    .push(program.insert_before(self.start_of_entry(label), &lines));
            }
            self.align(label, plan);
            self.drop_local_binding(&name, plan);
        }
        let resets = self.counter_resets();
        let names: FxHashSet<&KernelName> = kernels.iter().map(|it| &it.naming.name).collect();
        let may_be_any = is_carrying || names.iter().any(|name| name.has_parameter());
        let knows_all = !plan.findings.has_errors()
            && !self.survey.originals.iter().any(Original::is_half_ported);
        for mark in &self.marks {
            let name = self.name_at(mark);
            if knows_all && !(may_be_any || name.has_parameter() || names.contains(&name)) {
                plan.findings.push(no_header(mark));
            }
            plan.edits.push(program.replace(mark, &resets));
        }
    }

    /// The first of the lines that lead up to a label. What goes before those leaves them together.
    pub fn start_of_entry(&self, label: &'a Item) -> &'a Item {
        let mut first = label;
        while let Some(previous) = self.survey.program.before(first)
            && previous.starts_its_line()
            && matches!(
                previous.action(),
                Some(Action::Align(..) | Action::KernelSymbol | Action::Type)
            )
        {
            first = previous;
        }
        first
    }

    /// Labels that share an address with the kernel's go on sharing it.
    pub fn align(&self, label: &Item, plan: &mut Plan) {
        let program = self.survey.program;
        let mut first = label;
        while let Some(previous) = program.before(first).filter(|item| item.is_label()) {
            first = previous;
        }
        if !self.follows_alignment(label) {
            let directive = format!(".p2align {}", CODE_ALIGNMENT.ilog2());
            plan.edits.push(program.insert_before(first, &[directive]));
        }
    }

    fn follows_alignment(&self, label: &Item) -> bool {
        let program = self.survey.program;
        let earlier = std::iter::successors(program.before(label), |item| program.before(item));
        for item in earlier {
            match item.action() {
                Some(Action::Align(form, _)) => {
                    return program.always_precedes(item, label) && self.aligns_entry(item, form);
                }
                Some(
                    Action::Bind(_) | Action::Visibility(_) | Action::Type | Action::KernelSymbol,
                ) => {}
                Some(Action::If(_) | Action::Else | Action::ElseIf | Action::EndIf) => {}
                _ if item.is_label() || program.assignment(item).is_some() => {}
                _ => return false,
            }
        }
        false
    }

    fn aligns_entry(&self, directive: &Item, form: Alignment) -> bool {
        let operands: Vec<&[u8]> = self.survey.program.listed_names(directive).collect();
        let least = match form {
            Alignment::Exponent => CODE_ALIGNMENT.ilog2().into(),
            Alignment::Bytes => CODE_ALIGNMENT as i64,
        };
        // A third operand lets the assembler skip the padding.
        operands.len() < 3 && Expression::read(operands[0]).number() >= Some(least)
    }

    /// The loader skips a local descriptor, where it took a local header.
    fn drop_local_binding(&self, name: &KernelName, plan: &mut Plan) {
        let program = self.survey.program;
        for item in self.mentions(name) {
            let is_local = item.action() == Some(Action::Bind(Binding::Local));
            if is_local && program.listed_names(item).count() == 1 {
                plan.edits.push(program.remove(item));
            }
        }
    }

    /// `.amdgpu_hsa_kernel` also set the register counts to 0.
    fn counter_resets(&self) -> Vec<String> {
        let program = self.survey.program;
        let is_used =
            |name: &str| (0..program.map.files().len()).any(|file| program.has_word(file, name));
        let counters = PREDEFINED
            .iter()
            .filter(|row| matches!(row.meaning, Meaning::Count(_)));
        let mut resets = Vec::new();
        for (legacy, modern) in counters.filter_map(|row| row.legacy.zip(row.modern)) {
            let mut ported =
                (0..program.map.files().len()).filter(|file| self.survey.is_ported_already(*file));
            if is_used(legacy) || ported.any(|file| program.has_word(file, modern)) {
                resets.push(format!(".set {modern}, 0"));
            }
        }
        resets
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

fn unknown_marking(header: &Item) -> Box<Finding> {
    let message = "the port makes a kernel of each label that this header follows";
    codes::NOT_COMPARED
        .at(header.word().into(), message)
        .help("check that `.amdgpu_hsa_kernel` marks them all, under other values too")
}

fn no_header(mark: &Item) -> Box<Finding> {
    let message =
        "no header follows this kernel's label; one that is written as data cannot be ported";
    codes::CANNOT_MIGRATE
        .at(mark.code.into(), message)
        .help("`kdasm dump --emit asm` prints it as fields")
}

fn no_kernel(header: &Item, cause: &str) -> Box<Finding> {
    let message = format!("{cause}, and a descriptor would make it a kernel");
    codes::CANNOT_MIGRATE
        .at(header.word().into(), message)
        .help("mark it with `.amdgpu_hsa_kernel` if it is one, and else remove the header")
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
