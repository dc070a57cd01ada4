//! `kdasm bundle extract`.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use kdasm::bundle::Entry;

use crate::binaries::Binaries;
use crate::binary::{ArchFilter, Binary};
use crate::console::{Console, Failure, Outcome, shown};
use crate::files::{Batch, Inputs, Temporary};

/// Bytes kept of the file's name and of the id, which leaves the whole below the usual limit of 255.
const MOST_NAME_BYTES: usize = 110;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kdasm bundle extract app -o objects --arch gfx1100

Each entry goes to DIR/FILE.BUNDLE.ID, and the paths are printed.")]
pub struct Extract {
    /// Binaries, folders and wheels, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder to write to, which is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    arch: ArchFilter,
}

impl Extract {
    pub fn run(self, console: &mut Console) -> Outcome {
        let inputs = Inputs::default();
        let write = |entry: &Entry| {
            fs::create_dir_all(&self.output)?;
            Temporary::file(&self.output, &[entry.bytes()])
        };
        let mut batch = Batch::new(&inputs);
        let mut listing = String::new();
        let mut uses = HashMap::new();
        Binaries::at(&inputs, &self.paths, self.arch.selection(None)).visit_entries(
            console,
            |binary, entry| (name_for(binary, entry), write(entry)),
            |_, (name, written)| {
                let path = self.output.join(unused(name, &mut uses));
                let written = written.map_err(|error| Failure::writing(&path, error))?;
                listing += &(shown(&path) + "\n");
                batch.adopt(written, &path)
            },
        )?;
        batch.commit()?;
        console.print(listing)
    }
}

fn name_for(binary: &Binary, entry: &Entry) -> String {
    let file_name = match binary.name.file_name() {
        Some(name) if name != "<stdin>" => name.as_encoded_bytes(),
        _ => b"stdin",
    };
    let bundle = entry.bundle();
    let file_name = bundle.member().unwrap_or(file_name);
    format!(
        "{}.{}.{}",
        plain(file_name),
        bundle.index(),
        plain(entry.id().as_bytes())
    )
}

/// Text from the input as part of one file name, with nothing that a path or a shell would act on.
fn plain(text: &[u8]) -> String {
    let is_plain = |character: char| {
        character.is_alphanumeric()
            || "+-._".contains(character)
            || (character == ':' && cfg!(unix))
    };
    let name = String::from_utf8_lossy(text).replace(|character| !is_plain(character), "_");
    name[..name.floor_char_boundary(MOST_NAME_BYTES)].to_owned()
}

/// Archive members and ids can repeat. No plain name holds a `~`.
fn unused(name: String, uses: &mut HashMap<String, usize>) -> String {
    let count = uses.entry(name.to_lowercase()).or_default();
    *count += 1;
    match *count {
        1 => name,
        count => format!("{name}~{count}"),
    }
}
