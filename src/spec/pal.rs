//! The rows of `pal.toml`.

include!(concat!(env!("OUT_DIR"), "/pal.rs"));

/// The spec describes each column.
pub(crate) struct PalStage {
    pub name: &'static str,
    pub key: &'static str,
    pub vgprs: u64,
    pub sgprs: u64,
    pub scratch: u64,
    pub wave32: Option<Bits>,
    pub wgp_mode: Option<Bits>,
    pub lds_blocks: Option<Bits>,
    pub has_workgroups: bool,
}

/// A field of a register.
#[derive(Clone, Copy)]
pub(crate) struct Bits {
    pub register: u64,
    shift: u32,
    width: u32,
}

impl Bits {
    pub fn of(self, value: u64) -> u64 {
        value >> self.shift & ((1 << self.width) - 1)
    }
}
