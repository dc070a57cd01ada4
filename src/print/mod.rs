//! Prints a code object as directives, in llvm-mc's layout, that assemble to the same bytes.
//!
//! Each block and note is encoded again before it is printed. What would come out differently is
//! printed as data instead.

mod kernel;
mod names;
mod note;
mod raw;

use std::fmt::{self, Write};

use rustc_hash::FxHashSet;

use crate::binary;
use crate::model::{CodeObject, LdsVariable, note::ISA, note::VERSION};
use crate::spec::{Action, Dialect, Directive, Os, Release, first_version_with};
use crate::syntax::literal;
use crate::target::{ElfIdentity, Setup};

/// How [`CodeObject::to_asm`] prints.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PrintOptions {
    /// Leave out the fields that have their default.
    pub compact: bool,
    /// The release that is to assemble the text, if not the one that the object was made under.
    pub llvm: Option<Release>,
}

#[derive(Clone)]
pub(crate) struct Printer {
    pub out: String,
    pub setup: Setup,
    is_compact: bool,
    /// The symbols that are defined so far.
    names: FxHashSet<Vec<u8>>,
    renames: usize,
}

impl CodeObject<'_> {
    /// The directives that give this object's target, notes, headers and descriptors.
    pub fn to_asm(&self, options: &PrintOptions) -> String {
        let mut printer = Printer::new(self, options);
        // Writing to a string cannot fail.
        let _ = printer.object(self);
        printer.out
    }

    pub(crate) fn elf_flags(&self) -> u32 {
        let in_file = self.file.and_then(|file| binary::flags_of(file.0));
        in_file.unwrap_or_else(|| ElfIdentity::of(&self.setup.target).flags)
    }
}

impl Printer {
    pub fn new(object: &CodeObject<'_>, options: &PrintOptions) -> Self {
        let mut setup = object.setup.clone();
        if let Some(release) = options.llvm {
            (setup.release, setup.is_strict) = (release, true);
        }
        if setup.target.is_known() {
            setup = setup.for_its_release();
        }
        let (before, after) = (object.elf_flags(), ElfIdentity::of(&setup.target).flags);
        let mut out = String::new();
        if after != before {
            out =
                format!("; The object has e_flags {before:#x}, and this text gives {after:#x}.\n");
        }
        Self {
            out,
            setup,
            is_compact: options.compact,
            names: FxHashSet::default(),
            renames: 0,
        }
    }

    fn object(&mut self, object: &CodeObject<'_>) -> fmt::Result {
        writeln!(
            self.out,
            "; Instructions are left out. For LLVM {}: {}",
            self.setup.release,
            self.setup.llvm_options()
        )?;
        self.opening(object)?;
        for kernel in &object.kernels {
            self.kernel(kernel)?;
        }
        for variable in &object.lds_variables {
            self.lds_variable(variable)?;
        }
        self.closing(object)
    }

    /// The target, and the notes that name it.
    pub fn opening(&mut self, object: &CodeObject<'_>) -> fmt::Result {
        self.target(object)?;
        for note in &object.notes[..leading_notes(object)] {
            self.note(note, false)?;
        }
        Ok(())
    }

    /// The other notes.
    pub fn closing(&mut self, object: &CodeObject<'_>) -> fmt::Result {
        for (index, note) in object.notes.iter().enumerate().skip(leading_notes(object)) {
            self.out.push('\n');
            self.note(note, index + 1 == object.notes.len())?;
        }
        Ok(())
    }

    /// One that llvm-mc would refuse becomes a comment.
    fn lds_variable(
        &mut self,
        &LdsVariable {
            ref name,
            size,
            alignment,
        }: &LdsVariable,
    ) -> fmt::Result {
        let is_sound = size <= self.setup.most_lds_bytes()
            && alignment.is_power_of_two()
            && alignment < 1 << 31;
        let name = literal::symbol(&self.claim_name(name, &[b""]));
        writeln!(
            self.out,
            "\t{}.amdgpu_lds {name}, {size}, {alignment}",
            if is_sound { "" } else { "; " }
        )
    }

    fn target(&mut self, object: &CodeObject<'_>) -> fmt::Result {
        let target = self.setup.target;
        let is_modern = target.dialect() == Dialect::Modern;
        let needs_target =
            is_modern || (target.os == Os::Amdhsa && !object.notes.iter().any(|note| note.is(ISA)));
        if needs_target
            && self.has(Action::Target)
            && let Some(text) = self.setup.target_string()
        {
            writeln!(self.out, "\t.amdgcn_target \"{text}\"")?;
        }
        let is_declarable = is_modern && target.version >= first_version_with::VERSION_DIRECTIVE;
        if is_declarable && self.has(Action::CodeObjectVersion) {
            writeln!(self.out, "\t.amdhsa_code_object_version {}", target.version)?;
        }
        Ok(())
    }

    /// Whether the release has the directive, for this target.
    fn has(&self, wanted: Action) -> bool {
        let directive = Directive::with_action(|action| action == wanted);
        directive.releases.contains(self.setup.release) && self.setup.target.takes(directive)
    }
}

fn leading_notes(object: &CodeObject<'_>) -> usize {
    let notes = object.notes.iter();
    notes
        .take_while(|note| note.is(VERSION) || note.is(ISA))
        .count()
}
