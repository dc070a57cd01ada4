//! Finds, for a kernel's name, an expression that has a header's value where the metadata stands.

use rustc_hash::FxHashMap;

use crate::migrate::expression::Expression;
use crate::migrate::names::{self, KernelName};
use crate::migrate::plan::descriptor::Kernel;
use crate::migrate::plan::survey::Survey;
use crate::migrate::program::Item;
use crate::spec::{Action, Key, Repeat};

/// A header, or the descriptor that an earlier port has made of one in an included file.
struct Record<'a> {
    item: &'a Item,
    name: KernelName,
    properties: Vec<(&'static Key, Expression)>,
}

pub(super) struct Catalog<'a> {
    survey: &'a Survey<'a>,
    /// Those of the headers come first, in their order.
    records: Vec<Record<'a>>,
    by_name: FxHashMap<KernelName, Vec<usize>>,
    /// Which record has to save which value.
    wanted: Vec<(usize, &'static Key)>,
}

/// Where the metadata stands.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Block(&'a Item),
    /// Directly after the descriptor of the kernel with this number.
    Beside(usize),
    End,
}

impl<'a> Catalog<'a> {
    pub fn of(survey: &'a Survey<'a>, kernels: &[Kernel<'a>]) -> Self {
        let of_header = |kernel: &Kernel<'a>| Record {
            item: kernel.item,
            name: kernel.naming.name.clone(),
            properties: kernel.properties.clone(),
        };
        let mut records: Vec<Record<'a>> = kernels.iter().map(of_header).collect();
        records.extend(ported_records(survey));
        let mut by_name: FxHashMap<KernelName, Vec<usize>> = FxHashMap::default();
        for (index, record) in records.iter().enumerate() {
            by_name.entry(record.name.clone()).or_default().push(index);
        }
        let mut catalog = Self {
            survey,
            records,
            by_name,
            wanted: Vec::new(),
        };
        catalog.want_what_ported_blocks_use();
        catalog
    }

    fn want_what_ported_blocks_use(&mut self) {
        let program = self.survey.program;
        let wrappers = program.with_action(|action| action == Action::Repeat(Repeat::Values));
        for wrapper in wrappers.filter(|item| !item.is_in_source_file()) {
            let symbols = program.names_in(wrapper.operands()).into_iter();
            for (key, name) in symbols.filter_map(|at| names::saved_value(program.bytes(at))) {
                let candidates = self.candidates(&name).into_iter();
                self.wanted.extend(candidates.map(|index| (index, key)));
            }
        }
    }

    /// The names of the descriptors that an earlier port has made.
    pub fn ported_names(&self, header_count: usize) -> impl Iterator<Item = KernelName> {
        self.records[header_count..]
            .iter()
            .map(|record| record.name.clone())
    }

    /// The records that may be those of the kernel with this name.
    fn candidates(&self, name: &KernelName) -> Vec<usize> {
        let exact = self.exact(name);
        let is_always_assembled = |index: &usize| {
            let item = self.records[*index].item;
            item.parent.is_none() && self.survey.program.is_always_read(item.file)
        };
        // No other header can then have the name.
        if exact.iter().any(is_always_assembled) {
            return exact.to_vec();
        }
        let may_match = |index: &usize| {
            let other = &self.records[*index].name;
            !exact.contains(index) && (name.has_parameter() || other.may_become(name))
        };
        let others = (0..self.records.len()).filter(may_match);
        exact.iter().copied().chain(others).collect()
    }

    fn exact(&self, name: &KernelName) -> &[usize] {
        let found = self.by_name.get(name).filter(|_| !name.has_parameter());
        found.map_or(&[], Vec::as_slice)
    }

    /// The record of this name that is assembled before a block on every path to it.
    pub fn preceding(&self, name: &KernelName, block: &Item) -> Option<usize> {
        let program = self.survey.program;
        let mut exact = self.exact(name).iter().copied();
        exact.find(|index| program.always_precedes(self.records[*index].item, block))
    }

    /// The value that an expression has in every assembly, if it has only one.
    pub fn constant(&self, value: &Expression) -> Option<i64> {
        self.survey.assignments.constant(value)
    }

