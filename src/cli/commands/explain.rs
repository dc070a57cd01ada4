//! `kdasm explain`.

use crate::console::{Console, Failure, Outcome};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm explain granulated_workitem_vgpr_count
  kdasm explain .amdhsa_kernel
  kdasm explain gfx90a
  kdasm explain truncated-value")]
pub struct Explain {
    /// A field, a directive, a processor, or the code of a diagnostic or rule
    topic: String,
}

impl Explain {
    pub fn run(self, console: &mut Console) -> Outcome {
        let text =
            kdasm::explain(&self.topic).map_err(|error| Failure::Input(error.to_string()))?;
        console.print(format!("{}\n", text.trim_end()))
    }
}
