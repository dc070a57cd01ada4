//! Macro parameters, and the matching of a call's arguments with them.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::cursor::Cursor;
pub(super) use super::cursor::Percent;
use crate::diagnostic::{Mistake, codes};
use crate::source::Extent;
use crate::syntax::token::Token;
use crate::text::{closest, shown};

/// Comparing a keyword with more parameters than this would be slow.
const MOST_PARAMETERS_COMPARED: usize = 100;

#[derive(Default)]
pub(crate) struct Signature {
    parameters: IndexMap<Box<[u8]>, Parameter, FxBuildHasher>,
}

#[derive(Default)]
struct Parameter {
    default: Vec<u8>,
    is_required: bool,
    /// Takes the rest of the line.
    is_vararg: bool,
}

/// The text of each argument, in the order of the parameters.
#[derive(Default)]
pub(super) struct Arguments {
    text: Vec<u8>,
    /// `None` for one that is left out. `""` is given, though it is empty.
    values: Vec<Option<Extent>>,
}

impl Parameter {
    /// Reads what follows a parameter's name.
    fn read(text: &[u8], cursor: &mut Cursor<'_>) -> Result<Self, Mistake> {
        let mut parameter = Self::default();
        let colon = cursor.take(Token::Colon);
        if colon.is_some() {
            let qualifier = cursor.name("`req` or `vararg`")?;
            match &text[qualifier] {
                b"req" => parameter.is_required = true,
                b"vararg" => parameter.is_vararg = true,
                _ => return Err(codes::SYNTAX.at(qualifier, "expected `req` or `vararg`")),
            }
        }
        let equals = cursor.take(Token::Assign);
        if equals.is_some() {
            cursor.plain_argument(&mut parameter.default)?;
        }
        Ok(parameter)
    }
}

impl Signature {
    /// Reads the operands of `.macro`, and returns the macro's name too.
    pub fn of_macro(text: &[u8], operands: Extent) -> Result<(Extent, Self), Mistake> {
        let mut cursor = Cursor::new(text, operands);
        let macro_name = cursor.name("the macro's name")?;
        let mut signature = Self::default();
        cursor.take(Token::Comma);
        while !cursor.is_at_end() {
            let name = cursor.name("a parameter's name")?;
            let parameter = Parameter::read(text, &mut cursor)?;
            if signature
                .parameters
                .last()
                .is_some_and(|(_, previous)| previous.is_vararg)
            {
                return Err(codes::SYNTAX.at(name, "no parameter can follow a `vararg` one"));
            }
            if signature.position(&text[name]).is_some() {
                let message = format!(
                    "the macro has two parameters called `{}`",
                    shown(&text[name])
                );
                return Err(codes::REDEFINED.at(name, message));
            }
            signature.parameters.insert(text[name].into(), parameter);
            cursor.take(Token::Comma);
        }
        Ok((macro_name, signature))
    }

    /// Reads the operands of `.irp` or `.irpc`: one parameter, and the values that it takes.
    pub(super) fn of_repetition<E: From<Mistake>>(
        text: &[u8],
        operands: Extent,
        mut percent: Percent<'_, E>,
    ) -> Result<(Self, Arguments), E> {
        let mut cursor = Cursor::new(text, operands);
        let name = cursor.name("the parameter's name")?;
        let comma = cursor.take(Token::Comma);
        if comma.is_none() {
            return Err(codes::SYNTAX
                .at(cursor.here(), "expected `,` and the values")
                .into());
        }
        let mut arguments = Arguments::default();
        while !cursor.is_at_end() {
            let value = cursor.argument(&mut arguments.text, &mut percent)?;
            arguments.values.push(value);
            cursor.take(Token::Comma);
        }
        while arguments.values.last() == Some(&None) {
            arguments.values.pop();
        }
        let mut signature = Self::default();
        signature
            .parameters
            .insert(text[name].into(), Parameter::default());
        Ok((signature, arguments))
    }

    /// The parameter of `.irp` or `.irpc` and its values, with `number` for each `%expression`.
    pub fn unevaluated_values(operands: &[u8], number: i64) -> Option<(Vec<u8>, Vec<Vec<u8>>)> {
        let whole = Extent::new(0, operands.len());
        let read =
            |percent: Percent<'_, Mistake>| Self::of_repetition(operands, whole, percent).ok();
        let (signature, values) = read(Some(&mut |_| Ok(number))).or_else(|| read(None))?;
        Some((signature.parameter_names().next()?.to_vec(), values.all()))
    }

