//! A program with its includes, calls and loops written out, and with every branch of each condition.

use std::borrow::Cow;
use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::{Item, Program};
use crate::expand::{Signature, is_parameter_byte};
use crate::source::Extent;
use crate::spec::{Action, Repeat};

/// Stands for a number that only a run knows, such as the value of `%expression`.
pub(in crate::migrate) const ANY_NUMBER: i64 = 918_273_645_546_372_819;

/// Calls, loops and includes within one another.
const DEEPEST: usize = 100;
/// The memory that the steps may take, beyond that of the text as written.
const MOST_BYTES: usize = 256 << 20;

pub(in crate::migrate) enum Step<'a> {
    Statement(Unfolded<'a>),
    /// The first branch starts. A loop counts as one, and so does each definition of a macro.
    Fork,
    NextBranch,
    /// `is_exhaustive` if one of the branches is always taken.
    Join {
        is_exhaustive: bool,
    },
}

/// A label or a statement, with the arguments in place of its parameters.
pub(in crate::migrate) struct Unfolded<'a> {
    pub item: &'a Item,
    /// The label, the assigned symbol or the first word.
    pub word: Cow<'a, [u8]>,
    /// The value of an assignment, and the fields of a header.
    pub operands: Cow<'a, [u8]>,
    /// The call or loop that supplies a part of the operands, or else the item.
    pub origin: &'a Item,
}

/// The parameters in sight. Outer ones come first, since they are replaced first.
#[derive(Clone, Default)]
struct Scope<'a> {
    arguments: Vec<Rc<(Vec<u8>, Vec<u8>)>>,
    origin: Option<&'a Item>,
    call_number: usize,
}

struct Unfolder<'a> {
    program: &'a Program,
    steps: Vec<Step<'a>>,
    macros: FxHashMap<Vec<u8>, Vec<(&'a Item, Scope<'a>)>>,
    /// The macros and includes that are being unfolded, each with the length of its operands.
    open: Vec<(usize, usize)>,
    call_count: usize,
    bytes_left: usize,
}

/// An `Err` has the statement at which it becomes too much.
type Outcome<'a, T = ()> = Result<T, &'a Item>;

impl Program {
    pub fn unfold(&self) -> Outcome<'_, Vec<Step<'_>>> {
        let mut unfolder = Unfolder {
            program: self,
            steps: Vec::new(),
            macros: FxHashMap::default(),
            open: Vec::new(),
            call_count: 0,
            bytes_left: MOST_BYTES + self.items.len() * size_of::<Step<'_>>(),
        };
        unfolder.walk(&self.items[self.files[0].clone()], &Scope::default())?;
        Ok(unfolder.steps)
    }

    /// What a macro or a loop holds.
    fn body_of(&self, opener: &Item) -> &[Item] {
        &self.items[opener.index + 1..opener.partner.unwrap_or(opener.index + 1)]
    }
}

