//! What stands at one place of a source, going by its text alone.

use crate::diagnostic::Label;
use crate::source::{Extent, Source};
use crate::spec::Directive;
use crate::syntax::outline::{Block, Item, Outline, Role};
use crate::syntax::statement::is_name_byte;

pub(super) struct Cursor<'a> {
    pub source: &'a Source,
    pub offset: usize,
    /// The name that touches the cursor. It may be empty.
    pub word: Extent,
    /// `None` on the empty last line.
    pub item: Option<Item>,
    /// The header, descriptor or metadata block around it.
    pub block: Option<OpenBlock>,
}

#[derive(Clone, Copy)]
pub(super) struct OpenBlock {
    pub kind: Block,
    pub opener: &'static Directive,
    /// Where its first line starts.
    pub body: usize,
}

impl<'a> Cursor<'a> {
    /// `None` past the end, and in a comment.
    pub fn at(source: &'a Source, offset: usize) -> Option<Self> {
        let text = source.text();
        let (before, after) = text.split_at_checked(offset)?;
        let in_name = |byte: &&u8| is_name_byte(**byte);
        let start = offset - before.iter().rev().take_while(in_name).count();
        let end = offset + after.iter().take_while(in_name).count();
        let mut cursor = Self {
            source,
            offset,
            word: Extent::new(start, end),
            item: None,
            block: None,
        };
        for item in Outline::new(text, source.text_start()) {
            if offset <= item.line.end {
                let is_in_comment = item.line.comment < offset;
                cursor.item = Some(item);
                return (!is_in_comment).then_some(cursor);
            }
            cursor.pass(item);
        }
        Some(cursor)
    }

    fn pass(&mut self, item: Item) {
        match item.role {
            Role::Closer(_) => self.block = None,
            Role::Directive(opener) => {
                let kind = Block::opened_by(opener);
                if let Some(kind @ (Block::Header | Block::Descriptor | Block::Metadata)) = kind {
                    let body = item.line.next;
                    self.block = Some(OpenBlock { kind, opener, body });
                }
            }
            _ => {}
        }
    }

    pub fn text(&self) -> &'a [u8] {
        self.source.text()
    }

    pub fn name(&self) -> &'a [u8] {
        &self.text()[self.word]
    }

    /// The line up to the word.
    pub fn before_word(&self) -> &'a [u8] {
        let (_, line) = self.source.line_at(self.offset);
        self.text()
            .get(line.start..self.word.start())
            .unwrap_or_default()
    }

    pub fn is_at(&self, place: &Label) -> bool {
        let range = place.range.start..=place.range.end;
        place.source.path() == self.source.path() && range.contains(&self.offset)
    }

    /// Whether the word can be a symbol: it is not a macro's parameter, or part of a string.
    pub fn is_on_symbol(&self) -> bool {
        let before = self.before_word();
        let quotes = before.iter().filter(|byte| **byte == b'"').count();
        !before.ends_with(b"\\") && quotes.is_multiple_of(2)
    }

    /// Whether the word is the first of its statement.
    pub fn starts_statement(&self) -> bool {
        let is_after_labels = self
            .item
            .is_some_and(|item| item.code.start() == self.word.start());
        is_after_labels || self.before_word().trim_ascii().is_empty()
    }
}
