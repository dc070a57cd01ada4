//! The directives that emit notes.

use std::collections::BTreeMap;

use super::dispatch::Call;
use super::{Evaluator, Purpose};
use crate::binary::elf;
use crate::diagnostic::{Fault, Severity, codes};
use crate::metadata::{self, Document};
use crate::model::note::{self, Isa, Note};
use crate::model::origin::MetadataOrigin;
use crate::source::Extent;
use crate::spec::{Os, Schema};
use crate::syntax::literal;
use crate::target::{Claims, TargetId};

/// Even the smallest block takes about as long as this many statements.
const STEPS_PER_METADATA_BLOCK: usize = 100;

/// The PAL directives all feed one note, which comes last.
pub(super) enum Pal {
    Registers(BTreeMap<u32, u32>),
    Document(Vec<u8>),
}

impl Evaluator<'_> {
    fn emit_note(&mut self, note: &Note<'_>, at: Extent) -> Result<(), Fault> {
        let flags = if self.setup.target.os == Os::Amdhsa {
            elf::SHF_ALLOC
        } else {
            0
        };
        self.usage.records += 1;
        self.in_section(b".note", Some(flags), at, |this| {
            this.sections
                .align(4, &[0], None)
                .map_err(|limit| limit.exceeded_at(at))?;
            this.emit_repeated(&note.framed(), 1, at)
        })
    }

    /// An operand as the 32 bits that a note keeps of it.
    fn word(&mut self, text: &[u8], index: usize) -> Result<u32, Fault> {
        Ok(self.low_bytes(text, index, 4)?.unwrap_or(0) as u32)
    }

    pub(super) fn version_note(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let words = [self.word(call.text, 0)?, self.word(call.text, 1)?];
        self.emit_note(&note::VERSION.with(note::from_words(words)), call.word)
    }

    pub(super) fn isa_note(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let mut isa = Isa {
            version: self.setup.target.processor.isa,
            vendor: b"AMD",
            architecture: b"AMDGPU",
        };
        if let [.., vendor, architecture] = self.operands.list[..] {
            isa.version = [
                self.word(call.text, 0)?,
                self.word(call.text, 1)?,
                self.word(call.text, 2)?,
            ];
            (isa.vendor, isa.architecture) = (
                literal::contents(&call.text[vendor.at]),
                literal::contents(&call.text[architecture.at]),
            );
            // With `--mcpu`, llvm-mc writes these numbers whatever they are, so they select nothing.
            if self.claims.processor.is_none() {
                let id = TargetId::from_v2_isa(isa.version).ok_or_else(|| {
                    let [major, minor, stepping] = isa.version;
                    let message =
                        format!("no processor of today has ISA version {major},{minor},{stepping}");
                    codes::NO_PROCESSOR
                        .at(call.operands, message)
                        .help("name one with `--mcpu`; the note keeps these numbers")
                })?;
                self.name_target(call.operands, id.into());
            }
        }
        isa.version = self.setup.target.v2_isa(isa.version, self.setup.release);
        self.emit_note(&isa.encode(), call.word)
    }

    pub(super) fn isa_name_note(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let name = self.target(call)?;
        self.emit_note(&note::ISA_NAME.with(name.into_bytes()), call.word)
    }

    pub(super) fn metadata(
        &mut self,
        call: Call<'_>,
        schema: Schema,
        next: &mut usize,
    ) -> Result<(), Fault> {
        let body = call.body(next)?;
        // The YAML may start on the directive's own line.
        let body = if call.operands.is_empty() {
            body
        } else {
            call.operands.through(body)
        };
        self.usage.steps += STEPS_PER_METADATA_BLOCK + call.text[body].len() / 8;
        let yaml = metadata::without_comments(&call.text[body]);
        let mut document = Document::parse(schema, &yaml, self.setup.release);
        if schema == Schema::Modern
            && self
                .claims
                .version
                .or(self.claims.declared_version)
                .or(self.claims.likely_version)
                .is_none()
        {
            self.learn(Claims {
                likely_version: document.version(),
                ..Claims::default()
            });
        }
        if self.stop.is_some() {
            return Ok(());
        }
        let in_text = |fault: Fault| fault.relocate(|extent| extent.shifted(body.start()));
        if !self.setup.is_strict {
            let excused = document.accept_other_booleans();
            // `migrate` mends what the other reading accepts.
            if self.purpose != Purpose::Migrate {
                for fault in excused {
                    self.report(self.in_some_releases(in_text(fault)));
                }
            }
        }
        let encoded = if self.is_tracing() {
            document.into_payload_and_tree()
        } else {
            document.into_payload().map(|payload| (payload, None))
        };
        let (payload, tree) = match encoded {
            Ok(encoded) => encoded,
            Err(faults) => {
                for fault in faults {
                    self.report(in_text(fault));
                }
                return Ok(());
            }
        };
        if schema == Schema::Pal {
            self.pal = Some(Pal::Document(payload));
            return Ok(());
        }
        if let Some(tree) = tree {
            let tree =
                tree.into_owned(&mut |extent| self.origin().locate(extent.shifted(body.start())));
            self.usage.records += yaml.len() / 32;
            let opening = self.span(call.word);
            self.metadata_origins.push(MetadataOrigin {
                opening,
                tree,
                is_alternate: self.is_alternate,
                step: self.usage.steps,
            });
        }
        self.emit_note(&note::Kind::of(schema).with(payload), call.word)
    }

    fn in_some_releases(&self, mut fault: Fault) -> Fault {
        fault.message = format!(
            "LLVM {} refuses this: {}",
            self.setup.release, fault.message
        );
        fault.severity(Severity::Warning)
    }

    pub(super) fn pal_registers(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let count = self.operands.list.len();
        if count == 0 || count % 2 == 1 {
            return Err(codes::SYNTAX.at(
                call.extent(),
                format!("expected pairs of a key and a value, not {count} numbers"),
            ));
        }
        let words: Vec<u32> = (0..count)
            .map(|index| self.word(call.text, index))
            .collect::<Result<_, _>>()?;
        let mut registers = match self.pal.take() {
            Some(Pal::Registers(registers)) => registers,
            Some(Pal::Document(_)) => {
                return Err(codes::CONFLICT
                    .at(
                        call.word,
                        "this would replace the `.amdgpu_pal_metadata` above",
                    )
                    .help("use one of the two forms"));
            }
            None => BTreeMap::new(),
        };
        let known = registers.len();
        for &[key, value] in words.as_chunks().0 {
            *registers.entry(key).or_default() |= value;
        }
        self.usage.records += registers.len() - known;
        self.pal = Some(Pal::Registers(registers));
        Ok(())
    }

    pub(super) fn emit_pal_note(&mut self) -> Result<(), Fault> {
        let note = match self.pal.take() {
            None => return Ok(()),
            Some(Pal::Document(payload)) => note::METADATA.with(payload),
            Some(Pal::Registers(registers)) => note::PAL_REGISTERS.with(note::from_words(
                registers.into_iter().flat_map(<[u32; 2]>::from),
            )),
        };
        self.emit_note(&note, Extent::default())
    }
}
