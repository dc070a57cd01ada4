//! The sizes of instructions, as a toolchain has measured them in an earlier run.

use rustc_hash::FxHashMap;

/// For each instruction's text, its size each time that it came. `None` is one that was refused.
///
/// The same text can have two sizes, since the value of a symbol decides whether it needs a literal.
#[derive(Default, PartialEq, Eq)]
pub(crate) struct CodeSizes(FxHashMap<Box<[u8]>, Vec<Option<u8>>>);

impl CodeSizes {
    pub fn push(&mut self, instruction: &[u8], size: Option<u8>) {
        self.0.entry(instruction.into()).or_default().push(size);
    }
}

/// Gives the sizes to the instructions of one run, in order.
pub(crate) struct SizeReader<'a> {
    sizes: &'a CodeSizes,
    times_read: FxHashMap<&'a [u8], usize>,
}

impl<'a> SizeReader<'a> {
    pub fn new(sizes: &'a CodeSizes) -> Self {
        Self {
            sizes,
            times_read: FxHashMap::default(),
        }
    }

    /// An instruction that now comes more often gets its last size, which must be measured again.
    pub fn next(&mut self, instruction: &[u8]) -> Option<u8> {
        let (text, sizes) = self.sizes.0.get_key_value(instruction)?;
        let times_read = self.times_read.entry(text).or_default();
        let size = sizes.get(*times_read).or(sizes.last());
        *times_read += 1;
        *size?
    }
}
