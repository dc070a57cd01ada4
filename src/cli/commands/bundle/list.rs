//! `kdasm bundle list`.

use std::path::PathBuf;

use kdasm::bundle::Entry;
use kdasm::printable;
use serde::Serialize;

use crate::console::{Console, Outcome};
use crate::input::is_standard_stream;
use crate::selection::{ArchFilter, Selection};
use crate::view::table::{self, Column::Left, Column::Right};
use crate::view::{JsonList, percent_encoded};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm bundle list librocrand.so
  kdasm bundle list app --arch gfx90a:xnack- --emit json")]
pub struct List {
    /// A bundle, host object, program, library or archive, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    arch: ArchFilter,
    /// What to print
    #[arg(long, value_name = "KIND", default_value = "table")]
    emit: Emit,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    Table,
    Json,
}

#[derive(Serialize)]
struct Listed {
    id: String,
    target: String,
    size: usize,
    content: String,
    member: Option<String>,
    bundle: usize,
    format: String,
    offset: Option<usize>,
    uri: Option<String>,
}

impl List {
    pub fn run(self, console: &mut Console) -> Outcome {
        let selection = Selection::open(&self.file, &self.arch)?;
        // A loader takes a URI from any working folder.
        let location = std::path::absolute(&self.file)
            .ok()
            .filter(|_| !is_standard_stream(&self.file));
        let location = location.as_deref().map(percent_encoded);
        let mut listed = Vec::new();
        let visited = selection.visit(
            console,
            |entries| {
                entries
                    .iter()
                    .map(|entry| Listed::new(entry, location.as_deref()))
                    .collect()
            },
            |_, entry| {
                listed.push(entry);
                Ok(())
            },
        );
        let text = match self.emit {
            Emit::Table => as_table(listed),
            Emit::Json => as_json(&listed),
        };
        console.print(text).and(visited)
    }
}

impl Listed {
    fn new(entry: &Entry, location: Option<&str>) -> Self {
        let (bundle, size, offset) = (entry.bundle(), entry.bytes().len(), entry.file_offset());
        Self {
            id: entry.id().to_owned(),
            target: entry.target().to_owned(),
            size,
            content: entry.content().to_string(),
            member: bundle
                .member()
                .map(|name| String::from_utf8_lossy(name).into_owned()),
            bundle: bundle.index(),
            format: bundle.format().to_string(),
            offset,
            uri: location
                .zip(offset)
                .map(|(file, offset)| format!("file://{file}#offset={offset}&size={size}")),
        }
    }
}

fn as_table(listed: Vec<Listed>) -> String {
    let columns = [
        Left("MEMBER"),
        Right("BUNDLE"),
        Left("FORMAT"),
        Left("ID"),
        Left("CONTENT"),
        Right("SIZE"),
        Left("URI"),
    ];
    let cells = |entry: Listed| {
        [
            printable(entry.member.unwrap_or_default().as_bytes()),
            entry.bundle.to_string(),
            entry.format,
            printable(entry.id.as_bytes()),
            entry.content,
            entry.size.to_string(),
            entry.uri.unwrap_or_default(),
        ]
    };
    table::render(columns, &listed.into_iter().map(cells).collect::<Vec<_>>())
}

fn as_json(listed: &[Listed]) -> String {
    let mut list = JsonList::new("entries");
    let element =
        |entry| list.separator() + &serde_json::to_string(entry).expect("every key is a string");
    listed.iter().map(element).collect::<String>() + list.end()
}
