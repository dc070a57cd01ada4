//! Prints notes.

use std::fmt::{self, Write};

use super::Printer;
use crate::metadata;
use crate::model::note::{ISA_NAME, Isa, Note, PAL_REGISTERS, VERSION};
use crate::spec::{Action, Directive, Schema};

const INEXACT_BLOCK: &str = "\
; This block says what the note says, but assembles to other bytes. To use it, change the 0 to 1.";

impl Printer {
    /// PAL directives put their note last, so they can stand only for the last one.
    pub(super) fn note(&mut self, note: &Note<'_>, is_last: bool) -> fmt::Result {
        let directive = self
            .version_note(note)
            .or_else(|| self.isa_note(note))
            .or_else(|| self.isa_name_note(note))
            .or_else(|| self.pal_registers(note, is_last))
            .or_else(|| self.metadata_block(note, is_last));
        if let Some(text) = directive {
            return writeln!(self.out, "\t{text}");
        }
        let Some(block) = self.inexact_pal_block(note) else {
            return self.raw_note(note);
        };
        writeln!(self.out, "{INEXACT_BLOCK}\n.if 0\n\t{block}\n.else")?;
        self.raw_note(note)?;
        writeln!(self.out, ".endif")
    }

    fn version_note(&self, note: &Note<'_>) -> Option<String> {
        if !note.is(VERSION) || !self.has(Action::VersionNote) {
            return None;
        }
        let [major, minor] = note.words()?.try_into().ok()?;
        Some(format!(".hsa_code_object_version {major},{minor}"))
    }

    fn isa_note(&self, note: &Note<'_>) -> Option<String> {
        let isa = Isa::decode(note)?;
        let is_exact = isa.encode() == *note
            && self.setup.target.v2_isa(isa.version, self.setup.release) == isa.version;
        if !is_exact || !self.has(Action::IsaNote) {
            return None;
        }
        let [major, minor, stepping] = isa.version;
        let vendor = plain(isa.vendor)?;
        let architecture = plain(isa.architecture)?;
        Some(format!(
            ".hsa_code_object_isa {major},{minor},{stepping},\"{vendor}\",\"{architecture}\""
        ))
    }

    fn isa_name_note(&self, note: &Note<'_>) -> Option<String> {
        if !note.is(ISA_NAME) || !self.has(Action::IsaNameNote) {
            return None;
        }
        let name = self.setup.target_string()?;
        if name.as_bytes() != note.payload() {
            return None;
        }
        Some(format!(".amd_amdgpu_isa \"{name}\""))
    }

    fn pal_registers(&self, note: &Note<'_>, is_last: bool) -> Option<String> {
        if !is_last || !note.is(PAL_REGISTERS) || !self.has(Action::PalRegisters) {
            return None;
        }
        let words = note.words()?;
        let are_pairs = !words.is_empty() && words.len() % 2 == 0;
        let keys_rise = words.iter().step_by(2).is_sorted_by(|a, b| a < b);
        if !are_pairs || !keys_rise {
            return None;
        }
        let words: Vec<String> = words.iter().map(|word| format!("{word:#x}")).collect();
        Some(format!(".amd_amdgpu_pal_metadata {}", words.join(",")))
    }

    fn metadata_block(&self, note: &Note<'_>, is_last: bool) -> Option<String> {
        let schema = note.schema()?;
        if schema == Schema::Pal && !is_last {
            return None;
        }
        let yaml = metadata::print(schema, note.payload(), self.setup.release)?;
        self.block_around(&yaml, schema)
    }

    fn inexact_pal_block(&self, note: &Note<'_>) -> Option<String> {
        let schema = note.schema().filter(|schema| *schema == Schema::Pal)?;
        let yaml = metadata::print_pal_contents(note.payload(), self.setup.release)?;
        self.block_around(&yaml, schema)
    }

    fn block_around(&self, yaml: &str, schema: Schema) -> Option<String> {
        let directive = Directive::for_metadata(schema);
        let is_accepted = !self.setup.is_strict || directive.releases.contains(self.setup.release);
        if !is_accepted || !self.setup.target.takes(directive) {
            return None;
        }
        Some(format!("{}\n{yaml}\t{}", directive.name, directive.closer))
    }
}

/// These directives read no escapes, so only text that needs none can be written.
fn plain(text: &[u8]) -> Option<&str> {
    std::str::from_utf8(text).ok().filter(|text| {
        text.bytes()
            .all(|byte| matches!(byte, b' '..=b'~') && !b"\"\\".contains(&byte))
    })
}
