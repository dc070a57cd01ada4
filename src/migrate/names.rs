//! The names that a port brings into a source. A later port of another source knows them again.

use crate::spec::{Key, Level, Schema};
use crate::syntax::literal;
use crate::syntax::statement::symbol_name;

/// Where a header cannot see its kernel's name, it becomes this macro.
pub(super) const DESCRIPTOR_MACRO: &str = "kernel_descriptor";
pub(super) const NAME_PARAMETER: &str = "kernel_symbol";
/// Defined at the kernel's label, to call [`DESCRIPTOR_MACRO`] with the name.
pub(super) const CARRIER_MACRO: &str = "describe_kernel";
/// Brings the values of expressions into a block of metadata.
pub(super) const METADATA_MACRO: &str = "kernel_metadata";
/// A parameter without its backslash, which is replaced only if `.altmacro` is on.
pub(super) const MODE_PROBE: &str = "was_altmacro";
/// The predefined symbol that the port's own conditions test.
pub(super) const GENERATION: &str = ".amdgcn.gfx_generation_number";

/// A kernel's name as the source spells it, less any quotes. It may hold a macro's parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct KernelName(pub Vec<u8>);

impl KernelName {
    pub fn spelled(spelling: &[u8]) -> Self {
        if spelling.contains(&b'\\') {
            return Self(literal::contents(spelling).to_vec());
        }
        Self(symbol_name(spelling).into_owned())
    }

    /// The name of a header that is told its name by [`CARRIER_MACRO`].
    pub fn carried() -> Self {
        Self(format!("\\{NAME_PARAMETER}").into_bytes())
    }

    pub fn has_parameter(&self) -> bool {
        self.0.contains(&b'\\')
    }

    /// Whether some argument for its parameters may make it `other`.
    pub fn may_become(&self, other: &Self) -> bool {
        memchr::memchr(b'\\', &self.0).is_some_and(|at| other.0.starts_with(&self.0[..at]))
    }

    pub fn symbol(&self) -> String {
        self.between("", "")
    }

    pub fn descriptor_symbol(&self) -> String {
        // In a macro's body, `\name.kd` would be one parameter.
        if self.has_parameter() && !self.0.ends_with(b"\\()") {
            return self.between("", "\\().kd");
        }
        self.between("", ".kd")
    }

    /// The symbol in which a descriptor leaves a value for the kernel's metadata.
    pub fn saved_symbol(&self, key: &Key) -> String {
        self.between(&format!(".L{}.", key.name.trim_start_matches('.')), "")
    }

    /// The symbol that says that the kernel has got its metadata.
    pub fn described_symbol(&self) -> String {
        self.between(".Lis_described.", "")
    }

    fn between(&self, prefix: &str, suffix: &str) -> String {
        let whole = [prefix.as_bytes(), &self.0, suffix.as_bytes()].concat();
        if self.has_parameter() {
            return String::from_utf8_lossy(&whole).into_owned();
        }
        literal::symbol(&whole)
    }
}

/// The key and the kernel of a [saved symbol](KernelName::saved_symbol).
pub(super) fn saved_value(spelling: &[u8]) -> Option<(&'static Key, KernelName)> {
    let rest = literal::contents(spelling).strip_prefix(b".L")?;
    let dot = memchr::memchr(b'.', rest)?;
    let key = Key::find(
        Level::Kernel,
        Schema::Modern,
        &[b".", &rest[..dot]].concat(),
    )?;
    key.required_from_v3
        .then(|| (key, KernelName(rest[dot + 1..].to_vec())))
}
