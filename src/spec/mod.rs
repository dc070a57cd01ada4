//! The tables that `build.rs` makes of `grammar/*.toml`, and the code that reads their rows.

mod directive;
mod field;
pub(crate) mod instruction;
mod key;
pub(crate) mod launch;
mod pal;
mod processor;
mod release;
pub(crate) mod spelling;
mod words;

pub(crate) use directive::{
    DIRECTIVES, Directive, FUNCTIONS, Function, INFO_ENTRIES, InfoEntry, PREDEFINED, Predefined,
    is_mnemonic,
};
pub(crate) use field::Field;
pub use key::{Access, AddressSpace, ValueKind};
pub(crate) use key::{Choice, Content, KEYS, Key, Level};
pub(crate) use pal::{Bits, PAL_STAGES, PalStage};
pub(crate) use processor::{
    Feature, Generation, MAX_WAVE_SCRATCH_BYTES, MAX_WORKGROUP_SIZE, PROCESSORS, Processor,
    TRAP_SGPRS,
};
#[cfg(test)]
pub(crate) use release::BEHAVIOURS;
pub use release::Release;
pub(crate) use release::{Behaviour, Releases, VERSIONS, Version, first_version_with};
pub(crate) use words::{
    Action, Address, Alignment, Binding, Computation, Data, Dialect, Flow, InfoValue, Input, Kind,
    Meaning, Message, Os, Port, Preset, RegisterFile, Repeat, Role, Schema, Shape, Sign, StatedAs,
    Test, V2Support, Visibility, Writes,
};

/// `amd_kernel_code_t`.
pub(crate) mod header {
    use std::sync::LazyLock;

    use super::field::Names;
    use super::processor::ProcessorSet;
    use super::{Field, Key, Kind, Port, Preset, Release, Releases, StatedAs};

    include!(concat!(env!("OUT_DIR"), "/header.rs"));

    /// The sizes that the metadata states too.
    pub(crate) const SEGMENT_SIZES: [&Field; 3] = [
        KERNARG_SEGMENT_BYTE_SIZE,
        WORKGROUP_GROUP_SEGMENT_BYTE_SIZE,
        WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE,
    ];

    /// The field that has this name, or had it before the rename.
    pub(crate) fn find(name: &[u8]) -> Option<&'static Field> {
        static NAMES: LazyLock<Names> = LazyLock::new(|| Field::by_name(&FIELDS));
        NAMES.get(name).copied()
    }
}

/// The kernel descriptor.
pub(crate) mod descriptor {
    use std::sync::LazyLock;

    use super::field::Names;
    use super::processor::ProcessorSet;
    use super::{Field, Input, Key, Kind, Port, Preset, Processor, Release, Releases, StatedAs};

    include!(concat!(env!("OUT_DIR"), "/descriptor.rs"));

    /// What a row's name follows in its directive.
    pub(crate) const PREFIX: &str = ".amdhsa_";

    /// The directive that has a row's name.
    pub(crate) fn directive(field: &Field) -> String {
        [PREFIX, field.name].concat()
    }

    /// The first row with this name, which has no prefix.
    pub(crate) fn find(name: &[u8]) -> Option<&'static Field> {
        static NAMES: LazyLock<Names> = LazyLock::new(|| Field::by_name(&FIELDS));
        NAMES.get(name).copied()
    }

    /// `field` and the rows after it that give the same name other bits on other processors.
    pub(crate) fn variants(field: &'static Field) -> impl Iterator<Item = &'static Field> {
        FIELDS[field.index..]
            .iter()
            .take_while(|other| other.name == field.name)
    }

    /// The derived row that an input goes into.
    pub(crate) fn granules_of(input: &Field) -> Option<&'static Field> {
        input.granules.map(|index| &FIELDS[index])
    }

    /// The row that `field` is on this processor, if the processor has it at all.
    pub(crate) fn on(field: &'static Field, processor: &Processor) -> Option<&'static Field> {
        if field.is_on(processor) {
            Some(field)
        } else {
            variants(field).find(|row| row.is_on(processor))
        }
    }
}
