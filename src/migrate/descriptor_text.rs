//! Writes the `.amdhsa_kernel` block that takes a header's place, line for line.

use super::Port;
use super::amount::Amount;
use super::header::{Entry, Header};
use super::naming::{CARRIER_MACRO, DESCRIPTOR_MACRO, NAME_PARAMETER, Name};
use super::outline::Item;
use crate::diagnostic::codes;
use crate::spec::{self, Action, Field, Key, Kind, PREDEFINED, Release, descriptor, header};
use crate::text::listed;

const ALIGN_CODE: &str = ".p2align 8";
const DEFAULTS_COMMENT: &str =
    "// What the header left to its defaults, which are not a descriptor's:";

/// How many of the fields that go without loss are named.
const NAMED_IN_NOTE: usize = 4;

/// The lines between `.amdhsa_kernel` and its end, each with its comment.
type Lines = Vec<(String, Vec<u8>)>;

fn directive(field: &Field, value: &Amount) -> String {
    format!("{}{} {}", descriptor::PREFIX, field.name, value.text)
}

/// The symbol in which a header saves a value for its metadata.
pub(super) fn saved_symbol(kernel: &str, key: &Key) -> String {
    let separator = if kernel.contains('\\') && !kernel.ends_with("\\()") {
        "\\()"
    } else {
        ""
    };
    format!(".L{kernel}{separator}{key}")
}

impl<'a> Port<'a> {
    pub(super) fn write_descriptor(&mut self, header: &Header<'a>) {
        let (outline, item) = (self.outline, header.item);
        let name = self.spelling_of(&header.name);
        let mut lines: Vec<Vec<u8>> = Vec::new();
        let mut add = |line: String| lines.push(line.into_bytes());
        self.attributes_for(header, &name)
            .into_iter()
            .for_each(&mut add);
        header.saved.iter().for_each(|(key, value)| {
            add(format!(".set {}, {}", saved_symbol(&name, key), value.text))
        });
        [
            ".pushsection .rodata".to_owned(),
            ".p2align 6".to_owned(),
            format!(".amdhsa_kernel {name}"),
        ]
        .into_iter()
        .for_each(add);
        let step = self.indentation_step(header);
        lines.extend(lay_out(self.entries(header), &step));
        lines.extend([".end_amdhsa_kernel", ".popsection"].map(Vec::from));
        if matches!(header.name, Name::Carried) {
            lines
                .iter_mut()
                .filter(|line| !line.is_empty())
                .for_each(|line| drop(line.splice(..0, step.bytes())));
            lines.insert(
                0,
                format!(".macro {DESCRIPTOR_MACRO} {NAME_PARAMETER}").into_bytes(),
            );
            let after = [
                ".endm".to_owned(),
                CARRIER_MACRO.to_owned(),
                format!(".purgem {CARRIER_MACRO}"),
                format!(".purgem {DESCRIPTOR_MACRO}"),
            ];
            lines.extend(after.map(String::into_bytes));
        }

        match header.name {
            // The descriptor goes first, so that the label stands directly on its code.
            Name::Label(label, true) if label.line.code.start() == label.code.start() => {
                let is_preparation = |item: &&Item| {
                    matches!(
                        item.action(),
                        Some(Action::Align(..) | Action::KernelSymbol | Action::Type)
                    )
                };
                let preparations = outline
                    .before(label)
                    .take_while(is_preparation)
                    .take_while(|item| item.code == item.line.code);
                let first = preparations
                    .take_while(|item| item.scope == label.scope)
                    .last()
                    .unwrap_or(label);
                lines.push(Vec::new());
                self.edits.push(outline.insert_before(first, &lines));
                self.edits.push(outline.replace(item, &[""; 0]));
            }
            _ => self.edits.push(outline.replace(item, &lines)),
        }
        self.edits.extend(
            self.unaligned_labels(header)
                .into_iter()
                .map(|label| outline.insert_before(label, &[ALIGN_CODE])),
        );
    }

    /// How much further in than its directive the author put a header's fields.
    fn indentation_step(&self, header: &Header<'_>) -> String {
        let first = header.fields.rows.iter().find_map(|row| row.entry.as_ref());
        let before = first
            .map(|entry| &self.outline.text[..entry.at.start()])
            .unwrap_or_default();
        let blanks = &before[before.len()
            - before
                .iter()
                .rev()
                .take_while(|byte| matches!(byte, b' ' | b'\t'))
                .count()..];
        let step = blanks
            .strip_prefix(self.outline.indentation(header.item).as_bytes())
            .filter(|step| step.len() > 1 || *step == b"\t");
        String::from_utf8_lossy(step.unwrap_or(b"    ")).into_owned()
    }

