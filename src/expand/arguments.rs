//! Macro parameters, and the matching of a call's arguments with them.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::diagnostic::{Fault, codes};
use crate::source::Extent;
use crate::syntax::line::skip_blanks;
use crate::syntax::token::Token;
use crate::text::{closest, shown};

use super::cursor::{Cursor, Evaluate};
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
pub(crate) struct Arguments {
    text: Vec<u8>,
    values: Vec<Extent>,
}

impl Signature {
    /// Reads the operands of `.macro`, and returns the macro's name too.
    pub fn of_macro(text: &[u8], operands: Extent) -> Result<(Extent, Self), Fault> {
        let mut cursor = Cursor::new(text, operands);
        let macro_name = cursor.name("the macro's name")?;
        let mut signature = Self::default();
        cursor.take(Token::Comma);
        while cursor.next.is_some() {
            let name = cursor.name("a parameter's name")?;
            let mut parameter = Parameter::default();
            if cursor.take(Token::Colon).is_some() {
                let qualifier = cursor.name("`req` or `vararg`")?;
                (parameter.is_required, parameter.is_vararg) =
                    (&text[qualifier] == b"req", &text[qualifier] == b"vararg");
                if !parameter.is_required && !parameter.is_vararg {
                    return Err(codes::SYNTAX.at(qualifier, "expected `req` or `vararg`"));
                }
            }
            if cursor.take(Token::Assign).is_some() {
                cursor.plain_argument(&mut parameter.default)?;
            }
            if signature
                .parameters
                .last()
                .is_some_and(|(_, previous)| previous.is_vararg)
            {
                return Err(codes::SYNTAX.at(name, "no parameter can follow a `vararg` one"));
            }
            if signature
                .parameters
                .insert(text[name].into(), parameter)
                .is_some()
            {
                return Err(codes::REDEFINED.at(
                    name,
                    format!(
                        "the macro has two parameters called `{}`",
                        shown(&text[name])
                    ),
                ));
            }
            cursor.take(Token::Comma);
        }
        Ok((macro_name, signature))
    }

    /// Reads the operands of `.irp` or `.irpc`: one parameter, and the values that it takes.
    pub fn of_repetition(
        text: &[u8],
        operands: Extent,
        mut evaluate: Evaluate<'_>,
    ) -> Result<(Self, Arguments), Fault> {
        let mut cursor = Cursor::new(text, operands);
        let name = cursor.name("the parameter's name")?;
        cursor
            .take(Token::Comma)
            .ok_or_else(|| codes::SYNTAX.at(cursor.here(), "expected `,` and the values"))?;
        let (mut values, mut given) = (Arguments::default(), 0);
        while cursor.next.is_some() {
            let start = values.text.len();
            let is_given = cursor.argument(&mut values.text, &mut evaluate)?;
            values.values.push(Extent::new(start, values.text.len()));
            given = if is_given { values.values.len() } else { given };
            cursor.take(Token::Comma);
        }
        values.values.truncate(given);
        Ok((
            Self {
                parameters: [(text[name].into(), Parameter::default())]
                    .into_iter()
                    .collect(),
            },
            values,
        ))
    }

    pub fn position(&self, name: &[u8]) -> Option<usize> {
        self.parameters.get_index_of(name)
    }

    pub fn parameter_count(&self) -> usize {
        self.parameters.len()
    }

    /// Matches the operands of a call of the macro `name` with the parameters.
    pub fn bind(
        &self,
        text: &[u8],
        name: Extent,
        operands: Extent,
        mut evaluate: Evaluate<'_>,
    ) -> Result<Arguments, Fault> {
        let mut cursor = Cursor::new(text, operands);
        let mut out = Vec::with_capacity(text[operands].len());
        let mut values: Vec<Option<Extent>> = vec![None; self.parameters.len()];
        let (mut position, mut has_keywords) = (0, false);
        while cursor.next.is_some() {
            let keyword = cursor.keyword();
            has_keywords |= keyword.is_some();
            let index = match keyword {
                Some(keyword) => self
                    .position(&text[keyword])
                    .ok_or_else(|| self.unknown(text, name, keyword))?,
                None if has_keywords => {
                    return Err(codes::MACRO_ARGUMENTS.at(
                        cursor.here(),
                        "a positional argument cannot follow a named one",
                    ));
                }
                None if position >= values.len() => {
                    return Err(self.too_many(text, name, cursor.here().through(operands)));
                }
                None => position,
            };
            let start = out.len();
            let is_given = if self.parameters[index].is_vararg {
                // As in llvm-mc, the blanks before a comment are part of it.
                let rest = &text[cursor.here().start()..skip_blanks(text, operands.end())];
                out.extend(rest);
                cursor.jump_to(operands.end());
                !rest.is_empty()
            } else {
                cursor.argument(&mut out, &mut evaluate)?
            };
            values[index] = is_given
                .then_some(Extent::new(start, out.len()))
                .or(values[index]);
            position += 1;
            cursor.take(Token::Comma);
        }
        let complete =
            values
                .into_iter()
                .zip(&self.parameters)
                .map(|(value, (parameter_name, parameter))| match value {
                    Some(value) => Ok(value),
                    None if parameter.is_required => {
                        let message = format!(
                            "`{}` needs a value for `{}`",
                            shown(&text[name]),
                            shown(parameter_name)
                        );
                        Err(codes::MACRO_ARGUMENTS.at(name, message))
                    }
                    None => {
                        out.extend(&parameter.default);
                        Ok(Extent::new(out.len() - parameter.default.len(), out.len()))
                    }
                });
        Ok(Arguments {
            values: complete.collect::<Result<_, _>>()?,
            text: out,
        })
    }

    fn unknown(&self, text: &[u8], name: Extent, keyword: Extent) -> Fault {
        let names = self
            .parameters
            .keys()
            .take(100)
            .filter_map(|name| std::str::from_utf8(name).ok());
        let message = format!(
            "`{}` has no parameter called `{}`",
            shown(&text[name]),
            shown(&text[keyword])
        );
        codes::MACRO_ARGUMENTS
            .at(keyword, message)
            .suggest(closest(&text[keyword], names))
    }

    fn too_many(&self, text: &[u8], name: Extent, surplus: Extent) -> Fault {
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

impl Arguments {
    pub fn single(value: &[u8]) -> Self {
        Self {
            text: value.to_vec(),
            values: vec![Extent::new(0, value.len())],
        }
    }

    pub fn get(&self, index: usize) -> &[u8] {
        self.values
            .get(index)
            .map_or(&[], |value| &self.text.as_slice()[*value])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.values.len()).map(|index| self.get(index))
    }
}
