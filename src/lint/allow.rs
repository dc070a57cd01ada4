//! Which findings to keep quiet about: by option, or by `kdasm-allow: name, name` in a comment.

use memchr::memmem;

use super::{CheckOptions, all_rules};
use crate::diagnostic::{Error, ErrorKind, Finding, Findings, codes};
use crate::source::{Extent, SourceMap, Span};
use crate::syntax::line::skip_blanks;
use crate::text::{closest, shown, suggestion};

pub(crate) const MARKER: &[u8] = b"kdasm-allow:";

pub(super) struct Allowed<'a> {
    map: &'a SourceMap,
    everywhere: Vec<&'static str>,
    /// The lines that have such a comment, in the order of the source map.
    lines: Vec<(Extent, Vec<&'static str>)>,
}

impl<'a> Allowed<'a> {
    /// Adds a warning for each name that allows nothing.
    pub fn new(options: &CheckOptions, map: &'a SourceMap, findings: &mut Findings) -> Self {
        let mut recognise = |name: &[u8], place: Option<Span>| {
            let known = names().find(|known| known.as_bytes() == name);
            if known.is_none() && !findings.is_flooded() {
                let finding = codes::UNKNOWN_RULE.about(no_such_rule(name));
                findings.push(finding.also(place, "").suggest(closest(name, names())));
            }
            known
        };
        let mut everywhere = Vec::new();
        for name in &options.allow {
            everywhere.extend(recognise(name.as_bytes(), None));
        }
        let mut lines = Vec::new();
        for (start, source) in map.files() {
            let text = source.text();
            let mut from = 0;
            while let Some(skipped) = memmem::find(&text[from..], MARKER) {
                let marker = from + skipped;
                let mut names = Vec::new();
                for name in listed_names(text, marker + MARKER.len()) {
                    let place = name.shifted(*start).into();
                    names.extend(recognise(&text[name], Some(place)));
                }
                names.sort_unstable();
                names.dedup();
                let (_, line) = source.line_at(marker);
                lines.push((Extent::new(line.start, line.end).shifted(*start), names));
                from = line.end;
            }
        }
        Self {
            map,
            everywhere,
            lines,
        }
    }

    /// A comment counts on any line that the finding shows: its places, and the calls that led there.
    pub fn covers(&self, finding: &Finding) -> bool {
        if self.everywhere.contains(&finding.code) {
            return true;
        }
        finding.labels.iter().any(|&(place, _)| {
            let calls = self.map.trail(place).map(|(_, call)| call);
            let mut shown = std::iter::once(place).chain(calls);
            shown.any(|place| self.names_at(place).contains(&finding.code))
        })
    }

    /// What a comment on the line of `place` allows.
    fn names_at(&self, place: Span) -> &[&'static str] {
        let offset = place.written.start();
        let index = self.lines.partition_point(|(line, _)| line.end() <= offset);
        match self.lines.get(index) {
            Some((line, names)) if line.contains(offset) => names,
            _ => &[],
        }
    }
}

impl CheckOptions {
    /// Checks that each name is that of a rule or of one of the assembler's codes.
    pub fn validate(&self) -> Result<(), Error> {
        let is_unknown = |name: &&String| names().all(|known| known != *name);
        let Some(unknown) = self.allow.iter().find(is_unknown) else {
            return Ok(());
        };
        let message = no_such_rule(unknown.as_bytes()) + &suggestion(unknown.as_bytes(), names());
        Err(ErrorKind::NotFound.about(message))
    }
}

fn no_such_rule(name: &[u8]) -> String {
    format!("no rule is called `{}`", shown(name))
}

/// The rules, and the assembler's codes. A message that stops the assembly is shown regardless.
fn names() -> impl Iterator<Item = &'static str> {
    all_rules()
        .map(|rule| &rule.code)
        .chain(codes::ALL)
        .map(|code| code.name)
}

/// The words that commas join. What follows them, such as a reason, is left alone.
fn listed_names(text: &[u8], from: usize) -> impl Iterator<Item = Extent> {
    let mut next = Some(from);
    std::iter::from_fn(move || {
        let start = skip_blanks(text, next?);
        let length = text[start..]
            .iter()
            .take_while(|&&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
            .count();
        let after = skip_blanks(text, start + length);
        next = (text.get(after) == Some(&b',')).then_some(after + 1);
        (length > 0).then(|| Extent::new(start, start + length))
    })
}
