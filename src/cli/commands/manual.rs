//! `kdasm completions` and `kdasm man`.

use std::path::PathBuf;
use std::{fs, io};

use clap::CommandFactory;

use crate::Cli;
use crate::console::{Console, Failure, Outcome};
use crate::files::{Batch, Inputs, Temporary};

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
        let failure = |error| Failure::writing(&folder, error);
        let pages = pages().map_err(failure)?;
        fs::create_dir_all(&folder).map_err(failure)?;
        let inputs = Inputs::default();
        let mut batch = Batch::new(&inputs);
        for (name, page) in pages {
            batch.create(&folder.join(name), &[&page])?;
        }
        batch.commit()
    }
}

/// The file name and the text of each page. clap_mangen gives the whole set only as files.
fn pages() -> io::Result<Vec<(PathBuf, Vec<u8>)>> {
    let scratch = Temporary::folder()?;
    clap_mangen::generate_to(Cli::command(), scratch.path())?;
    let mut pages = Vec::new();
    for file in fs::read_dir(scratch.path())? {
        let file = file?;
        pages.push((file.file_name().into(), fs::read(file.path())?));
    }
    Ok(pages)
}
