//! The edits that rules can offer.
//!
//! Only a plain value outside macros and repetitions is changed. An expression says something that
//! a number would lose, and a body may be expanded for other kernels too.

use std::iter::once;

use bstr::ByteSlice;

use super::Fix;
use crate::edit::Edit;
use crate::metadata::{Node, Value, string_scalar};
use crate::model::descriptor::bits_of;
use crate::model::metadata::{Map, Stated};
use crate::model::origin::KernelOrigin;
use crate::model::registers::granules;
use crate::model::view::KernelView;
use crate::source::{SourceMap, Span, Via};
use crate::spec::{Directive, Feature, Field, Key, descriptor, header};
use crate::syntax::line::Line;
use crate::syntax::literal;

impl KernelView<'_> {
    /// Changes the number that a field is given, or adds a setting for the field.
    pub(in crate::lint) fn set(&self, field: &'static Field, value: u64) -> Option<Edit> {
        bits_of(field, i64::try_from(value).ok()?)?;
        match self.origin?.setting(field) {
            Some(setting) => replace_number(self.map?, setting.expression, value),
            None => self.add_setting(field, value),
        }
    }

    fn add_setting(&self, field: &Field, value: u64) -> Option<Edit> {
        if self.is_data() || !field.releases.contains(self.setup.release) {
            return None;
        }
        add_line(self.map?, self.origin?, &self.spell_setting(field, value))
    }

    /// Whether the source writes the block as data, and not with its directives.
    pub(in crate::lint) fn is_data(&self) -> bool {
        let opening = self.map.zip(self.opening());
        opening.is_some_and(|(map, opening)| Directive::find(map.text(opening.written)).is_none())
    }

    /// Changes a number in the metadata.
    pub(in crate::lint) fn restate(&self, stated: Stated, value: u64) -> Option<Edit> {
        replace_number(self.map?, stated.at?, value)
    }

    /// Raises the metadata's count along with an allocation. In v2, 0 is a count that is not given.
    fn raise_stated(&self, key: &Key, count: u64) -> Option<Edit> {
        let stated = self.stated(key).filter(|stated| stated.value < count)?;
        if stated.value == 0 && self.launch.is_header() {
            return None;
        }
        self.restate(stated, count)
    }

    /// Raises the allocation to `count` VGPRs, if a wave can have that many.
    pub(in crate::lint) fn allocate_vgprs(&self, count: u64) -> Fix {
        let needed = granules(count, self.launch.vgpr_granule());
        let is_possible = needed <= header::GRANULATED_WORKITEM_VGPR_COUNT.mask();
        match self.set(self.vgpr_field(), self.vgpr_value(count)) {
            Some(raise) if is_possible => once(raise)
                .chain(self.raise_stated(Key::VGPR_COUNT, count))
                .collect(),
            _ => Fix::new(),
        }
    }

    /// Makes room for the VGPRs and AGPRs that the code names. Room for one kind alone would take the other's.
    pub(in crate::lint) fn allocate_named_vectors(&self) -> Fix {
        let named = self.registers();
        let vgprs = named.vgprs.map_or(0, |highest| highest.count);
        let agprs = named.agprs.filter(|_| self.processor().has(Feature::Agprs));
        let agprs = agprs.map_or(0, |highest| highest.count);
        let Some(first_agpr) = self.first_agpr().filter(|_| agprs > 0) else {
            return self.allocate_vgprs(vgprs.max(agprs));
        };
        let offset = first_agpr.max(vgprs.next_multiple_of(4));
        let mut parts = Vec::new();
        if offset > first_agpr {
            parts.push(Fix::from_iter(self.set(descriptor::ACCUM_OFFSET, offset)));
        }
        if offset + agprs > self.assured_vgprs() {
            parts.push(self.allocate_vgprs(offset + agprs));
        }
        if parts.iter().any(Fix::is_empty) {
            return Fix::new();
        }
        parts.concat()
    }

    /// Raises the allocation to `count` SGPRs and the extras, if a wave can name that many.
    pub(in crate::lint) fn allocate_sgprs(&self, count: u64, extras: u64) -> Fix {
        let is_possible = match self.launch.declared_registers() {
            Some(declared) => {
                declared.next_free_sgpr < count && count <= declared.most_sgprs(self.target())
            }
            None => count <= self.processor().sgprs.into(),
        };
        match self.set(self.sgpr_field(), self.sgpr_value(count, extras)) {
            Some(raise) if is_possible => once(raise)
                .chain(self.raise_stated(Key::SGPR_COUNT, count + extras))
                .collect(),
            _ => Fix::new(),
        }
    }

    /// Puts a `.p2align` before the label or directive at `place`.
    pub(in crate::lint) fn align(&self, place: Span, bytes: u64) -> Option<Edit> {
        let directive = format!(".p2align {}", bytes.ilog2());
        insert_above(self.map?, place, directive.as_bytes())
    }

    /// Puts a `.globl` before the kernel's label, or else before its block.
    pub(in crate::lint) fn export(&self) -> Option<Edit> {
        let (map, origin) = self.map.zip(self.origin)?;
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
        let quote: &[u8] = if self.name().iter().all(is_plain) {
            b""
        } else {
            b"\""
        };
        let directive = [b".globl ", quote, self.name(), quote].concat();
        let mut places = origin.label.into_iter().chain([origin.opening]);
        places.find_map(|place| insert_above(map, place, &directive))
    }
}

