//! The two things that are asked of a toolchain: the sizes of instructions, and the object.

use std::io;

use super::Recorded;
use super::encoder::{Encoder, Job, Output, Reply};
use super::flat::Flat;
use super::messages::{self, Messages};
use super::print::{Printer, Reader};
use crate::binary;
use crate::diagnostic::{Error, Finding, Findings, Severity, codes};
use crate::spec::{Dialect, Os, Release};
use crate::target::ElfIdentity;
use crate::text::printable;

pub(crate) struct Toolchain<'a> {
    pub encoder: &'a dyn Encoder,
    pub recorded: &'a Recorded<'a>,
}

impl Toolchain<'_> {
    /// The size of each instruction, in order. One that is refused has none, and a finding.
    pub(super) fn measure(&self, findings: &mut Findings) -> Result<Vec<Option<u8>>, Box<Finding>> {
        let flat = Printer::new(self.recorded, self.reader()?, findings).instructions();
        let reply = self.run(&flat, Output::Encodings, findings)?;
        let mut sizes = vec![None; self.recorded.instructions().count()];
        for (number, bytes) in reply.encodings() {
            if let Some(size) = sizes.get_mut(number) {
                *size = u8::try_from(bytes.len()).ok();
            }
        }
        Ok(sizes)
    }

    /// `None` if there are errors.
    pub fn object(&self, findings: &mut Findings) -> Result<Option<Vec<u8>>, Box<Finding>> {
        let flat = Printer::new(self.recorded, self.reader()?, findings).whole();
        let mut object = self.run(&flat, Output::Object, findings)?.output;
        if findings.has_errors() {
            return Ok(None);
        }
        let identity = ElfIdentity::of(&self.recorded.setup().target);
        binary::set_identity(&mut object, identity).map_err(|error| self.bad_object(&error))?;
        if flat.has_retypings() {
            let labelled = self.send(&flat.with_relocation_labels(), Output::Object)?;
            let wanted = |label: &[u8]| flat.retyping_for(label);
            binary::retype_relocations(&mut object, &labelled.output, wanted)
                .map_err(|error| self.bad_object(&error))?;
        }
        Ok(Some(object))
    }

    fn release(&self) -> Result<Release, Box<Finding>> {
        let version = self.encoder.version();
        Ok(Release::nearest(
            version.map_err(|error| self.failure(&error))?,
        ))
    }

    /// The toolchain keeps its own code object version, which decides nothing that is left to it.
    fn reader(&self) -> Result<Reader, Box<Finding>> {
        let release = self.release()?;
        let dialect = match self.recorded.setup().target.os {
            Os::Amdhsa => Dialect::Modern,
            _ => Dialect::Legacy,
        };
        Ok(Reader { release, dialect })
    }

    fn run(
        &self,
        flat: &Flat,
        output: Output,
        findings: &mut Findings,
    ) -> Result<Reply, Box<Finding>> {
        let reply = self.send(flat.text(), output)?;
        // A name with no ELF machine is one that no release knows, and that each passes over alike.
        let has_machine = self.recorded.setup().target.processor.mach != 0;
        if messages::lacks_processor(&reply) && has_machine {
            return Err(self.lack_of_processor());
        }
        let messages = Messages {
            recorded: self.recorded,
            flat,
            speaker: &self.encoder.name(),
        };
        messages.report(&reply, findings);
        if !reply.is_success
            && let Some(note) = self.note_on_releases()?
        {
            findings.push(note);
        }
        Ok(reply)
    }

    fn send(&self, text: &[u8], output: Output) -> Result<Reply, Box<Finding>> {
        let setup = self.recorded.setup();
        let job = Job {
            text,
            triple: setup.triple.without_isa().to_string(),
            processor: setup.target.processor.name,
            features: self.recorded.features(),
            output,
        };
        self.encoder.run(&job).map_err(|error| self.failure(&error))
    }

    /// A line that the toolchain refuses may be right for the source's own release.
    fn note_on_releases(&self) -> Result<Option<Box<Finding>>, Box<Finding>> {
        let (own, reader) = (self.recorded.setup().release, self.release()?);
        if own == reader {
            return Ok(None);
        }
        let message =
            format!("the source is read as LLVM {own} would, but the toolchain is LLVM {reader}");
        let help = format!("if LLVM {own} takes what is refused here, name it with `--toolchain`");
        let note = codes::TOOLCHAIN.about(message).help(help);
        Ok(Some(note.severity(Severity::Note)))
    }

    fn bad_object(&self, error: &Error) -> Box<Finding> {
        let name = self.encoder.name();
        codes::TOOLCHAIN.about(format!("{name} wrote no usable object: {error}"))
    }

    fn failure(&self, error: &io::Error) -> Box<Finding> {
        let cause = printable(error.to_string().as_bytes());
        codes::TOOLCHAIN
            .about(format!("{}: {cause}", self.encoder.name()))
            .help("name another LLVM with `--toolchain`")
    }

    fn lack_of_processor(&self) -> Box<Finding> {
        let processor = self.recorded.setup().target.processor;
        let message = format!("{} does not know {}", self.encoder.name(), processor.name);
        let help = format!(
            "it is in {}; name one with `--toolchain`",
            processor.releases
        );
        codes::TOOLCHAIN.about(message).help(help)
    }
}
