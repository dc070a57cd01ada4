//! The statements of all files as written, whether or not they were assembled.

use std::borrow::Cow;

use crate::edit::Edit;
use crate::expand::Body;
use crate::source::{Extent, SourceMap};
use crate::spec::{Action, Directive};
use crate::syntax::line::Line;
use crate::syntax::statement::Statement;

pub(super) struct Outline<'a> {
    pub map: &'a SourceMap,
    /// The files end to end, as the map lays them out, so that any span indexes it.
    pub text: Vec<u8>,
    pub items: Vec<Item>,
}

pub(super) struct Item {
    pub line: Line,
    /// A label is an item of its own, so this can be less than the line's code.
    pub code: Extent,
    pub statement: Statement,
    pub directive: Option<&'static Directive>,
    /// Of a header, descriptor or metadata block. Its lines are not items.
    pub body: Option<Body>,
    /// Where the innermost macro definition or the file around it starts.
    pub scope: usize,
}

impl Item {
    pub fn action(&self) -> Option<Action> {
        self.directive.map(|directive| directive.action)
    }

    /// The label, the assigned symbol or the first word.
    pub fn word(&self) -> Extent {
        match self.statement {
            Statement::Label { name, .. }
            | Statement::Assignment { name, .. }
            | Statement::Command { word: name, .. } => name,
            Statement::Empty | Statement::Unreadable => {
                Extent::new(self.code.start(), self.code.start())
            }
        }
    }

    pub fn operands(&self) -> Extent {
        match self.statement {
            Statement::Assignment {
                value: operands, ..
            }
            | Statement::Command { operands, .. } => operands,
            _ => Extent::new(self.code.end(), self.code.end()),
        }
    }

    /// The lines of a block, with whatever follows the directive on its own line.
    pub fn contents(&self) -> Extent {
        Extent::new(
            self.word().end(),
            self.body
                .as_ref()
                .map_or(self.code.end(), |body| body.text.end()),
        )
    }

    /// From the directive to the one that closes its block.
    pub fn whole(&self) -> Extent {
        self.body
            .as_ref()
            .map_or(self.code, |body| self.code.through(body.closing.code))
    }
}

impl<'a> Outline<'a> {
    pub fn of(map: &'a SourceMap) -> Self {
        let mut outline = Self {
            map,
            text: Vec::with_capacity(map.size()),
            items: Vec::new(),
        };
        for (start, source) in map.files() {
            outline.text.extend(source.text());
            outline.read_file(*start, start + source.text_start());
            outline.text.push(b'\n');
        }
        outline
    }

    fn read_file(&mut self, file_start: usize, mut next: usize) {
        let (text, mut macros) = (&self.text[..], Vec::new());
        let (mut conditions, mut has_ended, mut has_unclosed_block) = (0usize, false, false);
        while next < text.len() && !has_ended {
            let line = Line::at(text, next);
            next = line.next;
            let mut rest = line.code;
            while !rest.is_empty() {
                let statement = Statement::read_unexpanded(text, rest);
                let (code, after) = match statement {
                    Statement::Label { name, rest } => (name, rest),
                    _ => (rest, Extent::default()),
                };
                let directive = statement.word(text).and_then(Directive::find);
                let block = directive
                    .filter(|row| row.is_amdgpu() && !row.closer.is_empty() && !has_unclosed_block);
                let body = block.and_then(|row| Body::find(text, next, row));
                has_unclosed_block |= block.is_some() && body.is_none();
                next = body.as_ref().map_or(next, |body| body.closing.next);
                self.items.push(Item {
                    line,
                    code,
                    statement,
                    directive,
                    body,
                    scope: *macros.last().unwrap_or(&file_start),
                });
                match directive.map(|row| row.action) {
                    Some(Action::Macro) => macros.push(line.next),
                    Some(Action::EndMacro) => drop(macros.pop()),
                    Some(Action::If(_)) => conditions += 1,
                    Some(Action::EndIf) => conditions = conditions.saturating_sub(1),
                    Some(Action::End) => has_ended = conditions == 0 && macros.is_empty(),
                    _ => {}
                }
                rest = after;
            }
        }
    }

    pub fn bytes(&self, extent: Extent) -> &[u8] {
        &self.text.as_slice()[extent]
    }

    /// Code has bytes outside ASCII only in strings and comments, which are never rewritten.
    pub fn spelling(&self, extent: Extent) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(extent))
    }

    pub fn with_action(
        &self,
        is_wanted: impl Fn(Action) -> bool,
    ) -> impl Iterator<Item = (usize, &Item)> {
        self.items
            .iter()
            .enumerate()
            .filter(move |(_, item)| item.action().is_some_and(&is_wanted))
    }

    /// The statement that holds this place.
    pub fn item_at(&self, offset: usize) -> Option<&Item> {
        self.items[..self
            .items
            .partition_point(|item| item.code.start() <= offset)]
            .last()
    }

    /// The statements before this one, nearest first.
    pub fn before(&self, item: &Item) -> impl Iterator<Item = &Item> {
        self.items[..self
            .items
            .partition_point(|other| other.code.start() < item.code.start())]
            .iter()
            .rev()
    }

    pub fn indentation(&self, item: &Item) -> Cow<'_, str> {
        String::from_utf8_lossy(item.line.indentation(&self.text))
    }

    /// Puts `lines` in the place of a statement or block. Comments around it stay.
    pub fn replace(&self, item: &Item, lines: &[impl AsRef<[u8]>]) -> Edit {
        let last_line = item.body.as_ref().map_or(item.line, |body| body.closing);
        let is_alone = item.code == item.line.code
            && item.line.leading(&self.text).is_empty()
            && last_line.trailing(&self.text).is_empty();
        if lines.is_empty() && is_alone {
            return Edit::replace(item.line.extent().through(last_line.extent()), "");
        }
        let text = self.indented(item, lines);
        Edit::replace(item.whole(), text.trim_ascii())
    }

    /// Puts `lines` before the line of a statement.
    pub fn insert_before(&self, item: &Item, lines: &[impl AsRef<[u8]>]) -> Edit {
        Edit::insert(item.line.start, self.indented(item, lines))
    }

    /// Whole lines, at the depth of a statement. YAML takes no tabs, and goes where these two are.
    pub fn indented(&self, item: &Item, lines: &[impl AsRef<[u8]>]) -> Vec<u8> {
        let is_for_yaml = matches!(item.action(), Some(Action::Metadata(_) | Action::End));
        let indentation = self
            .indentation(item)
            .replace('\t', if is_for_yaml { "    " } else { "\t" });
        let indentation = indentation.as_bytes();
        let indent = |line: &[u8]| {
            [
                if line.is_empty() {
                    &[][..]
                } else {
                    indentation
                },
                line,
                b"\n",
            ]
            .concat()
        };
        lines
            .iter()
            .flat_map(|line| indent(line.as_ref()))
            .collect()
    }
}
