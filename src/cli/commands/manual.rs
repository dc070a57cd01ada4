//! `kdasm completions` and `kdasm man`.

use std::path::PathBuf;

use clap::CommandFactory;

use crate::Cli;
use crate::console::{Console, Failure, Outcome};

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kdasm completions bash > ~/.local/share/bash-completion/completions/kdasm")]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, console: &mut Console) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "kdasm", &mut script);
        console.print(script)
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm man | man -l -
  kdasm man -o ~/.local/share/man/man1")]
pub struct Man {
    /// Write kdasm.1 and a page for each command to this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Man {
    pub fn run(self, console: &mut Console) -> Outcome {
        let Some(folder) = self.output else {
            let mut page = Vec::new();
            clap_mangen::Man::new(Cli::command())
                .render(&mut page)
                .expect("a vector takes every write");
            return console.print(page);
        };
        std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
            .map_err(|error| Failure::writing(&folder, error))
    }
}
