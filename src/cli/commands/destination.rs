//! What the commands that edit a binary share: where the result goes, and what is said of it.

use std::path::{Path, PathBuf};

use kdasm::Severity;
use kdasm::bundle::Edit;

use crate::binary::Binary;
use crate::console::{Console, Outcome, shown};
use crate::files::{self, Inputs};
use crate::repack;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Destination {
    /// Write the edited file here, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Replace the file
    #[arg(long)]
    in_place: bool,
    /// Only show the changes, and whether they fit
    #[arg(long)]
    dry_run: bool,
}

impl Destination {
    /// Reads the file that is to be edited.
    pub fn open<'a>(&self, inputs: &Inputs, file: &'a Path) -> Outcome<Binary<'a>> {
        if self.in_place {
            files::require_file(file, "--in-place")?;
        }
        if let Some(output) = &self.output {
            files::require_no_terminal(output)?;
        }
        let binary = Binary::of_file(file, inputs.binary(file)?);
        if files::is_wheel(&binary.bytes) {
            return Err(binary.failure("a wheel is not edited; unpack it, and name the library"));
        }
        Ok(binary)
    }

    /// Makes the edits, and then shows the `table` of them.
    pub fn write(
        &self,
        inputs: &Inputs,
        file: &Path,
        binary: &Binary,
        edits: &[Edit],
        table: &str,
        console: &Console,
    ) -> Outcome {
        let in_place = (self.in_place && !edits.is_empty()).then_some(file);
        let output = self.output.as_deref().or(in_place);
        let sizes = repack::write(inputs, file, binary, edits, output)?;
        if edits.is_empty() {
            return Ok(());
        }
        if output.is_some_and(files::is_stream) {
            console.remark(table);
        } else {
            console.print(table)?;
        }
        let (name, old_size) = (shown(binary.name), binary.bytes.len());
        if sizes.file != old_size {
            let message = format!("{name} goes from {old_size} to {} bytes", sizes.file);
            console.say(Severity::Note, message);
        }
        if sizes.zeroed > 0 {
            let message = format!(
                "{name}: a linked file keeps its length; the {} bytes that are freed are zeroed, \
                 and left as holes where the file system has them",
                sizes.zeroed
            );
            console.say(Severity::Note, message);
        }
        Ok(())
    }
}
