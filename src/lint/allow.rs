//! Which findings to keep quiet about: by option, or by `kdasm-allow: name, name` in a comment.

use memchr::memmem;

use super::{CheckOptions, RULES};
use crate::diagnostic::{Error, Finding, Findings, codes};
use crate::source::{Extent, SourceMap, Span};
use crate::syntax::line::skip_blanks;
use crate::text::{closest, shown};

const MARKER: &[u8] = b"kdasm-allow:";

pub(super) struct Allowed<'a> {
    map: &'a SourceMap,
    everywhere: Vec<&'static str>,
    /// The lines that have such a comment, in the order of the source map.
    lines: Vec<(Extent, Vec<&'static str>)>,
}

impl<'a> Allowed<'a> {
    /// Adds a warning for each name that allows nothing.
    pub fn new(options: &CheckOptions, map: &'a SourceMap, findings: &mut Findings) -> Self {
        let mut known = |name: &[u8], place: Option<Span>| {
            let found = names().find(|known| known.as_bytes() == name);
            if found.is_none() && !findings.is_full() {
                let finding =
                    codes::UNKNOWN_RULE.about(format!("no rule is called `{}`", shown(name)));
                findings.push(finding.also(place, "").suggest(closest(name, names())));
            }
            found
        };
        let everywhere = options
            .allow
            .iter()
            .filter_map(|name| known(name.as_bytes(), None))
            .collect();
        let mut lines = Vec::new();
        for (start, source) in map.files() {
            let (text, mut from) = (source.text(), 0);
            while let Some(marker) =
                memmem::find(&text[from..], MARKER).map(|skipped| from + skipped)
            {
                let line = source.line_at(marker).1;
                let listed = listed_names(text, marker + MARKER.len());
                let mut names: Vec<_> = listed
                    .filter_map(|name| known(&text[name], Some(name.shifted(*start).into())))
                    .collect();
                names.sort_unstable();
                names.dedup();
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
        let is_allowed_at = |place: Span| {
            let offset = place.written.start();
            let line = self
                .lines
                .get(self.lines.partition_point(|(line, _)| line.end() <= offset));
            line.is_some_and(|(line, names)| line.contains(offset) && names.contains(&finding.code))
        };
        let is_allowed_around = |place| {
            is_allowed_at(place) || self.map.trail(place).any(|(_, call)| is_allowed_at(call))
        };
        self.everywhere.contains(&finding.code)
            || finding
                .labels
                .iter()
                .any(|(place, _)| is_allowed_around(*place))
    }
}

impl CheckOptions {
    /// Checks that each name is that of a rule or of one of the assembler's codes.
    pub fn validate(&self) -> Result<(), Error> {
        let Some(unknown) = self
            .allow
            .iter()
            .find(|name| !names().any(|known| known == *name))
        else {
            return Ok(());
        };
        let hint = closest(unknown.as_bytes(), names())
            .map(|likely| format!("; did you mean `{likely}`?"));
        Err(Error::new(format!(
            "no rule is called `{}`{}",
            shown(unknown),
            hint.unwrap_or_default()
        )))
    }
}

/// The rules, and the assembler's codes. A message that stops the assembly is shown regardless.
fn names() -> impl Iterator<Item = &'static str> {
    RULES
        .iter()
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
