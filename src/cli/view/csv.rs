//! Kernels as CSV, in which text from the input stays text in a spreadsheet.

use csv::{QuoteStyle, WriterBuilder};
use kdasm::printable;

use super::kernels::{Row, optional};

/// A column's heading, and how to fill its cell.
type Column = (&'static str, fn(&Row) -> String);

const COLUMNS: &[Column] = &[
    ("file", |row| as_text(&row.origin.file)),
    ("member", |row| as_text(&row.origin.member)),
    ("bundle", |row| row.origin.bundle.clone()),
    ("target", |row| row.origin.target.clone()),
    ("name", |row| as_text(&printable(&row.kernel.name))),
    ("demangled", |row| as_text(&row.name)),
    ("vgprs", |row| row.kernel.resources.vgprs.to_string()),
    ("agprs", |row| row.kernel.resources.agprs.to_string()),
    ("sgprs", |row| row.kernel.resources.sgprs.to_string()),
    ("allocated_vgprs", |row| {
        row.kernel.resources.allocated_vgprs.to_string()
    }),
    ("allocated_sgprs", |row| {
        optional(row.kernel.resources.allocated_sgprs)
    }),
    ("lds", |row| row.kernel.resources.lds_bytes.to_string()),
    ("scratch", |row| {
        row.kernel.resources.scratch_bytes.to_string()
    }),
    ("dynamic_stack", |row| {
        u8::from(row.kernel.resources.dynamic_stack).to_string()
    }),
    ("kernarg", |row| {
        row.kernel.resources.kernarg_bytes.to_string()
    }),
    ("wave_size", |row| {
        row.kernel.resources.wave_size.to_string()
    }),
    ("spills", |row| row.kernel.spills().to_string()),
    ("vgpr_spills", |row| {
        optional(row.kernel.resources.vgpr_spills)
    }),
    ("sgpr_spills", |row| {
        optional(row.kernel.resources.sgpr_spills)
    }),
    ("occupancy", |row| {
        row.kernel.resources.occupancy.to_string()
    }),
    ("max_occupancy", |row| {
        row.kernel.resources.max_occupancy.to_string()
    }),
    ("limited_by", |row| {
        optional(row.kernel.resources.limited_by)
    }),
    ("code_size", |row| optional(row.kernel.code_size)),
];

pub fn heading() -> String {
    let headings: Vec<&str> = COLUMNS.iter().map(|(heading, _)| *heading).collect();
    headings.join(",") + "\n"
}

/// All text is quoted, because some spreadsheets also split at `;` or at a space.
pub fn records(rows: &[Row]) -> Vec<u8> {
    let mut writer = WriterBuilder::new()
        .quote_style(QuoteStyle::NonNumeric)
        .from_writer(Vec::new());
    for row in rows {
        let cells = COLUMNS.iter().map(|(_, cell)| cell(row));
        writer
            .write_record(cells)
            .expect("a vector takes every write");
    }
    writer.into_inner().expect("a vector takes every write")
}

/// Puts an apostrophe before what a spreadsheet would take for a formula, a number, a date or a truth
/// value. One that is there already gets another, so that a reader can always drop the first.
fn as_text(text: &str) -> String {
    let starts_formula = text.starts_with(['=', '+', '-', '@', '#', ' ', '\'']);
    let is_numeric =
        |character: char| character.is_ascii_digit() || " .,:/+-eE%$()".contains(character);
    let has_digit = text.contains(|character: char| character.is_ascii_digit());
    let is_number = has_digit && !text.starts_with(['e', 'E']) && text.chars().all(is_numeric);
    let is_truth = ["true", "false"]
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word));
    if starts_formula || is_number || is_truth {
        return format!("'{text}");
    }
    text.to_owned()
}
