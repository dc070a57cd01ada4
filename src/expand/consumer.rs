//! What the expander needs from whoever takes its statements.

use super::{Call, Effect, Following, Operand, Parsed, Signature, Text};
use crate::diagnostic::Mistake;
use crate::source::{Extent, Source, Span};

/// Takes the expanded statements in order, and answers the questions that expansion depends on.
pub(crate) trait Consumer {
    /// Why the consumer wants no more statements. The expander returns it.
    type Stop;

    fn label(&mut self, text: &Text<'_>, name: Extent) -> Result<(), Interrupt<Self::Stop>>;

    fn assignment(
        &mut self,
        text: &Text<'_>,
        name: Extent,
        value: Extent,
    ) -> Result<(), Interrupt<Self::Stop>>;

    /// A directive that opens a block takes the block's lines from `following`.
    fn directive(
        &mut self,
        call: Call<'_>,
        following: &mut Following<'_>,
    ) -> Result<(), Interrupt<Self::Stop>>;

    fn instruction(
        &mut self,
        text: &Text<'_>,
        mnemonic: Extent,
        operands: Extent,
    ) -> Result<(), Interrupt<Self::Stop>>;

    /// `.incbin`, with the file that it names.
    fn embed(&mut self, operands: Parsed<'_>, file: &Source) -> Result<(), Interrupt<Self::Stop>>;

    /// The value of an expression in `%expression`.
    fn number(&mut self, expression: Operand<'_>) -> Result<i64, Interrupt<Self::Stop>>;

    /// The value of an expression in `.if` or `.rept`. `None` if the run is to go on without it.
    fn number_if_known(
        &mut self,
        expression: Operand<'_>,
    ) -> Result<Option<i64>, Interrupt<Self::Stop>>;

    /// What a statement would change that may or may not run, for want of such a value.
    fn pass_over(&mut self, effect: Effect<'_>) -> Result<(), Interrupt<Self::Stop>>;

    /// The answer to `.ifdef`.
    fn is_defined(&mut self, name: Operand<'_>) -> bool;

    fn notice(&mut self, notice: Notice<'_>);
}

/// Why a statement did not run to its end.
pub(crate) enum Interrupt<Stop> {
    /// It is reported, and the run goes on with the next statement.
    Mistake(Mistake),
    Stop(Stop),
}

impl<Stop> From<Mistake> for Interrupt<Stop> {
    fn from(mistake: Mistake) -> Self {
        Self::Mistake(mistake)
    }
}

/// Something that the expander did itself.
#[derive(Clone, Copy)]
pub(crate) enum Notice<'a> {
    MacroDefined {
        name: &'a [u8],
        at: Span,
        signature: &'a Signature,
    },
    /// An `.include`, whose operand is at `at`, is about to be entered.
    Included { at: Span, file: &'a Source },
}
