//! The directives that emit notes.

use std::collections::BTreeMap;

use crate::assemble::builder::Builder;
use crate::assemble::contents::SectionKey;
use crate::assemble::interrupt::Handled;
use crate::assemble::observer::Event;
use crate::assemble::resolve::match_target_string;
use crate::binary::elf;
use crate::diagnostic::{Mistake, Severity, codes};
use crate::expand::{Call, Operand, Parsed};
use crate::metadata::{self, Document};
use crate::model::note::{self, Isa, Note};
use crate::source::Extent;
use crate::spec::{Os, Schema};
use crate::syntax::line::skip_blanks;
use crate::target::{Claims, TargetId};

/// Even the smallest block takes about as long as this many statements.
const STEPS_PER_METADATA_BLOCK: usize = 100;

const NOTE_ALIGNMENT: u64 = 4;

#[derive(Default)]
pub(crate) struct Notes {
    /// The PAL directives all feed one note, which comes last.
    pal: Option<Pal>,
}

enum Pal {
    Registers(BTreeMap<u32, u32>),
    Document(Vec<u8>),
}

fn emit_note(builder: &mut Builder<'_>, note: &Note<'_>, at: Extent) -> Result<(), Mistake> {
    let flags = match builder.setup().target.os {
        Os::Amdhsa => elf::SHF_ALLOC,
        _ => 0,
    };
    builder.log.budget.keep_records(1);
    let section = builder.open_section(SectionKey::named(b".note"), Some(flags), at)?;
    builder.in_section(section, |builder| {
        builder.align(NOTE_ALIGNMENT, &[0], None, at)?;
        builder.emit(&note.framed(), 1, at)
    })
}

/// An operand as the 32 bits that a note keeps of it.
fn word(builder: &mut Builder<'_>, operand: Operand<'_>) -> Handled<u32> {
    Ok(builder.stored_number(operand, size_of::<u32>())? as u32)
}

/// `.hsa_code_object_version`
pub(crate) fn version_note(builder: &mut Builder<'_>, operands: Parsed<'_>) -> Handled {
    let words = [
        word(builder, operands.get(0))?,
        word(builder, operands.get(1))?,
    ];
    let note = note::VERSION.with(note::from_words(words));
    Ok(emit_note(builder, &note, operands.call.word)?)
}

/// `.hsa_code_object_isa`, which has five operands or none.
pub(crate) fn isa_note(builder: &mut Builder<'_>, operands: Parsed<'_>) -> Handled {
    let mut isa = Isa {
        version: builder.setup().target.processor.isa,
        vendor: b"AMD",
        architecture: b"AMDGPU",
    };
    if operands.optional(0).is_some() {
        for (part, operand) in isa.version.iter_mut().zip(operands.iter()) {
            *part = word(builder, operand)?;
        }
        isa.vendor = operands.get(3).contents();
        isa.architecture = operands.get(4).contents();
        // With `--mcpu`, llvm-mc writes these numbers whatever they are, so they select nothing.
        if builder.target.claims().processor.is_none() {
            select_processor(builder, isa.version, operands.call)?;
        }
    }
    let setup = builder.setup();
    isa.version = setup.target.v2_isa(isa.version, setup.release);
    Ok(emit_note(builder, &isa.encode(), operands.call.word)?)
}

fn select_processor(builder: &mut Builder<'_>, isa: [u32; 3], call: Call<'_>) -> Handled {
    let Some(id) = TargetId::from_v2_isa(isa) else {
        if builder.target.claims().has_processor() {
            return Ok(());
        }
        if let Some(id) = TargetId::from_isa_note(isa) {
            let at = call.text.span(call.operands);
            return Ok(builder.target.learn_target(at, id.into())?);
        }
        let [major, minor, stepping] = isa;
        let message = format!("no processor of today has ISA version {major},{minor},{stepping}");
        let mistake = codes::NO_PROCESSOR.at(call.operands, message);
        return Err(mistake
            .help("name one with `--mcpu`; the note keeps these numbers")
            .into());
    };
    Ok(builder
        .target
        .learn_target(call.text.span(call.operands), id.into())?)
}

/// `.amd_amdgpu_isa`
pub(crate) fn isa_name_note(builder: &mut Builder<'_>, operands: Parsed<'_>) -> Handled {
    let name = match_target_string(&mut builder.target, operands)?;
    let note = note::ISA_NAME.with(name.into_bytes());
    Ok(emit_note(builder, &note, operands.call.word)?)
}

