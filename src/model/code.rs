//! Where each kernel's instructions are.

use std::fmt;

use rustc_hash::FxHashMap;

use super::Kernel;

/// The machine code of a code object, by kernel. [`CodeObject::code`](super::CodeObject::code)
/// makes it.
#[derive(Clone, Debug, Default)]
pub struct MachineCode<'a> {
    /// By the file offset of the kernel's header or descriptor.
    pub(crate) by_block: FxHashMap<usize, KernelCode<'a>>,
}

/// One kernel's instructions, from the first that a wave runs.
///
/// They end where the size of the kernel's symbol says. If it has none, they run up to the next
/// function or kernel, or to the end of their section, and so may include padding. A kernel of
/// size 0 at the address of a function that has a size has none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KernelCode<'a> {
    pub(crate) entry: u64,
    pub(crate) file_offset: usize,
    pub(crate) bytes: &'a [u8],
}

impl<'a> MachineCode<'a> {
    /// The code of one of the object's kernels. `None` if its entry leads to no bytes of the file,
    /// as when another file defines the code.
    pub fn kernel(&self, kernel: &Kernel) -> Option<KernelCode<'a>> {
        self.by_block.get(&kernel.file_offset?).copied()
    }
}

impl<'a> KernelCode<'a> {
    /// The address of the first instruction. In a relocatable object, its offset in its section.
    pub fn entry(&self) -> u64 {
        self.entry
    }

    /// Where the first instruction is in the bytes given to
    /// [`CodeObject::parse`](super::CodeObject::parse).
    pub fn file_offset(&self) -> usize {
        self.file_offset
    }

    /// The instructions as the file has them, with no relocation applied.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The number of those bytes.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

impl fmt::Debug for KernelCode<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelCode")
            .field("entry", &self.entry)
            .field("file_offset", &self.file_offset)
            .field("size", &self.size())
            .finish()
    }
}
