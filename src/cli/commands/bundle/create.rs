//! `kdasm bundle create`.

use std::path::PathBuf;

use kdasm::bundle::{self, CreateOptions, Entry};
use kdasm::{CheckOptions, CodeObject, Severity};

use super::id_and_file;
use crate::console::{Console, Failure, Outcome, shown};
use crate::files::{self, Batch, Inputs};

#[derive(clap::Args)]
#[command(after_help = "\
Example, the bundle that clang makes:
  kdasm bundle create -o app.hipfb --align 4096 \\
      host-x86_64-unknown-linux-gnu=/dev/null hipv4-amdgcn-amd-amdhsa--gfx906=kernel.hsaco")]
pub struct Create {
    /// An entry's id, and the file that it holds
    #[arg(required = true, value_name = "ID=FILE", value_parser = id_and_file)]
    entries: Vec<(String, PathBuf)>,
    /// The bundle to write, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Start each payload at a multiple of this many bytes
    #[arg(long, value_name = "N", default_value_t = 1)]
    align: usize,
    /// Compress with zstd, in the form that LLVM 22 writes
    #[arg(long)]
    compress: bool,
}

impl Create {
    pub fn run(self, console: &mut Console) -> Outcome {
        files::require_no_terminal(&self.output)?;
        let mut options = CreateOptions::default();
        options.alignment = self.align;
        options.compress = self.compress;
        let inputs = Inputs::default();
        let mut payloads = Vec::new();
        for (id, path) in &self.entries {
            payloads.push((id, inputs.binary(path)?));
        }
        let entries: Vec<_> = payloads
            .iter()
            .map(|(id, bytes)| (id, &bytes[..]))
            .collect();
        let created = bundle::create(&entries, &options).map_err(Failure::usage)?;
        for (_, bytes) in &payloads {
            bytes.require_intact()?;
        }
        self.warn_of_other_targets(&created, console);

        // A bundle may take the place of a file that it holds, since nothing is lost.
        let mut batch = Batch::new(&inputs);
        let held = self.entries.iter().map(|(_, path)| path.as_path());
        batch.revise(held, &self.output, &[&created])?;
        batch.commit()
    }

    /// A loader goes by the id, and would hand such code to a processor that cannot run it.
    fn warn_of_other_targets(&self, created: &[u8], console: &Console) {
        for bundle in bundle::read(created).flatten() {
            for (entry, (_, path)) in bundle.entries().flatten().zip(&self.entries) {
                let Ok(object) = entry.code_object() else {
                    continue;
                };
                let target = object.target();
                if !target.matches(entry.target()) || promises_too_much(&entry, &object) {
                    let message = format!(
                        "{} is for {target}, but its id is `{}`",
                        shown(path),
                        entry.id()
                    );
                    console.say(Severity::Warning, message);
                }
            }
        }
    }
}

/// As when the id leaves XNACK open, and the code needs it on.
fn promises_too_much(entry: &Entry, object: &CodeObject) -> bool {
    let found = kdasm::check_entry(entry, object, None, &CheckOptions::default());
    found.iter().any(|finding| finding.code == "bundle-id")
}
