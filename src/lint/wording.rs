//! How findings speak of kernels and their fields.

use std::fmt;

use crate::model::KernelMetadata;
use crate::model::view::KernelView;
use crate::spec::{Field, descriptor};
use crate::text::shown;

impl fmt::Display for KernelView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            [] => f.write_str("the kernel"),
            name => write!(f, "kernel `{}`", shown(name)),
        }
    }
}

impl KernelMetadata<'_> {
    /// The kernel that it describes, which may not exist.
    pub(super) fn title(&self) -> String {
        format!("kernel `{}`", shown(self.name().unwrap_or_default()))
    }
}

impl KernelView<'_> {
    /// A field's name as source writes it.
    pub(super) fn spell(&self, field: &Field) -> String {
        if self.launch.is_header() {
            field.name.to_owned()
        } else {
            descriptor::directive(field)
        }
    }

    /// The line that gives a field this value.
    pub(super) fn spell_setting(&self, field: &Field, value: u64) -> String {
        if self.launch.is_header() {
            format!("{} = {value}", field.name_in(self.setup.release))
        } else {
            format!("{} {value}", self.spell(field))
        }
    }

    /// The label for a field's [`place`](Self::place): `remark`, or that no line sets the field.
    pub(super) fn remark(&self, field: &'static Field, remark: String) -> String {
        if self.sets(field) {
            return remark;
        }
        let value = self.launch.value(field);
        format!("`{}` is left at {value}", self.spell(field))
    }

    /// The help that goes with [`set`](Self::set).
    pub(super) fn advice(&self, field: &Field, value: u64) -> String {
        let verb = if self.origin.is_some() {
            "write"
        } else {
            "it needs"
        };
        format!("{verb} `{}`", self.spell_setting(field, value))
    }
}
