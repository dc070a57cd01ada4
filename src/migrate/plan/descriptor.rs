//! The descriptor that takes a header's place, and where it goes.

use super::Plan;
use super::conversion::Conversion;
use super::header::Header;
use super::processors::Processors;
use super::registers::{self, Registers};
use super::survey::Survey;
use super::symbols::{Naming, Symbols};
use crate::diagnostic::{Finding, Findings, codes};
use crate::migrate::expression::Expression;
use crate::migrate::print::Descriptor;
use crate::migrate::program::Item;
use crate::spec::{Action, Key, descriptor, header};
use crate::syntax::expression::Binary;

/// A header, and what it becomes.
pub(super) struct Kernel<'a> {
    pub item: &'a Item,
    pub naming: Naming<'a>,
    /// What the header has for each key that the metadata needs.
    pub properties: Vec<(&'static Key, Expression)>,
    pub descriptor: Descriptor,
}

impl<'a> Kernel<'a> {
    pub fn all(
        survey: &'a Survey<'a>,
        symbols: &Symbols<'a>,
        findings: &mut Findings,
    ) -> Vec<Self> {
        let mut kernels = Vec::new();
        for item in survey.program.blocks(|action| action == Action::Header) {
            match Self::of(survey, symbols, item, findings) {
                Ok(kernel) => kernels.push(kernel),
                Err(refusal) => findings.push(refusal),
            }
        }
        kernels
    }

    fn of(
        survey: &'a Survey<'a>,
        symbols: &Symbols<'a>,
        item: &'a Item,
        findings: &mut Findings,
    ) -> Result<Self, Box<Finding>> {
        let header = Header::read(survey, item)?;
        let naming = symbols.naming_of(item, findings)?;
        let processors = survey.processors_at(item);
        refuse_unified_registers(item, &processors)?;
        let registers = Registers::of(survey, &header, &processors);
        registers::report_plain_counts(survey, &header, findings);
        let conversion = Conversion {
            survey,
            header: &header,
            processors: &processors,
            registers: &registers,
        };
        conversion.report_user_sgprs(findings);
        let descriptor = Descriptor {
            lines: conversion.lines(findings),
            step: indentation_step(survey, &header),
            has_own_section: symbols.may_have_constants(item),
            ..symbols.descriptor_for(&naming, item)
        };
        Ok(Self {
            item,
            naming,
            properties: properties(&header, registers),
            descriptor,
        })
    }

    /// The descriptor goes before the label where it can, so that the label stands on its code.
    pub fn write(&self, survey: &Survey<'a>, symbols: &Symbols<'a>, plan: &mut Plan) {
        let (program, item) = (survey.program, self.item);
        let mut lines = self.descriptor.print();
        let is_adjacent = |label: &&Item| label.index + 1 == item.index && label.starts_its_line();
        let can_move = item.is_in_source_file() && program.own_lines(item).is_some();
        let (Some(label), true) = (self.naming.label.filter(is_adjacent), can_move) else {
            return plan.edits.push(program.replace(item, &lines));
        };
        lines.push(Vec::new());
        plan.edits
            .push(program.insert_before(symbols.start_of_entry(label), &lines));
        plan.edits.push(program.remove(item));
    }
}

fn refuse_unified_registers(header: &Item, processors: &Processors) -> Result<(), Box<Finding>> {
    let mut all = processors.iter();
    let Some(processor) = all.find(|it| descriptor::ACCUM_OFFSET.is_on(it)) else {
        return Ok(());
    };
    let message = format!(
        "a header does not say where the AGPRs start, and a descriptor for {} has to",
        processor.name
    );
    let finding = codes::CANNOT_MIGRATE.at(header.word().into(), message);
    Err(finding.help("port for gfx908, then name this processor and add `.amdhsa_accum_offset`"))
}

fn properties(header: &Header<'_>, registers: Registers) -> Vec<(&'static Key, Expression)> {
    let sizes = header::SEGMENT_SIZES;
    let sizes = sizes
        .into_iter()
        .filter_map(|field| Some((field.key?, header.value(field))));
    let alignment = header.value(header::KERNARG_SEGMENT_ALIGNMENT);
    let is_wave32 = header.value(header::ENABLE_WAVEFRONT_SIZE32);
    let others = [
        (
            Key::KERNARG_SEGMENT_ALIGN,
            Expression::from(1).combined(Binary::ShiftLeft, &alignment),
        ),
        (
            Key::WAVEFRONT_SIZE,
            Expression::from(64).combined(Binary::ShiftRight, &is_wave32),
        ),
        (Key::SGPR_COUNT, registers.sgprs.total),
        (Key::VGPR_COUNT, registers.vgprs),
    ];
    sizes.chain(others).collect()
}

/// How much further in than its directive the author put a header's fields.
fn indentation_step(survey: &Survey<'_>, header: &Header<'_>) -> String {
    let program = survey.program;
    let first = header.entries().next().map_or(0, |entry| entry.at.start());
    let before = &program.text[..first];
    let blanks = before
        .iter()
        .rev()
        .take_while(|byte| matches!(byte, b' ' | b'\t'));
    let blanks = String::from_utf8_lossy(&before[first - blanks.count()..]);
    match blanks.strip_prefix(&*program.indentation(header.item)) {
        Some(step) if step.len() > 1 || step == "\t" => step.to_owned(),
        _ => "    ".to_owned(),
    }
}
