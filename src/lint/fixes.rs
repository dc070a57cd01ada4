//! The edits that rules can offer.
//!
//! Only a plain value outside macros and repetitions is changed. An expression says something that
//! a number would lose, and a body may be expanded for other kernels too.

use bstr::ByteSlice;

use super::subject::{Entry, Kernel};
use crate::edit::Edit;
use crate::metadata::string_scalar;
use crate::model::registers::{SGPR_GRANULE, granules};
use crate::source::{SourceMap, Span, Via};
use crate::spec::{Directive, Field, header};
use crate::syntax::line::Line;
use crate::syntax::literal;

impl Kernel<'_> {
    /// Changes the number that a row is given, or adds a line for the row.
    pub fn set(&self, field: &'static Field, value: u64) -> Option<Edit> {
        let (trace, map) = self.source.filter(|_| value <= field.mask())?;
        if let Some(entry) = trace.entry(field) {
            return replace_number(map, entry.expression, value);
        }
        let is_block = Directive::find(map.text(trace.opening.written)).is_some();
        let last = trace
            .entries
            .last()
            .map_or(trace.opening, |entry| entry.name);
        let (text, line, start) = line_of(map, last)
            .filter(|_| is_block && field.releases.contains(self.setup.release))?;
        if text[line.code].contains_str(".end_") {
            return None;
        }
        let added = [
            b"\n",
            line.indentation(text),
            self.line(field, value).as_bytes(),
        ]
        .concat();
        Some(Edit::insert(start + line.end, added))
    }

    /// The help that goes with [`set`](Self::set).
    pub fn advice(&self, field: &Field, value: u64) -> String {
        let verb = if self.source.is_some() {
            "write"
        } else {
            "it needs"
        };
        format!("{verb} `{}`", self.line(field, value))
    }

    fn line(&self, field: &Field, value: u64) -> String {
        match self.launch.is_header() {
            true => format!("{} = {value}", field.name_in(self.setup.release)),
            false => format!("{} {value}", self.spell(field)),
        }
    }

    /// What the VGPR row must be for `count` registers: granules in a header.
    pub fn vgpr_setting(&self, count: u64) -> u64 {
        if self.launch.is_header() {
            granules(count, self.launch.vgpr_granule())
        } else {
            count
        }
    }

    /// What the SGPR row must be for `count` registers. A descriptor adds the extras itself.
    pub fn sgpr_setting(&self, count: u64, extras: u64) -> u64 {
        if self.launch.is_header() {
            granules(count + extras, SGPR_GRANULE)
        } else {
            count
        }
    }

    /// Raises the allocation to `count` VGPRs, if a wave can have that many.
    pub fn allocate_vgprs(&self, count: u64) -> Option<Edit> {
        let is_possible = granules(count, self.launch.vgpr_granule())
            <= header::GRANULATED_WORKITEM_VGPR_COUNT.mask();
        self.set(self.vgpr_row(), self.vgpr_setting(count))
            .filter(|_| is_possible)
    }

    /// Raises the allocation to `count` SGPRs and the extras, if a wave can name that many.
    pub fn allocate_sgprs(&self, count: u64, extras: u64) -> Option<Edit> {
        let is_possible = match self.launch.declared_registers() {
            Some(declared) => {
                declared.next_free_sgpr < count && count <= declared.most_sgprs(&self.setup.target)
            }
            None => count <= self.processor().sgprs.into(),
        };
        self.set(self.sgpr_row(), self.sgpr_setting(count, extras))
            .filter(|_| is_possible)
    }

    /// Puts a `.p2align` before the label or directive at `place`.
    pub fn align(&self, place: Span, bytes: u64) -> Option<Edit> {
        let (text, line, start) = line_of(self.source?.1, place)?;
        let directive = format!(".p2align {}\n", bytes.ilog2());
        let starts_line = start + line.code.start() == place.written.start();
        starts_line.then(|| {
            Edit::insert(
                start + line.start,
                [line.indentation(text), directive.as_bytes()].concat(),
            )
        })
    }
}

impl Entry<'_> {
    pub fn set_number(&self, key: &str, value: u64) -> Option<Edit> {
        replace_number(self.source?.1, self.place(key)?, value)
    }

    pub fn set_text(&self, key: &str, text: &[u8]) -> Option<Edit> {
        let place = self.place(key).filter(|place| {
            self.source
                .is_some_and(|(_, map)| is_unexpanded(map, *place))
        })?;
        Some(Edit::replace(place.written, string_scalar(text)))
    }
}

fn is_unexpanded(map: &SourceMap, place: Span) -> bool {
    map.trail(place).all(|(via, _)| via == Via::Include)
}

fn replace_number(map: &SourceMap, place: Span, value: u64) -> Option<Edit> {
    let written = map.text(place.written);
    let is_number =
        written.iter().all(u8::is_ascii_alphanumeric) && literal::integer(written).is_ok();
    let replacement = if written.starts_with(b"0x") {
        format!("{value:#x}")
    } else {
        value.to_string()
    };
    (is_number && is_unexpanded(map, place)).then(|| Edit::replace(place.written, replacement))
}

/// The text of the file that holds `place`, its line in that text, and the file's start in the map.
fn line_of(map: &SourceMap, place: Span) -> Option<(&[u8], Line, usize)> {
    let (source, within) = map.resolve(place.written);
    let line = Line::at(source.text(), source.line_at(within.start()).1.start);
    is_unexpanded(map, place).then_some((
        source.text(),
        line,
        place.written.start() - within.start(),
    ))
}
