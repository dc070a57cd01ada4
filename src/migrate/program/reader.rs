//! Reads the files of a program, following each `.include` in any branch.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::{Item, Program};
use crate::expand::search_path;
use crate::source::{Loader, Source};
use crate::spec::Action;
use crate::syntax::literal;
use crate::syntax::outline::{Block, Outline, Role};

impl Program {
    /// `assembled` has the files that runs have read, among them any whose name a macro builds.
    pub fn read<'a>(
        source: &Source,
        assembled: impl Iterator<Item = &'a Source>,
        include_dirs: &[PathBuf],
        loader: &dyn Loader,
    ) -> Self {
        let mut program = Self::default();
        program.map.add(source);
        for file in assembled {
            program.map.add(file);
        }
        while let Some((start, file)) = program.map.files().get(program.files.len()).cloned() {
            let first = program.items.len();
            program.read_file(start, &file);
            for index in first..program.items.len() {
                program.follow_include(index, &file, include_dirs, loader);
            }
        }
        program
    }

    /// The `.include`s whose files were not found, or have names that depend on a parameter.
    pub fn unread_includes(&self) -> impl Iterator<Item = &Item> {
        let includes = self.with_action(|action| matches!(action, Action::Include));
        includes.filter(|item| !self.included.contains_key(&item.index))
    }

    fn read_file(&mut self, start: usize, source: &Source) {
        self.text.extend(source.text());
        let (file, first) = (self.files.len(), self.items.len());
        let mut outline = Outline::new(&self.text, start + source.text_start());
        while let Some(written) = outline.next() {
            if matches!(written.role, Role::AfterEnd) {
                break;
            }
            let item = |index, code, statement| Item {
                index,
                file,
                line: written.line,
                code,
                statement,
                directive: None,
                body: None,
                parent: None,
                partner: None,
            };
            for (name, label) in written.labels(&self.text) {
                self.items.push(item(self.items.len(), name, label));
            }
            if !written.code.is_empty() {
                self.items.push(Item {
                    directive: written.directive(),
                    body: outline.take_body(&written),
                    ..item(self.items.len(), written.code, written.statement)
                });
            }
        }
        self.text.push(b'\n');
        self.files.push(first..self.items.len());
        self.words.push(Default::default());
        self.nest(first);
    }

    /// Gives the items from `first` on their parents and partners.
    fn nest(&mut self, first: usize) {
        let mut open: Vec<OpenBlock> = Vec::new();
        for index in first..self.items.len() {
            let directive = self.items[index].directive;
            let action = self.items[index].action();
            let closes = match action {
                Some(Action::Else | Action::ElseIf) => Some(Block::Conditional),
                _ => directive.and_then(Block::closed_by),
            };
            let closed = closes.and_then(|block| close(&mut open, block));
            self.items[index].parent = open.last().map(|block| block.branch);
            if let Some(closed) = closed {
                self.items[index].partner = Some(closed.opener);
                self.items[closed.opener].partner = Some(index);
                if matches!(action, Some(Action::Else | Action::ElseIf)) {
                    open.push(OpenBlock {
                        branch: index,
                        ..closed
                    });
                }
            }
            if let Some(block @ (Block::Macro | Block::Repetition | Block::Conditional)) =
                directive.and_then(Block::opened_by)
            {
                open.push(OpenBlock {
                    block,
                    opener: index,
                    branch: index,
                });
            }
            if matches!(action, Some(Action::Macro)) {
                let name = self.macro_name(&self.items[index]).to_vec();
                self.macros.entry(name).or_default().push(index);
            }
        }
    }

    fn follow_include(
        &mut self,
        index: usize,
        including: &Source,
        include_dirs: &[PathBuf],
        loader: &dyn Loader,
    ) {
        let item = &self.items[index];
        let operand = self.bytes(item.operands());
        let is_plain = matches!(operand, [b'"', .., b'"']);
        if !matches!(item.action(), Some(Action::Include)) || !is_plain {
            return;
        }
        let Ok(name) = literal::string(operand) else {
            return;
        };
        let mut folders = search_path(include_dirs, including.path()).into_iter();
        let load = |folder: &std::path::Path| loader.load(&folder.join(name.to_path_lossy())).ok();
        if let Some(source) = folders.find_map(load) {
            let start = self.map.add(&source);
            let file = self.map.files().partition_point(|(at, _)| *at < start);
            self.included.insert(index, file);
        }
    }
}

#[derive(Clone, Copy)]
struct OpenBlock {
    block: Block,
    opener: usize,
    /// The latest `.else` of a conditional, or else the opener.
    branch: usize,
}

/// The end of a template also ends the conditionals that it left open.
fn close(open: &mut Vec<OpenBlock>, block: Block) -> Option<OpenBlock> {
    if block.is_template() {
        let template = open.iter().rposition(|open| open.block.is_template())?;
        open.truncate(template + 1);
    }
    open.pop_if(|open| open.block == block)
}
