//! `.amd_kernel_code_t`.

use super::Evaluator;
use super::dispatch::Call;
use super::value::Formula;
use crate::diagnostic::{Fault, Finding, Severity, codes};
use crate::model::Launch;
use crate::model::origin::Setting;
use crate::source::Extent;
use crate::spec::{Behaviour, Field, Kind, Release, Releases, Shape, header};
use crate::syntax::printed::PrintedEntry;
use crate::syntax::statement::{Statement, leading_name};

type Waiting = Vec<(usize, Formula)>;

impl Evaluator<'_> {
    pub(super) fn header(&mut self, call: Call<'_>, next: &mut usize) -> Result<(), Fault> {
        let mut waiting = Vec::new();
        self.block_lines(call, call.operands, next, |this, code| {
            this.header_line(call, code, &mut waiting)
        });
        let entries = std::mem::take(&mut self.entries);
        let launch = self.encode_header(if waiting.is_empty() { &entries } else { &[] });
        self.entries = entries;
        self.add_block(call, launch, None, waiting)
    }

    /// Takes lines for as long as they are what the release itself would print next.
    pub(super) fn printed_entries(&mut self, text: &[u8], next: &mut usize) {
        let release = self.setup.release;
        let later = &header::FIELDS[self.entries.last().map_or(0, |entry| entry.field.index + 1)..];
        for field in later
            .iter()
            .filter(|field| field.kind == Kind::Directive && field.releases.contains(release))
        {
            let Some(line) = PrintedEntry::at(text, *next, field.name_in(release)) else {
                break;
            };
            let (name, expression) = (self.span(line.name), self.span(line.expression));
            self.entries.push(Setting {
                field,
                name,
                expression,
                value: line.value,
            });
            self.usage.steps += 1;
            *next = line.next;
        }
    }

    fn header_line(
        &mut self,
        call: Call<'_>,
        code: Extent,
        waiting: &mut Waiting,
    ) -> Result<(), Fault> {
        let text = call.text;
        let statement = Statement::read(text, code);
        let name = match statement {
            Statement::Assignment { name, .. } => name,
            _ => leading_name(text, code),
        };
        // As in llvm-mc, the rest of an ignored field's line is not even read.
        let Some(field) = self.header_field(call, name.through(code), name)? else {
            return Ok(());
        };
        if let Statement::Assignment { value, .. } = statement
            && self.operands.parse(Shape::Expression, text, value).is_ok()
        {
            return self.add_entry(text, field, name, 0, waiting);
        }
        self.operands.parse(Shape::HeaderEntries, text, code)?;
        for index in (0..self.operands.list.len()).step_by(2) {
            let name = self.operands.list[index].at;
            if let Some(field) = self.header_field(call, name, name)? {
                self.add_entry(text, field, name, index + 1, waiting)?;
            }
        }
        Ok(())
    }

    /// `None` for a field that this release accepts and ignores.
    fn header_field(
        &mut self,
        call: Call<'_>,
        code: Extent,
        name: Extent,
    ) -> Result<Option<&'static Field>, Fault> {
        let Some(field) = header::find(&call.text[name]).filter(|field| field.is_settable()) else {
            let known = header::FIELDS
                .iter()
                .filter(|field| field.kind == Kind::Directive)
                .flat_map(Field::names);
            return Err(self.unknown_field(call, code, known, ""));
        };
        let release = self.setup.release;
        if let Some(minor) = field
            .last_version
            .filter(|_| !field.releases.contains(release))
        {
            let message = format!(
                "`{}` is ignored: its bytes are reserved after header version 1.{minor}",
                field.name
            );
            self.report(codes::IGNORED.at(name, message).help(format!(
                "remove the line, or pass `--llvm {}` to store it",
                field.releases.last
            )));
            return Ok(None);
        }
        let is_too_new = !release.has(Behaviour::CurrentFieldNames)
            && field.name_in(release).as_bytes() != &call.text[name];
        let releases = if is_too_new {
            Releases {
                last: Release::LATEST,
                ..Behaviour::CurrentFieldNames.releases()
            }
        } else {
            field.releases
        };
        self.require_release(
            name,
            || format!("`{}`", crate::text::shown(&call.text[name])),
            releases,
        )?;
        Ok(Some(field))
    }

    pub(super) fn encode_header(&mut self, entries: &[Setting]) -> Launch {
        let mut launch = self
            .default_header
            .get_or_insert_with(|| Launch::default_header(self.setup.target, self.setup.release))
            .clone();
        let ors_repeats = self.setup.release.has(Behaviour::RepeatedFieldsOr);
        for entry in entries {
            let field = entry.field;
            let bits = entry.value as u64 & field.mask();
            if let Some(finding) = self
                .header_refusal(entry, bits)
                .or_else(|| self.truncation(entry, bits))
            {
                self.record(finding);
            }
            let is_resource_bit = field.width < 64
                && header::COMPUTE_PGM_RESOURCE_REGISTERS
                    .bytes()
                    .contains(&field.bytes().start);
            launch.write(
                field,
                if ors_repeats && is_resource_bit {
                    bits | launch.value(field)
                } else {
                    bits
                },
            );
        }
        launch
    }

    fn truncation(&self, entry: &Setting, bits: u64) -> Option<Box<Finding>> {
        let Setting { field, value, .. } = *entry;
        if field.fits(value) {
            return None;
        }
        let (name, most) = (field.name, field.mask());
        if field.checked
            && self.setup.is_strict
            && self.setup.release.has(Behaviour::HeaderRangesChecked)
        {
            return Some(codes::OUT_OF_RANGE.at(
                entry.expression,
                format!("`{name}` takes 0 to {most}, not {value}"),
            ));
        }
        let finding = codes::TRUNCATED_VALUE.at(
            entry.expression,
            format!(
                "{value} does not fit in `{name}`, so {} is stored",
                field.number(bits)
            ),
        );
        Some(finding.help(format!(
            "the field has {} bit{}, and holds at most {most}",
            field.width,
            if field.width == 1 { "" } else { "s" }
        )))
    }

    fn header_refusal(&self, entry: &Setting, bits: u64) -> Option<Box<Finding>> {
        let (field, target, release) = (entry.field, self.setup.target, self.setup.release);
        if bits != 0 && !field.is_on(target.processor) {
            let is_old_name =
                self.map.text(entry.name.written) == field.old_name.unwrap_or_default().as_bytes();
            let message = format!(
                "{} has no `{}`, so it must be 0",
                target.processor.name, field.name
            );
            let finding = codes::UNAVAILABLE
                .at(entry.span(), message)
                .help(format!("it is for {}", field.processors_in_words()));
            let gets_through = is_old_name && !release.has(Behaviour::FinalHeaderChecked);
            return Some(finding.severity(if gets_through {
                Severity::Warning
            } else {
                Severity::Error
            }));
        }
        let lanes = match bits {
            0 | 1 if field == header::ENABLE_WAVEFRONT_SIZE32 => 64 >> bits,
            5 | 6 if field == header::WAVEFRONT_SIZE => 1 << bits,
            _ => return None,
        };
        let is_chosen = self.setup.is_strict || self.claims.wave32.or(self.claims.wave64).is_some();
        let is_on = if lanes == 32 {
            target.wave32
        } else {
            target.wave64
        };
        if is_on
            || !release.has(Behaviour::WaveSizeChecked)
            || (target.processor.is_rdna() && !is_chosen)
        {
            return None;
        }
        let finding = codes::CONFLICT.at(
            entry.span(),
            format!(
                "this asks for waves of {lanes} lanes, but the target has {}",
                96 - lanes
            ),
        );
        let help = if target.processor.is_rdna() {
            format!("pass `-mattr=+wavefrontsize{lanes}`")
        } else {
            "only gfx10 and later have waves of 32".to_owned()
        };
        Some(finding.help(help).severity(if is_chosen {
            Severity::Error
        } else {
            Severity::Warning
        }))
    }
}
