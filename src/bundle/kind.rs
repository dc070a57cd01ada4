//! Tells a file by its first bytes.

use object::pe;

use super::{compressed, entry, kpack, offloading, plain, text};

/// What a file or an archive member is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Archive,
    Kpack,
    CodeObject,
    Host,
    Sequence,
    Offloading,
    Text,
}

impl Kind {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let starts = |magic: &[u8]| bytes.starts_with(magic);
        if starts(&object::archive::MAGIC) || starts(&object::archive::THIN_MAGIC) {
            Some(Self::Archive)
        } else if starts(kpack::MAGIC) && is_no_text(bytes) {
            Some(Self::Kpack)
        } else if entry::is_code_object(bytes) {
            Some(Self::CodeObject)
        } else if starts(&object::elf::ELFMAG) || is_windows_image(bytes) || is_coff(bytes) {
            Some(Self::Host)
        } else if starts(plain::MAGIC) || starts(compressed::MAGIC) {
            Some(Self::Sequence)
        } else if starts(offloading::MAGIC) {
            Some(Self::Offloading)
        } else if text::is_bundle(bytes) {
            Some(Self::Text)
        } else {
            None
        }
    }
}

/// A magic of a few letters can also start a line of source.
fn is_no_text(bytes: &[u8]) -> bool {
    bytes.iter().take(32).any(|byte| *byte == 0)
}

/// A program or DLL, as far as its first bytes tell.
pub(super) fn is_windows_image(bytes: &[u8]) -> bool {
    bytes.starts_with(b"MZ") && is_no_text(bytes)
}

/// A COFF object has no magic, only its machine and the lack of an optional header.
pub(super) fn is_coff(bytes: &[u8]) -> bool {
    const OPTIONAL_HEADER_SIZE: std::ops::Range<usize> = 16..18;
    const BIG_OBJECT_CLASS: std::ops::Range<usize> = 12..28;
    let machines = [
        pe::IMAGE_FILE_MACHINE_AMD64,
        pe::IMAGE_FILE_MACHINE_ARM64,
        pe::IMAGE_FILE_MACHINE_ARM64EC,
    ];
    let has_machine = machines
        .iter()
        .any(|machine| bytes.starts_with(&machine.0.to_le_bytes()));
    let is_ordinary = has_machine && bytes.get(OPTIONAL_HEADER_SIZE) == Some(&[0, 0]);
    let big_class = object::bytes_of(&pe::ANON_OBJECT_HEADER_BIGOBJ_CLASS_ID);
    is_ordinary || bytes.get(BIG_OBJECT_CLASS) == Some(big_class)
}
