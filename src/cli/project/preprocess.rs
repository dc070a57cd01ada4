//! Sends a `.S` file through the C preprocessor, where that makes a difference.

use std::path::Path;

use bstr::ByteSlice;
use kdasm::{Options, Source, preprocessor};

use super::Project;
use crate::console::{Failure, Outcome};
use crate::files;
use crate::options::Language;
use crate::toolchain::Preprocessing;

/// How the macros start that clang predefines for assembly.
const PREDEFINED_MACROS: &[&str] = &[
    "__gfx",
    "__GFX",
    "__amd",
    "__AMD",
    "__HAS_",
    "__clang",
    "__llvm",
    "__ASSEMBLER__",
    "__ELF__",
    "__LP64__",
    "__COUNTER__",
    "__LINE__",
    "__FILE",
    "__BASE_FILE__",
    "__DATE__",
    "__TIME",
    "__INCLUDE_LEVEL__",
    "__VERSION__",
];

impl Project {
    /// The source as the assembler gets it.
    pub(super) fn preprocessed(
        &self,
        path: &Path,
        source: &Source,
        options: &Options,
    ) -> Outcome<Source> {
        let Some(purpose) = self.need_of_preprocessor(source) else {
            return Ok(source.clone());
        };
        let run = |mcpu: Option<&str>| -> Outcome<Source> {
            let job = Preprocessing {
                source,
                is_file: !files::is_stream(path) && !self.inputs.is_unsaved(path),
                triple: options.triple.as_deref(),
                mcpu,
                features: &options.mattr,
                include_dirs: &options.include_dirs[..],
                macros: &self.preprocessor.macros,
            };
            let output = self.toolchain_options.preprocess(&job, &purpose);
            let output = output.map_err(|cause| Failure::in_file(source.path(), cause))?;
            Ok(preprocessor::read_output(
                source,
                &output.stdout,
                &output.stderr,
                &self.inputs.includes_of(source),
            ))
        };
        // The file may name its own target, and then test a macro such as `__gfx906__`.
        let given = options.mcpu.as_deref().or(options.fallback_mcpu.as_deref());
        let first = run(given)?;
        let own = self
            .target_of(&first, options)
            .map(|target| target.to_string());
        match own.as_deref() {
            Some(own) if given != Some(own) => run(Some(own)),
            _ => Ok(first),
        }
    }

    /// What a message says that the preprocessor is needed for. `None` if it would change nothing.
    fn need_of_preprocessor(&self, source: &Source) -> Option<String> {
        let is_for_preprocessor = match self.preprocessor.language {
            Some(language) => language == Language::AssemblerWithCpp,
            None => source
                .path()
                .extension()
                .is_some_and(|extension| extension == "S"),
        };
        if !is_for_preprocessor {
            return None;
        }
        if let Some(line) = preprocessor::first_line(source) {
            return Some(format!("run the C preprocessor, which line {line} is for"));
        }
        let definitions = self
            .preprocessor
            .macros
            .iter()
            .filter_map(|flag| flag.strip_prefix("-D"));
        let names = definitions.filter_map(|definition| definition.split(['=', '(']).next());
        let used = names
            .chain(PREDEFINED_MACROS.iter().copied())
            .find(|name| source.text().contains_str(name))?;
        Some(format!(
            "run the C preprocessor, which replaces `{}`",
            kdasm::printable(used.as_bytes())
        ))
    }
}
