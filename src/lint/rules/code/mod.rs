//! What a kernel's instructions expect of its launch.

mod load_past_arguments;
mod no_kernarg_pointer;
mod preload_entry;
mod scratch_not_enabled;
mod unset_register;

use super::{Check, Rule};
use crate::model::code_use::{EntryUse, Input};
use crate::model::view::KernelView;
use crate::spec::{Field, header};

pub(super) static RULES: &[&Rule] = &[
    &unset_register::RULE,
    &no_kernarg_pointer::RULE,
    &load_past_arguments::RULE,
    &scratch_not_enabled::RULE,
    &preload_entry::RULE,
];

impl<'a> KernelView<'a> {
    fn entry(&self) -> Option<&'a EntryUse> {
        self.code?.entry.as_deref()
    }

    /// The operands that are read before anything has set them.
    fn unset_inputs(&self) -> Vec<&'a Input> {
        let Some(entry) = self.entry() else {
            return Vec::new();
        };
        let initial = self.launch.initial_registers();
        let inputs = entry.inputs.iter();
        inputs.filter(|input| !input.is_among(&initial)).collect()
    }

    /// Where the launch puts the value that a field asks for.
    fn first_sgpr_of(&self, header_field: &'static Field) -> Option<u32> {
        let field = self.launch.row_for(header_field);
        let mut initial = self.launch.initial_registers().into_iter();
        initial
            .find(|register| register.field == field)?
            .sgprs()
            .next()
    }

    fn asks_for_scratch(&self) -> bool {
        self.largest_size(header::WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE) > 0
            || self.launch.shared(header::IS_DYNAMIC_CALLSTACK) != 0
    }

    /// The larger of the two sizes that a runtime may give a segment.
    fn largest_size(&self, header_field: &'static Field) -> u64 {
        let field = self.launch.row_for(header_field);
        let stated = self.stated_for(field).map_or(0, |stated| stated.value);
        stated.max(self.launch.value(field))
    }
}
