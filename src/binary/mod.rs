//! AMDGPU ELF files: reading one into a [`CodeObject`](crate::CodeObject), changing its notes, and
//! writing a relocatable one.

mod code;
mod contents;
mod file;
mod layout;
mod note_room;
mod notes;
mod read;
mod relabel;
mod tables;
mod write;

pub(crate) use contents::{
    Contents, Fixup, Loaded, Named, Referent, executable_sections, exported_symbols,
    size_of_relocated,
};
pub(crate) use file::{Place, is_relocatable, relocated_offsets};
pub(crate) use layout::{Definition, DynamicRelocation, Layout, Linked, Reference, Segment};
pub(crate) use notes::{notes_in_segments, with_payloads};
pub(crate) use read::{flags_of, notes_in};
pub(crate) use relabel::{Retyping, retype_relocations, set_identity, undefined_symbols};
pub(crate) use write::{Image, Placement, Relocation, Section, Symbol};

/// The ELF numbers that the assembler and the reader share.
pub(crate) mod elf {
    pub const EV_CURRENT: u32 = 1;

    pub const ET_REL: u16 = 1;
    pub const ET_EXEC: u16 = 2;
    pub const ET_DYN: u16 = 3;

    pub const PT_LOAD: u32 = 1;
    pub const PT_AMDGPU_HSA_LOAD_CODE_AGENT: u32 = 0x6000_0003;

    pub const SHT_PROGBITS: u32 = 1;
    pub const SHT_STRTAB: u32 = 3;
    pub const SHT_RELA: u32 = 4;
    pub const SHT_HASH: u32 = 5;
    pub const SHT_DYNAMIC: u32 = 6;
    pub const SHT_NOTE: u32 = 7;
    pub const SHT_NOBITS: u32 = 8;
    pub const SHT_DYNSYM: u32 = 11;
    pub const SHT_INIT_ARRAY: u32 = 14;
    pub const SHT_FINI_ARRAY: u32 = 15;
    pub const SHT_GNU_HASH: u32 = 0x6fff_fff6;

    pub const SHF_WRITE: u64 = 1;
    pub const SHF_ALLOC: u64 = 2;
    pub const SHF_EXECINSTR: u64 = 4;
    pub const SHF_MERGE: u64 = 0x10;
    pub const SHF_MASKOS: u64 = 0x0ff0_0000;
    pub const SHF_EXCLUDE: u64 = 0x8000_0000;

    pub const STT_NOTYPE: u8 = 0;
    pub const STT_OBJECT: u8 = 1;
    pub const STT_FUNC: u8 = 2;
    pub const STT_SECTION: u8 = 3;
    pub const STT_FILE: u8 = 4;
    pub const STT_TLS: u8 = 6;
    pub const STT_AMDGPU_HSA_KERNEL: u8 = 10;

    pub const STV_INTERNAL: u8 = 1;
    pub const STV_HIDDEN: u8 = 2;
    pub const STV_PROTECTED: u8 = 3;

    pub const SHN_UNDEF: u16 = 0;
    pub const SHN_AMDGPU_LDS: u16 = 0xff00;
    pub const SHN_ABS: u16 = 0xfff1;
    pub const SHN_COMMON: u16 = 0xfff2;

    pub const R_AMDGPU_ABS32_LO: u32 = 1;
    pub const R_AMDGPU_ABS32_HI: u32 = 2;
    pub const R_AMDGPU_ABS64: u32 = 3;
    pub const R_AMDGPU_REL32: u32 = 4;
    pub const R_AMDGPU_REL64: u32 = 5;
    pub const R_AMDGPU_ABS32: u32 = 6;
    pub const R_AMDGPU_GOTPCREL: u32 = 7;
    pub const R_AMDGPU_GOTPCREL32_LO: u32 = 8;
    pub const R_AMDGPU_GOTPCREL32_HI: u32 = 9;
    pub const R_AMDGPU_REL32_LO: u32 = 10;
    pub const R_AMDGPU_REL32_HI: u32 = 11;
    pub const R_AMDGPU_RELATIVE64: u32 = 13;
    pub const R_AMDGPU_REL16: u32 = 14;
}
