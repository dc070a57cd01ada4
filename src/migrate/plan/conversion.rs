//! The directives that stand for a header's fields, line for line.

use super::header::{Entry, Header, Row};
use super::processors::Processors;
use super::registers::Registers;
use super::survey::{Sighting, Survey};
use crate::diagnostic::{Finding, Findings, codes};
use crate::migrate::expression::Expression;
use crate::migrate::print::DescriptorLine;
use crate::spec::{Field, Kind, Port, Predefined, Release, descriptor, header};
use crate::syntax::expression::Binary;
use crate::text::abridged;

const DEFAULTS_COMMENT: &str =
    "// What the header left to its defaults, which are not a descriptor's:";
const CAPPED_COMMENT: &str =
    "// The header's granules as a count without the extra SGPRs, up to the most that is allowed:";

/// How many of the fields that go without loss are named.
const NAMED_IN_NOTE: usize = 4;

/// A directive and its value.
type Setting = (&'static Field, Expression);

pub(super) struct Conversion<'a> {
    pub survey: &'a Survey<'a>,
    pub header: &'a Header<'a>,
    pub processors: &'a Processors,
    pub registers: &'a Registers,
}

/// What becomes of a field that no directive stands for.
enum Fate {
    /// The descriptor or the metadata has it in another way.
    Covered,
    Unneeded,
    Lost(Box<Finding>),
}

/// Line by line, since a block comment in it may run over several.
fn commented_out(text: &[u8]) -> Vec<u8> {
    let lines = text.split(|byte| matches!(byte, b'\n' | b'\r'));
    let lines = lines
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty());
    let comments: Vec<_> = lines.map(|line| [b"// ", line].concat()).collect();
    comments.join(&b'\n')
}

