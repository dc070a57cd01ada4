//! Watches a run for its AMDGPU directives, its code and its old instructions.

use rustc_hash::FxHashSet;

use super::code::Code;
use super::fingerprint::value_of;
use crate::assemble::contents::SymbolId;
use crate::assemble::{Event, Observer, Scene};
use crate::binary::elf;
use crate::expand::{Parsed, Text};
use crate::respell::{Respeller, Respelling};
use crate::source::{Extent, Span};
use crate::spec::spelling::{Later, Spelling};
use crate::spec::{Action, Binding, Directive, Predefined, Release};
use crate::syntax::statement::symbol_name;

/// How a run takes its instructions.
#[derive(Clone, Copy)]
pub(in crate::migrate) enum Spellings {
    /// As the latest release would need them. It has the release that they are for, if that is known.
    Updated(Option<Release>),
    AsWritten,
}

pub(in crate::migrate) struct Trace {
    /// Each AMDGPU directive that ran, at its name.
    pub directives: Vec<(&'static Directive, Extent)>,
    /// The operands of `.hsa_code_object_isa`.
    pub stated_isa: Option<[u32; 3]>,
    pub code: Code,
    /// What the instructions need for the latest release, once for each place.
    pub respellings: Vec<(Extent, Respelling)>,
    /// The instructions whose meaning depends on the release, where that is not known.
    pub ambiguous: Vec<(Extent, &'static Spelling)>,
    /// The directives that give a symbol a second binding, which LLVM refuses.
    pub rebindings: Vec<Span>,
    /// The symbols that a linked object exports.
    pub exported: FxHashSet<Vec<u8>>,
    /// The symbols of the source's own that another dialect or release predefines.
    pub own_predefined: FxHashSet<Vec<u8>>,
    spellings: Spellings,
    respeller: Option<Respeller>,
    respelled: FxHashSet<Extent>,
}

impl Observer for Trace {
    fn observe(&mut self, event: Event<'_>, scene: Scene<'_>) {
        match event {
            Event::Instruction {
                text,
                mnemonic,
                operands,
                ..
            } => self.instruction(text, mnemonic, operands, scene),
            Event::Directive(operands) => self.directive(operands, scene),
            Event::Label(id) => self.code.label(id, scene),
            Event::Assigning { id, value, number } => {
                self.code.assignment(id, value, number, scene)
            }
            Event::Block { .. } => self.code.block(scene),
            Event::Finished(blocks) => {
                self.code.finish(blocks, scene);
                for (name, id) in scene.symbols.named() {
                    self.final_symbol(name, id, scene);
                }
            }
            _ => {}
        }
    }
}

impl Trace {
    pub(super) fn new(spellings: Spellings) -> Self {
        Self {
            directives: Vec::new(),
            stated_isa: None,
            code: Code::default(),
            respellings: Vec::new(),
            ambiguous: Vec::new(),
            rebindings: Vec::new(),
            exported: FxHashSet::default(),
            own_predefined: FxHashSet::default(),
            spellings,
            respeller: None,
            respelled: FxHashSet::default(),
        }
    }

    pub fn has_run(&self, is_wanted: impl Fn(Action) -> bool) -> bool {
        self.directives.iter().any(|(row, _)| is_wanted(row.action))
    }

    fn instruction(
        &mut self,
        text: &Text<'_>,
        mnemonic: Extent,
        operands: Extent,
        scene: Scene<'_>,
    ) {
        let whole = mnemonic.and_any(operands);
        let mut respelling = self.respell(&text[mnemonic], &text[operands], scene);
        let is_news = !matches!(respelling, Respelling::Unchanged)
            && self.respelled.insert(text.locate(whole));
        if let Respelling::Changed(change) = &respelling
            && change.row.later == Later::Misread
            && matches!(self.spellings, Spellings::Updated(None))
        {
            if is_news {
                self.ambiguous.push((text.locate(whole), change.row));
            }
            respelling = Respelling::Unchanged;
        }
        let at = text.locate(whole);
        match &respelling {
            Respelling::Unchanged => return self.code.statement(&text[whole], at, scene),
            Respelling::Changed(change) => {
                let updated = change.apply(&text[mnemonic], &text[operands]);
                self.code.statement(&updated, at, scene)
            }
            _ => self.code.statement(&text[whole], at, scene),
        }
        if is_news {
            self.respellings.push((at, respelling));
        }
    }

    fn respell(&mut self, mnemonic: &[u8], operands: &[u8], scene: Scene<'_>) -> Respelling {
        let Spellings::Updated(release) = self.spellings else {
            return Respelling::Unchanged;
        };
        let respeller = self.respeller.get_or_insert_with(|| {
            // With no release, the first one shows every instruction that may have changed.
            let written_for = release.or(Some(Release::FIRST));
            Respeller::new(scene.setup.target.processor, written_for, Release::USUAL)
        });
        respeller.respell_with(mnemonic, operands, &mut |at| {
            value_of(&operands[at], scene.symbols, &mut Default::default())
        })
    }

    fn directive(&mut self, operands: Parsed<'_>, scene: Scene<'_>) {
        let call = operands.call;
        if call.directive.is_amdgpu() {
            let at = call.text.locate(call.word);
            self.directives.push((call.directive, at));
        }
        match call.directive.action {
            Action::Data(kind) => self.code.data(call, kind, scene),
            Action::IsaNote => self.stated_isa = self.stated_isa.or(isa_in(operands, scene)),
            Action::Bind(binding @ (Binding::Global | Binding::Local)) => {
                for name in operands.iter() {
                    let symbol = scene.symbols.get(&symbol_name(name.spelling()));
                    let earlier = symbol.and_then(|symbol| symbol.binding);
                    if earlier.is_some_and(|earlier| earlier != binding) {
                        self.rebindings.push(name.span());
                    }
                }
            }
            _ => {}
        }
    }

    fn final_symbol(&mut self, name: &[u8], id: SymbolId, scene: Scene<'_>) {
        let symbol = &scene.symbols[id];
        if symbol.is_assigned && !symbol.is_predefined && Predefined::named(name).is_some() {
            self.own_predefined.insert(name.to_vec());
        }
        let is_hidden = matches!(symbol.visibility, elf::STV_HIDDEN | elf::STV_INTERNAL);
        if symbol.is_global() && !is_hidden && !symbol.is_undefined() {
            self.exported.insert(name.to_vec());
        }
    }
}

fn isa_in(operands: Parsed<'_>, scene: Scene<'_>) -> Option<[u32; 3]> {
    let part = |index: usize| {
        let spelling = operands.optional(index)?.spelling();
        let number = value_of(spelling, scene.symbols, &mut Default::default())?;
        u32::try_from(number).ok()
    };
    Some([part(0)?, part(1)?, part(2)?])
}