    fn entries(&mut self, header: &Header<'a>) -> Lines {
        let (mut lines, mut unneeded) = (Lines::new(), Vec::new());
        for row in &header.fields.rows {
            let Some(entry) = &row.entry else {
                lines.push((String::new(), row.comment.clone()));
                continue;
            };
            let is_last = header
                .fields
                .entry(entry.field)
                .is_some_and(|last| last.at == entry.at);
            let directives = if is_last {
                self.directives_for(header, entry.field)
            } else {
                Vec::new()
            };
            let is_lost =
                is_last && directives.is_empty() && self.report_loss(header, entry, &mut unneeded);
            // Two counts become one directive, which takes the comment of either.
            let twin = is_last
                .then(|| header.fields.twin_of(entry.field))
                .flatten();
            let gives_comment =
                directives.is_empty() && twin.is_some_and(|twin| twin.comment.is_empty());
            if directives.is_empty() && (is_lost || !(row.comment.is_empty() || gives_comment)) {
                let remains = [b"// ", self.outline.bytes(entry.at), b" ", &row.comment].concat();
                lines.push((String::new(), remains.trim_ascii_end().to_vec()));
            }
            let comment = twin
                .filter(|_| row.comment.is_empty())
                .unwrap_or(row)
                .comment
                .clone();
            lines.extend(
                directives
                    .into_iter()
                    .zip(std::iter::once(comment).chain(std::iter::repeat(Vec::new()))),
            );
        }
        let unwritten = header::FIELDS
            .iter()
            .filter(|field| field.kind == Kind::Directive && header.fields.entry(field).is_none());
        let added: Vec<String> = unwritten
            .flat_map(|field| self.directives_for(header, field))
            .collect();
        lines.extend((!added.is_empty()).then(|| (String::new(), DEFAULTS_COMMENT.into())));
        lines.extend(added.into_iter().map(|line| (line, Vec::new())));
        if !unneeded.is_empty() {
            if unneeded.len() > NAMED_IN_NOTE + 1 {
                let others = unneeded.split_off(NAMED_IN_NOTE).len();
                unneeded.push(format!("{others} more fields"));
            }
            let message = format!(
                "a descriptor has no need of {}, at the values given",
                listed(unneeded)
            );
            self.findings
                .push(codes::IGNORED.at(header.item.word().into(), message));
        }
        lines
    }

    /// What stands for a field. One that has no line gets only what differs from the new default.
    fn directives_for(&mut self, header: &Header<'a>, field: &'static Field) -> Vec<String> {
        let (counts, processor) = (&header.counts, self.new.target.processor);
        match field.counterparts.first() {
            _ if field == counts.vgprs.from => {
                return vec![directive(descriptor::NEXT_FREE_VGPR, &counts.vgprs.amount)];
            }
            _ if field == counts.sgprs.from => {
                let no_flat_scratch = (!counts.reserves_flat_scratch)
                    .then(|| directive(descriptor::RESERVE_FLAT_SCRATCH, &0.into()));
                return [directive(
                    descriptor::NEXT_FREE_SGPR,
                    &counts.next_free_sgpr,
                )]
                .into_iter()
                .chain(no_flat_scratch)
                .collect();
            }
            _ if field == header::USER_SGPR_COUNT => {
                return self.user_sgpr_count(header).into_iter().collect();
            }
            Some(counterpart) if counterpart.kind == Kind::Directive => {}
            _ => return Vec::new(),
        }
        let (whole, is_written) = (
            header.fields.amount(field),
            header.fields.entry(field).is_some(),
        );
        let is_split = field.counterparts.len() > 1;
        let mut shift = 0;
        let parts = field.counterparts.iter().filter_map(|counterpart| {
            let part = if is_split {
                whole.with(">>", shift).with("&", counterpart.mask())
            } else {
                whole.clone()
            };
            shift += counterpart.width as u64;
            // A field of many flags is written out only where one of them is, or may be, set.
            let is_wanted = (is_written && !(is_split && counterpart.width == 1))
                || !self.is_every_default(counterpart, &part);
            (is_wanted && counterpart.is_on(processor)).then(|| directive(counterpart, &part))
        });
        parts.collect()
    }

    /// Whether every release that writes the new version gives a descriptor this value unasked.
    fn is_every_default(&self, field: &Field, value: &Amount) -> bool {
        let releases = Release::all().filter(|release| release.writes(self.new.target.version));
        releases
            .into_iter()
            .all(|release| value.literal == Some(self.new.target.default_of(field, release) as i64))
    }

