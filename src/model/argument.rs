//! A kernel's arguments, as its metadata describes them.

use std::fmt;

use bstr::BStr;

use super::metadata::Map;
use crate::spec::{Access, AddressSpace, Key, ValueKind};

/// One argument of a kernel, in any form of metadata.
///
/// A method gives `None` where the metadata says nothing, or something that kdasm does not know.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub(crate) map: Map<'a>,
    /// Its position in the kernel's list.
    pub(crate) index: usize,
}

impl<'a> Argument<'a> {
    /// Its name in the kernel's source.
    pub fn name(&self) -> Option<&'a [u8]> {
        self.map.text(Key::ARG_NAME)
    }

    /// The name of its type, such as `float*`.
    pub fn type_name(&self) -> Option<&'a [u8]> {
        self.map.text(Key::ARG_TYPE_NAME)
    }

    /// Where it starts in the kernarg segment. In v2 that follows from the sizes and alignments.
    pub fn offset(&self) -> Option<u64> {
        self.map.number(Key::ARG_OFFSET)
    }

    /// The bytes that it takes.
    pub fn size(&self) -> Option<u64> {
        self.map.number(Key::ARG_SIZE)
    }

    /// What the runtime must put in it.
    pub fn value_kind(&self) -> Option<ValueKind> {
        ValueKind::from_name(self.value_kind_name()?)
    }

    /// The same as the metadata spells it, even if kdasm does not know that kind.
    pub fn value_kind_name(&self) -> Option<&'a [u8]> {
        self.map.text(Key::ARG_VALUE_KIND)
    }

    /// The bytes of the value that a runtime puts in it, if its kind settles that.
    pub(crate) fn width(&self) -> Option<u64> {
        Key::ARG_VALUE_KIND.choice(self.value_kind_name()?)?.bytes
    }

    /// The memory that it points into.
    pub fn address_space(&self) -> Option<AddressSpace> {
        AddressSpace::from_name(self.map.text(Key::ARG_ADDRESS_SPACE)?)
    }

    /// The access that it is declared with.
    pub fn access(&self) -> Option<Access> {
        Access::from_name(self.map.text(Key::ARG_ACCESS)?)
    }

    /// Whether the runtime supplies it, not the caller. This also holds for unknown kinds.
    pub fn is_hidden(&self) -> bool {
        let kind = self.value_kind_name();
        kind.is_some_and(|kind| kind.starts_with(b"hidden_"))
    }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Argument")
            .field("name", &self.name().map(BStr::new))
            .field("offset", &self.offset())
            .field("size", &self.size())
            .finish_non_exhaustive()
    }
}
