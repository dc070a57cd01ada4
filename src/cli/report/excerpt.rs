//! The labelled lines of a diagnostic, laid end to end as one source for miette.
//!
//! miette would scan a whole file for each label, knows one file per diagnostic, and prints what it
//! is given. These lines are short, harmless, and know where they came from.

use std::ops::Range;

use bstr::ByteSlice;
use kdasm::Label;
use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use crate::console::shown;

/// Bytes of a long line that are shown, and how many of them come before the label.
const WINDOW: usize = 160;
const LEAD: usize = 60;

#[derive(Debug, Default)]
pub struct Excerpts {
    lines: Vec<Line>,
    /// Each label, with its column in the file.
    labels: Vec<(LabeledSpan, usize)>,
}

#[derive(Debug)]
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
        let (file, text) = (shown(label.source.path()), label.source.text());
        let (number, whole) = label.source.line_at(label.range.start);
        let start = label.range.start.clamp(whole.start, whole.end);
        let window = window_around(start, &whole);
        let ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
        let up_to = |end: usize| {
            ellipsis(window.start > whole.start).to_owned() + &harmless(&text[window.start..end])
        };
        let known = self
            .lines
            .iter()
            .find(|line| line.file == file && line.window == window);
        let offset = known.map(|line| line.offset).unwrap_or_else(|| {
            let offset = self
                .lines
                .last()
                .map_or(0, |line| line.offset + line.text.len() + 1);
            let text = up_to(window.end) + ellipsis(window.end < whole.end) + "\n";
            self.lines.push(Line {
                file,
                number,
                window: window.clone(),
                text,
                offset,
            });
            offset
        });
        let span = offset + up_to(start).len()
            ..offset + up_to(label.range.end.clamp(start, window.end)).len();
        let remark = Some(label.text.clone()).filter(|text| !text.is_empty());
        let new = if self.labels.is_empty() {
            LabeledSpan::new_primary_with_span
        } else {
            LabeledSpan::new_with_span
        };
        self.labels.push((new(remark, span), label.position().1));
    }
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
