//! Reads a file line by line, and follows the blocks that its statements open and close.
//!
//! A file that is being edited has an outline too. So, unlike the assembler, this takes a closing
//! directive in either case and after a label, and never fails on one that is missing or stray.

use super::{Block, Body};
use crate::source::Extent;
use crate::spec::{Action, Directive};
use crate::syntax::line::Line;
use crate::syntax::statement::{Statement, leading_name};

/// One line and its place among the blocks.
#[derive(Clone, Copy)]
pub(crate) struct Item {
    pub line: Line,
    /// The code after any labels.
    pub code: Extent,
    /// What `code` is, so never a label, except in text that is not assembly.
    pub statement: Statement,
    pub role: Role,
    /// How many blocks are around it. A block's own directives stand outside it.
    pub depth: usize,
    /// How many blocks are open where the line starts, which is where its labels stand.
    pub open_blocks: usize,
    /// Whether a macro or repetition will substitute in it.
    pub is_in_template: bool,
    /// Where the body of the innermost macro around it starts.
    pub macro_start: Option<usize>,
}

#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// Nothing but labels, comments and blanks.
    Empty,
    Assignment,
    Directive(&'static Directive),
    HeaderSetting,
    DescriptorSetting,
    /// The `.end_` word of the header, descriptor or metadata block that this directive opens.
    Closer(&'static Directive),
    /// An instruction or a macro call, or something unreadable.
    Call,
    /// A line of YAML.
    Metadata,
    /// What follows the `.end` of the file.
    AfterEnd,
}

impl Item {
    pub fn has_labels(&self) -> bool {
        self.code != self.line.code
    }

    pub fn directive(&self) -> Option<&'static Directive> {
        match self.role {
            Role::Directive(directive) => Some(directive),
            _ => None,
        }
    }

    /// The name of each label before the statement, and the statement that it makes.
    pub fn labels(&self, text: &[u8]) -> impl Iterator<Item = (Extent, Statement)> {
        let mut code = self.line.code;
        std::iter::from_fn(move || {
            let statement = Statement::read_unexpanded(text, code);
            let Statement::Label { name, rest } = statement else {
                return None;
            };
            code = rest;
            Some((name, statement))
        })
    }
}

struct OpenBlock {
    block: Block,
    opener: &'static Directive,
    /// As in [`Item`], for the lines inside.
    is_in_template: bool,
    macro_start: Option<usize>,
}

/// Yields an [`Item`] for every line.
pub(crate) struct Outline<'a> {
    text: &'a [u8],
    next: usize,
    /// Innermost last.
    open: Vec<OpenBlock>,
    has_ended: bool,
    /// Whether a search for a block's end reached the end of the text. Another would be quadratic.
    has_unclosed_block: bool,
}

impl Iterator for Outline<'_> {
    type Item = Item;

    #[inline]
    fn next(&mut self) -> Option<Item> {
        if self.next >= self.text.len() {
            return None;
        }
        let line = Line::at(self.text, self.next);
        self.next = line.next;
        let around = self.open.last();
        let mut item = Item {
            line,
            code: line.code,
            statement: Statement::read_unexpanded(self.text, line.code),
            role: Role::Empty,
            depth: self.open.len(),
            open_blocks: self.open.len(),
            is_in_template: around.is_some_and(|open| open.is_in_template),
            macro_start: around.and_then(|open| open.macro_start),
        };
        match around {
            _ if self.has_ended => item.role = Role::AfterEnd,
            Some(open) if open.block == Block::Metadata => self.read_yaml(&mut item, open.opener),
            _ => self.read_assembly(&mut item),
        }
        Some(item)
    }
}

impl<'a> Outline<'a> {
    /// The outline of the file that runs from `start` to the end of `text`.
    pub fn new(text: &'a [u8], start: usize) -> Self {
        Self {
            text,
            next: start,
            open: Vec::new(),
            has_ended: false,
            has_unclosed_block: false,
        }
    }

    /// Leaves the header, descriptor or metadata block that `item`, the last one read, opens.
    ///
    /// If the block is never closed, its lines are read as ordinary ones.
    pub fn take_body(&mut self, item: &Item) -> Option<Body> {
        let opener = item.directive()?;
        let block = Block::opened_by(opener)?;
        if !block.has_fields() && block != Block::Metadata {
            return None;
        }
        self.open.pop();
        if self.has_unclosed_block {
            return None;
        }
        let body = Body::find(self.text, self.next, opener);
        match body {
            Some(body) => self.next = body.closing.next,
            None => self.has_unclosed_block = true,
        }
        body
    }

