//! Protects the words that newer releases would take for a macro's parameter.
//!
//! Under `.altmacro`, a parameter `vmcnt` turns `s_waitcnt vmcnt(\vmcnt)` into `s_waitcnt 0(0)`.
//! The parameter gets another name. In an included file, whose macros other sources may call with
//! keywords, the word is cut in two instead: `vm\()cnt`.

use rustc_hash::FxHashMap;

use super::Plan;
use super::survey::Survey;
use crate::diagnostic::codes;
use crate::edit::Edit;
use crate::expand::{Signature, is_parameter_byte};
use crate::migrate::names::MODE_PROBE;
use crate::migrate::program::{AltMacro, Item};
use crate::source::Extent;
use crate::spec::{Action, Behaviour, Directive, Repeat};
use crate::syntax::line::lines;
use crate::syntax::statement::Statement;
use crate::syntax::token::{Token, tokens};
use crate::text::shown;

const SEPARATOR: &str = "\\()";

/// What is done about one parameter.
enum Remedy {
    Rename(Vec<u8>),
    /// After this many bytes.
    Cut(usize),
}

struct Template<'a> {
    opener: &'a Item,
    parameters: Vec<Vec<u8>>,
    /// The part of the opener that declares them.
    declaration: Extent,
    body: Extent,
}

pub(super) fn protect(survey: &Survey<'_>, plan: &mut Plan) {
    if survey
        .releases()
        .all(|release| release.has(Behaviour::ExtendedMacros))
    {
        return;
    }
    for opener in survey
        .program
        .items
        .iter()
        .filter(|item| item.is_template())
    {
        let is_exposed = matches!(
            survey.modes.at(opener),
            Some(AltMacro::On | AltMacro::Either)
        );
        if is_exposed && let Some(template) = Template::of(survey, opener) {
            template.protect(survey, plan);
        }
    }
}

impl<'a> Template<'a> {
    fn of(survey: &Survey<'_>, opener: &'a Item) -> Option<Self> {
        let program = survey.program;
        let operands = opener.operands();
        let (declaration, parameters) = match opener.action()? {
            Action::Macro => {
                let (name, signature) = Signature::of_macro(&program.text, operands).ok()?;
                let names = signature.parameter_names().map(<[u8]>::to_vec);
                (Extent::new(name.end(), operands.end()), names.collect())
            }
            Action::Repeat(Repeat::Values | Repeat::Characters) => {
                let name = words(&program.text, operands).next()?;
                (name, vec![program.bytes(name).to_vec()])
            }
            _ => return None,
        };
        // An earlier port wrote this one to be replaced.
        if program.spelling(declaration) == MODE_PROBE {
            return None;
        }
        let body = Extent::new(opener.line.next, program.partner(opener)?.line.start);
        Some(Self {
            opener,
            parameters,
            declaration,
            body,
        })
    }

    fn has(&self, word: &[u8]) -> bool {
        self.parameters.iter().any(|name| name == word)
    }

    /// What the plan has already written into the body needs the same care as the rest.
    fn protect(&self, survey: &Survey<'_>, plan: &mut Plan) {
        let text = &survey.program.text[..];
        let is_inside = |edit: &Edit| {
            self.body.start() <= edit.written.start() && edit.written.end() <= self.body.end()
        };
        let mut remedies: FxHashMap<Vec<u8>, Remedy> = FxHashMap::default();
        let planned = plan.edits.iter().filter(|edit| is_inside(edit));
        let pieces = planned.map(|edit| (&edit.replacement[..], whole(&edit.replacement)));
        for (text, within) in pieces.chain([(text, self.body)]) {
            for word in self.bare_uses(text, within) {
                remedies
                    .entry(text[word].to_vec())
                    .or_insert_with(|| self.remedy(survey, &text[word]));
            }
        }
        let mut own_edits = self.edits(text, self.body, &remedies);
        for edit in plan.edits.iter_mut().filter(|edit| is_inside(edit)) {
            own_edits.retain(|own| !edit.written.contains(own.written.start()));
            let inner = self.edits(&edit.replacement, whole(&edit.replacement), &remedies);
            for Edit {
                written,
                replacement,
            } in inner.into_iter().rev()
            {
                edit.replacement
                    .splice(written.start()..written.end(), replacement);
            }
        }
        plan.edits.extend(own_edits);
        self.rename_outside(survey, &remedies, plan);
    }

