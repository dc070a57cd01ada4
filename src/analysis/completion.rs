//! The fields, keys and directives that can be written at a place.

use std::ops::Range;

use bstr::ByteSlice;

use super::Analysis;
use super::cursor::Cursor;
use crate::source::Source;
use crate::spec::{Action, Content, DIRECTIVES, Field, Key, Level, Schema, descriptor, header};
use crate::syntax::outline::Block;
use crate::syntax::statement::is_name_byte;
use crate::target::Setup;

/// One result of [`Analysis::completions`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Completion {
    /// The field, key or directive.
    pub name: String,
    /// What it means, in Markdown.
    pub summary: &'static str,
    /// The bytes of the source that it takes the place of.
    pub range: Range<usize>,
}

type Candidates = Vec<(String, &'static str)>;

impl Analysis {
    /// The names that the target has for an offset of `source`: the fields in a header or descriptor,
    /// the keys of the map in metadata, and directives elsewhere. The caller narrows them by what is typed.
    pub fn completions(&self, source: &Source, offset: usize) -> Vec<Completion> {
        let Some(cursor) = Cursor::at(source, offset) else {
            return Vec::new();
        };
        let setup = self.object.as_ref().map(|object| &object.setup);
        let mut candidates = match cursor.block.map(|block| (block, block.opener.action)) {
            Some((block, Action::Metadata(schema))) => keys(&cursor, block.body, schema, setup),
            _ if !cursor.starts_statement() => Vec::new(),
            Some((block, _)) if block.kind == Block::Header => fields(&header::FIELDS, "", setup),
            Some(_) => fields(&descriptor::FIELDS, descriptor::PREFIX, setup),
            None if cursor.name().starts_with(b".") => directives(setup),
            None => Vec::new(),
        };
        if let Some(block) = cursor.block.filter(|_| cursor.starts_statement()) {
            candidates.push((block.opener.closer.to_owned(), "Ends the block."));
        }
        let range = cursor.word.start()..cursor.word.end();
        let completion = |(name, summary)| Completion {
            name,
            summary,
            range: range.clone(),
        };
        candidates.into_iter().map(completion).collect()
    }
}

/// With no known target, those of every target.
fn fields(rows: &[Field], prefix: &str, setup: Option<&Setup>) -> Candidates {
    let is_available = |field: &&Field| {
        setup.is_none_or(|setup| {
            let is_in_release = !setup.is_strict || field.releases.contains(setup.release);
            field.is_on(setup.target.processor) && is_in_release
        })
    };
    let settable = rows.iter().filter(|field| field.is_settable());
    let mut found: Candidates = settable
        .filter(is_available)
        .map(|field| ([prefix, field.name].concat(), field.doc))
        .collect();
    found.dedup_by(|later, earlier| later.0 == earlier.0);
    found
}

fn directives(setup: Option<&Setup>) -> Candidates {
    let dialect = setup.map(|setup| setup.target.dialect());
    let mut found = Vec::new();
    for directive in DIRECTIVES {
        let is_in_dialect = directive
            .dialect
            .zip(dialect)
            .is_none_or(|(its, ours)| its == ours);
        let is_family = directive.name.ends_with('*');
        if is_in_dialect && !is_family && directive.action != Action::Refusal {
            found.push((directive.name.to_owned(), directive.doc));
        }
    }
    found
}

fn keys(cursor: &Cursor<'_>, body: usize, schema: Schema, setup: Option<&Setup>) -> Candidates {
    let is_key_position = matches!(
        cursor.before_word().trim_ascii_end(),
        [] | [.., b'-' | b'{' | b',']
    );
    if !is_key_position || schema == Schema::Pal {
        return Vec::new();
    }
    let above = &cursor.text()[body.min(cursor.word.start())..cursor.word.start()];
    Key::at(level_after(above, schema), schema)
        .filter(|(_, key)| setup.is_none_or(|setup| key.is_on(setup.target.processor)))
        .map(|(name, key)| (name.to_owned(), key.doc))
        .collect()
}

/// The map that YAML is in where it breaks off. It goes by indentation, as the text is incomplete.
fn level_after(yaml: &[u8], schema: Schema) -> Level {
    let mut outer_than = usize::MAX;
    for (index, line) in yaml.rsplit_str("\n").enumerate() {
        let line = without_comment(line);
        let content = line.trim_start_with(|c| matches!(c, ' ' | '\t' | '-'));
        let indentation = line.len() - content.len();
        let is_blank = content.trim_ascii().is_empty();
        if indentation >= outer_than || (is_blank && index > 0) {
            continue;
        }
        if let Some(level) = level_opened_by(content, schema) {
            return level;
        }
        outer_than = indentation;
    }
    Level::Top
}

fn without_comment(line: &[u8]) -> &[u8] {
    let starts = ["#", ";", "//"].map(|marker| line.find(marker).unwrap_or(line.len()));
    &line[..starts.into_iter().min().unwrap_or(line.len())]
}

/// The level of the last key in a line whose maps are still to come.
fn level_opened_by(line: &[u8], schema: Schema) -> Option<Level> {
    line.rfind_iter(":").find_map(|colon| {
        let (before, value) = (&line[..colon], &line[colon + 1..]);
        let count = |brackets: &[u8]| value.iter().filter(|byte| brackets.contains(byte)).count();
        let is_open = value.trim_ascii().is_empty() || count(b"[{") > count(b"]}");
        let name = before.rsplit(|byte| !is_name_byte(*byte)).next()?;
        let mut keys = [Level::Top, Level::Kernel].into_iter();
        match keys
            .find_map(|level| Key::find(level, schema, name))?
            .content
        {
            Content::Map(level) | Content::Maps(level) if is_open => Some(level),
            _ => None,
        }
    })
}
