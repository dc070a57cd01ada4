//! The instructions, data and labels of a run, in a form that two runs can be compared in.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::fingerprint::Fingerprint;
use super::labels::{Dependence, Layout};
use crate::assemble::Scene;
use crate::assemble::contents::{Block, Location, SymbolId};
use crate::expand::{Call, Operand};
use crate::model::DESCRIPTOR_SUFFIX;
use crate::source::Extent;
use crate::spec::{Behaviour, Data};
use crate::syntax::operands::Operands;
use crate::syntax::statement::name_length;

/// A statement takes about this share of a symbol's memory.
const STATEMENTS_PER_RECORD: usize = 4;

#[derive(Default)]
pub(in crate::migrate) struct Code {
    pub statements: Vec<Statement>,
    /// The statements whose values change when the headers go.
    pub moved: Vec<Extent>,
    names: IndexMap<Box<[u8]>, Name, FxBuildHasher>,
    /// Each use of a name that may lead to a label, in order.
    uses: Vec<Use>,
    /// A symbol, and a name in the expression that it is assigned.
    derivations: Vec<(usize, usize)>,
    /// For each section of data, the blocks that have come since its first statement.
    interruptions: FxHashMap<usize, usize>,
    buffer: Operands,
}

pub(in crate::migrate) struct Statement {
    pub hash: u64,
    pub at: Extent,
}

/// What becomes known of a name that was not a number where it was used.
#[derive(Default)]
struct Name {
    /// For a label: where it is, and how many statements come before it.
    label: Option<(Location, usize)>,
    first_value: Option<i64>,
    /// Where it was last assigned, if that was from other names.
    derived_at: Option<Extent>,
    dependence: Dependence,
}

struct Use {
    statement: usize,
    name: usize,
    /// Whether the statement's hash still lacks the name's meaning.
    is_pending: bool,
    /// An assignment only passes a label on.
    is_stored: bool,
}

fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Code {
    /// The first statement that differs from its fellow in `other`, or has none.
    pub fn first_difference(&self, other: &Self) -> Option<Extent> {
        let (own, others) = (&self.statements, &other.statements);
        let shared = std::iter::zip(own, others).take_while(|(a, b)| a.hash == b.hash);
        let index = shared.count();
        if index == own.len() && index == others.len() {
            return None;
        }
        let statement = own.get(index).or(own.last());
        Some(statement.map(|statement| statement.at).unwrap_or_default())
    }

    /// Whether a value made of these names would change when the headers go.
    pub fn is_moved(&self, names: &[&[u8]]) -> bool {
        let known = names.iter().filter_map(|name| self.names.get(*name));
        known.fold(Dependence::None, |all, name| all.and(name.dependence)) == Dependence::Moved
    }

    /// An instruction or a line of data.
    pub(super) fn statement(&mut self, text: &[u8], at: Extent, scene: Scene<'_>) {
        let (word, operands) = text.split_at(name_length(text));
        let fingerprint = Fingerprint::of(word, operands, scene, &mut self.buffer);
        self.add_uses(&fingerprint, true, scene);
        self.add(fingerprint.hash, at, scene);
    }

    pub(super) fn data(&mut self, call: Call<'_>, kind: Data, scene: Scene<'_>) {
        if scene.sections.is_in_remarks() {
            return;
        }
        if matches!(kind, Data::Origin) {
            // `.org` measures from the start of the section.
            let here = scene.sections.here();
            for location in [here.start_of_section(), here] {
                let name = self.anonymous_label(location);
                self.add_use(name, false, true);
            }
        }
        let whole = call.extent();
        if matches!(kind, Data::Strings { .. } | Data::File) {
            let hash = Fingerprint::of_strings(&call.text[whole], scene);
            return self.add(hash, call.text.locate(whole), scene);
        }
        self.statement(&call.text[whole], call.text.locate(whole), scene);
    }

    /// A header or descriptor parts the data before it from the data after it.
    pub(super) fn block(&mut self, scene: Scene<'_>) {
        if let Some(count) = self.interruptions.get_mut(&scene.sections.current()) {
            *count += 1;
        }
    }

    pub(super) fn label(&mut self, id: SymbolId, scene: Scene<'_>) {
        let name = scene.symbols.name(id);
        if name.ends_with(DESCRIPTOR_SUFFIX) {
            return;
        }
        // Labels go by their order, since the port's own macro calls change any `\@` in their names.
        let index = self.index_of(name);
        self.names[index].label = Some((scene.sections.here(), self.statements.len()));
        let hash = hash_of(scene.sections.is_in_code());
        self.add(hash, scene.symbols[id].span.written, scene);
    }

    pub(super) fn assignment(
        &mut self,
        id: SymbolId,
        value: Operand<'_>,
        number: Option<i64>,
        scene: Scene<'_>,
    ) {
        let symbol = scene.symbols.name(id);
        if let Some(name) = self.names.get_mut(symbol) {
            name.first_value = name.first_value.or(number);
        }
        let fingerprint = Fingerprint::of(b"=", value.spelling(), scene, &mut self.buffer);
        let first_use = self.uses.len();
        self.add_uses(&fingerprint, false, scene);
        if self.uses.len() > first_use {
            let derived = self.index_of(symbol);
            self.names[derived].derived_at = Some(value.text.locate(value.at));
            let sources = self.uses[first_use..].iter();
            self.derivations
                .extend(sources.map(|source| (derived, source.name)));
        }
        // A number shows in the statements that use it.
        match number {
            Some(_) => self.uses.truncate(first_use),
            None => self.add(fingerprint.hash, value.text.locate(value.at), scene),
        }
    }

    pub(super) fn finish(&mut self, blocks: &[Block], scene: Scene<'_>) {
        let names = self.names.iter();
        let meanings: Vec<u64> = names
            .map(|(spelling, name)| meaning(spelling, name, scene))
            .collect();
        for used in self.uses.iter().filter(|used| used.is_pending) {
            let statement = &mut self.statements[used.statement];
            statement.hash = hash_of((statement.hash, meanings[used.name]));
        }
        let layout = Layout::of(blocks, scene);
        // A section's name stands for its start, from which any number may reach across a header.
        for (index, section) in scene.sections.iter().enumerate() {
            if let (Some(name), true) = (self.names.get_mut(&*section.name), layout.changes(index))
            {
                name.dependence = Dependence::Moved;
            }
        }
        self.find_moved(&layout);
        for (spelling, name) in &self.names {
            let is_exported = scene.symbols.get(spelling).is_some_and(|it| it.is_global());
            if is_exported && name.dependence == Dependence::Moved {
                self.moved.extend(name.derived_at);
            }
        }
        self.uses = Vec::new();
    }

    fn find_moved(&mut self, layout: &Layout) {
        let of_name = |name: &Name| match name.label {
            Some((location, _)) => layout.dependence(location),
            None => name.dependence,
        };
        let mut dependences: Vec<Dependence> = self.names.values().map(of_name).collect();
        // Backwards too, for the symbols that are used before they are assigned.
        let derivations = self.derivations.iter();
        let there_and_back = derivations.clone().chain(derivations.clone().rev());
        for &(derived, source) in there_and_back.chain(derivations) {
            dependences[derived] = dependences[derived].and(dependences[source]);
        }
        for (name, dependence) in self.names.values_mut().zip(&dependences) {
            name.dependence = *dependence;
        }
        for uses in self.uses.chunk_by(|a, b| a.statement == b.statement) {
            let stored = uses.iter().filter(|used| used.is_stored);
            let all = stored.fold(Dependence::None, |all, used| {
                all.and(dependences[used.name])
            });
            if all == Dependence::Moved {
                self.moved.push(self.statements[uses[0].statement].at);
            }
        }
    }

    fn add(&mut self, mut hash: u64, at: Extent, scene: Scene<'_>) {
        if !scene.sections.is_in_code() {
            let interruptions = self.interruptions.entry(scene.sections.current());
            hash = hash_of((hash, *interruptions.or_default()));
        }
        if self.statements.len().is_multiple_of(STATEMENTS_PER_RECORD) {
            scene.budget.keep_records(1);
        }
        self.statements.push(Statement { hash, at });
    }

    fn add_uses(&mut self, fingerprint: &Fingerprint<'_>, is_stored: bool, scene: Scene<'_>) {
        for spelling in &fingerprint.unknown {
            let name = match &**spelling {
                b"." => self.anonymous_label(scene.sections.here()),
                _ => self.index_of(spelling),
            };
            self.add_use(name, true, is_stored);
        }
        for spelling in &fingerprint.known {
            if let Some((index, _, name)) = self.names.get_full(&**spelling)
                && name.derived_at.is_some()
            {
                self.add_use(index, false, is_stored);
            }
        }
    }

    fn add_use(&mut self, name: usize, is_pending: bool, is_stored: bool) {
        self.uses.push(Use {
            statement: self.statements.len(),
            name,
            is_pending,
            is_stored,
        });
    }

    fn anonymous_label(&mut self, location: Location) -> usize {
        let index = self.index_of(format!(". {}", self.names.len()).as_bytes());
        self.names[index].label = Some((location, self.statements.len()));
        index
    }

    fn index_of(&mut self, name: &[u8]) -> usize {
        match self.names.get_index_of(name) {
            Some(index) => index,
            None => self.names.insert_full(name.into(), Name::default()).0,
        }
    }
}

/// A hash of what a name stood for where it was used.
fn meaning(spelling: &[u8], name: &Name, scene: Scene<'_>) -> u64 {
    if let Some((_, position)) = name.label {
        return hash_of(("label", position));
    }
    let last_value = scene.symbols.get(spelling).and_then(|it| it.constant());
    let value = if scene.setup.release.has(Behaviour::NextDefinitionBinds) {
        name.first_value.or(last_value)
    } else {
        last_value
    };
    match value {
        Some(value) => hash_of(("value", value)),
        None => hash_of(("name", spelling)),
    }
}
