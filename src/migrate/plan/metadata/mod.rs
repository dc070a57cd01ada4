//! Ports each block of v2 metadata, and generates what is missing.
//!
//! A kernel that stands under `.if` gets a block of its own, under a condition that follows the
//! kernel's. Each block is a note, and the runtime reads them all.

mod catalog;
mod completion;
mod written;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

pub(super) use written::tree_of;

use super::Plan;
use super::descriptor::Kernel;
use super::survey::Survey;
use super::symbols::Symbols;
use crate::diagnostic::{Findings, codes};
use crate::metadata::string_scalar;
use crate::migrate::names::KernelName;
use crate::migrate::print::{Document, Entry, Line, Mapping, Scalar, Site};
use crate::migrate::program::{AltMacro, Item};
use crate::source::Extent;
use crate::spec::{Action, Key, Schema, Version, header};
use catalog::{Catalog, Place};
use completion::Completion;
use written::Block;

pub(super) fn port<'a>(
    survey: &'a Survey<'a>,
    symbols: &Symbols<'a>,
    kernels: &mut [Kernel<'a>],
    plan: &mut Plan,
) {
    let mut blocks = Vec::new();
    for item in survey.program.blocks(is_legacy_metadata) {
        if let Some(Action::Metadata(schema)) = item.action() {
            blocks.extend(Block::read(
                survey.program,
                item,
                schema,
                &mut plan.findings,
            ));
        }
    }
    report_disagreements(survey, &mut plan.findings);
    let mut writer = Writer {
        survey,
        symbols,
        catalog: Catalog::of(survey, kernels),
        described: Described::of(survey, &blocks),
        unconditional: survey.unconditional_kernels(),
        at_end: Vec::new(),
        printed: 0,
    };
    let mut undescribed = writer.undescribed(kernels);
    writer.generate_beside(kernels, &mut undescribed, &mut plan.findings);
    for block in blocks {
        writer.port_block(block, &undescribed, plan);
    }
    writer.generate_at_end(undescribed, &mut plan.findings);
    if !writer.at_end.is_empty() {
        plan.edits.push(survey.program.append(&writer.at_end));
    }
    writer.catalog.save_values(kernels);
}

fn is_legacy_metadata(action: Action) -> bool {
    matches!(
        action,
        Action::Metadata(Schema::Runtime | Schema::CodeObject | Schema::V2)
    )
}

/// The names that the source's own metadata has, in any branch.
struct Described {
    names: FxHashSet<KernelName>,
    has_parameter: bool,
    /// Whether an included file has such a name in metadata that is ported already.
    is_ported: bool,
}

impl Described {
    fn of(survey: &Survey<'_>, blocks: &[Block<'_>]) -> Self {
        let kernels = blocks.iter().flat_map(|block| &block.kernels);
        let mut names: FxHashSet<KernelName> = kernels.map(|(name, _)| name.clone()).collect();
        let mut is_ported = false;
        for item in survey
            .program
            .blocks(|action| action == Action::Metadata(Schema::Modern))
        {
            if survey.is_ported_already(item.file)
                && let Ok(tree) = tree_of(survey.program, item)
            {
                let kernels = tree.items_of(Key::KERNELS).iter();
                let written = kernels.filter_map(|kernel| kernel.get(Key::NAME)?.as_text());
                names.extend(written.map(|name| KernelName(name.to_vec())));
                is_ported = true;
            }
        }
        Self {
            has_parameter: names.iter().any(KernelName::has_parameter),
            names,
            is_ported,
        }
    }

    fn may_have(&self, name: &KernelName) -> bool {
        self.has_parameter
            || self.names.contains(name)
            || (name.has_parameter() && !self.names.is_empty())
    }
}

struct Writer<'w, 'a> {
    survey: &'a Survey<'a>,
    symbols: &'w Symbols<'a>,
    catalog: Catalog<'a>,
    described: Described,
    unconditional: FxHashSet<&'a [u8]>,
    /// What is appended to the source.
    at_end: Vec<Line>,
    /// The documents so far.
    printed: usize,
}

