//! Indents lines, and aligns the `=` and the trailing comments of neighbours.

use super::spacing::Spaced;
use crate::source::{Extent, Source};
use crate::syntax::line::{Line, skip_blanks};

const LEVEL_WIDTH: usize = 4;
const TAB_STOP: usize = 8;
/// A longer name, or longer code, does not push the `=` or the comments of its neighbours out.
const WIDEST_ALIGNED_NAME: usize = 48;
const WIDEST_ALIGNED_CODE: usize = 72;

/// A line that waits for the end of its paragraph.
struct Row {
    kind: Kind,
    level: usize,
    /// Neighbours with the same level, that all have an `=` or all lack one, are aligned.
    group: (usize, bool),
    /// The name and the rest of an assignment, or all of other code and nothing, in `Page::code`.
    head: Extent,
    rest: Extent,
    /// In the source: the comment, with the blanks before it if those must stay.
    tail: Extent,
    line_break: Extent,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Statement,
    /// Its tail follows the code with no padding.
    FixedStatement,
    Comment,
    /// A comment that was written right under a trailing one, and stays there.
    Continuation,
}

pub(super) struct Page<'a> {
    source: &'a Source,
    out: Vec<u8>,
    rows: Vec<Row>,
    code: Vec<u8>,
    /// The source before the last row's comment, if the next row could continue that comment.
    before_comment: Option<Extent>,
}

