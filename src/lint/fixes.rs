//! The edits that rules can offer.
//!
//! Only a plain value outside macros and repetitions is changed. An expression says something that
//! a number would lose, and a body may be expanded for other kernels too.

use bstr::ByteSlice;

use crate::edit::Edit;
use crate::metadata::string_scalar;
use crate::model::metadata::Stated;
use crate::model::registers::granules;
use crate::model::view::KernelView;
use crate::source::{SourceMap, Span, Via};
use crate::spec::{Directive, Field, header};
use crate::syntax::line::Line;
use crate::syntax::literal;

impl KernelView<'_> {
    /// Changes the number that a field is given, or adds a setting for the field.
    pub(super) fn set(&self, field: &'static Field, value: u64) -> Option<Edit> {
        if value > field.mask() {
            return None;
        }
        match self.origin?.setting(field) {
            Some(setting) => replace_number(self.map?, setting.expression, value),
            None => self.add_setting(field, value),
        }
    }

    fn add_setting(&self, field: &Field, value: u64) -> Option<Edit> {
        let origin = self.origin?;
        let map = self.map?;
        let is_data = Directive::find(map.text(origin.opening.written)).is_none();
        if is_data || !field.releases.contains(self.setup.release) {
            return None;
        }
        let last = origin.settings.last();
        let above = FileLine::around(map, last.map_or(origin.opening, |last| last.name))?;
        if above.text[above.line.code].contains_str(".end_") {
            return None;
        }
        let setting = self.spell_setting(field, value);
        let added = [b"\n", above.indentation(), setting.as_bytes()].concat();
        Some(Edit::insert(above.file_start + above.line.end, added))
    }

    /// Changes a number in the metadata.
    pub(super) fn restate(&self, stated: Stated, value: u64) -> Option<Edit> {
        replace_number(self.map?, stated.at?, value)
    }

    /// Raises the allocation to `count` VGPRs, if a wave can have that many.
    pub(super) fn allocate_vgprs(&self, count: u64) -> Option<Edit> {
        let needed = granules(count, self.launch.vgpr_granule());
        if needed > header::GRANULATED_WORKITEM_VGPR_COUNT.mask() {
            return None;
        }
        self.set(self.vgpr_field(), self.vgpr_value(count))
    }

    /// Raises the allocation to `count` SGPRs and the extras, if a wave can name that many.
    pub(super) fn allocate_sgprs(&self, count: u64, extras: u64) -> Option<Edit> {
        let is_possible = match self.launch.declared_registers() {
            Some(declared) => {
                declared.next_free_sgpr < count && count <= declared.most_sgprs(self.target())
            }
            None => count <= self.processor().sgprs.into(),
        };
        if !is_possible {
            return None;
        }
        self.set(self.sgpr_field(), self.sgpr_value(count, extras))
    }

    /// Puts a `.p2align` before the label or directive at `place`.
    pub(super) fn align(&self, place: Span, bytes: u64) -> Option<Edit> {
        let below = FileLine::around(self.map?, place)?;
        let starts_line = below.file_start + below.line.code.start() == place.written.start();
        if !starts_line {
            return None;
        }
        let directive = format!(".p2align {}\n", bytes.ilog2());
        let added = [below.indentation(), directive.as_bytes()].concat();
        Some(Edit::insert(below.file_start + below.line.start, added))
    }
}

fn replace_number(map: &SourceMap, place: Span, value: u64) -> Option<Edit> {
    let written = map.text(place.written);
    let is_number =
        written.iter().all(u8::is_ascii_alphanumeric) && literal::integer(written).is_ok();
    if !is_number || is_expanded(map, place) {
        return None;
    }
    let replacement = if written.starts_with(b"0x") {
        format!("{value:#x}")
    } else {
        value.to_string()
    };
    Some(Edit::replace(place.written, replacement))
}

/// Replaces a string in the metadata.
pub(super) fn replace_string(map: &SourceMap, place: Span, text: &[u8]) -> Option<Edit> {
    if is_expanded(map, place) {
        return None;
    }
    Some(Edit::replace(place.written, string_scalar(text)))
}

fn is_expanded(map: &SourceMap, place: Span) -> bool {
    map.trail(place).any(|(via, _)| via != Via::Include)
}

/// A line that can be edited.
struct FileLine<'a> {
    /// The whole file.
    text: &'a [u8],
    line: Line,
    /// Where the file starts in the source map.
    file_start: usize,
}

impl<'a> FileLine<'a> {
    fn around(map: &'a SourceMap, place: Span) -> Option<Self> {
        if is_expanded(map, place) {
            return None;
        }
        let (source, within) = map.resolve(place.written);
        let (_, range) = source.line_at(within.start());
        Some(Self {
            text: source.text(),
            line: Line::at(source.text(), range.start),
            file_start: place.written.start() - within.start(),
        })
    }

    fn indentation(&self) -> &'a [u8] {
        self.line.indentation(self.text)
    }
}
