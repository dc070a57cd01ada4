//! What headers and descriptors share: the loop over a block's lines, and the record of a block.

use super::Evaluator;
use super::dispatch::{Call, after_closer};
use super::expressions::Eventually;
use super::sections::Location;
use super::symbols::SymbolId;
use super::value::{Formula, Unresolved};
use crate::diagnostic::{Fault, codes};
use crate::model::Launch;
use crate::model::origin::{KernelOrigin, Setting};
use crate::source::Extent;
use crate::spec::{self, Action, Behaviour, Directive, Field};
use crate::syntax::line::{Line, lines};
use crate::syntax::statement::{Statement, leading_name, name_length};
use crate::text::shown;

pub(super) struct Block {
    pub launch: Launch,
    pub location: Location,
    /// The kernel that a descriptor names. A header goes by the label before it.
    pub symbol: Option<SymbolId>,
    /// Kept for a trace, and while the block waits.
    pub trace: Option<Box<KernelOrigin>>,
    /// The entries, by index, whose values wait for the end of the file.
    pub waiting: Vec<(usize, Formula)>,
}

impl Evaluator<'_> {
    /// Gives `entry` each line up to the block's end, and returns whether none was faulty.
    pub(super) fn block_lines(
        &mut self,
        call: Call<'_>,
        first: Extent,
        next: &mut usize,
        mut entry: impl FnMut(&mut Self, Extent) -> Result<(), Fault>,
    ) -> bool {
        let (text, closer) = (call.text, call.directive.closer.as_bytes());
        let (mut code, mut start, mut is_sound, mut is_known_closed) = (first, *next, true, false);
        self.entries.clear();
        loop {
            self.usage.steps += 1;
            if text[code].starts_with(closer) && name_length(&text[code]) == closer.len() {
                // What follows on the line is scanned again.
                self.usage.steps += text[code].len() / 8;
                *next = after_closer(text, code, *next);
                return is_sound;
            }
            if let Err(fault) = if code.is_empty() {
                Ok(())
            } else {
                entry(self, code)
            } {
                if fault.code == codes::UNKNOWN_FIELD.name && !is_known_closed {
                    is_known_closed = is_closed(call, start);
                    if !is_known_closed {
                        // The block ended here, and this line is an ordinary one or the mistyped end.
                        *next = if text[code].starts_with(b".end_") {
                            *next
                        } else {
                            start
                        };
                        break;
                    }
                }
                is_sound = false;
                self.report(fault);
            }
            if matches!(call.directive.action, Action::Header) {
                self.printed_entries(text, next);
            }
            if *next >= text.len() || self.stop.is_some() {
                break;
            }
            let line = Line::at(text, *next);
            (code, start, *next) = (line.code, line.start, line.next);
        }
        if self.stop.is_none() {
            self.report(call.never_closed());
        }
        false
    }

    /// Evaluates operand `index` as the value of `field`, and adds the entry.
    #[inline(always)]
    pub(super) fn add_entry(
        &mut self,
        text: &[u8],
        field: &'static Field,
        name: Extent,
        index: usize,
        waiting: &mut Vec<(usize, Formula)>,
    ) -> Result<(), Fault> {
        let value = match self.eventually(text, index)? {
            Eventually::Now(value) => value,
            Eventually::Later(formula, Unresolved::Undefined(_))
                if field.late && self.setup.allows(Behaviour::LateValues) =>
            {
                waiting.push((self.entries.len(), formula));
                0
            }
            Eventually::Later(_, reason) => return Err(self.needed_now(text, index, reason)),
        };
        let (name, expression) = (self.span(name), self.span(self.operands.list[index].at));
        self.entries.push(Setting {
            field,
            name,
            expression,
            value,
        });
        Ok(())
    }

    pub(super) fn add_block(
        &mut self,
        call: Call<'_>,
        launch: Launch,
        symbol: Option<SymbolId>,
        waiting: Vec<(usize, Formula)>,
    ) -> Result<(), Fault> {
        let location = self.sections.here();
        self.emit_repeated(launch.encode(), 1, call.word)?;
        let trace = (self.is_tracing() || !waiting.is_empty()).then(|| {
            self.usage.records += self.entries.len() / 2;
            let entries = self.entries.clone();
            Box::new(KernelOrigin {
                opening: self.span(call.word),
                settings: entries,
                step: self.usage.steps,
                ..KernelOrigin::default()
            })
        });
        self.usage.records += 4;
        self.blocks.push(Block {
            launch,
            location,
            symbol,
            trace,
            waiting,
        });
        Ok(())
    }

    /// A line in a block that is none of its fields. `known` are the names that it may be a slip for.
    pub(super) fn unknown_field<'n>(
        &self,
        call: Call<'_>,
        code: Extent,
        known: impl Iterator<Item = &'n str>,
        prefix: &str,
    ) -> Fault {
        let name = leading_name(call.text, code);
        let spelling = &call.text[name];
        let is_statement = Directive::find(spelling).is_some()
            || self.macros.contains_key(spelling)
            || spec::is_mnemonic(spelling)
                && !matches!(
                    Statement::read(call.text, code),
                    Statement::Assignment { .. }
                )
            || matches!(Statement::read(call.text, code), Statement::Label { .. });
        if name.is_empty() {
            return crate::syntax::operands::stray_character(call.text, code.start());
        }
        let fault = codes::UNKNOWN_FIELD.at(
            name,
            format!(
                "`{}` is not a field of `{}`",
                shown(spelling),
                call.directive.name
            ),
        );
        match Directive::find(spelling).map(|directive| directive.action) {
            Some(Action::ElseIf | Action::Else | Action::EndIf) if self.findings.has_errors() => {
                return codes::CONSEQUENCE.about("");
            }
            Some(Action::If(_)) => {
                return fault
                    .help("set a symbol under the condition above the block, and use it here");
            }
            _ if is_statement => {
                return fault.help("only fields can stand inside the block; move this line out");
            }
            _ => {}
        }
        let likely = self.closest(
            spelling.strip_prefix(prefix.as_bytes()).unwrap_or(spelling),
            known,
        );
        fault.suggest(likely.map(|likely| format!("{prefix}{likely}")))
    }
}

/// Whether the block's end comes before the start of another.
fn is_closed(call: Call<'_>, from: usize) -> bool {
    let words = lines(call.text, from)
        .map(|line| &call.text[line.code][..name_length(&call.text[line.code])]);
    let mut ends = words.filter(|word| {
        *word == call.directive.closer.as_bytes() || *word == call.directive.name.as_bytes()
    });
    ends.next() == Some(call.directive.closer.as_bytes())
}