    fn user_sgpr_count(&mut self, header: &Header<'a>) -> Option<String> {
        let fields = &header.fields;
        let entry = fields.entry(header::USER_SGPR_COUNT);
        let declared = fields.values(header::USER_SGPR_COUNT);
        let mut enabled = vec![0; declared.len()];
        for field in header::FIELDS.iter().filter(|field| field.user_sgprs > 0) {
            enabled
                .iter_mut()
                .zip(fields.values(field))
                .for_each(|(sum, bit)| *sum += field.user_sgprs * bit);
        }
        let counts = declared.into_iter().zip(enabled);
        let Some((count, enabled)) = counts.clone().find(|(count, enabled)| count < enabled) else {
            let is_needed =
                entry.is_some() || counts.into_iter().any(|(count, enabled)| count != enabled);
            return is_needed.then(|| {
                directive(
                    descriptor::USER_SGPR_COUNT,
                    &fields.amount(header::USER_SGPR_COUNT),
                )
            });
        };
        let place = entry.map_or(header.item.word(), |entry| entry.at);
        let finding = codes::VALUE_CHANGED.at(
            place.into(),
            format!(
                "`user_sgpr_count` is {count}, but {enabled} are enabled, so the port raises it"
            ),
        );
        self.findings.push(finding.help(format!(
            "the system SGPRs then start at s{enabled}; check that the code looks for them there"
        )));
        None
    }

    /// Says what becomes of an entry that has no directive, and returns whether anything is lost.
    fn report_loss(
        &mut self,
        header: &Header<'a>,
        entry: &Entry,
        unneeded: &mut Vec<String>,
    ) -> bool {
        let (field, target) = (entry.field, self.old().target);
        let is_predefined = |name: &str| PREDEFINED.iter().any(|row| row.modern == Some(name));
        let can_vary = entry.value.has_parameter() || !entry.value.symbols().all(is_predefined);
        let is_stored = field.releases.contains(self.old().release);
        if field.kind == Kind::Overlay {
            return self.report_overlay(header, entry);
        }
        if !is_stored
            || field
                .counterparts
                .iter()
                .any(|counterpart| counterpart.is_on(target.processor))
        {
            return false;
        }
        let harmless = [
            Some(target.default_of(field, self.old().release)),
            field.usual.map(|preset| target.resolve(preset)),
        ];
        let notable =
            header.fields.values(field).into_iter().find(|value| {
                !harmless.contains(&Some(*value)) && field.port != spec::Port::Implied
            });
        let name = field.name;
        self.findings.push(match notable {
            Some(value) if field.port == spec::Port::Refuse || !field.counterparts.is_empty() => {
                codes::CANNOT_MIGRATE
                    .at(
                        entry.at.into(),
                        format!("a descriptor cannot say `{name} = {value}`, and the kernel depends on it"),
                    )
                    .help(format!("change the kernel to do without it first. {}", field.doc))
            }
            Some(value) => codes::NO_COUNTERPART
                .at(
                    entry.at.into(),
                    format!("`{name} = {}` has no counterpart, and is left out", field.number(value)),
                )
                .help(field.doc),
            None if can_vary && field.port != spec::Port::Implied => codes::NO_COUNTERPART.at(
                entry.at.into(),
                format!("`{name}` has no counterpart, and is left out whatever its expression comes to"),
            ),
            None => {
                unneeded.push(format!("`{name}`"));
                return false;
            }
        });
        true
    }

    /// The fields under an overlay are ported one by one, with the values that they got.
    fn report_overlay(&mut self, header: &Header<'a>, entry: &Entry) -> bool {
        let code = if entry.value.literal.is_some() && !header.fields.runs.is_empty() {
            codes::VALUE_CHANGED
        } else {
            codes::CANNOT_MIGRATE
        };
        let finding = code.at(
            entry.at.into(),
            format!(
                "`{}` has no counterpart, so only a plain number can be split into its fields",
                entry.field.name
            ),
        );
        self.findings.push(finding);
        true
    }
}

/// Indents the lines, and lines up the comments that follow directives.
fn lay_out(lines: Lines, step: &str) -> impl Iterator<Item = Vec<u8>> {
    let width = lines
        .iter()
        .filter(|(_, comment)| !comment.is_empty())
        .map(|(code, _)| code.len().min(72))
        .max()
        .unwrap_or(0);
    lines.into_iter().map(
        move |(code, comment)| match (code.is_empty(), comment.is_empty()) {
            (true, true) => Vec::new(),
            (true, false) => [step.as_bytes(), &comment].concat(),
            (false, true) => format!("{step}{code}").into_bytes(),
            (false, false) => [format!("{step}{code:width$} ").as_bytes(), &comment].concat(),
        },
    )
}