    fn innermost(&self) -> Option<Block> {
        self.open.last().map(|open| open.block)
    }

    fn read_yaml(&mut self, item: &mut Item, opener: &'static Directive) {
        if &self.text[leading_name(self.text, item.code)] == opener.closer.as_bytes() {
            self.open.pop();
            item.role = Role::Closer(opener);
            item.depth = self.open.len();
        } else {
            item.role = Role::Metadata;
        }
    }

    #[inline]
    fn read_assembly(&mut self, item: &mut Item) {
        while let Statement::Label { rest, .. } = item.statement {
            item.code = rest;
            item.statement = Statement::read_unexpanded(self.text, rest);
        }
        item.role = self.role(item.statement);
        match item.role {
            Role::Directive(directive) => item.depth = self.follow(directive, item),
            Role::Closer(opener) => {
                self.open.pop_if(|open| open.opener.closer == opener.closer);
                item.depth = self.open.len();
            }
            _ => {}
        }
    }

    #[inline]
    fn role(&self, statement: Statement) -> Role {
        if let Some(word @ [b'.', ..]) = statement.word(self.text) {
            if let Some(directive) = Directive::find(word) {
                return Role::Directive(directive);
            }
            if let Some(opener) = Directive::closed_by(word) {
                return Role::Closer(opener);
            }
        }
        match (statement, self.innermost()) {
            (Statement::Empty, _) => Role::Empty,
            (Statement::Assignment { .. }, Some(Block::Header)) => Role::HeaderSetting,
            (Statement::Assignment { .. }, _) => Role::Assignment,
            (Statement::Command { .. }, Some(Block::Descriptor)) => Role::DescriptorSetting,
            _ => Role::Call,
        }
    }

    /// Opens or closes the directive's block, and gives the directive's own depth.
    fn follow(&mut self, directive: &'static Directive, item: &Item) -> usize {
        if let Some(block) = Block::closed_by(directive) {
            self.close(block, item);
        }
        let depth = self.open.len();
        if let Some(block) = Block::opened_by(directive) {
            self.open.push(OpenBlock {
                block,
                opener: directive,
                is_in_template: item.is_in_template || block.is_template(),
                macro_start: match block {
                    Block::Macro => Some(item.line.next),
                    _ => item.macro_start,
                },
            });
        }
        match directive.action {
            Action::Else | Action::ElseIf if self.innermost() == Some(Block::Conditional) => {
                return depth - 1;
            }
            Action::End => self.has_ended = depth == 0,
            _ => {}
        }
        depth
    }

    fn close(&mut self, block: Block, item: &Item) {
        if block == Block::Conditional {
            // Each branch may open a header in its own way, and leave it open.
            self.open.pop_if(|open| open.block.has_fields());
            self.open.pop_if(|open| open.block == Block::Conditional);
        } else if item.is_in_template {
            // The end of a template also ends whatever the template left open.
            let template = self.open.iter().rposition(|open| open.block.is_template());
            self.open.truncate(template.unwrap_or(0));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depths_recover_from_unbalanced_blocks() {
        let text = b".endif\n.macro m\n.if 1\nx\n.else\n.rept 2\n.endr\n.endm\n.endr\nx\n";
        let depths: Vec<usize> = Outline::new(text, 0).map(|item| item.depth).collect();
        assert_eq!(depths, [0, 0, 1, 2, 1, 2, 2, 0, 0, 0]);
    }

    #[test]
    fn yaml_and_what_follows_the_end_are_not_statements() {
        let text = b".amdgpu_metadata\n.if 1\n.end_amdgpu_metadata\na: b: .end\n.if 1\n";
        let items: Vec<Item> = Outline::new(text, 0).collect();
        assert!(matches!(items[1].role, Role::Metadata));
        assert!(matches!(items[2].role, Role::Closer(_)));
        assert_eq!(items[3].labels(text).count(), 2);
        assert!(matches!(items[4].role, Role::AfterEnd));
    }
}