/// Adds a line to a block, after its last setting.
pub(super) fn add_line(map: &SourceMap, block: &KernelOrigin, line: &str) -> Option<Edit> {
    let last = block.settings.last();
    let above = FileLine::around(map, last.map_or(block.opening, |last| last.name))?;
    if above.text[above.line.code].contains_str(".end_") {
        return None;
    }
    let added = [b"\n", above.indentation(), line.as_bytes()].concat();
    Some(Edit::insert(above.file_start + above.line.end, added))
}

/// Adds a line above the one that starts with `place`.
fn insert_above(map: &SourceMap, place: Span, line: &[u8]) -> Option<Edit> {
    let below = FileLine::around(map, place)?;
    let starts_line = below.file_start + below.line.code.start() == place.written.start();
    if !starts_line {
        return None;
    }
    let added = [line, b"\n", below.indentation()].concat();
    Some(Edit::insert(place.written.start(), added))
}

/// Adds pairs such as `.offset: 8` to a map of the metadata, in the map's own style.
pub(super) fn add_pairs(source: &SourceMap, map: Map, pairs: &[Vec<u8>]) -> Option<Edit> {
    let block = map.block()?;
    let is_flow = source.text(map.node().at).starts_with(b"{");
    // A list or a map may go on over several lines, and so may a long scalar.
    let is_one_line = |(key, value): &&(Node, Node)| {
        let is_scalar = !matches!(value.value, Value::List(_) | Value::Map(_) | Value::Nil);
        is_scalar
            && source
                .text(key.at.through(value.at))
                .find_byteset(b"\r\n")
                .is_none()
    };
    let anchor = map.node().pairs().iter().rfind(is_one_line);
    let (key, value) = anchor.or(map.node().pairs().first())?;
    let line = FileLine::around(source, block.span_of(key))?;
    let separator = if is_flow {
        b", ".to_vec()
    } else {
        let column = key.at.start() - line.file_start - line.line.start;
        [b"\n", &b" ".repeat(column)[..]].concat()
    };
    let joined = pairs.join(&separator[..]);
    Some(match anchor {
        None => Edit::insert(key.at.start(), [joined, separator].concat()),
        Some(_) if is_flow => Edit::insert(value.at.end(), [separator, joined].concat()),
        Some(_) => Edit::insert(
            line.file_start + line.line.end,
            [separator, joined].concat(),
        ),
    })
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
pub(in crate::lint) fn replace_string(map: &SourceMap, place: Span, text: &[u8]) -> Option<Edit> {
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
