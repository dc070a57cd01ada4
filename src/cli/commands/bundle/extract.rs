//! `kdasm bundle extract`.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use kdasm::bundle::Entry;

use crate::console::{Console, Failure, Outcome, shown};
use crate::output::{self, Batch};
use crate::selection::{ArchFilter, Selection};

/// Bytes kept of the file's name and of the id, which leaves the whole below the usual limit of 255.
const MOST_NAME_BYTES: usize = 110;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kdasm bundle extract app -o objects --arch gfx1100

Each entry goes to DIR/FILE.BUNDLE.ID, and the paths are printed.")]
pub struct Extract {
    /// A bundle, host object, program, library or archive, or - for standard input
    file: PathBuf,
    /// The folder to write to, which is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    arch: ArchFilter,
}

impl Extract {
    pub fn run(self, console: &mut Console) -> Outcome {
        let selection = Selection::open(&self.file, &self.arch)?;
        let file_name = self
            .file
            .file_name()
            .filter(|name| *name != "-")
            .map_or(&b"stdin"[..], |name| name.as_encoded_bytes());
        let (mut batch, mut paths, mut uses) = (Batch::default(), String::new(), HashMap::new());
        let stage = |entry: &Entry| {
            let staged = fs::create_dir_all(&self.output)
                .and_then(|()| output::stage(&self.output, None, &[entry.bytes()]));
            (name_for(entry, file_name), staged)
        };
        selection.visit(
            console,
            |entries| entries.iter().map(stage).collect(),
            |_, (name, staged)| {
                let path = self.output.join(unused(name, &mut uses));
                let staged = staged.map_err(|error| Failure::writing(&path, error))?;
                paths += &(shown(&path) + "\n");
                batch.add_staged(staged, path);
                Ok(())
            },
        )?;
        batch.commit()?;
        console.print(paths)
    }
}

fn name_for(entry: &Entry, file_name: &[u8]) -> String {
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
    match *uses
        .entry(name.to_lowercase())
        .and_modify(|count| *count += 1)
        .or_insert(1)
    {
        1 => name,
        count => format!("{name}~{count}"),
    }
}
