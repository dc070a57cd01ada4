//! What the symbol table says of a symbol, apart from its value, and the directives that say so.

use std::io::Write;

use crate::assemble::contents::{Definition, Symbol};
use crate::binary::elf;
use crate::spec::{Binding, Dialect};
use crate::syntax::literal;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Declaration {
    pub kind: u8,
    pub binding: Option<Binding>,
    pub visibility: u8,
    pub size: u64,
    /// For a symbol that the linker places: the special section, and the alignment.
    pub common: Option<(u16, u64)>,
}

impl Declaration {
    /// `None` if there is nothing to say. A size that `.size` gave is the toolchain's to work out.
    pub fn of(symbol: &Symbol, has_size_directive: bool) -> Option<Self> {
        let common = match symbol.definition {
            Definition::Common { section, alignment } => Some((section, alignment)),
            _ => None,
        };
        let needs_size = common.is_some() || !has_size_directive;
        let declaration = Self {
            kind: symbol.kind,
            binding: symbol.binding,
            visibility: symbol.visibility,
            size: if needs_size { symbol.size } else { 0 },
            common,
        };
        (declaration != Self::default()).then_some(declaration)
    }

    /// `name` is as the text spells it.
    pub fn directives(&self, name: &[u8], dialect: Dialect) -> Vec<Vec<u8>> {
        let mut lines = Vec::new();
        let mut add = |directive: &str, rest: &str| {
            let mut line = Vec::new();
            let _ = write!(line, "\t{directive} ");
            line.extend(name);
            line.extend(rest.as_bytes());
            lines.push(line);
        };
        match self.binding {
            Some(Binding::Global) => add(".globl", ""),
            Some(Binding::Weak) => add(".weak", ""),
            Some(Binding::Local) => add(".local", ""),
            None => {}
        }
        match self.visibility {
            elf::STV_INTERNAL => add(".internal", ""),
            elf::STV_HIDDEN => add(".hidden", ""),
            elf::STV_PROTECTED => add(".protected", ""),
            _ => {}
        }
        match self.kind {
            elf::STT_OBJECT => add(".type", ", @object"),
            elf::STT_FUNC => add(".type", ", @function"),
            elf::STT_TLS => add(".type", ", @tls_object"),
            elf::STT_AMDGPU_HSA_KERNEL if dialect == Dialect::Legacy => {
                add(".amdgpu_hsa_kernel", "");
            }
            // The modern dialect has no word for it. This type has the same number, and LLVM goes by that.
            elf::STT_AMDGPU_HSA_KERNEL => add(".type", ", @gnu_indirect_function"),
            _ => {}
        }
        let size = self.size;
        match self.common {
            Some((elf::SHN_AMDGPU_LDS, alignment)) => {
                add(".amdgpu_lds", &format!(", {size}, {alignment}"));
            }
            Some((_, alignment)) => {
                add(".comm", &format!(", {size}, {}", alignment.max(1).ilog2()))
            }
            None if size != 0 => add(".size", &format!(", {size}")),
            None => {}
        }
        lines
    }
}

/// A symbol's or section's name as the source could have written it.
pub(super) fn spelled(name: &[u8]) -> Vec<u8> {
    let needs_escapes = name.iter().any(|byte| b"\"\\\n\r".contains(byte));
    if needs_escapes || name.is_ascii() {
        return literal::symbol(name).into_bytes();
    }
    // llvm-mc reads no escapes in a name, so other bytes stay as they are, in any encoding.
    [b"\"", name, b"\""].concat()
}
