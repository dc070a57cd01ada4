//! `kdasm build`.

use std::path::{Path, PathBuf};

use kdasm::{Built, CodeObject};

use crate::console::{Console, Failure, Outcome, shown};
use crate::depfile::DepfileOptions;
use crate::files::{self, Batch, Bytes, Input};
use crate::options::{IgnoredFileType, SourceOptions};
use crate::project::{Project, Unit};
use crate::toolchain::{LinkError, Object, Toolchain};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm build old.s -o old.hsaco                  Build source of any era with the LLVM at hand
  kdasm build old.s --to 4 -o new.hsaco           Port it on the way, without editing it
  kdasm build a.s b.s -mcpu=gfx906 -o ab.hsaco    Link several files into one code object
  kdasm build k.s -c -MD -o k.o                   Stop before the link, and write k.d for make

It needs llvm-mc or clang, and ld.lld unless -c is given.")]
pub struct Build {
    /// Source files, or objects from -c; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the result here
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Write a relocatable object, and do not link
    #[arg(short = 'c')]
    is_unlinked: bool,
    /// Port to this code object version on the way: 4, 5 or 6 [default: keep the source's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(4..=6))]
    to: Option<u8>,
    #[command(flatten)]
    filetype: IgnoredFileType,
    #[command(flatten)]
    options: SourceOptions,
    #[command(flatten)]
    depfile: DepfileOptions,
}

/// What one input contributes.
enum Part {
    Built(Built),
    Given(Bytes),
}

impl Part {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Built(built) => &built.object,
            Self::Given(bytes) => bytes,
        }
    }
}

impl Build {
    pub fn run(self, console: &mut Console) -> Outcome {
        if self.is_unlinked && self.files.len() > 1 {
            return Err(Failure::usage(
                "-c makes one object of one file; leave it out to link several",
            ));
        }
        files::require_no_terminal(&self.output)?;
        let project = Project::new(&self.options)?;
        let (inputs, toolchain) = (&project.inputs, project.toolchain()?);
        let mut parts = Vec::new();
        for path in &self.files {
            let part = self.part(path, &project, console);
            parts.extend(console.survive(part)?.flatten());
        }
        if console.has_failed() {
            return Ok(());
        }
        let linked;
        let result = if self.is_unlinked {
            parts[0].bytes()
        } else {
            linked = self.link(&parts, toolchain, console)?;
            let Some(linked) = &linked else {
                return Ok(());
            };
            linked
        };
        let mut batch = Batch::new(inputs);
        batch.create(&self.output, &[result])?;
        if let Some(path) = self.depfile.path(&self.output) {
            let rule = self
                .depfile
                .rule(&self.output, &inputs.paths(), &self.files);
            batch.create(&path, &[&rule])?;
        }
        batch.commit()
    }

    /// `None` if it has errors, which are reported.
    fn part(&self, path: &Path, project: &Project, console: &mut Console) -> Outcome<Option<Part>> {
        let source = match project.inputs.source_or_binary(path)? {
            Input::Source(source) => source,
            Input::Binary(_) if self.is_unlinked || self.to.is_some() => {
                return Err(Failure::in_file(
                    path,
                    "this is a binary, and -c and --to need source",
                ));
            }
            Input::Binary(bytes) => return Ok(Some(Part::Given(bytes))),
        };
        project.warn_of_missing_folders(path, console);
        let Unit {
            source, options, ..
        } = &project.only_unit_of(path, &source)?;
        project.require_apart(path, &self.output)?;
        let loader = project.inputs.includes_of(source);
        let toolchain = project.toolchain()?;
        let built = match self.to {
            Some(version) => kdasm::build_ported(source, options, &loader, toolchain, version),
            None => kdasm::build(source, options, &loader, toolchain),
        };
        let diagnostics = built
            .as_ref()
            .map_or_else(|errors| errors, |built| &built.diagnostics);
        console.diagnostics(&shown(source.path()), diagnostics);
        Ok(built.ok().map(Part::Built))
    }

    /// `None` if the linker refuses, which is reported.
    fn link(
        &self,
        parts: &[Part],
        toolchain: &Toolchain,
        console: &mut Console,
    ) -> Outcome<Option<Vec<u8>>> {
        let objects: Vec<Object> = std::iter::zip(&self.files, parts)
            .map(|(path, part)| Object {
                origin: files::name_of(path),
                bytes: part.bytes(),
            })
            .collect();
        require_one_target(&objects)?;
        match toolchain.link(&objects) {
            Ok(linked) => Ok(Some(linked)),
            Err(LinkError::Failed(message)) => Err(Failure::Input(message)),
            Err(LinkError::Refused(errors)) => {
                for error in errors {
                    report_link_error(&error, parts, console);
                }
                Ok(None)
            }
        }
    }
}

/// The linker would refuse some of these too, but without saying what each file is for.
fn require_one_target(objects: &[Object<'_>]) -> Outcome {
    let [first, others @ ..] = objects else {
        return Ok(());
    };
    let describe = |object: &Object<'_>| -> Outcome<(&'static str, u8)> {
        let parsed = CodeObject::parse(object.bytes)
            .map_err(|error| Failure::in_file(object.origin, error))?;
        Ok((
            parsed.target().processor(),
            parsed.target().code_object_version(),
        ))
    };
    for other in others {
        let ((processor, version), theirs) = (describe(first)?, describe(other)?);
        if (processor, version) != theirs {
            return Err(Failure::Input(format!(
                "{} is code object v{version} for {processor}, but {} is v{} for {}; \
                 one code object has one of each, which -mcpu and --to can set",
                shown(first.origin),
                shown(other.origin),
                theirs.1,
                theirs.0,
            )));
        }
    }
    Ok(())
}

/// An error about a symbol that no file defines is shown where the source uses it.
fn report_link_error(error: &str, parts: &[Part], console: &mut Console) {
    let quoted = error.split('\'').nth(1);
    let after_colon = error
        .split_once("symbol: ")
        .and_then(|(_, rest)| rest.split(';').next());
    let built = || {
        parts.iter().filter_map(|part| match part {
            Part::Built(built) => Some(built),
            Part::Given(_) => None,
        })
    };
    let explanation = quoted
        .or(after_colon)
        .and_then(|name| built().find_map(|built| built.undefined_symbol(name.as_bytes())));
    match explanation {
        Some(diagnostics) => console.diagnostics("", diagnostics),
        None => console.error(format_args!("cannot link: {error}")),
    }
}
