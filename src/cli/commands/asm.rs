//! `kdasm asm`.

use std::path::{Path, PathBuf};

use kdasm::query::Profile;
use kdasm::{Assembly, CodeObject, Diagnostics, Options, PrintOptions, Release, Source, json};

use crate::console::{Console, Failure, Outcome, shown};
use crate::files;
use crate::options::SourceOptions;
use crate::project::{Project, Unit};
use crate::view::kernels::{self, Style};
use crate::view::width::Width;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm asm kernel.s                                    Show registers, memory and occupancy
  kdasm asm kernel.s -mcpu=gfx900 --no-code -o k.o      Write the headers and notes as ELF
  kdasm asm kernel.s --emit asm --compact               Print what differs from the defaults
  kdasm asm kernel.s --llvm 22                          See whether LLVM 22 takes the directives
  kdasm asm kernel.s --emit flat                        Show the text that `build` gives to LLVM")]
pub struct Asm {
    /// The source file, or - for standard input
    file: PathBuf,
    /// What to write [default: table, or obj with -o]
    #[arg(long, alias = "filetype", value_name = "KIND")]
    emit: Option<Emit>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write an object even though the instructions are left out of it
    #[arg(long)]
    no_code: bool,
    /// With --emit asm, print only the fields that differ from their defaults
    #[arg(long)]
    compact: bool,
    #[command(flatten)]
    options: SourceOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    Table,
    Json,
    Asm,
    Obj,
    /// Plain text with no macro, conditional or include, which today's llvm-mc takes
    Flat,
}

impl Asm {
    pub fn run(self, console: &mut Console) -> Outcome {
        let emit = match (self.emit, &self.output) {
            (Some(emit), _) => emit,
            (None, Some(_)) => Emit::Obj,
            (None, None) => Emit::Table,
        };
        let output = self.output.as_deref().unwrap_or(Path::new("-"));
        if emit == Emit::Obj {
            files::require_no_terminal(output)?;
        }
        if self.compact && emit != Emit::Asm {
            return Err(Failure::usage("--compact needs --emit asm"));
        }
        let project = Project::new(&self.options)?;
        let inputs = &project.inputs;
        project.warn_of_missing_folders(&self.file, console);
        let Unit {
            source, options, ..
        } = project.only_unit(&self.file)?;
        project.require_apart(&self.file, output)?;
        if emit == Emit::Flat {
            return write_flat(&project, &source, &options, output, console);
        }
        if let Emit::Table | Emit::Json = emit {
            let inspected = kdasm::inspect(&source, &options, &inputs.includes_of(&source));
            let (Ok((_, diagnostics)) | Err(diagnostics)) = &inspected;
            console.diagnostics(&shown(source.path()), diagnostics);
            return inspected.map_or(Ok(()), |(object, _)| {
                files::write(inputs, output, self.summary(&object, emit).as_bytes())
            });
        }
        let assembly = kdasm::assemble(&source, &options, &inputs.includes_of(&source));
        let diagnostics = assembly
            .as_ref()
            .map_or_else(|diagnostics| diagnostics, Assembly::diagnostics);
        console.diagnostics(&shown(source.path()), diagnostics);
        let Ok(assembly) = assembly else {
            return Ok(());
        };
        if emit == Emit::Obj && assembly.has_instructions() && !self.no_code {
            let refusal = "`asm` does not encode instructions, so this object could not run; \
                           use `kdasm build`, or add --no-code for the headers, descriptors and notes alone";
            return Err(Failure::in_file(source.path(), refusal));
        }
        let bytes = if emit == Emit::Asm {
            let options = print_options(self.compact, options.llvm);
            assembly.object().to_asm(&options).into()
        } else {
            assembly.to_elf()
        };
        // The process is about to end, which frees it faster.
        std::mem::forget(assembly);
        files::write(inputs, output, &bytes)
    }

    /// A table or JSON can mark a value as unknown, where an object would need it.
    fn summary(&self, object: &CodeObject, emit: Emit) -> String {
        if emit == Emit::Json {
            let mut list = json::List::of_objects();
            let object = json::object_in(files::name_of(&self.file), object, None);
            return list.separator() + &object + list.end();
        }
        let style = Style {
            demangle: true,
            width: Width::of_output(self.output.is_some()),
        };
        let table = kernels::of_object(object, &Profile::all(object), None, style);
        let notes = kernels::notes(object);
        let gap = if notes.is_empty() { "" } else { "\n" };
        format!("{table}{gap}{notes}")
    }
}

/// A toolchain is used only if one is named, or if a value depends on the size of code.
fn write_flat(
    project: &Project,
    source: &Source,
    options: &Options,
    output: &Path,
    console: &mut Console,
) -> Outcome {
    let includes = project.inputs.includes_of(source);
    let mut lowered = kdasm::lower(source, options, &includes, None);
    let needs_sizes =
        |errors: &Diagnostics| errors.iter().any(|error| error.code == "depends-on-code");
    if project.toolchain_options.is_chosen() || lowered.as_ref().is_err_and(needs_sizes) {
        lowered = kdasm::lower(source, options, &includes, Some(project.toolchain()?));
    }
    let diagnostics = lowered
        .as_ref()
        .map_or_else(|errors| errors, |lowered| &lowered.diagnostics);
    console.diagnostics(&shown(source.path()), diagnostics);
    match lowered {
        Ok(lowered) => files::write(&project.inputs, output, &lowered.text),
        Err(_) => Ok(()),
    }
}

pub(super) fn print_options(compact: bool, llvm: Option<Release>) -> PrintOptions {
    let mut options = PrintOptions::default();
    options.compact = compact;
    options.llvm = llvm;
    options
}
