//! Assembles a source, and keeps what a port needs to know of how the run went.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::assemble::{Event, Observer, Origins, Outcome, Request, Scene};
use crate::diagnostic::Findings;
use crate::expand::{Notice, Text};
use crate::model::CodeObject;
use crate::source::{Extent, SourceMap, Span};
use crate::spec::{Action, Directive};
use crate::syntax::registers::file_and_number;
use crate::syntax::token::{Token, tokens};

pub(super) struct Evaluation {
    pub map: SourceMap,
    pub findings: Findings,
    /// `None` if there is an error.
    pub product: Option<Product>,
}

pub(super) struct Product {
    pub object: CodeObject<'static>,
    pub trace: Trace,
}

#[derive(Default)]
pub(super) struct Trace {
    /// Each AMDGPU directive that ran, at its name.
    pub directives: Vec<(&'static Directive, Span)>,
    /// Each use of a predefined symbol, as written.
    pub predefined_uses: Vec<Span>,
    /// The `.end` that stopped the assembly.
    pub end: Option<Span>,
    /// Whether `.altmacro` was on at the end.
    pub ends_alternate: bool,
    /// Where each macro that was called under `.altmacro` has its name.
    pub alternate_macros: FxHashSet<usize>,
    /// The step at which each symbol got its last value.
    pub last_assigned: FxHashMap<Box<[u8]>, usize>,
    /// A hash of each instruction and each line of data among them, and its place.
    pub code: Vec<(u64, Extent)>,
}

pub(super) fn evaluate(request: Request<'_>) -> Evaluation {
    let request = Request {
        reads_operands: true,
        ..request
    };
    let (outcome, (mut origins, mut trace)) = request.observe(<(Origins, Trace)>::default);
    let Outcome {
        map,
        findings,
        product,
    } = outcome;
    let product = match product {
        Some(mut product) if !findings.has_errors() => {
            origins.attach_to(&mut product.object);
            trace.directives = origins.directives;
            Some(Product {
                object: product.object,
                trace,
            })
        }
        _ => None,
    };
    Evaluation {
        map,
        findings,
        product,
    }
}

impl Observer for Trace {
    fn observe(&mut self, event: Event<'_>, scene: Scene<'_>) {
        match event {
            Event::Expander(Notice::Alternate(is_on)) => self.ends_alternate = is_on,
            Event::Expander(Notice::MacroCalled(name)) if self.ends_alternate => {
                self.alternate_macros.insert(name.written.start());
            }
            Event::Assigned { name, .. } => {
                self.last_assigned
                    .insert(name.spelling().into(), scene.budget.steps());
            }
            Event::PredefinedUse(name) => {
                let span = name.span();
                if self
                    .predefined_uses
                    .last()
                    .is_none_or(|last| last.written != span.written)
                {
                    scene.budget.keep_records(1);
                    self.predefined_uses.push(span);
                }
            }
            Event::Instruction {
                text,
                mnemonic,
                operands,
                ..
            } => self.add_code(text, mnemonic.through(operands), scene),
            Event::Directive(operands) if scene.sections.is_in_code() => {
                let call = operands.call;
                if let Action::Data(_) = call.directive.action {
                    self.add_code(call.text, call.extent(), scene);
                }
            }
            Event::End(call) => self.end = Some(call.text.span(call.word)),
            _ => {}
        }
    }
}

impl Trace {
    /// The hash shows whether a line of code still reads the same, with its symbols' values.
    fn add_code(&mut self, text: &Text<'_>, statement: Extent, scene: Scene<'_>) {
        let mut hasher = FxHasher::default();
        for (token, at) in tokens(text.bytes, statement) {
            let spelling = &text[at];
            match scene
                .symbols
                .get(spelling)
                .and_then(|symbol| symbol.constant())
            {
                Some(value) => value.hash(&mut hasher),
                // A port's own macro calls change the `\@` in the names of labels.
                None if token == Token::Name && file_and_number(spelling).is_none() => {
                    let letters = spelling.iter().filter(|byte| !byte.is_ascii_digit());
                    letters.for_each(|byte| hasher.write_u8(*byte));
                }
                None => spelling.hash(&mut hasher),
            }
        }
        if self.code.len().is_multiple_of(8) {
            scene.budget.keep_records(1);
        }
        self.code.push((hasher.finish(), text.locate(statement)));
    }
}
