//! The table of kernels and their resources, which `asm` and `dump` share.

mod fit;
mod sort;

use std::sync::Arc;

use kdasm::bundle::{Entry, Format};
use kdasm::query::{self, Profile};
use kdasm::{CodeObject, Resource, Resources, printable};

pub use self::sort::SortKey;
use super::table::{self, Column, Column::Left, Column::Right};
use super::width::Width;
use crate::console::counted;

/// The name comes last, as it can be of any length.
const COLUMNS: [Column; 18] = [
    Left("FILE"),
    Left("MEMBER"),
    Right("BUNDLE"),
    Left("TARGET"),
    Left("STAGE"),
    Right("VGPRS"),
    Right("AGPRS"),
    Right("V-ALLOC"),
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

type Cells = [String; COLUMNS.len()];

#[derive(Clone, Copy)]
pub struct Style {
    pub demangle: bool,
    pub width: Width,
}

/// A kernel in a list that spans code objects.
pub struct Row {
    pub origin: Arc<Origin>,
    pub kernel: Profile,
    /// Its printable signature, or else its symbol.
    pub name: String,
}

/// Where the rows of one code object come from, in printable text. What does not apply is empty.
#[derive(Default)]
pub struct Origin {
    pub file: String,
    pub member: String,
    pub bundle: String,
    pub target: String,
}

impl Origin {
    pub fn of(file: String, entry: &Entry, object: &CodeObject) -> Self {
        let bundle = entry.bundle();
        let is_bundled = bundle.format() != Format::CodeObject;
        Self {
            file,
            member: optional(bundle.member().map(printable)),
            bundle: optional(is_bundled.then(|| bundle.index())),
            target: object.target().to_string(),
        }
    }
}

/// A kernel's name as a terminal can safely show it.
pub fn name(kernel: &Profile, demangle: bool) -> String {
    let signature = demangle.then(|| query::demangle(&kernel.name)).flatten();
    printable(signature.as_ref().map_or(&kernel.name, String::as_bytes))
}

/// One line about the object, then its kernels.
pub fn of_object(
    object: &CodeObject,
    kernels: &[Profile],
    place: Option<String>,
    style: Style,
) -> String {
    let target = object.target();
    let version = target.code_object_version();
    let contents = match object.shaders() {
        [] => format!(
            "code object v{version}, {}",
            counted(kernels.len(), "kernel")
        ),
        _ => format!("PAL pipeline, {}", counted(kernels.len(), "shader")),
    };
    let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
    let heading = format!("{target}, {contents}{place}");
    let row = |kernel| cells(&Origin::default(), kernel, name(kernel, style.demangle));
    let table = render(kernels.iter().map(row).collect(), None, style.width);
    format!("{}\n{table}", style.width.cut(heading))
}

/// One table for kernels from anywhere. The column that they are sorted by is never left out.
pub fn of_rows(rows: Vec<Row>, sorted_by: Option<SortKey>, width: Width) -> String {
    let row = |row: Row| cells(&row.origin, &row.kernel, row.name);
    render(rows.into_iter().map(row).collect(), sorted_by, width)
}

fn render(mut rows: Vec<Cells>, sorted_by: Option<SortKey>, width: Width) -> String {
    fit::fit(&mut rows, sorted_by.map_or(&[], SortKey::headings), width);
    table::render(COLUMNS, &rows)
}

fn cells(origin: &Origin, kernel: &Profile, name: String) -> Cells {
    let used = &kernel.resources;
    let more_at_run_time = if used.dynamic_stack { "+" } else { "" };
    let figure = |resource| figure(used, resource);
    [
        origin.file.clone(),
        origin.member.clone(),
        origin.bundle.clone(),
        origin.target.clone(),
        optional(kernel.stage),
        figure(Resource::Vgprs),
        figure(Resource::Agprs),
        optional(kernel.has_padded_vgprs().then_some(used.allocated_vgprs)),
        figure(Resource::Sgprs),
        figure(Resource::LdsBytes),
        figure(Resource::ScratchBytes) + more_at_run_time,
        optional(
            kernel
                .launch
                .is_some()
                .then(|| figure(Resource::KernargBytes)),
        ),
        figure(Resource::WaveSize),
        optional(used.vgpr_spills),
        optional(used.sgpr_spills),
        format!(
            "{}/{}",
            figure(Resource::Occupancy),
            figure(Resource::MaxOccupancy)
        ),
        optional(used.limited_by),
        name,
    ]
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

/// Empty for `None`.
pub fn optional(value: Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

/// `?` if it is unknown.
pub fn figure(used: &Resources, resource: Resource) -> String {
    used.get(resource)
        .map_or("?".to_owned(), |value| value.to_string())
}
