//! Writes lines out, and holds neighbours back until their `=` and comments can be aligned.

mod comments;
mod equals;

use self::comments::{Comment, CommentColumns};
use self::equals::{EqualsColumn, Name};
use super::habits::Habits;
use super::indentation::Blanks;
use super::spacing::Spaced;
use crate::source::{Extent, Source};
use crate::syntax::line::{Line, skip_blanks};

const TAB_STOP: usize = 8;

/// A line that waits for the end of its group.
struct Row {
    kind: Kind,
    line: Line,
    margin: Blanks,
    /// The name and the rest of an assignment, or all of other code and nothing, in `Page::code`.
    head: Extent,
    rest: Extent,
    /// In the source: the comment, with the blanks before it if those must stay.
    tail: Extent,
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

/// What neighbouring statements must share to be aligned.
#[derive(Clone, Copy, Default, PartialEq)]
struct Group {
    margin: Blanks,
    has_equals: bool,
}

pub(super) struct Page<'a> {
    source: &'a Source,
    out: Vec<u8>,
    group: Group,
    rows: Vec<Row>,
    code: Vec<u8>,
    equals: EqualsColumn,
    comments: CommentColumns,
    /// The source before the last row's comment, if the next row could continue that comment.
    before_comment: Option<Extent>,
}

