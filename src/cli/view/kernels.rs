//! The table of kernels and their resources, which `asm` and `dump` share.

use std::cmp::Ordering;

use kdasm::{CodeObject, Resources, Target, printable, query};

use super::table::{self, Column::Left, Column::Right};
use crate::console::counted;

pub struct Row {
    name: String,
    target: Target,
    resources: Resources,
}

/// Names ascend; for the rest, the kernels that need attention come first.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum SortKey {
    Name,
    Vgprs,
    Agprs,
    Sgprs,
    Lds,
    Scratch,
    Kernarg,
    Spills,
    Occupancy,
}

impl SortKey {
    pub fn compare(self, a: &Row, b: &Row) -> Ordering {
        let most_first =
            |amount: fn(&Resources) -> u64| amount(&b.resources).cmp(&amount(&a.resources));
        match self {
            Self::Name => a.name.cmp(&b.name),
            Self::Vgprs => most_first(|used| used.vgprs.into()),
            Self::Agprs => most_first(|used| used.agprs.into()),
            Self::Sgprs => most_first(|used| used.sgprs.into()),
            Self::Lds => most_first(|used| used.lds_bytes),
            Self::Scratch => most_first(|used| used.scratch_bytes),
            Self::Kernarg => most_first(|used| used.kernarg_bytes),
            Self::Spills => most_first(|used| {
                used.vgpr_spills
                    .unwrap_or(0)
                    .saturating_add(used.sgpr_spills.unwrap_or(0))
            }),
            Self::Occupancy => a.resources.occupancy.cmp(&b.resources.occupancy),
        }
    }
}

pub fn rows(object: &CodeObject, demangle: bool) -> Vec<Row> {
    let metadata = object.metadata();
    let row = |kernel: &kdasm::Kernel| {
        let signature = if demangle {
            query::demangle(kernel.name())
        } else {
            None
        };
        let name = printable(signature.as_ref().map_or(kernel.name(), String::as_bytes));
        Row {
            name,
            target: object.target(),
            resources: kernel.resources(metadata.kernel(kernel)),
        }
    };
    object.kernels().iter().map(row).collect()
}

/// One line about the object, then its kernels.
pub fn of_object(object: &CodeObject, place: Option<String>, demangle: bool) -> String {
    let target = object.target();
    let version = target.code_object_version();
    let kernels = counted(object.kernels().len(), "kernel");
    let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
    format!(
        "{target}, code object v{version}, {kernels}{place}\n{}",
        render(&rows(object, demangle), false)
    )
}

/// The name comes last, as it can be of any length.
pub fn render(rows: &[Row], with_target: bool) -> String {
    let columns = [
        Left("TARGET"),
        Right("VGPRS"),
        Right("AGPRS"),
        Right("SGPRS"),
        Right("LDS"),
        Right("SCRATCH"),
        Right("KERNARG"),
        Right("WAVE"),
        Right("V-SPILLS"),
        Right("S-SPILLS"),
        Right("OCCUPANCY"),
        Left("LIMIT"),
        Left("KERNEL"),
    ];
    let cells = |row: &Row| {
        let used = &row.resources;
        [
            optional(with_target.then_some(row.target)),
            used.vgprs.to_string(),
            used.agprs.to_string(),
            used.sgprs.to_string(),
            used.lds_bytes.to_string(),
            used.scratch_bytes.to_string(),
            used.kernarg_bytes.to_string(),
            used.wave_size.to_string(),
            optional(used.vgpr_spills),
            optional(used.sgpr_spills),
            format!("{}/{}", used.occupancy, used.max_occupancy),
            optional(used.limited_by.as_ref()),
            row.name.clone(),
        ]
    };
    table::render(columns, &rows.iter().map(cells).collect::<Vec<_>>())
}

pub fn notes(object: &CodeObject) -> String {
    let cells = |note: &kdasm::Note| {
        let size = note.payload().len();
        [
            printable(note.owner()),
            note.kind().to_string(),
            size.to_string(),
            note.description().to_owned(),
        ]
    };
    let columns = [Left("OWNER"), Right("TYPE"), Right("BYTES"), Left("NOTE")];
    table::render(
        columns,
        &object.notes().iter().map(cells).collect::<Vec<_>>(),
    )
}

fn optional(value: Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}
