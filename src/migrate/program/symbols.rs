//! Where each symbol is assigned, and what follows from that for every assembly.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Item, Program};
use crate::migrate::expression::Expression;
use crate::source::Extent;
use crate::spec::{Action, Meaning, Predefined};
use crate::syntax::literal;
use crate::syntax::statement::Statement;

pub(in crate::migrate) struct Assignments<'a> {
    program: &'a Program,
    by_name: FxHashMap<&'a [u8], Vec<&'a Item>>,
    /// What the names start with that a macro's argument completes.
    prefixes: Vec<&'a [u8]>,
    /// The names that are given to a macro or a repetition, if one can assign its argument.
    passed: FxHashSet<&'a [u8]>,
}

impl Program {
    /// Whether a macro or a repetition around an item may have a parameter of this name.
    fn is_parameter(&self, name: &[u8], item: &Item) -> bool {
        let templates = self.ancestors(item).filter(|opener| opener.is_template());
        let mut names = templates.flat_map(|opener| self.names_in(opener.operands()));
        names.any(|at| self.bytes(at) == name)
    }

    /// The name that a statement assigns, and the value.
    pub fn assignment(&self, item: &Item) -> Option<(Extent, Extent)> {
        if let Statement::Assignment { name, value } = item.statement {
            return Some((name, value));
        }
        if !matches!(item.action()?, Action::Set | Action::SetOnce) {
            return None;
        }
        let operands = item.operands();
        let name = self.listed_names(item).next()?;
        let comma = memchr::memchr(b',', self.bytes(operands))?;
        Some((
            Extent::new(0, name.len()).shifted(operands.start()),
            Extent::new(operands.start() + comma + 1, operands.end()),
        ))
    }
}

impl<'a> Assignments<'a> {
    pub fn of(program: &'a Program) -> Self {
        let mut by_name: FxHashMap<&[u8], Vec<&Item>> = FxHashMap::default();
        let mut prefixes = Vec::new();
        // It lets a parameter do without its backslash.
        let has_altmacro = program
            .with_action(|it| it == Action::AltMacro(true))
            .next()
            .is_some();
        for item in &program.items {
            let Some((name, _)) = program.assignment(item) else {
                continue;
            };
            let name = literal::contents(program.bytes(name));
            match memchr::memchr(b'\\', name) {
                Some(parameter) => prefixes.push(&name[..parameter]),
                None if has_altmacro && program.is_parameter(name, item) => prefixes.push(b""),
                None => by_name.entry(name).or_default().push(item),
            }
        }
        prefixes.sort_unstable();
        prefixes.dedup();
        let mut passed = FxHashSet::default();
        if prefixes.first().is_some_and(|prefix| prefix.is_empty()) {
            let items = program.items.iter();
            let callers = items.filter(|item| item.is_template() || program.is_call(item));
            let names = callers.flat_map(|item| program.names_in(item.operands()));
            passed.extend(names.map(|at| program.bytes(at)));
        }
        Self {
            program,
            by_name,
            prefixes,
            passed,
        }
    }

    pub fn has(&self, name: &[u8]) -> bool {
        self.by_name.contains_key(name)
    }

    /// Whether a symbol gets all of its values after `item`, and can get more than one of them.
    pub fn are_several_after(&self, name: &[u8], item: &Item) -> bool {
        let program = self.program;
        let all = self.by_name.get(name).map_or(&[][..], Vec::as_slice);
        let is_later = |other: &&Item| other.file == item.file && other.index > item.index;
        let is_repeated = |other: &&Item| {
            let mut openers = program.ancestors(other);
            openers.any(|opener| matches!(opener.action(), Some(Action::Repeat(_))))
        };
        let can_both_run = |pair: &[&Item]| !program.are_alternatives(pair[0], pair[1]);
        all.iter().all(is_later)
            && !self.may_come_from_argument(name)
            && (all.iter().any(is_repeated) || all.windows(2).any(can_both_run))
    }

    fn may_come_from_argument(&self, name: &[u8]) -> bool {
        let mut prefixes = self.prefixes.iter().filter(|prefix| !prefix.is_empty());
        self.passed.contains(name) || prefixes.any(|prefix| name.starts_with(prefix))
    }

    /// `None` if a macro or an instruction may change the symbol too.
    fn all_of(&self, name: &str) -> Option<&[&'a Item]> {
        let name = literal::contents(name.as_bytes());
        let is_counter =
            Predefined::named(name).is_some_and(|row| matches!(row.meaning, Meaning::Count(_)));
        if is_counter || name == b"." || self.prefixes.iter().any(|prefix| name.starts_with(prefix))
        {
            return None;
        }
        let items = self.by_name.get(name).map_or(&[][..], Vec::as_slice);
        let is_expanded = |item: &&Item| self.program.template_around(item).is_some();
        (!items.iter().any(is_expanded)).then_some(items)
    }

    /// The value of an expression whose symbols the source file sets once each, to plain numbers.
    pub fn constant(&self, expression: &Expression) -> Option<i64> {
        expression.value(&|name| {
            let [item] = self.all_of(name)? else {
                return None;
            };
            if item.parent.is_some() || !item.is_in_source_file() {
                return None;
            }
            let (_, value) = self.program.assignment(item)?;
            Expression::read(self.program.bytes(value).trim_ascii()).number()
        })
    }

    /// Whether an expression keeps the value that it has at `item` to the end of the assembly.
    pub fn is_final_at(&self, expression: &Expression, item: &Item) -> bool {
        let is_earlier = |other: &&Item| other.file == item.file && other.index < item.index;
        let is_final = |name: &str| {
            let assignments = self.all_of(name);
            assignments.is_some_and(|all| all.iter().all(is_earlier))
        };
        let symbols = expression.symbols();
        symbols.is_some_and(|symbols| symbols.into_iter().all(is_final))
    }
}