/// Kernels that lack metadata, each with a place for findings.
type Undescribed = IndexMap<KernelName, Extent>;

impl<'a> Writer<'_, 'a> {
    /// The kernels that a run has found without metadata, and those that can never have any.
    fn undescribed(&self, kernels: &[Kernel<'a>]) -> Undescribed {
        let mut undescribed = Undescribed::new();
        for seen in self.survey.all_sightings() {
            let name = KernelName(seen.view.name().to_vec());
            let is_hidden_by_stand_in = self.described.is_ported && self.described.may_have(&name);
            let has_header =
                seen.view.launch.is_header() || self.is_ported_descriptor(&name, kernels);
            if has_header && seen.view.metadata.is_none() && !is_hidden_by_stand_in {
                let opening = seen.view.opening().unwrap_or_default().written;
                undescribed.insert(
                    name,
                    self.survey
                        .place(seen.original, opening)
                        .unwrap_or_default(),
                );
            }
        }
        for name in self.symbols.marked_names() {
            if !name.has_parameter()
                && !self.described.may_have(&name)
                && let Some(header) = self.catalog.headers(&name).first()
            {
                undescribed.entry(name).or_insert(header.word());
            }
        }
        undescribed
    }

    fn is_ported_descriptor(&self, name: &KernelName, kernels: &[Kernel<'a>]) -> bool {
        let mut ported = self.catalog.ported_names(kernels.len());
        ported.any(|known| known == *name || known.has_parameter())
    }

    /// A header in a macro or a branch takes its metadata along, so that both come or neither does.
    /// Its names are taken out of `undescribed`.
    fn generate_beside(
        &mut self,
        kernels: &mut [Kernel<'a>],
        undescribed: &mut Undescribed,
        findings: &mut Findings,
    ) {
        let program = self.survey.program;
        let reaches_end = program.always_reaches_its_end();
        for (index, kernel) in kernels.iter_mut().enumerate() {
            let (item, name) = (kernel.item, &kernel.naming.name);
            // An outer macro would take the `\()` out of the descriptor's name.
            let depth = program
                .ancestors(item)
                .filter(|it| it.is_template())
                .count();
            let can_go_beside =
                item.is_in_source_file() && !kernel.naming.is_carried() && depth <= 1;
            if !can_go_beside
                || self.described.may_have(name)
                || (item.parent.is_none() && reaches_end)
            {
                continue;
            }
            let entry = self
                .completion(name, Place::Beside(index), item.word())
                .generate(findings);
            kernel.descriptor.metadata = self.print(vec![entry].into(), Some(item));
            undescribed.shift_remove(name);
            for seen in self.survey.sightings(item) {
                undescribed.shift_remove(&KernelName(seen.view.name().to_vec()));
            }
            if name.has_parameter() {
                undescribed.retain(|other, _| self.symbols.labels(other).next().is_some());
            }
        }
    }

    fn generate_at_end(&mut self, undescribed: Undescribed, findings: &mut Findings) {
        let mut parts = Parts::default();
        for (name, at) in &undescribed {
            let entry = self.completion(name, Place::End, *at).generate(findings);
            let mut conditions = Vec::new();
            if !self.is_unconditional(name) {
                conditions.push(format!(".ifdef {}", name.descriptor_symbol()));
            }
            if self.described.may_have(name) {
                conditions.push(format!(".ifndef {}", name.described_symbol()));
            }
            parts.add(entry, conditions);
        }
        let lines = self.print_parts(Document::default(), parts, None);
        self.at_end.extend(lines);
    }

    /// Whether every assembly has a kernel of this name.
    fn is_unconditional(&self, name: &KernelName) -> bool {
        let mut labels = self.symbols.labels(name);
        labels.any(|label| label.parent.is_none() && self.survey.program.is_always_read(label.file))
    }

    fn port_block(&mut self, block: Block<'a>, undescribed: &Undescribed, plan: &mut Plan) {
        let Block {
            item,
            mut document,
            kernels,
        } = block;
        let program = self.survey.program;
        let (mut parts, mut marks) = (Parts::default(), Vec::new());
        let mut needs_headers_first = false;
        for (mut entry, (name, at)) in std::mem::take(&mut document.kernels)
            .into_iter()
            .zip(&kernels)
        {
            let saved_before = self.catalog.saved_count();
            self.completion(name, Place::Block(item), *at)
                .complete(&mut entry, &mut plan.findings);
            let mut conditions = Vec::new();
            if self.may_be_missing(name, item) {
                conditions.push(format!(".ifdef {}", name.descriptor_symbol()));
            }
            let uses_header = self.catalog.saved_count() > saved_before || !conditions.is_empty();
            needs_headers_first |= uses_header && self.comes_before_header(item, name);
            needs_headers_first |= !conditions.is_empty() && self.can_wait(item, name);
            if undescribed.contains_key(name) || (name.has_parameter() && !undescribed.is_empty()) {
                marks.push(format!(".set {}, 1", name.described_symbol()).into());
            }
            parts.add(entry, conditions);
        }
        if !needs_headers_first {
            let lines = [self.print_parts(document, parts, Some(item)), marks].concat();
            return plan.edits.push(program.replace(item, &lines));
        }
        if !self.can_move(item) {
            let message = "this metadata needs values from a header that comes after it";
            let finding = codes::CANNOT_MIGRATE.at(item.word().into(), message);
            return plan
                .findings
                .push(finding.help("move it below the header, and port again"));
        }
        plan.edits.push(program.remove(item));
        let lines = self.print_parts(document, parts, None);
        self.at_end.extend([lines, marks].concat());
    }

    /// Whether some assembly may have the block but not the kernel's label.
    fn may_be_missing(&self, name: &KernelName, block: &Item) -> bool {
        let program = self.survey.program;
        let goes_with_block = |label: &Item| {
            let is_beside = label.file == block.file && label.parent == block.parent;
            program.always_precedes(label, block)
                || (is_beside && !self.survey.may_be_left_before(label))
        };
        let is_known =
            self.symbols.labels(name).next().is_some() || !self.catalog.headers(name).is_empty();
        is_known
            && !name.has_parameter()
            && !self.is_unconditional(name)
            && !self.unconditional.contains(&name.0[..])
            && !self.symbols.labels(name).any(goes_with_block)
    }

    /// Whether a later macro call or include might bring a kernel that a block can go and wait for.
    fn can_wait(&self, block: &Item, name: &KernelName) -> bool {
        let program = self.survey.program;
        let is_elsewhere =
            |header: &&Item| header.file != block.file || program.template_around(header).is_some();
        let brings_text = |item: &Item| {
            item.is_in_source_file()
                && (program.is_call(item)
                    || matches!(item.action(), Some(Action::Include | Action::Repeat(_))))
        };
        self.can_move(block)
            && self.catalog.headers(name).iter().any(is_elsewhere)
            && program.items[block.index..].iter().any(brings_text)
    }

    fn can_move(&self, block: &Item) -> bool {
        block.parent.is_none()
            && block.is_in_source_file()
            && self.survey.program.always_reaches_its_end()
    }

    fn comes_before_header(&self, block: &Item, name: &KernelName) -> bool {
        if self.catalog.preceding(name, block).is_some() {
            return false;
        }
        let program = self.survey.program;
        let is_in_place = |item: &Item| program.template_around(item).is_none();
        let is_later_in_text = |header: &Item| {
            header.file == block.file
                && header.index > block.index
                && is_in_place(header)
                && is_in_place(block)
        };
        let is_later_in_run = |header: &Item| {
            self.survey.sightings(header).iter().any(|seen| {
                let (Some(metadata), Some(origin)) = (seen.view.metadata, seen.view.origin) else {
                    return false;
                };
                let Some(described_by) = metadata.map.block() else {
                    return false;
                };
                let item = self
                    .survey
                    .item_at(seen.original, described_by.opening.written);
                described_by.step < origin.step
                    && item.is_some_and(|item| item.index == block.index)
            })
        };
        let mut headers = self.catalog.headers(name).into_iter();
        headers.any(|header| {
            is_later_in_run(header) || (!name.has_parameter() && is_later_in_text(header))
        })
    }

    fn completion<'c>(
        &'c mut self,
        name: &'c KernelName,
        place: Place<'c>,
        at: Extent,
    ) -> Completion<'c, 'a> {
        Completion {
            catalog: &mut self.catalog,
            name,
            place,
            target: self.survey.ported[0].target,
            at,
        }
    }

    /// `rest` has the comments and the keys of the top level. With no `item`, it is for the end.
    fn print_parts(&mut self, mut rest: Document, parts: Parts, item: Option<&Item>) -> Vec<Line> {
        let mut guarded = Vec::new();
        for (entry, conditions) in parts.guarded {
            let mut document = Document::from(vec![entry]);
            document.take_own_comments(&mut rest.comments);
            guarded.push((document, conditions));
        }
        rest.kernels = parts.plain;
        let mut lines = self.print(rest, item);
        for (document, conditions) in guarded {
            lines.extend(conditions.iter().cloned().map(Line::from));
            lines.extend(self.print(document, item));
            lines.extend(conditions.iter().map(|_| ".endif".into()));
        }
        lines
    }

    fn print(&mut self, mut document: Document, item: Option<&Item>) -> Vec<Line> {
        let program = self.survey.program;
        let file = item.map_or(0, |item| item.file);
        let mode = match item {
            Some(item) => self.survey.modes.at(item).unwrap_or(AltMacro::Either),
            None => self.survey.modes.at_end,
        };
        let is_once = file == 0 && item.is_none_or(|item| program.template_around(item).is_none());
        let printf = document.top.clone();
        document.top = self.top_level(file);
        document.top.extend(printf);
        self.printed += usize::from(is_once && !document.kernels.is_empty());
        document.print(&Site {
            mode,
            number: is_once.then_some(self.printed),
            is_included: file != 0,
            is_taken: &|word| program.has_word(file, word) || program.is_macro(word.as_bytes()),
        })
    }

    fn top_level(&self, file: usize) -> Mapping {
        let minor = Version::metadata_minor_of(self.survey.version()).unwrap_or(0);
        let mut top = Mapping::default();
        top.set(
            Key::VERSION,
            Scalar::List(vec![1.to_string(), minor.to_string()]),
        );
        let mut naming = self.survey.naming.iter();
        if let Some(item) = naming.find(|item| item.file == file && item.parent.is_none())
            && let Some(target) = super::directives::target_of(self.survey, item)
        {
            top.set(Key::TARGET, Scalar::Text(string_scalar(target.as_bytes())));
        }
        top
    }
}

/// The entries of one block, sorted by whether they need conditions.
#[derive(Default)]
struct Parts {
    plain: Vec<Entry>,
    guarded: Vec<(Entry, Vec<String>)>,
}

impl Parts {
    fn add(&mut self, entry: Entry, conditions: Vec<String>) {
        match conditions.is_empty() {
            true => self.plain.push(entry),
            false => self.guarded.push((entry, conditions)),
        }
    }
}

fn report_disagreements(survey: &Survey<'_>, findings: &mut Findings) {
    let sizes = header::SEGMENT_SIZES;
    for item in survey.program.blocks(|action| action == Action::Header) {
        for (seen, field) in survey
            .sightings(item)
            .iter()
            .flat_map(|seen| sizes.map(|field| (seen, field)))
        {
            let in_header = seen.view.launch.value(field);
            let Some(stated) = seen
                .view
                .stated_for(field)
                .filter(|stated| stated.value != in_header)
            else {
                continue;
            };
            let outcome = match stated.value < in_header {
                true => "the port raises the metadata to the header's value",
                false => "the port keeps both; the header's is probably too low",
            };
            let place = |span: Option<crate::source::Span>| {
                Some(survey.place(seen.original, span?.written)?.into())
            };
            let message = format!(
                "the metadata says {}, but `{}` is {in_header}",
                stated.value, field.name
            );
            let finding = codes::METADATA_DISAGREES
                .about(message)
                .also(place(stated.at), "");
            findings.push(
                finding
                    .also(
                        place(seen.view.place(field)),
                        "the kernel is launched with this",
                    )
                    .help(outcome),
            );
        }
    }
}
