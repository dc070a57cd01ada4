//! Aligns a kernel's label, which stands at its first instruction once the header has gone.

use super::Symbols;
use crate::migrate::expression::Expression;
use crate::migrate::plan::Plan;
use crate::migrate::program::Item;
use crate::spec::launch::CODE_ALIGNMENT;
use crate::spec::{Action, Alignment};

impl<'a> Symbols<'a> {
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
        let least = form.operand_for(CODE_ALIGNMENT);
        // A third operand lets the assembler skip the padding.
        operands.len() < 3 && Expression::read(operands[0]).number() >= Some(least)
    }
}
