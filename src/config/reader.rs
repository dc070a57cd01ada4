//! Takes typed values from TOML, and reports each wrong one at its place.

use std::ops::Range;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::settings::Folder;
use crate::diagnostic::{Diagnostics, Error, ErrorKind, Finding, Findings, codes};
use crate::source::{Extent, Source, SourceMap, Span};
use crate::text::shown;

pub(super) type Value<'a> = Spanned<DeValue<'a>>;

/// A method that returns `None` has reported why.
pub(super) struct Reader<'a> {
    source: &'a Source,
    findings: Findings,
}

pub(super) fn mistake(at: Range<usize>, message: impl Into<String>) -> Box<Finding> {
    codes::BAD_CONFIG.at(Span::from(Extent::new(at.start, at.end)), message)
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            findings: Findings::default(),
        }
    }

    /// A path from the folder of the file.
    pub fn folder<'v>(&mut self, value: &'v Value<'v>) -> Option<Folder> {
        let own = self.source.path().parent().unwrap_or(Path::new(""));
        Some(Folder {
            path: own.join(self.string(value)?),
            file: self.source.clone(),
            at: Extent::new(value.span().start, value.span().end),
        })
    }

    pub fn report(&mut self, finding: Box<Finding>) {
        self.findings.push(finding);
    }

    pub fn finish(mut self) -> Result<(), Diagnostics> {
        if !self.findings.has_errors() {
            return Ok(());
        }
        self.findings.sort();
        Err(self.findings.resolve(&SourceMap::of(self.source)))
    }

    pub fn document(&mut self) -> Option<DeTable<'a>> {
        let text = match str::from_utf8(self.source.text()) {
            Ok(text) => text,
            Err(error) => {
                let at = error.valid_up_to();
                let finding = mistake(at..at + 1, "this is not UTF-8, as TOML must be");
                self.report(finding.help("save the file as UTF-8"));
                return None;
            }
        };
        match DeTable::parse(text) {
            Ok(document) => Some(document.into_inner()),
            Err(error) => {
                let at = error.span().unwrap_or_default();
                self.report(mistake(at, shown(error.message())));
                None
            }
        }
    }

    pub fn table<'v>(&mut self, value: &'v Value<'v>) -> Option<&'v DeTable<'v>> {
        self.expect(value, "a table", value.get_ref().as_table())
    }

    pub fn string<'v>(&mut self, value: &'v Value<'v>) -> Option<&'v str> {
        self.expect(value, "a string", value.get_ref().as_str())
    }

    pub fn boolean(&mut self, value: &Value<'_>) -> Option<bool> {
        self.expect(value, "`true` or `false`", value.get_ref().as_bool())
    }

    /// One above `i64::MAX` wraps, as it does after `--defsym`.
    pub fn integer(&mut self, value: &Value<'_>) -> Option<i64> {
        let written = self.expect(value, "an integer", value.get_ref().as_integer())?;
        let (digits, radix) = (written.as_str(), written.radix());
        let number = i64::from_str_radix(digits, radix)
            .or_else(|_| u64::from_str_radix(digits, radix).map(u64::cast_signed))
            .map_err(|_| ErrorKind::Invalid.about("this does not fit in 64 bits"));
        self.accept(value, number)
    }

    pub fn byte(&mut self, value: &Value<'_>) -> Option<u8> {
        let number = self.integer(value)?;
        let byte = u8::try_from(number)
            .map_err(|_| ErrorKind::Invalid.about(format!("{number} is out of range")));
        self.accept(value, byte)
    }

    /// The items of a list. A single value stands for a list of one.
    pub fn list<'v, T>(
        &mut self,
        value: &'v Value<'v>,
        mut read: impl FnMut(&mut Self, &'v Value<'v>) -> Option<T>,
    ) -> Vec<T> {
        let items = match value.get_ref() {
            DeValue::Array(items) => items,
            _ => std::slice::from_ref(value),
        };
        items.iter().filter_map(|item| read(self, item)).collect()
    }

    /// A list that must have an item.
    pub fn filled_list<'v, T>(
        &mut self,
        value: &'v Value<'v>,
        read: impl FnMut(&mut Self, &'v Value<'v>) -> Option<T>,
    ) -> Vec<T> {
        if matches!(value.get_ref(), DeValue::Array(items) if items.is_empty()) {
            self.report(mistake(value.span(), "this list needs at least one item"));
        }
        self.list(value, read)
    }

    /// Reports an error that is about `value`.
    pub fn accept<T>(&mut self, value: &Value<'_>, result: Result<T, Error>) -> Option<T> {
        if let Err(error) = &result {
            self.report(mistake(value.span(), error.to_string()));
        }
        result.ok()
    }

    fn expect<T>(&mut self, value: &Value<'_>, wanted: &str, typed: Option<T>) -> Option<T> {
        if typed.is_none() {
            let message = format!("expected {wanted}, not {}", kind_of(value.get_ref()));
            self.report(mistake(value.span(), message));
        }
        typed
    }
}

fn kind_of(value: &DeValue<'_>) -> &'static str {
    match value {
        DeValue::String(_) => "a string",
        DeValue::Integer(_) => "an integer",
        DeValue::Float(_) => "a fraction",
        DeValue::Boolean(_) => "a boolean",
        DeValue::Datetime(_) => "a date",
        DeValue::Array(_) => "a list",
        DeValue::Table(_) => "a table",
    }
}
