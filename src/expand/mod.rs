//! The expander: source in, statements out.
//!
//! It runs macros, repetitions, conditionals and includes, and hands every other statement to a
//! [`Consumer`]. It knows no symbol, section or processor: it asks the consumer for values.

mod arguments;
mod budget;
mod call;
mod conditionals;
mod consumer;
mod cursor;
mod expander;
mod includes;
mod log;
mod macros;
mod repetition;
mod template;
mod text;
mod uncertain;
mod unknown;

pub(crate) use arguments::Signature;
pub(crate) use budget::Budget;
pub(crate) use call::{Call, Following, Operand, Parsed};
pub(crate) use consumer::{Consumer, Interrupt, Notice};
pub(crate) use expander::Expander;
pub(crate) use includes::{Includes, search_path};
pub(crate) use log::Log;
pub(crate) use template::is_parameter_byte;
pub(crate) use text::Text;
pub(crate) use uncertain::Effect;
