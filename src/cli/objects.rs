//! Reads the kernels of any input, source or binary, with `--arch` and `--kernel`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kdasm::bundle::Entry;
use kdasm::query::{KernelGlob, Search, Selection};
use kdasm::{CodeObject, Diagnostics, Source, printable};

use crate::binaries::{self, Binaries};
use crate::binary::{ArchFilter, Binary};
use crate::console::{Console, Outcome, origin, shown};
use crate::files::{self, Input};
use crate::options::LLVM_ARCH;
use crate::parallel;
use crate::project::{Project, Role, Unit};

#[derive(clap::Args)]
pub struct Filter {
    #[command(flatten)]
    arch: ArchFilter,
    /// Only the kernels whose symbol or demangled name matches; may be repeated
    #[arg(long = "kernel", value_name = "GLOB")]
    kernels: Vec<KernelGlob>,
}

impl Filter {
    pub fn selection(&self) -> Selection {
        let mut selection = self.arch.selection(&self.kernels);
        // llvm-mc's `-arch=amdgcn` is true of all code.
        selection.targets.retain(|target| target != LLVM_ARCH);
        selection
    }

    pub fn names_kernels(&self) -> bool {
        !self.kernels.is_empty()
    }
}

/// Where a code object comes from.
pub struct Place<'a> {
    /// What messages call the file.
    pub file: &'a Path,
    /// `None` for source.
    pub entry: Option<&'a Entry<'a>>,
    /// Such as `TILE=16`. Empty unless it is a source with several.
    combination: &'a str,
}

impl<'a> Place<'a> {
    pub fn in_binary(binary: &Binary<'a>, entry: &'a Entry) -> Self {
        Self {
            file: binary.name,
            entry: Some(entry),
            combination: "",
        }
    }

    /// Tells it from the other objects of its file. `None` if there can be no others.
    pub fn within_file(&self) -> Option<String> {
        match self.entry {
            Some(entry) => entry.place(),
            None => (!self.combination.is_empty()).then(|| self.combination.to_owned()),
        }
    }

    /// What another build of `input` would call it too. A bundle's number is no part of that,
    /// since a new source file shifts it.
    pub fn within(&self, input: &Path) -> String {
        let file = self.file.strip_prefix(files::name_of(input));
        let member = self.entry.and_then(|entry| entry.bundle().member());
        let part = member.map_or_else(|| self.combination.to_owned(), printable);
        origin(file.unwrap_or(self.file), Some(&part))
    }

    /// Such as `app: bundle 0, hipv4-amdgcn-amd-amdhsa--gfx906`.
    pub fn in_words(&self) -> String {
        origin(self.file, self.within_file().as_deref())
    }
}

/// The code objects that a source, a binary or a folder of either stands for.
pub struct Objects<'a> {
    pub project: &'a Project,
    pub path: &'a PathBuf,
    pub selection: Selection,
}

impl Objects<'_> {
    /// Runs `work` on each wanted code object, with only its wanted kernels, and `take` on the
    /// results in order. A source gives one object for each of its combinations.
    ///
    /// Errors and damage are reported and passed over. It fails if nothing is wanted.
    pub fn visit<Made: Send>(
        self,
        console: &mut Console,
        work: impl Fn(&Place, &CodeObject) -> Made + Sync,
        mut take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        let inputs = &self.project.inputs;
        let in_binary = |binary: &Binary, entry: &Entry, object: &CodeObject| {
            work(&Place::in_binary(binary, entry), object)
        };
        let (sources, binaries) = if !files::is_folder(self.path) {
            match inputs.source_or_binary(self.path)? {
                Input::Source(source) => (vec![(self.path.clone(), source)], None),
                Input::Binary(bytes) => {
                    let selection = self.selection.clone();
                    let binaries = Binaries::in_file(inputs, self.path, bytes, selection);
                    (Vec::new(), Some(binaries))
                }
            }
        } else {
            let paths = std::slice::from_ref(self.path);
            let binaries = Binaries::at(inputs, paths, self.selection.clone());
            (self.sources_in(paths, console)?, Some(binaries))
        };
        let search = Search::new(&self.selection);
        let mut is_whole = self.visit_sources(&sources, &search, console, &work, &mut take)?;
        if let Some(binaries) = binaries {
            is_whole &= binaries.continue_search(&search, console, in_binary, take)?;
        }
        // What could not be read or assembled may be where the wanted code is.
        if !is_whole {
            return Ok(());
        }
        binaries::finish(search, &shown(files::name_of(self.path)), console)
    }

    fn sources_in(
        &self,
        folders: &[PathBuf],
        console: &mut Console,
    ) -> Outcome<Vec<(PathBuf, Source)>> {
        let mut sources = Vec::new();
        for file in self.project.discover(folders, console)? {
            if file.role == Role::Source {
                let source = self.project.inputs.source(&file.path)?;
                sources.push((file.path, source));
            }
        }
        Ok(sources)
    }

    /// Whether they all assemble.
    fn visit_sources<Made>(
        &self,
        sources: &[(PathBuf, Source)],
        search: &Search,
        console: &mut Console,
        work: &impl Fn(&Place, &CodeObject) -> Made,
        take: &mut impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome<bool> {
        let mut has_errors = false;
        for (path, source) in sources {
            let assemblies = self.assemblies_of(path, source, console)?;
            has_errors |= assemblies.is_empty();
            for (combination, object) in assemblies {
                let place = Place {
                    file: source.path(),
                    entry: None,
                    combination: &combination,
                };
                if let Some(object) = search.lone_object(object) {
                    take(console, work(&place, &object))?;
                }
            }
        }
        Ok(!has_errors)
    }

    /// Each combination that assembles and differs from those before it, with its label.
    fn assemblies_of(
        &self,
        path: &Path,
        source: &Source,
        console: &mut Console,
    ) -> Outcome<Vec<(String, CodeObject<'static>)>> {
        self.project.warn_of_missing_folders(path, console);
        let assemble = |unit: Unit| {
            let includes = self.project.inputs.includes_of(&unit.source);
            let assembled = kdasm::inspect(&unit.source, &unit.options, &includes);
            (unit, assembled)
        };
        let mut assemblies = Vec::new();
        let mut diagnostics = Vec::new();
        let mut seen = HashSet::new();
        for (unit, assembled) in parallel::map(self.project.units_of(path, source)?, assemble) {
            let (Ok((_, found)) | Err(found)) = &assembled;
            diagnostics.push((unit.label.clone(), found.clone()));
            // A list of processors makes no difference to a file that names its own.
            if let Ok((object, _)) = assembled
                && seen.insert((object.target().to_string(), unit.options.defsyms))
            {
                assemblies.push((unit.label, object));
            }
        }
        console.diagnostics(&shown(source.path()), &Diagnostics::merge(diagnostics));
        Ok(assemblies)
    }
}
