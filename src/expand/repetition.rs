//! The copies of a body that `.rept`, `.irp` and `.irpc` ask for.

use super::arguments::Arguments;
use super::template::Substitution;
use super::{Call, Signature};
use crate::diagnostic::{Mistake, codes};
use crate::limits;

/// How often a body is repeated, and what its parameter is each time.
pub(super) struct Repetition {
    pub signature: Signature,
    pub count: usize,
    /// `None` for `.rept`, which has no parameter.
    values: Option<Arguments>,
}

impl Repetition {
    pub fn counted(call: Call<'_>, count: i64) -> Result<Self, Mistake> {
        let Ok(count) = usize::try_from(count) else {
            let message = format!("the count is {count}, which is negative");
            return Err(codes::OUT_OF_RANGE.at(call.operands, message));
        };
        if count > limits::STEPS.most {
            return Err(limits::STEPS.exceeded_at(call.extent()));
        }
        Ok(Self {
            signature: Signature::default(),
            count,
            values: None,
        })
    }

    pub fn for_values(signature: Signature, values: Arguments) -> Self {
        Self {
            signature,
            count: values.count(),
            values: Some(values),
        }
    }

    /// Older releases take a string's quotes for two more of its characters.
    pub fn for_characters(
        call: Call<'_>,
        signature: Signature,
        words: &Arguments,
        keeps_quotes: bool,
    ) -> Result<Self, Mistake> {
        if words.count() != 1 {
            return Err(codes::SYNTAX.at(call.operands, "`.irpc` takes one word"));
        }
        let is_quoted = call.text[call.operands].ends_with(b"\"");
        let quote: &[u8] = if is_quoted && keeps_quotes {
            b"\""
        } else {
            b""
        };
        let characters = Arguments::each_byte([quote, words.get(0), quote].concat());
        Ok(Self::for_values(signature, characters))
    }

    /// Whether every copy of `body` is the body itself.
    pub fn changes_nothing_in(&self, body: &[u8]) -> bool {
        self.values.is_none() && !body.contains(&b'\\')
    }

    pub fn arguments(&self, index: usize) -> Arguments {
        match &self.values {
            Some(values) => Arguments::single(values.get(index)),
            None => Arguments::default(),
        }
    }

    /// `.rept` leaves `\@` alone, and knows no `.altmacro`.
    pub fn substitution<'a>(
        &self,
        arguments: &'a Arguments,
        index: usize,
        is_alternate: bool,
        calls: usize,
    ) -> Substitution<'a> {
        let has_parameter = self.values.is_some();
        Substitution {
            arguments,
            is_alternate: has_parameter && is_alternate,
            calls: has_parameter.then_some(calls),
            repeats: index,
        }
    }
}