    /// What a call gives each parameter, with `number` for each `%expression`.
    pub fn unevaluated_arguments(&self, operands: &[u8], number: i64) -> Option<Vec<Vec<u8>>> {
        let (no_name, whole) = (Extent::new(0, 0), Extent::new(0, operands.len()));
        let bind =
            |percent: Percent<'_, Mistake>| self.bind(operands, no_name, whole, percent).ok();
        Some(
            bind(Some(&mut |_| Ok(number)))
                .or_else(|| bind(None))?
                .all(),
        )
    }

    pub fn position(&self, name: &[u8]) -> Option<usize> {
        self.parameters.get_index_of(name)
    }

    pub fn parameter_count(&self) -> usize {
        self.parameters.len()
    }

    pub fn parameter_names(&self) -> impl Iterator<Item = &[u8]> {
        self.parameters.keys().map(|name| &name[..])
    }

    /// Matches the operands of a call of the macro `name` with the parameters.
    pub(super) fn bind<E: From<Mistake>>(
        &self,
        text: &[u8],
        name: Extent,
        operands: Extent,
        mut percent: Percent<'_, E>,
    ) -> Result<Arguments, E> {
        let mut cursor = Cursor::new(text, operands);
        let mut arguments = Arguments {
            text: Vec::with_capacity(operands.len()),
            values: vec![None; self.parameters.len()],
        };
        let mut position = 0;
        let mut has_keywords = false;
        while !cursor.is_at_end() {
            let keyword = cursor.keyword();
            has_keywords |= keyword.is_some();
            let index = match keyword {
                Some(keyword) => self.position_of_keyword(text, name, keyword)?,
                None if has_keywords => return Err(positional_after_named(cursor.here()).into()),
                None if position < self.parameters.len() => position,
                None => {
                    return Err(self
                        .too_many(text, name, cursor.here().through(operands))
                        .into());
                }
            };
            let value = if self.parameters[index].is_vararg {
                cursor.rest(&mut arguments.text)
            } else {
                cursor.argument(&mut arguments.text, &mut percent)?
            };
            if value.is_some() {
                arguments.values[index] = value;
            }
            position += 1;
            cursor.take(Token::Comma);
        }
        self.add_defaults(&mut arguments, text, name)?;
        Ok(arguments)
    }

    fn add_defaults(
        &self,
        arguments: &mut Arguments,
        text: &[u8],
        name: Extent,
    ) -> Result<(), Mistake> {
        for (value, (parameter_name, parameter)) in
            arguments.values.iter_mut().zip(&self.parameters)
        {
            if value.is_some() {
                continue;
            }
            if parameter.is_required {
                let message = format!(
                    "`{}` needs a value for `{}`",
                    shown(&text[name]),
                    shown(parameter_name)
                );
                return Err(codes::MACRO_ARGUMENTS.at(name, message));
            }
            let start = arguments.text.len();
            arguments.text.extend(&parameter.default);
            *value = Some(Extent::new(start, arguments.text.len()));
        }
        Ok(())
    }

    fn position_of_keyword(
        &self,
        text: &[u8],
        name: Extent,
        keyword: Extent,
    ) -> Result<usize, Mistake> {
        if let Some(position) = self.position(&text[keyword]) {
            return Ok(position);
        }
        let known = self.parameter_names().take(MOST_PARAMETERS_COMPARED);
        let likely = closest(
            &text[keyword],
            known.filter_map(|name| str::from_utf8(name).ok()),
        );
        let message = format!(
            "`{}` has no parameter called `{}`",
            shown(&text[name]),
            shown(&text[keyword])
        );
        Err(codes::MACRO_ARGUMENTS.at(keyword, message).suggest(likely))
    }

    fn too_many(&self, text: &[u8], name: Extent, surplus: Extent) -> Mistake {
        let message = format!(
            "too many arguments: `{}` takes {}",
            shown(&text[name]),
            self.parameters.len()
        );
        codes::MACRO_ARGUMENTS
            .at(surplus, message)
            .help("a blank separates arguments too; use parentheses or quotes to keep one together")
    }
}

fn positional_after_named(at: Extent) -> Mistake {
    codes::MACRO_ARGUMENTS.at(at, "a positional argument cannot follow a named one")
}

impl Arguments {
    pub fn single(value: &[u8]) -> Self {
        Self {
            text: value.to_vec(),
            values: vec![Some(Extent::new(0, value.len()))],
        }
    }

    pub fn each_byte(text: Vec<u8>) -> Self {
        let values = (0..text.len())
            .map(|at| Some(Extent::new(at, at + 1)))
            .collect();
        Self { text, values }
    }

    pub fn get(&self, index: usize) -> &[u8] {
        match self.values.get(index) {
            Some(Some(value)) => &self.text.as_slice()[*value],
            _ => &[],
        }
    }

    fn all(&self) -> Vec<Vec<u8>> {
        (0..self.count())
            .map(|index| self.get(index).to_vec())
            .collect()
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }
}