impl<'a> Unfolder<'a> {
    fn walk(&mut self, mut items: &'a [Item], scope: &Scope<'a>) -> Outcome<'a> {
        // For each open condition, whether it has had its `.else`.
        let mut conditions = Vec::new();
        while let [item, rest @ ..] = items {
            items = rest;
            let statement = self.substituted(item, scope)?;
            if item.is_template() {
                items = rest
                    .get(self.program.body_of(item).len()..)
                    .unwrap_or_default();
            }
            match item.action() {
                Some(Action::Macro) => self.define(&statement, scope),
                Some(Action::Repeat(kind)) => self.repeat(kind, statement, scope)?,
                Some(Action::Include) => self.include(item)?,
                Some(Action::If(_)) => {
                    conditions.push(false);
                    self.steps.extend([Step::Statement(statement), Step::Fork]);
                }
                Some(action @ (Action::Else | Action::ElseIf)) => {
                    if let Some(has_else) = conditions.last_mut() {
                        *has_else = action == Action::Else;
                        self.steps
                            .extend([Step::NextBranch, Step::Statement(statement)]);
                    }
                }
                Some(Action::EndIf) => self.steps.extend(conditions.pop().map(join)),
                None if item.is_command() => self.command(statement)?,
                _ => self.steps.push(Step::Statement(statement)),
            }
        }
        self.steps.extend(conditions.into_iter().rev().map(join));
        Ok(())
    }

    fn define(&mut self, definition: &Unfolded<'a>, scope: &Scope<'a>) {
        let mut words = definition.operands.split(|byte| b" \t,".contains(byte));
        let name = words.next().unwrap_or_default();
        let known = self.macros.entry(name.to_vec()).or_default();
        known.retain(|(earlier, _)| earlier.index != definition.item.index);
        known.push((definition.item, scope.clone()));
    }

    fn include(&mut self, item: &'a Item) -> Outcome<'a> {
        let program = self.program;
        let is_open = self.open.iter().any(|(open, _)| *open == item.index);
        let (Some(file), false) = (program.included.get(&item.index), is_open) else {
            return Ok(());
        };
        let items = &program.items[program.files[*file].clone()];
        self.descend(item, 0, items, &Scope::default())
    }

    fn repeat(&mut self, kind: Repeat, opener: Unfolded<'a>, scope: &Scope<'a>) -> Outcome<'a> {
        let (item, origin) = (opener.item, opener.origin);
        let body = self.program.body_of(item);
        let listed = Signature::unevaluated_values(&opener.operands, ANY_NUMBER);
        let Some((parameter, mut values)) = listed.filter(|_| kind != Repeat::Count) else {
            self.steps.extend([Step::Statement(opener), Step::Fork]);
            self.descend(item, 0, body, scope)?;
            self.steps.push(join(false));
            return Ok(());
        };
        if kind == Repeat::Characters {
            values = values.concat().iter().map(|byte| vec![*byte]).collect();
        }
        for value in values {
            self.spend(item, size_of::<Step<'_>>())?;
            let mut inner = scope.clone();
            inner.arguments.push(Rc::new((parameter.clone(), value)));
            inner.origin = Some(origin);
            self.descend(item, 0, body, &inner)?;
        }
        Ok(())
    }

    /// A call, or an instruction.
    fn command(&mut self, call: Unfolded<'a>) -> Outcome<'a> {
        let mut candidates = Vec::new();
        for (definition, outer) in self.macros.get(&*call.word).cloned().unwrap_or_default() {
            let scope = self.scope_of_call(&call, definition, outer)?;
            candidates.extend(scope.map(|scope| (definition, scope)));
        }
        if candidates.is_empty() {
            self.steps.push(Step::Statement(call));
            return Ok(());
        }
        // A macro that calls itself brings something new only while it uses up a list.
        let length = call.operands.len();
        candidates.retain(|(definition, _)| {
            let mut open = self.open.iter();
            !open.any(|(index, outer_length)| *index == definition.index && *outer_length <= length)
        });
        let has_choice = candidates.len() > 1;
        for (number, (definition, scope)) in candidates.iter().enumerate() {
            if has_choice {
                self.steps.push(if number == 0 {
                    Step::Fork
                } else {
                    Step::NextBranch
                });
            }
            self.descend(definition, length, self.program.body_of(definition), scope)?;
        }
        self.steps.extend(has_choice.then_some(join(true)));
        Ok(())
    }

    /// `None` if the operands do not fit this definition.
    fn scope_of_call(
        &mut self,
        call: &Unfolded<'a>,
        definition: &'a Item,
        mut scope: Scope<'a>,
    ) -> Outcome<'a, Option<Scope<'a>>> {
        let heading = self.substituted(definition, &scope)?.operands;
        let Ok((_, signature)) = Signature::of_macro(&heading, Extent::new(0, heading.len()))
        else {
            return Ok(None);
        };
        let Some(values) = signature.unevaluated_arguments(&call.operands, ANY_NUMBER) else {
            return Ok(None);
        };
        let names = signature.parameter_names().map(<[u8]>::to_vec);
        scope.arguments.extend(names.zip(values).map(Rc::new));
        scope.origin = Some(call.origin);
        self.call_count += 1;
        scope.call_number = self.call_count;
        Ok(Some(scope))
    }

    fn descend(
        &mut self,
        opener: &'a Item,
        operand_length: usize,
        items: &'a [Item],
        scope: &Scope<'a>,
    ) -> Outcome<'a> {
        if self.open.len() == DEEPEST {
            return Err(opener);
        }
        self.open.push((opener.index, operand_length));
        self.walk(items, scope)?;
        self.open.pop();
        Ok(())
    }

    fn substituted(&mut self, item: &'a Item, scope: &Scope<'a>) -> Outcome<'a, Unfolded<'a>> {
        self.spend(item, size_of::<Step<'_>>())?;
        let (word, operands) = match self.program.assignment(item) {
            Some(parts) => parts,
            None if item.action() == Some(Action::Header) => (item.word(), item.contents()),
            None => (item.word(), item.operands()),
        };
        let operands = self.with_arguments(item, operands, scope)?;
        let is_supplied = matches!(operands, Cow::Owned(_));
        Ok(Unfolded {
            item,
            word: self.with_arguments(item, word, scope)?,
            operands,
            origin: scope.origin.filter(|_| is_supplied).unwrap_or(item),
        })
    }

    fn with_arguments(
        &mut self,
        item: &'a Item,
        at: Extent,
        scope: &Scope<'a>,
    ) -> Outcome<'a, Cow<'a, [u8]>> {
        let mut rest = self.program.bytes(at);
        if !rest.contains(&b'\\') {
            return Ok(rest.into());
        }
        let mut text = Vec::new();
        while let Some((before, after)) = rest.split_once_str("\\") {
            let (replacement, length) = scope.replacement(after);
            self.spend(item, before.len() + replacement.len())?;
            text.extend(before);
            text.extend(replacement.iter());
            rest = &after[length..];
        }
        self.spend(item, rest.len())?;
        text.extend(rest);
        Ok(text.into())
    }

    fn spend(&mut self, item: &'a Item, bytes: usize) -> Outcome<'a> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(item)?;
        Ok(())
    }
}

impl Scope<'_> {
    /// What a backslash stands for, and how much of the text `after` it goes with it.
    fn replacement(&self, after: &[u8]) -> (Cow<'_, [u8]>, usize) {
        let length = after
            .iter()
            .take_while(|it| is_parameter_byte(**it))
            .count();
        let argument = self.arguments.iter().find(|it| it.0 == after[..length]);
        match (after, argument) {
            ([b'(', b')', ..], _) => (Cow::default(), 2),
            ([b'@', ..], _) => (self.call_number.to_string().into_bytes().into(), 1),
            (_, Some(argument)) => (argument.1.as_slice().into(), length),
            (_, None) => (b"\\".as_slice().into(), 0),
        }
    }
}

fn join<'a>(is_exhaustive: bool) -> Step<'a> {
    Step::Join { is_exhaustive }
}
