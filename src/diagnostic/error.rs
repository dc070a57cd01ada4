//! The refusal of anything that is not source: a binary, an option or a request.

use std::fmt;

/// Why a binary, an option or a request was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    offset: Option<usize>,
}

/// What an [`Error`] is about, for a program that has to act on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes are not the sort of file that was expected.
    Unrecognized,
    /// The binary is cut or corrupt.
    Damaged,
    /// The input may be sound, but kdasm cannot do this with it.
    Unsupported,
    /// The input is past one of the limits on size or count.
    Limit,
    /// No processor, field, rule, topic, entry or kernel has the name that was given.
    NotFound,
    /// An argument is malformed, or a value does not fit.
    Invalid,
    /// The bytes are not the ones that a patch was planned for.
    Stale,
    /// The device code is in other files, which [`bundle::kpack_reference`](crate::bundle::kpack_reference) names.
    Elsewhere,
}

impl ErrorKind {
    /// An error at an offset in a binary.
    pub(crate) fn at(self, offset: usize, message: impl Into<String>) -> Error {
        Error {
            offset: Some(offset),
            ..self.about(message)
        }
    }

    /// An error with no place.
    pub(crate) fn about(self, message: impl Into<String>) -> Error {
        Error {
            kind: self,
            message: message.into(),
            offset: None,
        }
    }
}

impl Error {
    /// The same error, for bytes that start at `start` in a larger whole.
    pub(crate) fn shifted(self, start: usize) -> Self {
        let offset = start.saturating_add(self.offset.unwrap_or(0));
        self.kind.at(offset, self.message)
    }

    /// The same error, at `end` if its offset lies beyond that.
    pub(crate) fn capped(self, end: usize) -> Self {
        Self {
            offset: self.offset.map(|offset| offset.min(end)),
            ..self
        }
    }

    /// Names what the error is about.
    pub(crate) fn within(self, whole: impl fmt::Display) -> Self {
        Self {
            message: format!("{whole}: {}", self.message),
            ..self
        }
    }

    /// What it is about.
    ///
    /// ```
    /// let refusal = kdasm::bundle::read(b"plain text").next().unwrap().unwrap_err();
    /// assert_eq!(refusal.kind(), kdasm::ErrorKind::Unrecognized);
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The offset in the binary at which reading failed.
    pub fn offset(&self) -> Option<usize> {
        self.offset
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Some(offset) => write!(f, "at offset {offset}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
