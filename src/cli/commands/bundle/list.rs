//! `kdasm bundle list`.

use std::path::PathBuf;

use kdasm::bundle::Entry;
use kdasm::{json, printable};

use super::Emit;
use crate::binaries::Binaries;
use crate::binary::{ArchFilter, Binary};
use crate::console::{Console, Outcome, shown};
use crate::files::Inputs;
use crate::view::table::{self, Column, Column::Left, Column::Right};

const COLUMNS: [Column; 8] = [
    Left("FILE"),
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
    /// Binaries, folders and wheels, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    arch: ArchFilter,
    /// What to print
    #[arg(long, value_name = "KIND", default_value = "table")]
    emit: Emit,
}

impl List {
    pub fn run(self, console: &mut Console) -> Outcome {
        let inputs = Inputs::default();
        let binaries = Binaries::at(&inputs, &self.paths, self.arch.selection(None));
        match self.emit {
            Emit::Table => self.print_table(binaries, console),
            Emit::Json => print_json(binaries, console),
        }
    }

    fn print_table(&self, binaries: Binaries, console: &mut Console) -> Outcome {
        let cells = |binary: &Binary, entry: &Entry| {
            let bundle = entry.bundle();
            let member = String::from_utf8_lossy(bundle.member().unwrap_or_default());
            let file = (!binary.is_all_of(&self.paths)).then(|| shown(binary.name));
            let uri = location(binary).and_then(|file| entry.uri(&file));
            [
                file.unwrap_or_default(),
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
        let visited = binaries.visit_entries(console, cells, |_, row| {
            rows.push(row);
            Ok(())
        });
        console.print(table::render(COLUMNS, &rows)).and(visited)
    }
}

fn print_json(binaries: Binaries, console: &mut Console) -> Outcome {
    let mut list = json::List::of_entries();
    let mut text = String::new();
    let describe = |binary: &Binary, entry: &Entry| {
        json::entry_in(binary.name, entry, location(binary).as_deref())
    };
    let visited = binaries.visit_entries(console, describe, |_, element| {
        text += &list.separator();
        text += &element;
        Ok(())
    });
    console.print(text + list.end()).and(visited)
}

/// A loader takes a URI from any working folder.
fn location(binary: &Binary) -> Option<PathBuf> {
    std::path::absolute(binary.path?).ok()
}
