//! Kernels as CSV, in which text from the input stays text in a spreadsheet.

use csv::{QuoteStyle, WriterBuilder};
use kdasm::{Resource, printable};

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
    ("vgprs", |row| figure(row, Resource::Vgprs)),
    ("agprs", |row| figure(row, Resource::Agprs)),
    ("sgprs", |row| figure(row, Resource::Sgprs)),
    ("allocated_vgprs", |row| {
        figure(row, Resource::AllocatedVgprs)
    }),
    ("allocated_sgprs", |row| {
        figure(row, Resource::AllocatedSgprs)
    }),
    ("lds", |row| figure(row, Resource::LdsBytes)),
    ("scratch", |row| figure(row, Resource::ScratchBytes)),
    ("dynamic_stack", |row| figure(row, Resource::DynamicStack)),
    ("kernarg", |row| figure(row, Resource::KernargBytes)),
    ("wave_size", |row| figure(row, Resource::WaveSize)),
    ("spills", |row| row.kernel.spills().to_string()),
    ("vgpr_spills", |row| {
        optional(row.kernel.resources.vgpr_spills)
    }),
    ("sgpr_spills", |row| {
        optional(row.kernel.resources.sgpr_spills)
    }),
    ("occupancy", |row| figure(row, Resource::Occupancy)),
    ("max_occupancy", |row| figure(row, Resource::MaxOccupancy)),
    ("limited_by", |row| {
        optional(row.kernel.resources.limited_by)
    }),
    ("code_size", |row| optional(row.kernel.code_size)),
    ("stage", |row| optional(row.kernel.stage)),
];

/// Empty if it is unknown.
fn figure(row: &Row, resource: Resource) -> String {
    optional(row.kernel.resources.get(resource))
}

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
    let is_infinity_or_nan = text.parse::<f64>().is_ok();
    let is_truth = ["true", "false"]
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word));
    if starts_formula || is_number || is_infinity_or_nan || is_truth {
        return format!("'{text}");
    }
    text.to_owned()
}
