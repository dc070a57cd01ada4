//! What a patch asks for: a field or metadata key, and its new value.

use std::str::FromStr;

use super::name;
use crate::diagnostic::{Error, ErrorKind};
use crate::metadata::Setting;
use crate::query::formula::Formula;
use crate::spec::{Content, Key};
use crate::text::{listed, shown};

/// `NAME=EXPRESSION`, in the assembler's syntax. `NAME` is a field or a metadata key, and so is a name in
/// the expression.
///
/// A key that holds a list takes `[X, Y, Z]`, and one that holds text takes that text.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub(super) name: String,
    pub(super) value: Value,
}

/// What follows the `=`. Names are looked up for each kernel.
#[derive(Clone, Debug)]
pub(super) enum Value {
    Expression(Expression),
    List(Vec<Expression>),
    Text(String),
}

pub(super) type Expression = Formula<String>;

impl FromStr for Assignment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, value) = text
            .split_once('=')
            .ok_or_else(|| ErrorKind::Invalid.about("expected NAME=EXPRESSION"))?;
        let (name, value) = (name.trim(), value.trim());
        let value = match name::slot(name) {
            None => Value::Expression(expression(value)?),
            Some(Ok(slot)) if slot.key.holds_number() => Value::Expression(expression(value)?),
            Some(Ok(slot)) if matches!(slot.key.content, Content::Integers { .. }) => {
                Value::List(items(value).map(expression).collect::<Result<_, _>>()?)
            }
            // A wrong key is refused where a wrong field is: in the plan.
            Some(_) => Value::Text(unquoted(value).to_owned()),
        };
        let name = name.to_owned();
        Ok(Self { name, value })
    }
}

fn expression(text: &str) -> Result<Expression, Error> {
    Formula::parse(text, |name| Ok(name.to_owned()))
}

/// Splits `[a, b]` or `a, b` at the commas that are not those of a call.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_i32;
    between(list, '[', ']')
        .unwrap_or(list)
        .split(move |character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            character == ',' && depth == 0
        })
}

fn unquoted(text: &str) -> &str {
    let inside = between(text, '"', '"').or_else(|| between(text, '\'', '\''));
    inside.unwrap_or(text)
}

fn between(text: &str, opening: char, closing: char) -> Option<&str> {
    text.strip_prefix(opening)?.strip_suffix(closing)
}

impl Value {
    /// What `key` is to hold, unless it does not take that.
    pub fn setting(
        &self,
        key: &Key,
        evaluate: impl Fn(&Expression) -> Result<i64, Error>,
    ) -> Result<Setting, Error> {
        let refusal = |takes: String| ErrorKind::Invalid.about(format!("`{key}` takes {takes}"));
        let number = |expression| {
            let most = match key.content {
                Content::Integer { most } => most,
                Content::Bool => 1,
                _ => u32::MAX.into(),
            };
            let value = evaluate(expression)?;
            let number = u64::try_from(value).ok().filter(|number| *number <= most);
            number.ok_or_else(|| refusal(format!("0 to {most}, not {value}")))
        };
        match (self, key.content) {
            (Self::Expression(expression), _) => number(expression).map(Setting::Number),
            (
                Self::List(items),
                Content::Integers {
                    length: Some(length),
                },
            ) if items.len() != length => {
                Err(refusal(format!("{length} numbers, not {}", items.len())))
            }
            (Self::List(items), _) => {
                let numbers = items.iter().map(number).collect::<Result<_, _>>()?;
                Ok(Setting::Numbers(numbers))
            }
            (Self::Text(text), Content::Enumeration { choices, .. }) => {
                let is_meant = |name| name == Some(text.as_str());
                let meant = choices
                    .iter()
                    .find(|choice| is_meant(choice.modern) || is_meant(choice.v2));
                let name = meant.and_then(|choice| choice.modern).ok_or_else(|| {
                    let names = choices.iter().filter_map(|choice| choice.modern);
                    let names = listed(names.map(|name| format!("`{name}`")));
                    refusal(format!("one of {names}, not `{}`", shown(text)))
                })?;
                Ok(Setting::Text(name.into()))
            }
            (Self::Text(text), _) if text.is_empty() => {
                Err(refusal("text, but none is given".to_owned()))
            }
            (Self::Text(text), _) => Ok(Setting::Text(text.as_bytes().to_vec())),
        }
    }
}