    fn remedy(&self, survey: &Survey<'_>, word: &[u8]) -> Remedy {
        let program = survey.program;
        // An outer macro would take the separator out before this one is expanded.
        let is_shared = self.opener.action() == Some(Action::Macro)
            && !self.opener.is_in_source_file()
            && program.template_around(self.opener).is_none();
        let cut = (1..word.len()).find(|at| !self.has(&word[..*at]) && !self.has(&word[*at..]));
        if let (true, Some(at)) = (is_shared, cut) {
            return Remedy::Cut(at);
        }
        let mut new = [word, b"_"].concat();
        while program.has_word(self.opener.file, &String::from_utf8_lossy(&new)) {
            new.push(b'_');
        }
        Remedy::Rename(new)
    }

    /// The bare uses of a parameter's name, apart from those in comments and messages.
    fn bare_uses(&self, text: &[u8], within: Extent) -> Vec<Extent> {
        let is_message = |code: Extent| {
            let directive = Statement::read(text, code)
                .word(text)
                .and_then(Directive::find);
            directive.is_some_and(|directive| matches!(directive.action, Action::Message(_)))
        };
        let code = lines(&text[..within.end()], within.start()).map(|line| line.code);
        let all = code
            .filter(|code| !is_message(*code))
            .flat_map(|code| words(text, code));
        all.filter(|word| !is_escaped(text, *word) && self.has(&text[*word]))
            .collect()
    }

    /// In order.
    fn edits(
        &self,
        text: &[u8],
        within: Extent,
        remedies: &FxHashMap<Vec<u8>, Remedy>,
    ) -> Vec<Edit> {
        let mut edits = Vec::new();
        for word in self.bare_uses(text, within) {
            if let Some(Remedy::Cut(at)) = remedies.get(&text[word]) {
                edits.push(Edit::insert(word.start() + at, SEPARATOR));
            }
        }
        for word in
            words(text, within).filter(|word| is_escaped(text, *word) && self.has(&text[*word]))
        {
            if let Some(Remedy::Rename(new)) = remedies.get(&text[word]) {
                edits.push(Edit::replace(word, new.clone()));
            }
            // Those releases also take an `&` for the end of the name, and drop it.
            if text.get(word.end()) == Some(&b'&') {
                edits.push(Edit::insert(word.end(), " "));
            }
        }
        edits.sort_by_key(|edit| edit.written.start());
        edits
    }

    /// The declaration, and the keyword arguments of the calls.
    fn rename_outside(
        &self,
        survey: &Survey<'_>,
        remedies: &FxHashMap<Vec<u8>, Remedy>,
        plan: &mut Plan,
    ) {
        let (program, text) = (survey.program, &survey.program.text[..]);
        let new_name = |word: Extent| match remedies.get(&text[word])? {
            Remedy::Rename(new) => Some((word, new)),
            Remedy::Cut(_) => None,
        };
        let declared = words(text, self.declaration)
            .filter(|word| !text[..word.start()].trim_ascii_end().ends_with(b"="));
        for (word, new) in declared.filter_map(new_name) {
            plan.edits.push(Edit::replace(word, new.clone()));
            let message = format!(
                "the parameter `{}` is renamed `{}`",
                shown(&text[word]),
                shown(new)
            );
            let releases = Behaviour::ExtendedMacros.releases();
            let help = format!(
                "under `.altmacro`, {releases} would also replace that word where it has no backslash"
            );
            plan.findings
                .push(codes::VALUE_CHANGED.at(word.into(), message).help(help));
        }
        if self.opener.action() == Some(Action::Macro) && !remedies.is_empty() {
            let calls = program.calls(program.macro_name(self.opener));
            for (word, new) in calls
                .flat_map(|call| keywords(text, call))
                .filter_map(new_name)
            {
                plan.edits.push(Edit::replace(word, new.clone()));
            }
        }
    }
}

fn whole(text: &[u8]) -> Extent {
    Extent::new(0, text.len())
}

fn is_escaped(text: &[u8], word: Extent) -> bool {
    text[..word.start()].ends_with(b"\\")
}

/// The runs of characters that could be a parameter's name.
fn words(text: &[u8], within: Extent) -> impl Iterator<Item = Extent> {
    let mut end = within.start();
    let runs = text[within].chunk_by(|a, b| is_parameter_byte(*a) == is_parameter_byte(*b));
    runs.filter_map(move |run| {
        end += run.len();
        is_parameter_byte(run[0]).then(|| Extent::new(end - run.len(), end))
    })
}

/// The `name` of each `name=value` in a call.
fn keywords(text: &[u8], call: &Item) -> impl Iterator<Item = Extent> {
    let all = tokens(text, call.operands());
    let pairs = all.clone().zip(all.skip(1));
    pairs
        .filter(|((_, name), (sign, _))| *sign == Token::Assign && !is_escaped(text, *name))
        .map(|((_, name), _)| name)
}
