//! A program, and what the runs of its original have seen of it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::processors::Processors;
use crate::migrate::expression::Expression;
use crate::migrate::program::{Assignments, Item, Modes, Program};
use crate::migrate::run::Original;
use crate::migrate::target::ported_setup;
use crate::model::view::{KernelView, ObjectView};
use crate::source::Extent;
use crate::spec::{Action, Dialect, Release, Repeat};
use crate::target::Setup;

pub(super) struct Survey<'a> {
    pub program: &'a Program,
    pub assignments: Assignments<'a>,
    pub modes: Modes,
    pub originals: &'a [Original],
    /// What each original is ported for.
    pub ported: Vec<Setup>,
    /// Each kernel of each run, by the item of its block.
    sightings: FxHashMap<usize, Vec<Sighting<'a>>>,
    /// The originals that ran each AMDGPU directive, by its item.
    reached: FxHashMap<usize, Vec<usize>>,
    /// The instructions, data and labels that each run has come to.
    assembled: Vec<FxHashSet<usize>>,
    /// The directives that name a processor, if they still do in the port.
    pub naming: Vec<&'a Item>,
}

/// One time that a header or descriptor was assembled.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    pub view: KernelView<'a>,
    pub original: &'a Original,
    pub label: Option<&'a Item>,
}

