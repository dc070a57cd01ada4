//! Watches a run for what it defines, and when.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::timeline::Timeline;
use crate::assemble::contents::{Block, SymbolId, Symbols, label_number};
use crate::assemble::{Event, Observer, Scene};
use crate::expand::Notice;
use crate::source::{Extent, Source};

/// By name and place in the source map, so that a line which runs many times counts once.
type ByPlace<T> = IndexMap<(Vec<u8>, Extent), T, FxBuildHasher>;

#[derive(Default)]
pub(super) struct Definitions {
    pub symbols: ByPlace<Option<i64>>,
    pub macros: ByPlace<Vec<Vec<u8>>>,
    pub includes: ByPlace<Source>,
    pub timeline: Timeline,
    /// The time and name of each label that starts a kernel or another function.
    pub functions: Vec<(usize, Vec<u8>)>,
    /// Which of these start one is known only at the end.
    labels_in_code: Vec<(usize, SymbolId)>,
}

impl Observer for Definitions {
    fn observe(&mut self, event: Event<'_>, scene: Scene<'_>) {
        let symbols = scene.symbols;
        let known = self.count();
        match event {
            Event::Label(id) if label_number(symbols.name(id)).is_none() => {
                self.define(symbols.name(id), symbols[id].span.written, None);
                if scene.sections.is_in_code() {
                    self.labels_in_code.push((self.timeline.now(), id));
                }
            }
            Event::Assigned { id, name } => {
                let place = name.text.locate(name.at);
                self.timeline.run_statement(place);
                self.define(symbols.name(id), place, symbols[id].constant());
            }
            Event::Instruction { text, mnemonic, .. } => {
                self.timeline.run_statement(text.locate(mnemonic));
            }
            Event::Directive(operands) => {
                let call = operands.call;
                self.timeline.run_statement(call.text.locate(call.word));
            }
            Event::Block { settings, .. } => {
                for setting in settings {
                    self.timeline.run_statement(setting.name.written);
                }
            }
            Event::Expander(Notice::MacroDefined {
                name,
                at,
                signature,
            }) => {
                let parameters = signature.parameter_names().map(<[u8]>::to_vec);
                self.macros
                    .insert((name.to_vec(), at.written), parameters.collect());
            }
            Event::Expander(Notice::Included { at, file }) => {
                let path = file.path().as_os_str().as_encoded_bytes();
                self.includes
                    .insert((path.to_vec(), at.written), file.clone());
            }
            Event::Finished(blocks) => self.find_functions(blocks, symbols),
            _ => {}
        }
        scene.budget.keep_records(self.count() - known);
    }
}

impl Definitions {
    fn count(&self) -> usize {
        self.symbols.len() + self.macros.len() + self.includes.len()
    }

    fn define(&mut self, name: &[u8], place: Extent, value: Option<i64>) {
        let (index, _) = self.symbols.insert_full((name.to_vec(), place), value);
        self.timeline.define(name, index, value);
    }

    fn find_functions(&mut self, blocks: &[Block], symbols: &Symbols<'_>) {
        let kernels: FxHashSet<SymbolId> = blocks.iter().filter_map(|block| block.symbol).collect();
        for &(time, id) in &self.labels_in_code {
            if kernels.contains(&id) || symbols[id].is_declared() {
                self.functions.push((time, symbols.name(id).to_vec()));
            }
        }
    }
}
