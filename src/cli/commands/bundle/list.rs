//! `kdasm bundle list`.

use std::path::{Path, PathBuf};

use kdasm::bundle::Entry;
use kdasm::{json, printable};

use crate::binary::{ArchFilter, Binary};
use crate::console::{Console, Outcome};
use crate::files::{self, Inputs};
use crate::view::table::{self, Column, Column::Left, Column::Right};

const COLUMNS: [Column; 7] = [
    Left("MEMBER"),
    Right("BUNDLE"),
    Left("FORMAT"),
    Left("ID"),
    Left("CONTENT"),
    Right("SIZE"),
    Left("URI"),
];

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

impl List {
    pub fn run(self, console: &mut Console) -> Outcome {
        let binary = Binary::open(&Inputs::default(), &self.file, self.arch.selection(None))?;
        // A loader takes a URI from any working folder.
        let location = if files::is_standard_stream(&self.file) {
            None
        } else {
            std::path::absolute(&self.file).ok()
        };
        match self.emit {
            Emit::Table => print_table(&binary, location.as_deref(), console),
            Emit::Json => print_json(&binary, location.as_deref(), console),
        }
    }
}

fn print_table(binary: &Binary, location: Option<&Path>, console: &mut Console) -> Outcome {
    let cells = |entry: &Entry| {
        let bundle = entry.bundle();
        let member = String::from_utf8_lossy(bundle.member().unwrap_or_default());
        let uri = location.and_then(|file| entry.uri(file));
        [
            printable(member.as_bytes()),
            bundle.index().to_string(),
            bundle.format().to_string(),
            printable(entry.id().as_bytes()),
            entry.content().to_string(),
            entry.bytes().len().to_string(),
            uri.unwrap_or_default(),
        ]
    };
    let mut rows = Vec::new();
    let visited = binary.visit_entries(console, cells, |_, row| {
        rows.push(row);
        Ok(())
    });
    console.print(table::render(COLUMNS, &rows)).and(visited)
}

fn print_json(binary: &Binary, location: Option<&Path>, console: &mut Console) -> Outcome {
    let mut list = json::List::of_entries();
    let mut text = String::new();
    let describe = |entry: &Entry| json::entry(entry, location);
    let visited = binary.visit_entries(console, describe, |_, element| {
        text += &list.separator();
        text += &element;
        Ok(())
    });
    console.print(text + list.end()).and(visited)
}
