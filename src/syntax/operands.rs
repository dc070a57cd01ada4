//! Reads one statement's operands.

use rustc_hash::FxHashMap;

use super::expression::Term;
use super::literal;
use super::mistakes::describe;
use super::plan::{Plan, Step};
use super::statement::is_name_byte;
use super::token::{Token, tokens};
use crate::diagnostic::{Mistake, codes};
use crate::limits;
use crate::source::Extent;
use crate::spec::Shape;
use crate::text::shown;

pub(crate) use super::mistakes::stray_character;

/// Longer statements seldom repeat, and a real source has a few hundred forms at most.
const LONGEST_KEPT_PLAN: usize = 64;
const MOST_KEPT_PLANS: usize = 4096;

/// The operands of the statement parsed last. It is reused, so parsing seldom allocates.
#[derive(Default)]
pub(crate) struct Operands {
    pub list: Vec<Operand>,
    terms: Vec<Term>,
    kinds: Vec<Token>,
    places: Vec<Extent>,
    plans: FxHashMap<Box<[Token]>, Plan>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operand {
    pub form: Form,
    pub at: Extent,
    /// Where an expression's steps are in `terms`.
    terms: (u32, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Expression,
    Name,
    String,
    /// Left out between two commas.
    Gap,
}

impl Operands {
    /// After a mistake, the list has the operands that came before it.
    #[inline(always)]
    pub fn parse(&mut self, shape: Shape, text: &[u8], within: Extent) -> Result<(), Mistake> {
        self.list.clear();
        self.terms.clear();
        if matches!(shape, Shape::Expression | Shape::Expressions)
            && let Some(term) = lone_term(text, within)
        {
            self.terms.push(term);
            self.list.push(Operand {
                form: Form::Expression,
                at: within,
                terms: (0, 1),
            });
            return Ok(());
        }
        self.parse_tokens(shape, text, within)
    }

    /// The terms of one expression, for a caller that reports no mistake in it.
    pub fn expression(&mut self, text: &[u8], within: Extent) -> Option<&[Term]> {
        self.parse(Shape::Expression, text, within).ok()?;
        Some(self.terms(*self.list.first()?))
    }

    pub fn terms(&self, operand: Operand) -> &[Term] {
        &self.terms[operand.terms.0 as usize..operand.terms.1 as usize]
    }

    #[inline(never)]
    fn parse_tokens(&mut self, shape: Shape, text: &[u8], within: Extent) -> Result<(), Mistake> {
        let start = Extent::new(within.start(), within.start());
        if within.len() > limits::STATEMENT_BYTES.most {
            return Err(limits::STATEMENT_BYTES.exceeded_at(start));
        }
        let Self {
            list,
            terms,
            kinds,
            places,
            plans,
        } = self;
        kinds.clear();
        places.clear();
        kinds.push(Token::Start(shape));
        places.push(start);
        for (kind, place) in tokens(text, within) {
            kinds.push(kind);
            places.push(place);
        }
        if let Some(plan) = plans.get(&kinds[..]) {
            return follow(plan, text, places, list, terms);
        }
        let (plan, refusal) = Plan::of(kinds);
        follow(&plan, text, places, list, terms)?;
        if let Some(refusal) = refusal {
            return Err(describe(refusal, &text[..within.end()], kinds, places));
        }
        if kinds.len() <= LONGEST_KEPT_PLAN && plans.len() < MOST_KEPT_PLANS {
            plans.insert(kinds[..].into(), plan);
        }
        Ok(())
    }
}

/// Most values are one number or one symbol, which is too little work for a lexer.
#[inline(always)]
fn lone_term(text: &[u8], within: Extent) -> Option<Term> {
    match &text[within] {
        digits @ [b'0'..=b'9', ..] => literal::integer(digits).ok().map(Term::Number),
        name @ [b'A'..=b'Z' | b'a'..=b'z' | b'_', ..]
            if name.iter().all(|&byte| is_name_byte(byte)) =>
        {
            Some(Term::Symbol(within))
        }
        _ => None,
    }
}

/// Fills a plan in with the tokens of one statement.
#[inline]
fn follow(
    plan: &Plan,
    text: &[u8],
    places: &[Extent],
    list: &mut Vec<Operand>,
    terms: &mut Vec<Term>,
) -> Result<(), Mistake> {
    let place = |token: u32| places[token as usize];
    for &step in plan.steps() {
        match step {
            Step::Number(token) => terms.push(number(text, place(token))?),
            Step::Symbol(token) => terms.push(Term::Symbol(place(token))),
            Step::Unary(operator) => terms.push(Term::Unary(operator)),
            Step::Binary(operator) => terms.push(Term::Binary(operator)),
            Step::Call(token, count) => terms.push(Term::Call(place(token), count)),
            Step::Operand(form, first, end) => {
                let first_term = list.last().map_or(0, |previous| previous.terms.1);
                list.push(Operand {
                    form,
                    // A gap has no token, so it comes out empty, at the comma after it.
                    at: place(first).through(place(end - 1)),
                    terms: (first_term, terms.len() as u32),
                });
            }
        }
    }
    Ok(())
}

#[inline]
fn number(text: &[u8], at: Extent) -> Result<Term, Mistake> {
    match literal::number(&text[at]) {
        Ok(number) => Ok(Term::Number(number)),
        Err(_) if literal::is_label_reference(&text[at]) => Ok(Term::Symbol(at)),
        Err(reason) => Err(codes::SYNTAX.at(at, format!("`{}` is {reason}", shown(&text[at])))),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    type Parsed = Result<(Vec<Operand>, Vec<Term>), String>;

    fn outcome(result: Result<(), Mistake>, operands: &Operands) -> Parsed {
        result.map_err(|mistake| mistake.message)?;
        Ok((operands.list.clone(), operands.terms.clone()))
    }

    fn parse(operands: &mut Operands, text: &str) -> Parsed {
        let result = operands.parse(
            Shape::Expressions,
            text.as_bytes(),
            Extent::new(0, text.len()),
        );
        outcome(result, operands)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            cases: 2000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_lone_term_agrees_with_the_grammar(text in "(0[xXb]?)?[0-9a-fA-F]{0,17}[uUlL]{0,2}|[a-zA-Z_.$][a-z0-9_.$?@+ ]{0,6}") {
            let mut full = Operands::default();
            let result = full.parse_tokens(
                Shape::Expressions,
                text.as_bytes(),
                Extent::new(0, text.len()),
            );
            prop_assert_eq!(
                parse(&mut Operands::default(), &text),
                outcome(result, &full)
            );
        }

        #[test]
        fn a_kept_plan_agrees_with_the_grammar(texts in prop::collection::vec("(-?(a|bc|7|09|1f) ?[+*,]){0,2}(a|12|0x)", 8)) {
            let mut used = Operands::default();
            for text in texts {
                prop_assert_eq!(
                    parse(&mut used, &text),
                    parse(&mut Operands::default(), &text)
                );
            }
        }
    }
}