impl Notes {
    /// A block of YAML, whose whole lines are `lines`.
    pub fn metadata(
        &mut self,
        builder: &mut Builder<'_>,
        call: Call<'_>,
        schema: Schema,
        lines: Extent,
    ) -> Handled {
        // The YAML may start on the directive's own line.
        let body = if call.operands.is_empty() {
            lines
        } else {
            call.operands.through(lines)
        };
        builder.log.budget.spend_steps(STEPS_PER_METADATA_BLOCK);
        builder.log.budget.spend_scanning(body);
        // llvm-mc reads the blanks before the closing directive as YAML too.
        let end = if metadata::is_copied(schema) {
            body.end()
        } else {
            skip_blanks(call.text.bytes, body.end())
        };
        let yaml = metadata::without_comments(&call.text.bytes[body.start()..end]);
        let mut document = Document::parse(schema, &yaml, builder.setup().release);
        builder.target.learn(Claims {
            likely_version: document.version(),
            ..Claims::default()
        })?;

        let report = |mistake: Mistake| {
            call.text
                .report(mistake.relocate(|at| at.shifted(body.start())))
        };
        let objection = document.take_objection();
        if builder.setup().is_strict {
            objection.into_iter().for_each(report);
        } else {
            for mut mistake in objection
                .into_iter()
                .chain(document.accept_other_booleans())
            {
                mistake.message = format!(
                    "LLVM {} refuses this: {}",
                    builder.setup().release,
                    mistake.message
                );
                report(mistake.severity(Severity::Warning));
            }
        }
        let encoded = if builder.is_observed() {
            document.into_payload_and_tree()
        } else {
            document.into_payload().map(|payload| (payload, None))
        };
        let (note, tree) = match encoded {
            Ok((payload, _)) if schema == Schema::Pal => {
                self.pal = Some(Pal::Document(payload));
                return Ok(());
            }
            Ok((payload, tree)) => (Some(note::Kind::of(schema).with(payload)), tree),
            Err(mistakes) => {
                mistakes.into_iter().for_each(report);
                let read_again =
                    || Document::parse(schema, &yaml, builder.setup().release).into_tree();
                (None, builder.is_observed().then(read_again).flatten())
            }
        };
        let note = note.as_ref();
        if let Some(tree) = &tree {
            builder.tell(Event::Metadata {
                schema,
                note,
                call,
                body,
                tree,
            });
        }
        if let Some(note) = note {
            emit_note(builder, note, call.word)?;
        }
        Ok(())
    }

    /// `.amd_amdgpu_pal_metadata`
    pub fn pal_registers(&mut self, builder: &mut Builder<'_>, operands: Parsed<'_>) -> Handled {
        let call = operands.call;
        let count = operands.iter().len();
        if count == 0 || count % 2 == 1 {
            let message = format!("expected pairs of a key and a value, not {count} numbers");
            return Err(codes::SYNTAX.at(call.extent(), message).into());
        }
        let words: Vec<u32> = operands
            .iter()
            .map(|operand| word(builder, operand))
            .collect::<Handled<_>>()?;
        let Pal::Registers(registers) = self.pal.get_or_insert(Pal::Registers(BTreeMap::new()))
        else {
            let mistake = codes::CONFLICT.at(
                call.word,
                "this would replace the `.amdgpu_pal_metadata` above",
            );
            return Err(mistake.help("use one of the two forms").into());
        };
        let known = registers.len();
        for &[key, value] in words.as_chunks().0 {
            *registers.entry(key).or_default() |= value;
        }
        builder.log.budget.keep_records(registers.len() - known);
        Ok(())
    }

    /// Emits the PAL note, if there is one.
    pub fn finish(self, builder: &mut Builder<'_>) -> Result<(), Mistake> {
        let note = match self.pal {
            None => return Ok(()),
            Some(Pal::Document(payload)) => note::METADATA.with(payload),
            Some(Pal::Registers(registers)) => {
                let words = registers.into_iter().flat_map(<[u32; 2]>::from);
                note::PAL_REGISTERS.with(note::from_words(words))
            }
        };
        emit_note(builder, &note, Extent::default())
    }
}
