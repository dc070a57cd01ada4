//! Follows the names in a statement, and an argument into the macros that it is passed to.

use super::{Item, Program};
use crate::expand::Signature;
use crate::migrate::expression::with_parameters_as_names;
use crate::source::Extent;
use crate::syntax::line::lines;
use crate::syntax::token::{Token, tokens};

/// Calls that an argument is followed through.
const DEEPEST: usize = 4;

impl Program {
    /// The names in some text, apart from its comments. A parameter counts as part of a name.
    pub fn names_in(&self, within: Extent) -> Vec<Extent> {
        let plain = with_parameters_as_names(self.bytes(within));
        let all = lines(&plain, 0).flat_map(|line| tokens(&plain, line.code));
        let names = all.filter(|(token, _)| *token == Token::Name);
        names.map(|(_, at)| at.shifted(within.start())).collect()
    }

    pub fn is_call(&self, item: &Item) -> bool {
        item.is_command() && self.is_macro(self.bytes(item.word()))
    }

    /// Whether a name among the operands of a call ends up in a statement that `is_wanted`.
    pub fn is_passed_to(
        &self,
        call: &Item,
        name: Extent,
        is_wanted: &dyn Fn(&Item) -> bool,
    ) -> bool {
        self.follow(call, name, is_wanted, DEEPEST)
    }

    fn follow(
        &self,
        call: &Item,
        name: Extent,
        is_wanted: &dyn Fn(&Item) -> bool,
        depth: usize,
    ) -> bool {
        let before = self.bytes(Extent::new(call.operands().start(), name.start()));
        let position = memchr::memchr_iter(b',', before).count();
        let is_certain = !before
            .rsplit(|byte| *byte == b',')
            .take(1)
            .any(|own| !own.trim_ascii().is_empty());
        self.definitions(self.bytes(call.word())).any(|definition| {
            let Ok((_, signature)) = Signature::of_macro(&self.text, definition.operands()) else {
                return false;
            };
            // Keywords and blanks can put an argument in any place.
            let may_receive = |at: &Extent| {
                let parameter = self.bytes(*at).strip_prefix(b"\\");
                let found = parameter.and_then(|parameter| signature.position(parameter));
                found.is_some_and(|found| found == position || !is_certain)
            };
            let body = &self.items
                [definition.index + 1..definition.partner.unwrap_or(definition.index + 1)];
            body.iter().any(|item| {
                let mut uses = self
                    .names_in(item.operands())
                    .into_iter()
                    .filter(may_receive);
                match self.is_call(item) {
                    true => depth > 0 && uses.any(|at| self.follow(item, at, is_wanted, depth - 1)),
                    false => uses.next().is_some() && is_wanted(item),
                }
            })
        })
    }
}
