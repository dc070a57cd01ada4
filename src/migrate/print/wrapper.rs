//! YAML cannot hold an expression. `.altmacro` passes the values in as parameters.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Line;
use crate::migrate::expression::Expression;
use crate::migrate::names::{METADATA_MACRO, MODE_PROBE};
use crate::migrate::program::AltMacro;

/// Where a block of metadata stands.
pub(in crate::migrate) struct Site<'a> {
    pub mode: AltMacro,
    /// A number of its own, if the place is assembled at most once.
    pub number: Option<usize>,
    pub is_included: bool,
    /// Whether the text around uses a word, so that it cannot name a parameter.
    pub is_taken: &'a dyn Fn(&str) -> bool,
}

/// The expressions that a block needs.
pub(super) struct Parameters<'a> {
    site: &'a Site<'a>,
    /// The parameter that brings each in, by the text of its argument.
    all: IndexMap<String, String>,
    /// The last number that the parameters of each key have had.
    numbers: FxHashMap<String, usize>,
}

impl<'a> Parameters<'a> {
    pub fn new(site: &'a Site<'a>) -> Self {
        Self {
            site,
            all: IndexMap::new(),
            numbers: FxHashMap::default(),
        }
    }

    /// What the YAML says for the value of a key.
    pub fn spell(&mut self, key: &str, value: &Expression) -> String {
        if let Some(number) = value.number() {
            return number.to_string();
        }
        let name = self
            .all
            .entry(format!("%{}", value.as_operand()))
            .or_insert_with(|| {
                let last = self.numbers.entry(key.to_owned()).or_default();
                let (number, name) =
                    unused_name(key.trim_start_matches('.'), *last + 1, self.site.is_taken);
                *last = number;
                name
            });
        format!("\\{name}")
    }

    pub fn wrap(self, block: Vec<Line>) -> Vec<Line> {
        if self.all.is_empty() {
            return block;
        }
        let arguments = self.all.keys().map(String::as_str);
        let names = self.all.values().map(String::as_str);
        let Some(number) = self.site.number else {
            // A repetition of one round needs no name, so it can stand in a macro.
            let openers = names
                .zip(arguments)
                .map(|(name, value)| format!(".irp {name}, {value}").into());
            let closers = self.all.iter().map(|_| ".endr".into());
            return self.under_altmacro(openers.chain(block).chain(closers).collect());
        };
        let (_, name) = unused_name(METADATA_MACRO, number, self.site.is_taken);
        let (names, arguments): (Vec<_>, Vec<_>) = names.zip(arguments).unzip();
        let mut lines = vec![format!(".macro {name} {}", names.join(", ")).into()];
        lines.extend(block);
        lines.push(".endm".into());
        lines.extend(self.under_altmacro(vec![format!("{name} {}", arguments.join(", ")).into()]));
        lines
    }

    /// Leaves the mode as it found it.
    fn under_altmacro(&self, lines: Vec<Line>) -> Vec<Line> {
        let (before, after) = match self.site.mode {
            AltMacro::On if !self.site.is_included => return lines,
            AltMacro::Off if !self.site.is_included => {
                (".altmacro".to_owned(), ".noaltmacro".to_owned())
            }
            _ => (
                format!(
                    ".irp {MODE_PROBE}, 1 // only .altmacro replaces the bare name below\n.altmacro"
                ),
                format!(".ifnc {MODE_PROBE}, 1\n    .noaltmacro\n.endif\n.endr"),
            ),
        };
        let split = |text: String| text.lines().map(Line::from).collect::<Vec<_>>();
        [split(before), lines, split(after)].concat()
    }
}

/// `stem`, or else `stem_2` and so on, from the `first` of those on.
fn unused_name(stem: &str, first: usize, is_taken: impl Fn(&str) -> bool) -> (usize, String) {
    let numbered = |number| match number {
        1 => (number, stem.to_owned()),
        _ => (number, format!("{stem}_{number}")),
    };
    let mut names = (first..).map(numbered);
    names.find(|(_, name)| !is_taken(name)).unwrap_or_default()
}
