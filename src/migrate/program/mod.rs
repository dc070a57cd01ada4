//! A source and all that it may include, as written: every branch, whether or not it is assembled.

mod altmacro;
mod arguments;
mod editing;
mod reader;
mod symbols;
mod unfold;

pub(super) use altmacro::{AltMacro, Modes};
pub(super) use symbols::Assignments;
pub(super) use unfold::{ANY_NUMBER, Step, Unfolded};

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::expand::is_parameter_byte;
use crate::source::{Extent, SourceMap};
use crate::spec::{Action, Directive, Test};
use crate::syntax::line::Line;
use crate::syntax::outline::Body;
use crate::syntax::statement::Statement;

#[derive(Default)]
pub(super) struct Program {
    pub map: SourceMap,
    /// The files end to end, as the map lays them out, so that any span indexes it.
    pub text: Vec<u8>,
    pub items: Vec<Item>,
    /// The items of each file. The source itself is the first.
    files: Vec<Range<usize>>,
    /// The words of each file, once they are asked for.
    words: Vec<OnceCell<FxHashSet<Box<[u8]>>>>,
    /// The file that each `.include` names.
    included: FxHashMap<usize, usize>,
    /// The `.macro` items of each name.
    macros: FxHashMap<Vec<u8>, Vec<usize>>,
}

/// A label or a statement.
pub(super) struct Item {
    pub index: usize,
    pub file: usize,
    pub line: Line,
    /// A label is an item of its own, so this can be less than the line's code.
    pub code: Extent,
    pub statement: Statement,
    pub directive: Option<&'static Directive>,
    /// Of a header, descriptor or metadata block. Its lines are not items.
    pub body: Option<Body>,
    /// What opens the innermost macro, repetition or branch around it.
    pub parent: Option<usize>,
    /// From `.macro`, `.rept` or `.if` to its end, and from that end or an `.else` back.
    pub partner: Option<usize>,
}

impl Item {
    pub fn action(&self) -> Option<Action> {
        self.directive.map(|directive| directive.action)
    }

    pub fn is_label(&self) -> bool {
        matches!(self.statement, Statement::Label { .. })
    }

    /// Whether it is `.ifdef` or one of its kind.
    pub fn is_definition_test(&self) -> bool {
        matches!(self.action(), Some(Action::If(Test::Defined(_))))
    }

    /// Whether it is an instruction or a macro call.
    pub fn is_command(&self) -> bool {
        self.directive.is_none() && matches!(self.statement, Statement::Command { .. })
    }

    /// Whether it opens a body that is expanded.
    pub fn is_template(&self) -> bool {
        matches!(self.action(), Some(Action::Macro | Action::Repeat(_)))
    }

    pub fn starts_its_line(&self) -> bool {
        self.code.start() == self.line.code.start()
    }

    pub fn is_in_source_file(&self) -> bool {
        self.file == 0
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
            Statement::Assignment { value, .. } => value,
            Statement::Command { operands, .. } => operands,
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

impl Program {
    pub fn bytes(&self, extent: Extent) -> &[u8] {
        &self.text.as_slice()[extent]
    }

    /// Code has bytes outside ASCII only in strings and comments, which are never rewritten.
    pub fn spelling(&self, extent: Extent) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(extent))
    }

    pub fn with_action(&self, is_wanted: impl Fn(Action) -> bool) -> impl Iterator<Item = &Item> {
        let items = self.items.iter();
        items.filter(move |item| item.action().is_some_and(&is_wanted))
    }

    /// The closed blocks of one kind.
    pub fn blocks(&self, is_wanted: impl Fn(Action) -> bool) -> impl Iterator<Item = &Item> {
        let openers = self.with_action(is_wanted);
        openers.filter(|item| item.body.is_some())
    }

    /// The item that holds this offset.
    pub fn item_at(&self, offset: usize) -> Option<&Item> {
        let has_started = |item: &Item| item.code.start() <= offset;
        self.items[..self.items.partition_point(has_started)].last()
    }

    /// The item before this one in its file.
    pub fn before(&self, item: &Item) -> Option<&Item> {
        let previous = &self.items[item.index.checked_sub(1)?];
        (previous.file == item.file).then_some(previous)
    }

    pub fn partner(&self, item: &Item) -> Option<&Item> {
        Some(&self.items[item.partner?])
    }

