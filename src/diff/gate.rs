//! Conditions on both builds of a kernel.

use std::fmt;
use std::str::FromStr;

use super::{Kernel, Pair, Verdict};
use crate::diagnostic::{Error, ErrorKind};
use crate::query::formula::Formula;
use crate::query::{Quantity, Undecided};
use crate::text::shown;

/// The verdicts that a gate can name.
const VERDICTS: [Verdict; 5] = [
    Verdict::Worse,
    Verdict::Removed,
    Verdict::Added,
    Verdict::Changed,
    Verdict::Better,
];

/// A [`Condition`](crate::query::Condition) whose names start with `old.` or `new.`, such as
/// `new.spills > old.spills`. Make one with [`str::parse`].
///
/// It can also name a [`Verdict`], which is 1 for the kernels that have it: `added && new.scratch`.
#[derive(Clone, Debug)]
pub struct Gate(Formula<Name>);

#[derive(Clone, Copy, Debug)]
enum Name {
    Old(Quantity),
    New(Quantity),
    Verdict(Verdict),
}

impl Gate {
    /// Whether the expression is other than 0. The side that a kernel lacks has no values.
    pub fn holds_for(&self, pair: &Pair) -> Result<bool, Undecided> {
        let [old, new] = match pair.sides.profiles() {
            Some(both) => both.map(Some),
            None => [pair.before(), pair.after()].map(|side| side.map(Kernel::profile)),
        };
        let processor = pair.kernel().profile().target().processor;
        self.0.holds(processor, |name| match name {
            Name::Old(quantity) => quantity.of(old?),
            Name::New(quantity) => quantity.of(new?),
            Name::Verdict(verdict) => Some((pair.verdict == *verdict).into()),
        })
    }
}

fn resolve(name: &str) -> Result<Name, Error> {
    if let Some(rest) = name.strip_prefix("old.") {
        return Quantity::named(rest).map(Name::Old);
    }
    if let Some(rest) = name.strip_prefix("new.") {
        return Quantity::named(rest).map(Name::New);
    }
    if let Some(verdict) = VERDICTS.iter().find(|verdict| verdict.to_string() == name) {
        return Ok(Name::Verdict(*verdict));
    }
    Quantity::named(name)?;
    let name = shown(name);
    Err(ErrorKind::Invalid.about(format!(
        "`{name}` does not say which build; write `old.{name}` or `new.{name}`"
    )))
}

impl FromStr for Gate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Formula::parse(text, resolve).map(Self)
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.text.fmt(f)
    }
}
