//! An `.amd_kernel_code_t` block as it is written, and the value that each field gets from it.

use super::survey::Survey;
use crate::diagnostic::{Finding, codes};
use crate::migrate::expression::Expression;
use crate::migrate::program::Item;
use crate::source::Extent;
use crate::spec::{Behaviour, Field, Kind, Shape, header};
use crate::syntax::expression::Binary;
use crate::syntax::line::{Line, lines};
use crate::syntax::operands::Operands;
use crate::syntax::statement::Statement;
use crate::target::Setup;

/// A value for a field this wide is a count of bytes, which nobody means to be cut.
const WIDE_FIELD: usize = 16;

pub(super) struct Header<'a> {
    survey: &'a Survey<'a>,
    pub item: &'a Item,
    pub rows: Vec<Row>,
    pub old: &'a Setup,
}

pub(super) struct Row {
    /// `None` for a line of nothing but comments or blanks.
    pub entry: Option<Entry>,
    pub comment: Vec<u8>,
}

pub(super) struct Entry {
    pub field: &'static Field,
    pub at: Extent,
    pub value: Expression,
}

impl<'a> Header<'a> {
    pub fn read(survey: &'a Survey<'a>, item: &'a Item) -> Result<Self, Box<Finding>> {
        let (text, contents) = (&survey.program.text[..], item.contents());
        let mut rows = Vec::new();
        for line in lines(&text[..contents.end()], contents.start()) {
            let entries = read_entries(text, line).ok_or_else(|| unreadable(line))?;
            let comments = [line.leading(text), line.trailing(text)].join(&b' ');
            let mut comment = comments.trim_ascii().to_vec();
            let is_opening_line = line.start == contents.start();
            if entries.is_empty() && !(is_opening_line && comment.is_empty()) {
                rows.push(Row {
                    entry: None,
                    comment,
                });
                continue;
            }
            for entry in entries {
                let comment = std::mem::take(&mut comment);
                rows.push(Row {
                    entry: Some(entry),
                    comment,
                });
            }
        }
        let (old, _) = survey.setups_at(item);
        Ok(Self {
            survey,
            item,
            rows,
            old,
        })
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.rows.iter().filter_map(|row| row.entry.as_ref())
    }

    /// The last entry that names a field.
    pub fn entry(&self, field: &Field) -> Option<&Entry> {
        self.entries().rfind(|entry| entry.field == field)
    }

    /// The entry of a field, or else the directive.
    pub fn place(&self, field: &Field) -> Extent {
        self.entry(field).map_or(self.item.word(), |entry| entry.at)
    }

    /// The value of a field before it is cut to its width.
    pub fn written(&self, field: &Field) -> Expression {
        let overlay = header::COMPUTE_PGM_RESOURCE_REGISTERS;
        let is_under_overlay = overlay.bytes().contains(&field.bytes().start);
        let ors_repeats = is_under_overlay && self.old.release.has(Behaviour::RepeatedFieldsOr);
        let mut value: Option<Expression> = None;
        for entry in self.entries() {
            if entry.field == field {
                value = Some(match value {
                    Some(earlier) if ors_repeats => earlier.combined(Binary::Or, &entry.value),
                    _ => entry.value.clone(),
                });
            } else if entry.field.kind == Kind::Overlay && is_under_overlay {
                let shift = (field.first_bit - overlay.first_bit) as u64;
                value = Some(
                    entry
                        .value
                        .with(Binary::ShiftRight, shift)
                        .cut_to(field.mask()),
                );
            }
        }
        value.unwrap_or_else(|| self.old.target.default_of(field, self.old.release).into())
    }

    /// The value that the header stores.
    pub fn value(&self, field: &Field) -> Expression {
        let written = self.written(field);
        let fits = match self.survey.constant(&written, self.item) {
            Some(number) => number as u64 <= field.mask(),
            None => field.width >= WIDE_FIELD && !self.was_cut(field),
        };
        if fits {
            written
        } else {
            written.cut_to(field.mask())
        }
    }

    /// That value, if it is the same in every assembly.
    pub fn constant(&self, field: &Field) -> Option<u64> {
        let number = self.survey.constant(&self.written(field), self.item)?;
        Some(number as u64 & field.mask())
    }

    /// Whether a run has given the field a value that did not fit.
    pub fn was_cut(&self, field: &Field) -> bool {
        let sightings = self.survey.sightings(self.item).iter();
        let mut settings = sightings.filter_map(|seen| seen.view.origin?.setting(field));
        settings.any(|setting| setting.value as u64 > field.mask())
    }
}

fn unreadable(line: Line) -> Box<Finding> {
    codes::CANNOT_MIGRATE
        .at(
            line.code.into(),
            "the port cannot tell which field this line sets",
        )
        .help("write the field's name out, and pass only its value to the macro")
}

fn read_entries(text: &[u8], line: Line) -> Option<Vec<Entry>> {
    let entry = |name: Extent, value: Extent| {
        Some(Entry {
            field: header::find(&text[name])?,
            at: name.through(value),
            value: Expression::read(&text[value]),
        })
    };
    let mut operands = Operands::default();
    if operands
        .parse(Shape::HeaderEntries, text, line.code)
        .is_ok()
    {
        let (pairs, _) = operands.list.as_chunks();
        return pairs
            .iter()
            .map(|[name, value]| entry(name.at, value.at))
            .collect();
    }
    match Statement::read(text, line.code) {
        Statement::Empty => Some(Vec::new()),
        Statement::Assignment { name, value } => Some(vec![entry(name, value)?]),
        _ => None,
    }
}