    /// What opens each block around an item, innermost first.
    pub fn ancestors<'a>(&'a self, item: &Item) -> impl Iterator<Item = &'a Item> + use<'a> {
        let parent = |item: &Item| Some(&self.items[item.parent?]);
        std::iter::successors(parent(item), move |inner| parent(inner))
    }

    /// The innermost macro or repetition around an item.
    pub fn template_around(&self, item: &Item) -> Option<&Item> {
        self.ancestors(item).find(|opener| opener.is_template())
    }

    /// Whether `earlier` has been assembled whenever `later` is.
    pub fn always_precedes(&self, earlier: &Item, later: &Item) -> bool {
        let is_around_later = |opener: usize| self.ancestors(later).any(|it| it.index == opener);
        earlier.file == later.file
            && earlier.index < later.index
            && earlier.parent.is_none_or(is_around_later)
    }

    /// The `.macro` items that define a name.
    pub fn definitions(&self, name: &[u8]) -> impl Iterator<Item = &Item> {
        let indices = self.macros.get(name).into_iter().flatten();
        indices.map(|index| &self.items[*index])
    }

    /// The `.macro` items that a word with a parameter in it may come to name.
    pub fn possible_definitions(&self, word: &[u8]) -> impl Iterator<Item = &Item> {
        let start = memchr::memchr(b'\\', word).map(|at| &word[..at]);
        let candidates = start.into_iter().flat_map(|start| {
            self.macros
                .iter()
                .filter(move |(name, _)| name.starts_with(start))
        });
        candidates
            .flat_map(|(_, indices)| indices)
            .map(|index| &self.items[*index])
    }

    pub fn is_macro(&self, name: &[u8]) -> bool {
        self.macros.contains_key(name)
    }

    /// The conditionals around an item, each by the `.if` or `.else` that starts its branch.
    pub fn branches_around(&self, item: &Item) -> impl Iterator<Item = &Item> {
        self.ancestors(item).filter(|opener| !opener.is_template())
    }

    /// Those branches, each with its partner, which may hold the condition.
    pub fn tests_around(&self, item: &Item) -> impl Iterator<Item = &Item> {
        let branches = self.branches_around(item);
        branches.flat_map(|branch| std::iter::once(branch).chain(self.partner(branch)))
    }

    /// The directive that a branch is the alternative to. `None` for the `.if` itself.
    pub fn opener_of(&self, branch: &Item) -> Option<&Item> {
        self.partner(branch).filter(|it| it.index < branch.index)
    }

    /// Whether two items stand in different branches of one conditional.
    pub fn are_alternatives(&self, one: &Item, other: &Item) -> bool {
        let first_branch = |branch: &Item| {
            let earlier = std::iter::successors(self.opener_of(branch), |it| self.opener_of(it));
            earlier.last().unwrap_or(branch).index
        };
        self.branches_around(one).any(|own| {
            self.branches_around(other).any(|theirs| {
                own.index != theirs.index && first_branch(own) == first_branch(theirs)
            })
        })
    }

    /// Whether the source includes a file under no condition, or is that file.
    pub fn is_always_read(&self, file: usize) -> bool {
        let is_plain_include = |(index, included): (&usize, &usize)| {
            let include = &self.items[*index];
            *included == file && include.is_in_source_file() && include.parent.is_none()
        };
        file == 0 || self.included.iter().any(is_plain_include)
    }

    /// Whether a word stands anywhere in a file, comments included.
    pub fn has_word(&self, file: usize, word: &str) -> bool {
        let words = self.words[file].get_or_init(|| {
            let text = self.map.files()[file].1.text();
            let all: FxHashSet<&[u8]> = text.split(|byte| !is_parameter_byte(*byte)).collect();
            all.into_iter().map(Box::from).collect()
        });
        words.contains(word.as_bytes())
    }

    /// The statements that call a name.
    pub fn calls<'a>(&'a self, name: &'a [u8]) -> impl Iterator<Item = &'a Item> {
        let items = self.items.iter();
        items.filter(move |item| item.is_command() && self.bytes(item.word()) == name)
    }

    /// The name that a `.macro` defines.
    pub fn macro_name(&self, definition: &Item) -> &[u8] {
        let operands = self.bytes(definition.operands());
        let mut words = operands.split(|byte| matches!(byte, b' ' | b'\t' | b','));
        words.next().unwrap_or_default()
    }

    /// The names that a directive such as `.globl` lists.
    pub fn listed_names(&self, item: &Item) -> impl Iterator<Item = &[u8]> {
        let names = self.bytes(item.operands()).split(|byte| *byte == b',');
        names.map(<[u8]>::trim_ascii)
    }
}
