//! The labelled lines of a diagnostic, laid end to end as one source for miette.
//!
//! miette would scan a whole file for each label, knows one file per diagnostic, and prints what it
//! is given. These lines are short, harmless, and know where they came from.

use std::ops::Range;

use bstr::ByteSlice;
use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use super::Label;

/// Bytes of a long line that are shown, and how many of them come before the label.
const WINDOW: usize = 160;
const LEAD: usize = 60;

#[derive(Clone, Debug, Default)]
pub(super) struct Excerpts {
    lines: Vec<Line>,
    /// Each label, with its column in the file.
    labels: Vec<(LabeledSpan, usize)>,
}

#[derive(Clone, Debug)]
struct Line {
    file: String,
    number: usize,
    /// The part of the file that it shows.
    window: Range<usize>,
    text: String,
    /// Where it starts among the excerpts.
    offset: usize,
}

impl Excerpts {
    pub fn of<'a>(labels: impl Iterator<Item = &'a Label>) -> Self {
        let mut excerpts = Self::default();
        labels.for_each(|label| excerpts.add(label));
        excerpts
    }

    pub fn spans(&self) -> impl Iterator<Item = LabeledSpan> {
        self.labels.iter().map(|(span, _)| span.clone())
    }

    fn add(&mut self, label: &Label) {
        let text = label.source.text();
        let (number, whole) = label.source.line_at(label.range.start);
        let start = label.range.start.clamp(whole.start, whole.end);
        let window = window_around(start, &whole);
        let end = label.range.end.clamp(start, window.end);

        let lead = ellipsis(window.start > whole.start);
        let shown_up_to = |end: usize| lead.to_owned() + &harmless(&text[window.start..end]);
        let offset = self.place(Line {
            file: label.file_name(),
            number,
            text: shown_up_to(window.end) + ellipsis(window.end < whole.end) + "\n",
            window: window.clone(),
            offset: self.end(),
        });

        let span = offset + shown_up_to(start).len()..offset + shown_up_to(end).len();
        let remark = (!label.text.is_empty()).then(|| label.text.clone());
        let span = if self.labels.is_empty() {
            LabeledSpan::new_primary_with_span(remark, span)
        } else {
            LabeledSpan::new_with_span(remark, span)
        };
        let (_, column) = label.position();
        self.labels.push((span, column));
    }

    /// Where the line starts among the excerpts. Labels on one line share it.
    fn place(&mut self, line: Line) -> usize {
        let is_same = |known: &&Line| known.file == line.file && known.window == line.window;
        if let Some(known) = self.lines.iter().find(is_same) {
            return known.offset;
        }
        let offset = line.offset;
        self.lines.push(line);
        offset
    }

    /// Where the next line will start. The gap keeps the lines from touching.
    fn end(&self) -> usize {
        let last = self.lines.last();
        last.map_or(0, |line| line.offset + line.text.len() + 1)
    }
}

fn ellipsis(is_cut: bool) -> &'static str {
    if is_cut { "…" } else { "" }
}

fn window_around(place: usize, line: &Range<usize>) -> Range<usize> {
    let start = if place < line.start + WINDOW - LEAD || line.len() <= WINDOW {
        line.start
    } else {
        place - LEAD
    };
    start..line.end.min(start + WINDOW)
}

/// Replaces what could move the cursor, reorder the line or go unseen.
fn harmless(bytes: &[u8]) -> String {
    let is_safe = |character: char| {
        matches!(character, '\t' | ' '..='~') || character.escape_debug().len() == 1
    };
    bytes
        .chars()
        .map(|character| {
            if is_safe(character) {
                character
            } else {
                char::REPLACEMENT_CHARACTER
            }
        })
        .collect()
}

impl SourceCode for Excerpts {
    /// A span over two lines is refused, which keeps miette from joining their boxes.
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let holds = |line: &&Line| {
            line.offset <= span.offset()
                && span.offset() + span.len() < line.offset + line.text.len()
        };
        let line = self
            .lines
            .iter()
            .find(holds)
            .ok_or(MietteError::OutOfBounds)?;
        let label = self
            .labels
            .iter()
            .find(|(label, _)| label.offset() == span.offset());
        Ok(Box::new(MietteSpanContents::new_named(
            line.file.clone(),
            line.text.as_bytes(),
            (line.offset, line.text.len()).into(),
            line.number - 1,
            label.map_or(0, |(_, column)| column - 1),
            self.lines
                .iter()
                .map(|line| line.number)
                .max()
                .unwrap_or_default(),
        )))
    }
}