impl<'a> Survey<'a> {
    pub fn new(
        program: &'a Program,
        originals: &'a [Original],
        views: &'a [ObjectView<'a>],
        to: u8,
    ) -> Self {
        let mut survey = Self {
            program,
            assignments: Assignments::of(program),
            modes: Modes::of(program),
            originals,
            ported: originals.iter().map(|it| ported_setup(it, to)).collect(),
            sightings: FxHashMap::default(),
            reached: FxHashMap::default(),
            assembled: Vec::new(),
            naming: Vec::new(),
        };
        for (index, view) in views.iter().enumerate() {
            survey.add_run(index, view);
        }
        let names_target = |item: &&Item| super::directives::target_of(&survey, item).is_some();
        let candidates = program.with_action(|action| {
            matches!(
                action,
                Action::IsaNote | Action::IsaNameNote | Action::Target
            )
        });
        survey.naming = candidates.filter(names_target).collect();
        survey
    }

    fn add_run(&mut self, index: usize, view: &'a ObjectView<'a>) {
        let original = &self.originals[index];
        for kernel in view.kernels() {
            let Some(origin) = kernel.origin else {
                continue;
            };
            let Some(block) = self.item_at(original, origin.opening.written) else {
                continue;
            };
            let label = origin
                .label
                .and_then(|at| self.item_at(original, at.written));
            self.sightings
                .entry(block.index)
                .or_default()
                .push(Sighting {
                    view: kernel,
                    original,
                    label: label.filter(|item| item.is_label()),
                });
        }
        for (_, at) in &original.run.trace.directives {
            if let Some(item) = self.item_at(original, *at) {
                self.reached.entry(item.index).or_default().push(index);
            }
        }
        let statements = original.run.trace.code.statements.iter();
        let places: FxHashSet<Extent> = statements.map(|statement| statement.at).collect();
        let items = places
            .into_iter()
            .filter_map(|at| self.item_at(original, at));
        self.assembled.push(items.map(|item| item.index).collect());
    }

    /// The place in the program of a place in a run.
    pub fn place(&self, original: &Original, at: Extent) -> Option<Extent> {
        let stand_ins = &original.stand_ins;
        stand_ins.place_before(at, &original.run.map, &self.program.map)
    }

    pub fn item_at(&self, original: &Original, at: Extent) -> Option<&'a Item> {
        self.program.item_at(self.place(original, at)?.start())
    }

    pub fn sightings(&self, block: &Item) -> &[Sighting<'a>] {
        self.sightings.get(&block.index).map_or(&[], Vec::as_slice)
    }

    /// In the order of the text.
    pub fn all_sightings(&self) -> Vec<Sighting<'a>> {
        let mut blocks: Vec<_> = self.sightings.iter().collect();
        blocks.sort_by_key(|(index, _)| **index);
        blocks
            .into_iter()
            .flat_map(|(_, all)| all.clone())
            .collect()
    }

    /// The numbers of the originals that ran an AMDGPU directive.
    pub fn reaching(&self, directive: &Item) -> &[usize] {
        self.reached
            .get(&directive.index)
            .map_or(&[], Vec::as_slice)
    }

    pub fn is_assembled(&self, item: &Item) -> bool {
        self.assembling(item).next().is_some() || self.reached.contains_key(&item.index)
    }

    /// The originals that have come to an instruction.
    pub fn assembling(&self, item: &Item) -> impl Iterator<Item = &'a Original> {
        let runs = self.originals.iter().zip(&self.assembled);
        runs.filter(|(_, items)| items.contains(&item.index))
            .map(|(original, _)| original)
    }

    /// Whether `--defsym` gives a symbol.
    pub fn is_given(&self, name: &[u8]) -> bool {
        let mut all = self.originals.iter().flat_map(|it| &it.options.defsyms);
        all.any(|(given, _)| given.as_bytes() == name)
    }

    /// The kernels that every assembly has, as far as the way to them shows.
    pub fn unconditional_kernels(&self) -> FxHashSet<&'a [u8]> {
        let is_unconditional = |seen: &&Sighting<'_>| {
            let label = seen
                .view
                .origin
                .and_then(|origin| origin.label)
                .unwrap_or_default();
            let sites = seen.original.run.map.trail(label).map(|(_, site)| site);
            let mut items = sites
                .chain([label])
                .filter_map(|at| self.item_at(seen.original, at.written));
            items.all(|item| self.is_on_every_path(item))
        };
        let all = self.sightings.values().flatten();
        all.filter(is_unconditional)
            .map(|seen| seen.view.name())
            .collect()
    }

    /// Whether no symbol's value has a say in whether an item is assembled, or with which names.
    /// The calls of a macro around it are not looked at.
    fn is_on_every_path(&self, item: &Item) -> bool {
        let program = self.program;
        let computes_argument = |item: &Item| program.bytes(item.operands()).contains(&b'%');
        let is_always_entered = |opener: &Item| match opener.action() {
            Some(Action::Repeat(Repeat::Count)) => {
                Expression::read(program.bytes(opener.operands())).number() > Some(0)
            }
            _ => opener.is_template() && !computes_argument(opener),
        };
        program.is_always_read(item.file)
            && program.ancestors(item).all(is_always_entered)
            && !computes_argument(item)
            && !self.may_be_left_before(item)
    }

    /// Whether an `.exitm` may end a macro or a repetition before it comes to an item.
    pub fn may_be_left_before(&self, item: &Item) -> bool {
        let around = self.program.ancestors(item);
        let outermost = around.filter(|opener| opener.is_template()).last();
        let first = outermost.map_or(item.index, |opener| opener.index);
        let mut earlier = self.program.items[first..item.index].iter();
        earlier.any(|other| other.action() == Some(Action::ExitMacro))
    }

    /// The old and the new setup of a run that has this item, or else of the first run.
    pub fn setups_at(&self, item: &Item) -> (&'a Setup, &Setup) {
        let index = self.reaching(item).first().copied().unwrap_or(0);
        (self.originals[index].run.setup(), &self.ported[index])
    }

    /// The code object version of the port.
    pub fn version(&self) -> u8 {
        let versions = self.ported.iter().map(|setup| setup.target.version);
        versions.max().unwrap_or_default()
    }

    /// The release of each original.
    pub fn releases(&self) -> impl Iterator<Item = Release> {
        self.originals.iter().map(|it| it.run.setup().release)
    }

    /// Whether any branch of the program is for code object v2.
    pub fn has_legacy_part(&self) -> bool {
        let is_legacy =
            |original: &Original| original.run.setup().target.dialect() == Dialect::Legacy;
        self.originals.iter().any(is_legacy)
            || self
                .program
                .blocks(|action| action == Action::Header)
                .next()
                .is_some()
    }

    /// Whether an included file was ported with another source.
    pub fn is_ported_already(&self, file: usize) -> bool {
        let path = self.program.map.files()[file].1.path();
        self.originals.iter().any(|it| it.stand_ins.touches(path))
    }

    /// The value that an expression has at `item` in every assembly, if it has only one.
    pub fn constant(&self, expression: &Expression, item: &Item) -> Option<i64> {
        if item.is_in_source_file() {
            return self.assignments.constant(expression);
        }
        expression.number()
    }

    /// The directives that name a processor, of those that the port of an item may go by.
    pub fn naming_in_sight(&self, item: &Item) -> impl Iterator<Item = &'a Item> {
        let all = self.naming.iter().copied();
        all.filter(|naming| item.is_in_source_file() || naming.file == item.file)
    }

    pub fn is_processor_fixed_at(&self, item: &Item) -> bool {
        self.naming_in_sight(item).any(|naming| {
            naming.parent.is_none()
                && (naming.file == item.file || self.program.is_always_read(naming.file))
        })
    }

    /// The processors that may assemble an item.
    pub fn processors_at(&self, item: &Item) -> Processors {
        Processors::of(&self.ported, self.is_processor_fixed_at(item))
    }
}
