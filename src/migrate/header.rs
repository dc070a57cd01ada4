//! Reads each `.amd_kernel_code_t` block as it is written.

use super::amount::Amount;
use super::counts::Counts;
use super::naming::Name;
use super::outline::Item;
use super::{Port, Run};
use crate::diagnostic::codes;
use crate::source::Extent;
use crate::spec::{Action, Field, Key, Shape, header};
use crate::syntax::line::{Line, lines};
use crate::syntax::operands::Operands;
use crate::syntax::statement::Statement;
use crate::target::Setup;

pub(super) struct Header<'a> {
    pub item: &'a Item,
    pub name: Name<'a>,
    pub fields: Fields<'a>,
    pub counts: Counts,
    /// Symbols that keep a value for the metadata: what follows the kernel's name, and the value.
    pub saved: Vec<(&'static Key, Amount)>,
}

/// The lines of a block, and what they came to.
pub(super) struct Fields<'a> {
    pub rows: Vec<Row>,
    /// Empty if the block was not assembled.
    pub runs: Vec<Run<'a>>,
    /// By row of the spec: whether a value was ever too wide for it.
    was_cut: [bool; header::COUNT],
    /// By row of the spec: the last of `rows` that sets it.
    deciding: [Option<usize>; header::COUNT],
    old: &'a Setup,
}

pub(super) struct Row {
    /// `None` for a line of nothing but comments or blanks.
    pub entry: Option<Entry>,
    pub comment: Vec<u8>,
}

pub(super) struct Entry {
    pub field: &'static Field,
    pub at: Extent,
    pub value: Amount,
}

impl Fields<'_> {
    /// The entry that decides a field's value.
    pub fn entry(&self, field: &Field) -> Option<&Entry> {
        self.rows[self.deciding[field.index]?].entry.as_ref()
    }

    /// The line of the other field that has this one's counterpart, if each is given just once.
    pub fn twin_of(&self, field: &Field) -> Option<&Row> {
        let shares_counterpart = |entry: &Entry| {
            !field.counterparts.is_empty() && entry.field.counterparts == field.counterparts
        };
        let sharing: Vec<&Row> = self
            .rows
            .iter()
            .filter(|row| row.entry.as_ref().is_some_and(shares_counterpart))
            .take(3)
            .collect();
        let is_other = |row: &&Row| row.entry.as_ref().is_some_and(|entry| entry.field != field);
        <[&Row; 2]>::try_from(sharing)
            .ok()?
            .into_iter()
            .find(is_other)
    }

    /// The field's expression, cut to its width wherever the header would have cut it.
    pub fn amount(&self, field: &'static Field) -> Amount {
        let Some(Entry { value, .. }) = self.entry(field) else {
            return self.unwritten(field).into();
        };
        let is_cut = self.was_cut[field.index]
            || value
                .literal
                .is_some_and(|number| number as u64 > field.mask());
        if is_cut || (value.literal.is_none() && value.compares() && field.width < 32) {
            value.with("&", field.mask())
        } else {
            value.clone()
        }
    }

    /// The value of a field that has no line of its own, which an overlay may still have set.
    fn unwritten(&self, field: &'static Field) -> u64 {
        let assembled = self.runs.first().map(|run| run.kernel.launch.value(field));
        assembled.unwrap_or_else(|| self.old.target.default_of(field, self.old.release))
    }

    /// The bits that the field got each time, as far as is known.
    pub fn values(&self, field: &'static Field) -> Vec<u64> {
        match self.runs.is_empty() {
            true => self
                .amount(field)
                .literal
                .iter()
                .map(|number| *number as u64)
                .collect(),
            false => self
                .runs
                .iter()
                .map(|run| run.kernel.launch.value(field))
                .collect(),
        }
    }
}

impl<'a> Port<'a> {
    pub(super) fn read_headers(&mut self) -> Vec<Header<'a>> {
        let outline = self.outline;
        let blocks = outline
            .with_action(|action| matches!(action, Action::Header))
            .filter(|(_, item)| item.body.is_some());
        blocks
            .filter_map(|(index, item)| self.read_header(index, item))
            .collect()
    }

    fn read_header(&mut self, index: usize, item: &'a Item) -> Option<Header<'a>> {
        let (text, contents) = (&self.outline.text[..], item.contents());
        let (runs, mut was_cut) = (self.runs_at(item.word()), [false; header::COUNT]);
        for run in &runs {
            let mut is_cut = [false; header::COUNT];
            for setting in &run.origin.settings {
                is_cut[setting.field.index] = setting.value as u64 > setting.field.mask();
            }
            was_cut = std::array::from_fn(|index| was_cut[index] || is_cut[index]);
        }
        let mut fields = Fields {
            rows: Vec::new(),
            runs,
            was_cut,
            deciding: [None; header::COUNT],
            old: self.old(),
        };
        for line in lines(&text[..contents.end()], contents.start()) {
            let Some(entries) = read_entries(text, line) else {
                let finding = codes::CANNOT_MIGRATE.at(
                    line.code.into(),
                    "the port cannot tell which field this line sets",
                );
                self.findings.push(
                    finding
                        .help("write the field's name out, and pass only its value to the macro"),
                );
                return None;
            };
            let mut comment = [line.leading(text), line.trailing(text)]
                .join(&b' ')
                .trim_ascii()
                .to_vec();
            if entries.is_empty() && (line.start > contents.start() || !comment.is_empty()) {
                fields.rows.push(Row {
                    entry: None,
                    comment: std::mem::take(&mut comment),
                });
            }
            fields.rows.extend(entries.into_iter().map(|entry| Row {
                entry: Some(entry),
                comment: std::mem::take(&mut comment),
            }));
        }
        for (index, row) in fields.rows.iter().enumerate() {
            if let Some(entry) = &row.entry {
                fields.deciding[entry.field.index] = Some(index);
            }
        }
        let name = self.name_of(index, &fields.runs);
        if fields.runs.is_empty() {
            let outcome = if name.is_some() {
                "it is ported but not verified"
            } else {
                "its kernel is unknown and it is left as it is"
            };
            let finding = codes::NOT_COMPARED.at(
                item.word().into(),
                format!("this header is not assembled under these options, so {outcome}"),
            );
            self.findings.push(
                finding.help("`kdasm check` the port with the `--defsym` values that select it"),
            );
        }
        let name = name?;
        let counts = self.counts(item, &fields);
        Some(Header {
            item,
            name,
            fields,
            counts,
            saved: Vec::new(),
        })
    }
}

fn read_entries(text: &[u8], line: Line) -> Option<Vec<Entry>> {
    let entry = |name: Extent, value: Extent| {
        Some(Entry {
            field: header::find(&text[name])?,
            at: name.through(value),
            value: Amount::written(text, value),
        })
    };
    let mut operands = Operands::default();
    if operands
        .parse(Shape::HeaderEntries, text, line.code)
        .is_ok()
    {
        return operands
            .list
            .as_chunks()
            .0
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
