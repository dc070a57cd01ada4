//! `kdasm bundle prune`.

use std::path::PathBuf;

use kdasm::bundle::{self, Pruning};
use kdasm::{Severity, printable};

use crate::commands::destination::Destination;
use crate::console::{Console, Outcome, shown};
use crate::files::Inputs;
use crate::view::table::{self, Column::Left, Column::Right};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm bundle prune librocsparse.so --keep gfx90a -o small/librocsparse.so
  kdasm bundle prune libkernels.a --keep gfx942:xnack-,gfx1100 --in-place

A program or library keeps its length. The bytes that are freed become holes.")]
pub struct Prune {
    /// A bundle, host object, archive, program or library
    file: PathBuf,
    /// Keep the code that runs on this GPU: a target id, or a name from rocminfo
    #[arg(long, required = true, num_args = 1.., value_name = "ID", value_delimiter = ',')]
    keep: Vec<String>,
    #[command(flatten)]
    destination: Destination,
}

impl Prune {
    pub fn run(self, console: &mut Console) -> Outcome {
        let inputs = Inputs::default();
        let binary = self.destination.open(&inputs, &self.file)?;
        let release = |range| binary.bytes.release(range);
        let pruning = bundle::prune(&binary.bytes, &self.keep, &release);
        binary.bytes.require_intact()?;
        let pruning = pruning.map_err(|error| binary.failure(error))?;

        let table = table_of(&pruning);
        self.destination.write(
            &inputs,
            &self.file,
            &binary,
            &pruning.edits,
            &table,
            console,
        )?;
        for warning in &pruning.warnings {
            console.say(
                Severity::Warning,
                format_args!("{}: {warning}", shown(binary.name)),
            );
        }
        if pruning.edits.is_empty() {
            console.say(Severity::Note, "there is no other target to drop");
        }
        Ok(())
    }
}

fn table_of(pruning: &Pruning) -> String {
    let row = |(target, sizes): (&String, &Vec<usize>)| {
        [
            printable(target.as_bytes()),
            sizes.len().to_string(),
            sizes.iter().sum::<usize>().to_string(),
        ]
    };
    let rows: Vec<_> = pruning.dropped.iter().map(row).collect();
    table::render([Left("DROPPED"), Right("ENTRIES"), Right("BYTES")], &rows)
}
