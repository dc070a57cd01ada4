//! The macro layer: bodies, arguments, substitution and conditionals. All of it works on text.

mod arguments;
mod body;
mod conditions;
mod cursor;
mod template;

pub(crate) use arguments::{Arguments, Signature};
pub(crate) use body::Body;
pub(crate) use conditions::Conditions;
pub(crate) use cursor::Evaluate;
pub(crate) use template::{Origin, Substitution, Template, is_parameter_byte};
