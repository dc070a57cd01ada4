//! Why a statement, or the whole run, does not go on.

use crate::expand;
use crate::target::Claims;

/// What a handler returns.
pub(crate) type Handled<T = ()> = Result<T, Interrupt>;

pub(crate) type Interrupt = expand::Interrupt<Stop>;

pub(crate) enum Stop {
    /// `.end`
    End,
    Restart(Restart),
}

/// What a run has found out that changes the meaning of the lines before, so it must start over.
pub(crate) enum Restart {
    Claiming(Box<Claims>),
    /// The source uses a register count, and instructions were being passed over unread.
    ReadingOperands,
}

impl From<Restart> for Interrupt {
    fn from(restart: Restart) -> Self {
        Self::Stop(Stop::Restart(restart))
    }
}