impl<'a> Page<'a> {
    pub fn new(source: &'a Source) -> Self {
        let mut out = Vec::with_capacity(source.text().len() * 5 / 4);
        out.extend(&source.text()[..source.text_start()]);
        Self {
            source,
            out,
            rows: Vec::new(),
            code: Vec::new(),
            before_comment: None,
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.end_paragraph();
        self.out
    }

    pub fn copy(&mut self, line: &Line) {
        self.end_paragraph();
        self.out.extend(&self.source.text()[line.extent()]);
    }

    /// Takes a blank line too.
    pub fn add_comment(&mut self, line: &Line, level: usize) {
        let text = self.source.text();
        let tail = comment(text, line);
        if tail.is_empty() {
            self.end_paragraph();
            let line_break = &text[line.end..line.next];
            // With no blanks between them, the two line breaks would become one.
            let would_merge = self.out.ends_with(b"\r") && line_break == b"\n";
            return self.out.extend(if would_merge {
                &text[line.extent()]
            } else {
                line_break
            });
        }
        let before = Extent::new(line.start, tail.start());
        self.before_comment = self
            .before_comment
            .filter(|above| advance(0, &text[*above]) == advance(0, &text[before]));
        let kind = if self.before_comment.is_some() {
            Kind::Continuation
        } else {
            Kind::Comment
        };
        let (nothing, line_break) = (Extent::default(), Extent::new(line.end, line.next));
        self.rows.push(Row {
            kind,
            level,
            group: (level, false),
            head: nothing,
            rest: nothing,
            tail,
            line_break,
        });
    }

    pub fn add_statement(&mut self, line: &Line, level: usize, spaced: Spaced<'_>) {
        let group = (level, spaced.name_end.is_some());
        // Nothing above can change any more, so it need not wait.
        if self
            .rows
            .last()
            .is_some_and(|last| last.kind == Kind::Statement && last.group != group)
        {
            self.end_paragraph();
        }
        let text = self.source.text();
        let comment = comment(text, line);
        let spans_lines = !comment.is_empty()
            && memchr::memchr2(b'\n', b'\r', &text[line.start..line.end]).is_some();
        let (kind, tail) = match spaced.keeps_tail || spans_lines {
            true => (Kind::FixedStatement, Extent::new(line.code.end(), line.end)),
            false => (Kind::Statement, comment),
        };
        self.before_comment =
            (!comment.is_empty() && !spans_lines).then(|| Extent::new(line.start, comment.start()));
        let start = self.code.len();
        self.code.extend(spaced.code);
        let head = Extent::new(start, start + spaced.name_end.unwrap_or(spaced.code.len()));
        let (rest, line_break) = (
            Extent::new(head.end(), self.code.len()),
            Extent::new(line.end, line.next),
        );
        self.rows.push(Row {
            kind,
            level,
            group,
            head,
            rest,
            tail,
            line_break,
        });
    }

    fn end_paragraph(&mut self) {
        let mut rows = std::mem::take(&mut self.rows);
        // A comment goes with the statement below it, but stays inside a block that this closes.
        let mut below = None;
        for row in rows.iter_mut().rev() {
            match (row.kind, below) {
                (Kind::Statement | Kind::FixedStatement, _) => below = Some(row.group),
                (_, Some(group)) => (row.group, row.level) = (group, row.level.max(group.0)),
                (_, None) => {}
            }
        }
        let mut comment_column = 0;
        for group in rows.chunk_by(|a, b| a.group == b.group) {
            self.write_group(group, &mut comment_column);
        }
        rows.clear();
        self.rows = rows;
        self.code.clear();
        self.before_comment = None;
    }

    /// `comment_column` is where the last comment went.
    fn write_group(&mut self, rows: &[Row], comment_column: &mut usize) {
        let (text, code) = (self.source.text(), &self.code[..]);
        let margin = rows[0].group.0 * LEVEL_WIDTH;
        let head_end = |row: &Row| advance(margin, &code[row.head]);
        let names = rows.iter().filter(|row| !row.rest.is_empty()).map(head_end);
        let equals_column = names
            .filter(|&end| end <= margin + WIDEST_ALIGNED_NAME)
            .max()
            .unwrap_or(0);
        let code_end = |row: &Row| advance(head_end(row).max(equals_column), &code[row.rest]);
        let commented = rows
            .iter()
            .filter(|row| row.kind == Kind::Statement && !row.tail.is_empty());
        let widest = commented
            .map(code_end)
            .filter(|&end| end <= margin + WIDEST_ALIGNED_CODE)
            .max();

        let out = &mut self.out;
        for row in rows {
            pad(
                out,
                if row.kind == Kind::Continuation {
                    *comment_column
                } else {
                    row.level * LEVEL_WIDTH
                },
            );
            out.extend(&code[row.head]);
            if !row.rest.is_empty() {
                pad(out, equals_column.saturating_sub(head_end(row)));
                out.extend(&code[row.rest]);
            }
            match row.kind {
                _ if row.tail.is_empty() => {}
                Kind::Statement => {
                    let end = code_end(row);
                    *comment_column = end.max(widest.unwrap_or(0)) + 1;
                    pad(out, *comment_column - end);
                }
                Kind::FixedStatement => {
                    let blanks = &text[row.tail.start()..skip_blanks(text, row.tail.start())];
                    *comment_column = advance(code_end(row), blanks);
                }
                Kind::Comment | Kind::Continuation => {}
            }
            out.extend(&text[row.tail]);
            out.extend(if row.line_break.is_empty() {
                self.source.line_break()
            } else {
                &text[row.line_break]
            });
        }
    }
}

/// The comments after the line's code, without the blanks around them.
fn comment(text: &[u8], line: &Line) -> Extent {
    let start = skip_blanks(text, line.code.end());
    Extent::new(start, start + line.trailing(text).len())
}

fn pad(out: &mut Vec<u8>, spaces: usize) {
    out.resize(out.len() + spaces, b' ');
}

/// The column after `text`, which starts at `column`.
fn advance(column: usize, text: &[u8]) -> usize {
    if text.iter().fold(true, |is_plain, byte| {
        is_plain & (b' '..=b'~').contains(byte)
    }) {
        return column + text.len();
    }
    text.iter().fold(column, |column, byte| match byte {
        b'\t' => (column + 1).next_multiple_of(TAB_STOP),
        0x80..=0xbf => column,
        _ => column + 1,
    })
}
