//! Every limit on the size of an input, each far above what real kernels need.

/// A quantity that kdasm refuses to exceed.
pub(crate) struct Limit {
    pub most: usize,
    /// Completes "more than N …".
    pub counts: &'static str,
}

macro_rules! limits {
    ($($name:ident = $most:expr, $counts:literal;)*) => {
        $(pub(crate) const $name: Limit = Limit { most: $most, counts: $counts };)*
        pub(crate) const ALL: &[Limit] = &[$($name),*];
    };
}

const MIB: usize = 1 << 20;

limits! {
    SOURCE_BYTES = 512 * MIB, "bytes of source, with its includes";
    STATEMENT_BYTES = 16 * MIB, "bytes of operands in one statement";
    NESTING = 128, "levels of macros, repetitions and includes";
    EXPANDED_BYTES = 512 * MIB, "bytes of text from macros, repetitions and includes";
    STEPS = 64_000_000, "statements and steps of evaluation";
    EXPRESSION_NESTING = 96, "levels of brackets and operators in an expression";
    SYMBOL_CHAIN = 256, "symbols that each wait for the next one's value";
    RECORDS = 4_000_000, "symbols, macros, kernels, notes and values that wait for the end of the file";
    SECTIONS = 30_000, "sections";
    SECTION_BYTES = 256 * MIB, "bytes in all sections together";
    DISASSEMBLED_BYTES = 64 * MIB, "bytes of one code object's instructions to disassemble";
    MEASUREMENTS = 32, "rounds in which the size of the code decides what code there is";
    METADATA_NESTING = 64, "levels of nesting in metadata";
    METADATA_NODES = 12_000_000, "keys and values in one metadata block";
    BUNDLE_ENTRIES = 100_000, "entries in one bundle";
    ENTRY_ID_BYTES = 4096, "bytes in a bundle entry's id";
    IMAGE_STRINGS = 256, "strings that describe one image of an offload binary";
    BUNDLE_ALIGNMENT = 2 * MIB, "bytes of alignment in a new bundle";
    DECOMPRESSED_BYTES = 1536 * MIB, "bytes in one decompressed bundle";
    EMBEDDED_BUNDLES = 100_000, "bundles among the data of one host file";
    KPACK_PAYLOADS = MIB, "compressed payloads in one kpack archive";
    KPACK_REFERENCE_BYTES = 65_536, "bytes in a library's reference to kpack archives";
    KPACK_SEARCH_PATHS = 256, "paths in a library's reference to kpack archives";
    WHEEL_MEMBER_BYTES = 4095 * MIB, "bytes in one binary of a wheel";
    COMBINATIONS = 4096, "combinations of processors and symbol values for one file";
    DIAGNOSTICS = 200, "errors kept for one file, or diagnostics shown for it as text; the rest are counted";
    WARNINGS = 50_000, "warnings and notes kept for one file; the rest are counted";
}

/// The most bytes of source that one assembly reads, its includes counted.
pub const MAX_SOURCE_BYTES: usize = SOURCE_BYTES.most;

/// The most bytes that the command expands one member of a wheel to.
pub const MAX_WHEEL_MEMBER_BYTES: usize = WHEEL_MEMBER_BYTES.most;

/// The most diagnostics of one file that are worth showing to a person.
pub const MAX_SHOWN_DIAGNOSTICS: usize = DIAGNOSTICS.most;

impl std::fmt::Display for Limit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "more than {} {}", self.most, self.counts)
    }
}
