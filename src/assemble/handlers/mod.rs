//! What each statement does. A handler gets the builder and its operands.
//!
//! The three that remember something between statements are types: [`Blocks`], [`Instructions`] and [`Notes`].

mod blocks;
pub(super) mod data;
mod instructions;
mod notes;
pub(super) mod sections;
pub(super) mod symbols;

pub(super) use blocks::{Blocks, FunctionInfo};
pub(super) use instructions::Instructions;
pub(super) use notes::{Notes, isa_name_note, isa_note, version_note};
