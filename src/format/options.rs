//! What a user can ask of the formatter.

use std::str::FromStr;

use crate::diagnostic::{Error, ErrorKind};

const WIDEST_INDENT: u8 = 16;

/// The settings of [`format()`](crate::format()). By default it follows the file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FormatOptions {
    /// Gives header fields their current names in place of those from before 2016.
    pub rename: bool,
    /// One level of indentation, whatever the file has. `None` keeps the file's own, or uses four
    /// spaces where it shows none.
    pub indent: Option<Indent>,
    /// Whether instructions and data outside any block start at column 0. `None` leaves them there
    /// in a file that has most of them there.
    pub flush_instructions: Option<bool>,
}

/// One level of indentation.
///
/// ```
/// use kdasm::Indent;
///
/// assert_eq!("2".parse::<Indent>()?, Indent::Spaces(2));
/// assert_eq!("tab".parse::<Indent>()?, Indent::Tab);
/// # Ok::<(), kdasm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Indent {
    /// This many spaces.
    Spaces(u8),
    /// One tab.
    Tab,
}

impl FromStr for Indent {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text == "tab" {
            return Ok(Self::Tab);
        }
        match text.parse() {
            Ok(width @ 1..=WIDEST_INDENT) => Ok(Self::Spaces(width)),
            _ => Err(ErrorKind::Invalid.about(format!(
                "an indent is a number of spaces from 1 to {WIDEST_INDENT}, or `tab`"
            ))),
        }
    }
}