impl Conversion<'_> {
    pub fn lines(&self, findings: &mut Findings) -> Vec<DescriptorLine> {
        let (mut lines, mut unneeded) = (Vec::new(), Vec::new());
        let mut follows_comment = false;
        for row in &self.header.rows {
            let Some(entry) = &row.entry else {
                follows_comment = !row.comment.is_empty();
                lines.push(DescriptorLine::comment(&row.comment));
                continue;
            };
            let has_comment = std::mem::take(&mut follows_comment) || !row.comment.is_empty();
            let mut is_lost = false;
            match self.fate(entry) {
                Fate::Covered => {}
                Fate::Unneeded => unneeded.push(format!("`{}`", entry.field.name)),
                Fate::Lost(finding) => {
                    is_lost = true;
                    findings.push(finding);
                }
            }
            lines.extend(self.lines_of(row, entry, has_comment, is_lost));
        }
        lines.extend(self.unwritten_lines());
        let sgprs = lines
            .iter()
            .position(|it| it.sets(descriptor::NEXT_FREE_SGPR));
        if let Some(index) = sgprs.filter(|_| self.registers.sgprs.is_capped) {
            lines.insert(index, DescriptorLine::comment(CAPPED_COMMENT.as_bytes()));
        }
        findings.extend(self.note_of(unneeded));
        lines
    }

    /// A line with a comment stays in some form, so that the comment keeps its subject.
    fn lines_of(
        &self,
        row: &Row,
        entry: &Entry,
        has_comment: bool,
        is_lost: bool,
    ) -> Vec<DescriptorLine> {
        let mut all = Vec::new();
        if self.is_deciding(entry) {
            all = self.settings_for(entry.field);
        }
        let mut settings = self.without_defaults(all.clone());
        if settings.is_empty() && has_comment && all.len() == 1 {
            settings = all;
        }
        if settings.is_empty() && (has_comment || is_lost) {
            let written = [self.survey.program.bytes(entry.at), b" ", &row.comment].concat();
            let remains = commented_out(&written);
            return vec![DescriptorLine::comment(remains.trim_ascii_end())];
        }
        let mut lines: Vec<_> = settings.into_iter().map(DescriptorLine::setting).collect();
        if let Some(first) = lines.first_mut() {
            first.comment = row.comment.clone();
        }
        lines
    }

    fn is_deciding(&self, entry: &Entry) -> bool {
        self.header.place(entry.field) == entry.at
    }

    fn unwritten_lines(&self) -> Vec<DescriptorLine> {
        let mut settings = Vec::new();
        for field in header::FIELDS
            .iter()
            .filter(|it| it.kind == Kind::Directive)
        {
            if self.header.entry(field).is_none() {
                settings.extend(self.without_defaults(self.settings_for(field)));
            }
        }
        let has_overlay = self
            .header
            .entries()
            .any(|it| it.field.kind == Kind::Overlay);
        let mut lines = Vec::new();
        if !settings.is_empty() && !has_overlay {
            lines.push(DescriptorLine::comment(DEFAULTS_COMMENT.as_bytes()));
        }
        lines.extend(settings.into_iter().map(DescriptorLine::setting));
        lines
    }

    /// The directives that stand for a field.
    fn settings_for(&self, field: &'static Field) -> Vec<Setting> {
        let Registers { vgprs, sgprs } = self.registers;
        let mut settings = if field == header::GRANULATED_WORKITEM_VGPR_COUNT {
            vec![(descriptor::NEXT_FREE_VGPR, vgprs.clone())]
        } else if field == header::GRANULATED_WAVEFRONT_SGPR_COUNT {
            vec![
                (descriptor::NEXT_FREE_SGPR, sgprs.next_free.clone()),
                (
                    descriptor::RESERVE_VCC,
                    u64::from(sgprs.reserves_vcc).into(),
                ),
                (
                    descriptor::RESERVE_FLAT_SCRATCH,
                    u64::from(sgprs.reserves_flat_scratch).into(),
                ),
            ]
        } else if field == header::USER_SGPR_COUNT {
            vec![(descriptor::USER_SGPR_COUNT, self.user_sgpr_count())]
        } else {
            self.parts_of(field)
        };
        settings.retain(|(directive, _)| self.processors.all_have(directive));
        settings
    }

    fn parts_of(&self, field: &'static Field) -> Vec<Setting> {
        match field.counterparts {
            [only] if only.kind == Kind::Input => Vec::new(),
            [only] => vec![(only, self.header.value(field))],
            parts => {
                let whole = self.header.written(field);
                let mut shift = 0;
                let part_for = |part: &&'static Field| {
                    let value = whole
                        .with(Binary::ShiftRight, shift)
                        .with(Binary::And, part.mask());
                    shift += part.width as u64;
                    (*part, value)
                };
                parts.iter().map(part_for).collect()
            }
        }
    }

    fn enabled_user_sgprs(&self) -> Expression {
        let (mut numbers, mut terms) = (0, Vec::new());
        for field in header::FIELDS.iter().filter(|field| field.user_sgprs > 0) {
            let term = self
                .header
                .value(field)
                .with(Binary::Multiply, field.user_sgprs);
            match term.number() {
                Some(number) => numbers += number,
                None => terms.push(term),
            }
        }
        let sum = terms
            .into_iter()
            .reduce(|sum, term| sum.combined(Binary::Add, &term));
        sum.unwrap_or(0.into()).plus(numbers)
    }

    /// A descriptor cannot count fewer than it enables. The count is raised only where that is
    /// known to be needed, since it moves the system SGPRs. Elsewhere LLVM refuses too low a one.
    fn user_sgpr_count(&self) -> Expression {
        let (count, enabled) = (
            self.header.value(header::USER_SGPR_COUNT),
            self.enabled_user_sgprs(),
        );
        let is_short = |seen: &Sighting<'_>| {
            let launch = seen.view.launch;
            launch.value(header::USER_SGPR_COUNT) < launch.enabled_user_sgprs()
        };
        let constant = |value| self.survey.constant(value, self.header.item);
        match (constant(&count), constant(&enabled)) {
            (Some(0), _) => enabled,
            (Some(own), Some(least)) if own >= least => count,
            (Some(_), Some(_)) => count.at_least(&enabled),
            _ if self.survey.sightings(self.header.item).iter().any(is_short) => {
                count.at_least(&enabled)
            }
            _ => count,
        }
    }

    pub fn report_user_sgprs(&self, findings: &mut Findings) {
        for seen in self.survey.sightings(self.header.item) {
            let count = seen.view.launch.value(header::USER_SGPR_COUNT);
            let enabled = seen.view.launch.enabled_user_sgprs();
            if count < enabled {
                let message = format!(
                    "`user_sgpr_count` is {count}, but {enabled} are enabled, so the port raises it"
                );
                let help = format!(
                    "the system SGPRs then start at s{enabled}; check that the code looks for them there"
                );
                let place = self.header.place(header::USER_SGPR_COUNT);
                findings.push(codes::VALUE_CHANGED.at(place.into(), message).help(help));
            }
        }
    }

    fn without_defaults(&self, mut settings: Vec<Setting>) -> Vec<Setting> {
        settings.retain(|(directive, value)| !self.is_default(directive, value));
        settings
    }

    /// Whether a descriptor has this value unasked, in every release that writes the new version.
    fn is_default(&self, directive: &Field, value: &Expression) -> bool {
        if directive == descriptor::USER_SGPR_COUNT {
            return value.is_same_as(&self.enabled_user_sgprs());
        }
        let target = self.processors.first();
        let mut releases = Release::all().filter(|release| release.writes(target.version));
        let is_default =
            |release| value.number() == Some(target.default_of(directive, release) as i64);
        !directive.required && !directive.follows_options() && releases.all(is_default)
    }

    fn fate(&self, entry: &Entry) -> Fate {
        let (field, old) = (entry.field, self.header.old);
        let is_ported = field
            .counterparts
            .iter()
            .any(|it| self.processors.all_have(it));
        let is_stored = field.releases.contains(old.release);
        if is_ported || !is_stored || field.kind == Kind::Overlay || !self.is_deciding(entry) {
            return Fate::Covered;
        }
        let is_harmless = |value: u64| {
            value == old.target.default_of(field, old.release)
                || field
                    .usual
                    .is_some_and(|usual| old.target.resolve(usual) == value)
        };
        let value = self.header.constant(field);
        let follows_processor = entry.value.symbols().is_some_and(|symbols| {
            !symbols.is_empty()
                && symbols
                    .iter()
                    .all(|name| Predefined::named(name.as_bytes()).is_some())
        });
        let matters = field.port == Port::Refuse || !field.counterparts.is_empty();
        if field.port == Port::Implied
            || value.is_some_and(is_harmless)
            || (follows_processor && !matters)
        {
            return Fate::Unneeded;
        }
        let setting = match value {
            Some(value) => format!("`{} = {}`", field.name, field.number(value)),
            None => format!("`{}`", field.name),
        };
        Fate::Lost(if matters {
            let message =
                format!("a descriptor cannot say {setting}, and the kernel depends on it");
            let help = format!("change the kernel to do without it first. {}", field.doc);
            codes::CANNOT_MIGRATE
                .at(entry.at.into(), message)
                .help(help)
        } else {
            let message = format!("{setting} has no counterpart, and is left out");
            codes::NO_COUNTERPART
                .at(entry.at.into(), message)
                .help(field.doc)
        })
    }

    fn note_of(&self, unneeded: Vec<String>) -> Option<Box<Finding>> {
        if unneeded.is_empty() {
            return None;
        }
        let fields = abridged(unneeded, NAMED_IN_NOTE, "more fields");
        let message = format!("a descriptor has no need of {fields}, at the values given");
        Some(codes::IGNORED.at(self.header.item.word().into(), message))
    }
}
