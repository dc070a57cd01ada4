//! What a patch asks for: a field, and an expression for its new value.

use std::str::FromStr;

use crate::diagnostic::{Error, ErrorKind};
use crate::model::Launch;
use crate::source::Extent;
use crate::spec::Shape;
use crate::syntax::expression::{self, Term};
use crate::syntax::operands::Operands;
use crate::text::shown;

/// `NAME=EXPRESSION`, in the assembler's syntax. A name in the expression is a field of the kernel.
#[derive(Clone, Debug)]
pub struct Assignment {
    field: String,
    expression: String,
    terms: Vec<Term>,
}

impl FromStr for Assignment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (field, expression) = text
            .split_once('=')
            .ok_or_else(|| ErrorKind::Invalid.about("expected NAME=EXPRESSION"))?;
        let field = field.trim().to_owned();
        let expression = expression.trim().to_owned();
        let mut operands = Operands::default();
        operands
            .parse(
                Shape::Expression,
                expression.as_bytes(),
                Extent::new(0, expression.len()),
            )
            .map_err(|mistake| ErrorKind::Invalid.about(mistake.message))?;
        let terms: Vec<Term> = operands
            .list
            .iter()
            .flat_map(|operand| operands.terms(*operand))
            .copied()
            .collect();
        if terms.iter().any(|term| matches!(term, Term::Call(..))) {
            return Err(ErrorKind::Invalid
                .about("only numbers, fields and operators can be used here, not functions"));
        }
        Ok(Self {
            field,
            expression,
            terms,
        })
    }
}

impl Assignment {
    pub(super) fn apply(&self, launch: &mut Launch) -> Result<(), Error> {
        let name = |at: Extent| String::from_utf8_lossy(&self.expression.as_bytes()[at]);
        for term in &self.terms {
            if let Term::Symbol(at) = term {
                launch.find(&name(*at))?;
            }
        }
        let value = expression::fold(&self.terms, &mut Vec::new(), |at| {
            Some(launch.get(&name(at))? as i64)
        });
        let value = value.ok_or_else(|| {
            ErrorKind::Invalid.about(format!("`{}` divides by zero", shown(&self.expression)))
        })?;
        launch.set(&self.field, value)
    }
}