impl<'a> Page<'a> {
    pub fn new(source: &'a Source, habits: Habits) -> Self {
        let mut out = Vec::with_capacity(source.text().len() * 5 / 4);
        out.extend(&source.text()[..source.text_start()]);
        Self {
            source,
            out,
            group: Group::default(),
            rows: Vec::new(),
            code: Vec::new(),
            equals: EqualsColumn::new(habits),
            comments: CommentColumns::new(habits),
            before_comment: None,
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.end_group();
        self.out
    }

    pub fn copy(&mut self, line: &Line) {
        self.end_group();
        self.out.extend(&self.source.text()[line.extent()]);
    }

    /// Takes a blank line too.
    pub fn add_comment(&mut self, line: &Line, margin: Blanks) {
        let text = self.source.text();
        let tail = comment(text, line);
        if tail.is_empty() {
            return self.add_blank(line);
        }
        let written_column = || advance(0, line.indentation(text));
        let kind = match self.before_comment {
            Some(above) if advance(0, &text[above]) == written_column() => Kind::Continuation,
            _ => Kind::Comment,
        };
        self.before_comment = match kind {
            Kind::Continuation => Some(Extent::new(line.start, tail.start())),
            _ => None,
        };
        self.rows.push(Row {
            kind,
            line: *line,
            margin,
            head: Extent::default(),
            rest: Extent::default(),
            tail,
        });
    }

    fn add_blank(&mut self, line: &Line) {
        self.end_group();
        let line_break = &self.source.text()[line.end..line.next];
        // With no blanks between them, the two line breaks would become one.
        if self.out.ends_with(b"\r") && line_break == b"\n" {
            return self.copy(line);
        }
        self.out.extend(line_break);
    }

    #[inline]
    pub fn add_statement(&mut self, line: &Line, margin: Blanks, spaced: Spaced<'_>) {
        let group = Group {
            margin,
            has_equals: spaced.equals.is_some(),
        };
        if group != self.group {
            self.end_group();
            self.group = group;
        }
        let is_bare = line.code.end() == line.end && !group.has_equals;
        if is_bare && self.rows.is_empty() {
            // It has nothing to align, and no line waits above it.
            self.indent(margin);
            self.out.extend(spaced.code);
            return self.end_line(line);
        }
        self.add_row(line, spaced);
    }

    fn add_row(&mut self, line: &Line, spaced: Spaced<'_>) {
        let text = self.source.text();
        let comment = comment(text, line);
        let has_comment = !comment.is_empty();
        let spans_lines =
            has_comment && memchr::memchr2(b'\n', b'\r', &text[line.start..line.end]).is_some();
        // How wide a tab is depends on the editor, so only the author can tell what lines up.
        let follows_tab = has_comment && text[line.code.end()..comment.start()].contains(&b'\t');
        // Some people end a statement with `;`, as in C.
        let is_terminator = &text[line.code.end()..line.end] == b";";
        let is_fixed = spaced.keeps_tail || spans_lines || follows_tab || is_terminator;
        let (kind, tail) = if is_fixed {
            (Kind::FixedStatement, Extent::new(line.code.end(), line.end))
        } else {
            (Kind::Statement, comment)
        };
        self.before_comment =
            (has_comment && !spans_lines).then(|| Extent::new(line.start, comment.start()));

        let start = self.code.len();
        self.code.extend(spaced.code);
        let head_length = spaced
            .equals
            .map_or(spaced.code.len(), |equals| equals.name_end);
        let head = Extent::new(start, start + head_length);
        if let Some(equals) = spaced.equals {
            let margin = width(self.group.margin);
            self.equals.names.push(Name {
                width: advance(margin, &spaced.code[..head_length]) - margin,
                written_padding: equals.written_padding,
                is_in_table: equals.is_in_table,
                padding: 0,
            });
        }
        self.rows.push(Row {
            kind,
            line: *line,
            margin: self.group.margin,
            head,
            rest: Extent::new(head.end(), self.code.len()),
            tail,
        });
    }

    #[inline]
    fn end_group(&mut self) {
        self.before_comment = None;
        if self.rows.is_empty() {
            return;
        }
        let mut rows = std::mem::take(&mut self.rows);
        self.equals.align();
        self.align_comments(&rows);
        self.write(&rows);
        rows.clear();
        self.rows = rows;
        self.code.clear();
        self.equals.names.clear();
        self.comments.list.clear();
    }

    fn align_comments(&mut self, rows: &[Row]) {
        let text = self.source.text();
        let margin = width(self.group.margin);
        let statements = rows.iter().filter(|row| row.is_statement());
        for (index, row) in statements.enumerate() {
            if row.kind == Kind::Statement && !row.tail.is_empty() {
                let written = &text[skip_blanks(text, row.line.start)..row.tail.start()];
                let code_end = self.code_end(row, self.equals.padding(index));
                let gap = row.tail.start() - row.line.code.end();
                self.comments
                    .list
                    .push(Comment::new(code_end, advance(margin, written), gap));
            }
        }
        self.comments.align(margin);
    }

    fn write(&mut self, rows: &[Row]) {
        let text = self.source.text();
        let mut statements = 0;
        let mut comments = 0;
        // Where the last trailing comment went.
        let mut comment_column = 0;
        for row in rows {
            let padding = self.equals.padding(statements);
            statements += usize::from(row.is_statement());
            match row.kind {
                Kind::Comment => self.indent(row.margin),
                Kind::Continuation => self.indent_continuation(&row.line, comment_column),
                Kind::Statement if row.tail.is_empty() => self.write_code(row, padding),
                Kind::Statement => {
                    let comment = self.comments.list[comments];
                    comments += 1;
                    comment_column = comment.column;
                    self.write_code(row, padding);
                    self.pad(b' ', comment.column - comment.code_end);
                }
                Kind::FixedStatement => {
                    let blanks = &text[row.tail.start()..skip_blanks(text, row.tail.start())];
                    comment_column = advance(self.code_end(row, padding), blanks);
                    self.write_code(row, padding);
                }
            }
            self.out.extend(&text[row.tail]);
            self.end_line(&row.line);
        }
    }

    fn code_end(&self, row: &Row, padding: usize) -> usize {
        let code = &self.code[..];
        let head_end = advance(width(row.margin), &code[row.head]);
        advance(head_end + padding, &code[row.rest])
    }

    fn write_code(&mut self, row: &Row, padding: usize) {
        self.indent(row.margin);
        self.out.extend(&self.code.as_slice()[row.head]);
        self.pad(b' ', padding);
        self.out.extend(&self.code.as_slice()[row.rest]);
    }

    /// Tabs that still reach the column stay.
    fn indent_continuation(&mut self, line: &Line, column: usize) {
        let written = line.indentation(self.source.text());
        if advance(0, written) == column {
            self.out.extend(written);
        } else {
            self.pad(b' ', column);
        }
    }

    #[inline]
    fn indent(&mut self, margin: Blanks) {
        self.pad(b'\t', margin.tabs.into());
        self.pad(b' ', margin.spaces.into());
    }

    #[inline]
    fn pad(&mut self, blank: u8, count: usize) {
        self.out.resize(self.out.len() + count, blank);
    }

    #[inline]
    fn end_line(&mut self, line: &Line) {
        match &self.source.text()[line.end..line.next] {
            [] => self.out.extend(self.source.line_break()),
            [byte] => self.out.push(*byte),
            line_break => self.out.extend(line_break),
        }
    }
}

impl Row {
    fn is_statement(&self) -> bool {
        matches!(self.kind, Kind::Statement | Kind::FixedStatement)
    }
}

/// The comments after the line's code, without the blanks around them.
fn comment(text: &[u8], line: &Line) -> Extent {
    let start = skip_blanks(text, line.code.end());
    Extent::new(start, start + line.trailing(text).len())
}

/// The column at which a line with this margin is shown to start.
fn width(margin: Blanks) -> usize {
    usize::from(margin.tabs) * TAB_STOP + usize::from(margin.spaces)
}

/// The column after `text`, which starts at `column`.
fn advance(column: usize, text: &[u8]) -> usize {
    // With no early exit, this compiles to vector instructions.
    let is_printable = |so_far, byte| so_far & (b' '..=b'~').contains(byte);
    if text.iter().fold(true, is_printable) {
        return column + text.len();
    }
    text.iter().fold(column, |column, byte| match byte {
        b'\t' => (column + 1).next_multiple_of(TAB_STOP),
        // The later bytes of a UTF-8 character.
        0x80..=0xbf => column,
        _ => column + 1,
    })
}
