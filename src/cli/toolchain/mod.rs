//! The user's LLVM. This is the only place that starts a process, and it never uses a shell.

mod disassemble;
mod link;
mod preprocess;
mod program;
mod search;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use kdasm::{Encoder, Job, Output, Reply};

use crate::console::shown;
pub use disassemble::Disassembler;
pub use link::{LinkError, Object};
pub use preprocess::Preprocessing;
use program::Program;
use search::Search;

/// In the order of preference, where their versions are the same.
const ASSEMBLERS: &[&str] = &["llvm-mc", "clang"];

#[derive(clap::Args, Clone, Default)]
pub struct ToolchainOptions {
    /// A folder of LLVM programs [default: $KDASM_TOOLCHAIN, then ROCm's, then the newest on PATH]
    #[arg(long, value_name = "DIR")]
    toolchain: Option<PathBuf>,
}

impl ToolchainOptions {
    /// Whether the user has named one, with the option or in the environment.
    pub fn is_chosen(&self) -> bool {
        self.search().is_chosen()
    }

    /// Whether the option itself is there.
    pub fn is_given(&self) -> bool {
        self.toolchain.is_some()
    }

    /// Fails with one message that says where it looked.
    pub fn find(&self) -> Result<Toolchain, String> {
        let search = self.search();
        let Some(assembler) = search.find(ASSEMBLERS) else {
            return Err(search.lack_of(ASSEMBLERS, "encode instructions"));
        };
        Ok(Toolchain { search, assembler })
    }

    fn search(&self) -> Search {
        Search::new(self.toolchain.clone())
    }
}

/// Threads can share it.
pub struct Toolchain {
    search: Search,
    assembler: Program,
}

impl Encoder for Toolchain {
    fn name(&self) -> String {
        shown(&self.assembler.path)
    }

    fn version(&self) -> io::Result<u32> {
        self.assembler.version()
    }

    fn run(&self, job: &Job<'_>) -> io::Result<Reply> {
        let arguments = match self.assembler.name {
            "clang" => clang_arguments(job),
            _ => llvm_mc_arguments(job),
        };
        let arguments = arguments.into_iter().map(OsString::from);
        let finished = self.assembler.run(arguments, job.text)?;
        Ok(Reply::new(
            finished.status.success(),
            finished.stdout,
            finished.stderr,
        ))
    }
}

fn llvm_mc_arguments(job: &Job<'_>) -> Vec<String> {
    let mut arguments = vec![
        format!("-triple={}", job.triple),
        format!("-mcpu={}", job.processor),
    ];
    arguments.extend(
        job.features
            .iter()
            .map(|feature| format!("-mattr={feature}")),
    );
    arguments.push(match job.output {
        Output::Object => "-filetype=obj".into(),
        Output::Encodings => "-show-encoding".into(),
    });
    arguments
}

/// clang's own assembler, without the driver, which would add features and look for ROCm.
fn clang_arguments(job: &Job<'_>) -> Vec<String> {
    let mut arguments = vec![
        "-cc1as",
        "-triple",
        &job.triple,
        "-target-cpu",
        job.processor,
        // As llvm-mc has it. With none, clang writes version 2.
        "-dwarf-version=4",
    ];
    for feature in &job.features {
        arguments.extend(["-target-feature", feature]);
    }
    arguments.extend_from_slice(match job.output {
        Output::Object => &["-filetype", "obj"],
        Output::Encodings => &["-filetype", "asm", "-show-encoding"],
    });
    arguments.extend(["-", "-o", "-"]);
    arguments.into_iter().map(str::to_owned).collect()
}
