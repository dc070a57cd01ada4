//! The statements of all files as written, whether or not they were assembled.

use std::borrow::Cow;

use crate::edit::Edit;
use crate::source::{Extent, SourceMap};
use crate::spec::{Action, Directive};
use crate::syntax::line::Line;
use crate::syntax::outline::{self, Body, Role};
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
        let end = self.body.map_or(self.code.end(), |body| body.text.end());
        Extent::new(self.word().end(), end)
    }

    /// From the directive to the one that closes its block.
    pub fn whole(&self) -> Extent {
        match self.body {
            Some(body) => self.code.through(body.closing.code),
            None => self.code,
        }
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

    /// Reads the last file of `text`, which may have a byte order mark before `text_start`.
    fn read_file(&mut self, file_start: usize, text_start: usize) {
        let mut file = outline::Outline::new(&self.text, text_start);
        while let Some(written) = file.next() {
            if matches!(written.role, Role::AfterEnd) {
                break;
            }
            let bare = |code, statement| Item {
                line: written.line,
                code,
                statement,
                directive: None,
                body: None,
                scope: written.macro_start.unwrap_or(file_start),
            };
            for (name, label) in written.labels(&self.text) {
                self.items.push(bare(name, label));
            }
            if !written.code.is_empty() {
                self.items.push(Item {
                    directive: written.directive(),
                    body: file.take_body(&written),
                    ..bare(written.code, written.statement)
                });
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
        let started = self
            .items
            .partition_point(|item| item.code.start() <= offset);
        self.items[..started].last()
    }

    /// The statements before this one, nearest first.
    pub fn before(&self, item: &Item) -> impl Iterator<Item = &Item> {
        let start = item.code.start();
        let earlier = self
            .items
            .partition_point(|other| other.code.start() < start);
        self.items[..earlier].iter().rev()
    }

    pub fn indentation(&self, item: &Item) -> Cow<'_, str> {
        String::from_utf8_lossy(item.line.indentation(&self.text))
    }

    /// Puts `lines` in the place of a statement or block. Comments around it stay.
    pub fn replace(&self, item: &Item, lines: &[impl AsRef<[u8]>]) -> Edit {
        let last_line = item.body.map_or(item.line, |body| body.closing);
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

    /// Whole lines, indented like a statement.
    pub fn indented(&self, item: &Item, lines: &[impl AsRef<[u8]>]) -> Vec<u8> {
        let mut indentation = self.indentation(item);
        // Metadata is written in place of the old metadata or before `.end`, and YAML takes no tabs.
        if matches!(item.action(), Some(Action::Metadata(_) | Action::End)) {
            indentation = indentation.replace('\t', "    ").into();
        }
        let mut text = Vec::new();
        for line in lines.iter().map(AsRef::as_ref) {
            if !line.is_empty() {
                text.extend(indentation.as_bytes());
            }
            text.extend(line);
            text.push(b'\n');
        }
        text
    }
}