    /// The headers that may be that of the kernel with this name.
    pub fn headers(&self, name: &KernelName) -> Vec<&'a Item> {
        let candidates = self.candidates(name).into_iter();
        candidates.map(|index| self.records[index].item).collect()
    }

    /// `None` if no header can have this name.
    pub fn value(
        &mut self,
        name: &KernelName,
        key: &'static Key,
        place: Place<'_>,
    ) -> Option<Expression> {
        if let Place::Beside(index) = place {
            return Some(self.records[index].property(key));
        }
        let preceding = match place {
            Place::Block(block) => self.preceding(name, block),
            Place::Beside(_) | Place::End => None,
        };
        let candidates = preceding.map_or_else(|| self.candidates(name), |index| vec![index]);
        let first = self.records[*candidates.first()?].property(key);
        let holds_at_place = |index: &usize| {
            let record = &self.records[*index];
            record.property(key).is_same_as(&first) && self.keeps_value(&first, record.item, place)
        };
        if candidates.iter().all(holds_at_place) {
            return Some(first);
        }
        self.wanted
            .extend(candidates.into_iter().map(|index| (index, key)));
        Some(Expression::Symbol(name.saved_symbol(key)))
    }

    fn keeps_value(&self, value: &Expression, header: &Item, place: Place<'_>) -> bool {
        let is_final_at = |item: &Item| {
            item.is_in_source_file() && self.survey.assignments.is_final_at(value, item)
        };
        match place {
            // Other sources include the block too, each with its own header.
            Place::Block(block) if !block.is_in_source_file() && header.is_in_source_file() => {
                false
            }
            _ if value.number().is_some() => true,
            Place::Block(block) => is_final_at(header) && is_final_at(block),
            Place::Beside(_) | Place::End => is_final_at(header),
        }
    }

    /// How many values have had to be saved so far.
    pub fn saved_count(&self) -> usize {
        self.wanted.len()
    }

    /// An included header cannot know what its includers need, so it saves all but the defaults.
    pub fn save_values(&self, kernels: &mut [Kernel<'_>]) {
        let mut wanted: FxHashMap<usize, Vec<&Key>> = FxHashMap::default();
        for (index, key) in &self.wanted {
            wanted.entry(*index).or_default().push(key);
        }
        for (index, kernel) in kernels.iter_mut().enumerate() {
            let is_saved = |(key, value): &&(&Key, Expression)| {
                let is_offered =
                    !kernel.item.is_in_source_file() && !value.is_same_as(&default_of(key));
                is_offered || wanted.get(&index).is_some_and(|keys| keys.contains(key))
            };
            kernel.descriptor.saved = kernel.properties.iter().filter(is_saved).cloned().collect();
        }
    }
}

impl Record<'_> {
    fn property(&self, key: &Key) -> Expression {
        let found = self.properties.iter().find(|(known, _)| *known == key);
        found.map_or_else(|| default_of(key), |(_, value)| value.clone())
    }
}

/// The value that an included header need not save. A count of VGPRs is seldom this.
pub(super) fn default_of(key: &Key) -> Expression {
    match key {
        _ if key == Key::KERNARG_SEGMENT_ALIGN => 16.into(),
        _ if key == Key::WAVEFRONT_SIZE => 64.into(),
        _ => 0.into(),
    }
}

/// Reads the saved values back. Those of one descriptor stand together.
fn ported_records<'a>(survey: &Survey<'a>) -> Vec<Record<'a>> {
    let program = survey.program;
    let mut records: Vec<Record<'a>> = Vec::new();
    for item in program.items.iter().filter(|it| !it.is_in_source_file()) {
        let Some((symbol, value)) = program.assignment(item) else {
            continue;
        };
        let Some((key, name)) = names::saved_value(program.bytes(symbol)) else {
            continue;
        };
        let property = (key, Expression::read(program.bytes(value).trim_ascii()));
        match records.last_mut() {
            Some(last) if last.item.index + last.properties.len() == item.index => {
                last.properties.push(property)
            }
            _ => records.push(Record {
                item,
                name,
                properties: vec![property],
            }),
        }
    }
    records
}
