//! Takes one source through planning and verification.

use super::changes::{self, Changes};
use super::run::Original;
use super::verify::{Linker, Verification};
use super::{plan, target};
use crate::diagnostic::{Diagnostic, Diagnostics, Findings, Severity, codes};
use crate::edit::{Overlay, TextEdit};
use crate::source::{Extent, Loader, Source, SourceMap, Span};
use crate::spec::{Os, Version};
use crate::syntax::preprocessor;
use crate::target::Options;

/// The oldest version that a port can have.
const OLDEST_VERSION: u8 = 4;

/// The assembler's warnings about things that the port rewrites.
const MENDED_BY_PORT: [&str; 3] = [
    codes::DROPPED.name,
    codes::TARGET_MISMATCH.name,
    codes::METADATA_SCHEMA.name,
];

/// The warnings that tell of a difference between the port and its original.
const EXCEPTIONS: [&str; 2] = [codes::VALUE_CHANGED.name, codes::NO_COUNTERPART.name];

const PREPROCESSOR_HELP: &str = "a port would hold for only one choice of its macros; \
    use `.if` and `--defsym` in their place, or port as you build, with `kdasm build --to`";

/// The planned port of one source. It is not to be saved until it is verified.
///
/// ```
/// use kdasm::{Changes, NoIncludes, Options, Port, Source};
///
/// let source = Source::new("k.s", "
///     .amdgpu_hsa_kernel k
///     k: .amd_kernel_code_t
///     .end_amd_kernel_code_t
/// ");
/// let combinations = ["gfx803", "gfx900"].map(|processor| {
///     let mut options = Options::default();
///     options.mcpu = Some(processor.to_owned());
///     (processor.to_owned(), options)
/// });
/// let port = Port::plan(&source, combinations.into(), &NoIncludes, 4)?;
/// let changes = Changes::of([&port]);
/// let diagnostics = port.verify(&changes, &NoIncludes, None)?;
/// assert!(diagnostics.to_string().contains("gfx803 and gfx900"));
/// assert_eq!(changes.rewrites().len(), 1);
/// # Ok::<(), kdasm::Diagnostics>(())
/// ```
#[derive(Clone, Debug)]
pub struct Port {
    source: Source,
    combinations: Vec<(String, Options)>,
    to: u8,
    edits: Vec<TextEdit>,
    /// The source and all that it may include.
    files: Vec<Source>,
    diagnostics: Diagnostics,
}

impl Changes {
    /// Joins the ports of sources that may share includes.
    pub fn of<'a>(ports: impl IntoIterator<Item = &'a Port>) -> Self {
        Self::of_edits(ports.into_iter().flat_map(|port| port.edits.clone()))
    }
}

impl Port {
    /// Plans the port to code object version `to`: 4, 5 or 6.
    ///
    /// Each combination has a name for messages, and options that describe the original.
    pub fn plan(
        source: &Source,
        combinations: Vec<(String, Options)>,
        loader: &dyn Loader,
        to: u8,
    ) -> Result<Self, Diagnostics> {
        if source.is_preprocessed() {
            return Err(refusal_of_preprocessed(source));
        }
        let originals = assemble_all(source, &combinations, loader, to)?;
        if let Some(refusal) = originals.iter().find_map(refusal_of_preprocessor_lines) {
            return Err(refusal);
        }
        Self::of(source, combinations, &originals, loader, to)
    }

    /// Whether `changes` edit the source or anything that it includes.
    pub fn is_changed_by(&self, changes: &Changes) -> bool {
        self.files.iter().any(|file| changes.touches(file.path()))
    }

    /// Assembles the source with `changes`, in each combination, and compares it with the original.
    ///
    /// With a toolchain, both are also built and linked. The diagnostics include those of the plan.
    pub fn verify(
        &self,
        changes: &Changes,
        loader: &dyn Loader,
        toolchain: Option<&dyn Linker>,
    ) -> Result<Diagnostics, Diagnostics> {
        let verification = Verification {
            source: &self.source,
            loader,
            changes,
            to: self.to,
            toolchain,
            has_exceptions: self
                .diagnostics
                .iter()
                .any(|it| EXCEPTIONS.contains(&it.code)),
        };
        let mut diagnostics = self.diagnostics.clone();
        if let Some(edit) = self.edits.iter().find(|edit| !changes.contains(edit)) {
            diagnostics.append(refusal_of_conflict(edit));
        } else if self.is_changed_by(changes) {
            diagnostics.append(verification.run(&self.combinations));
        } else {
            let note = codes::MIGRATED.about("nothing to port: today's LLVM takes this as it is");
            diagnostics.append(Findings::from(note).resolve(&SourceMap::default()));
        }
        unless_errors(diagnostics)
    }

    fn of(
        source: &Source,
        combinations: Vec<(String, Options)>,
        originals: &[Original],
        loader: &dyn Loader,
        to: u8,
    ) -> Result<Self, Diagnostics> {
        let names = combinations.iter().map(|(name, _)| name.clone());
        let warnings = names.zip(originals.iter().map(warnings_of));
        let mut diagnostics = Diagnostics::merge(warnings.collect());
        let (map, mut plan) = plan::plan(source, originals, loader, to);
        plan.findings.sort();
        diagnostics.append(plan.findings.resolve(&map));
        Ok(Self {
            source: source.clone(),
            combinations,
            to,
            edits: changes::resolved(&map, plan.edits),
            files: map.files().iter().map(|(_, file)| file.clone()).collect(),
            diagnostics: unless_errors(diagnostics)?,
        })
    }
}

/// A verified port that is only to be built.
pub(crate) struct Ported<'a> {
    pub source: Source,
    pub options: Options,
    pub loader: Overlay<'a>,
    pub diagnostics: Diagnostics,
}

/// Since no file is edited, the source may be what the C preprocessor wrote.
pub(crate) fn port_in_memory<'a>(
    source: &Source,
    options: &Options,
    loader: &'a dyn Loader,
    toolchain: &dyn Linker,
    to: u8,
) -> Result<Ported<'a>, Diagnostics> {
    let combinations = vec![(String::new(), options.clone())];
    let originals = assemble_all(source, &combinations, loader, to)?;
    let port = Port::of(source, combinations, &originals, loader, to)?;
    let changes = Changes::of([&port]);
    let mut diagnostics = port.verify(&changes, loader, Some(toolchain))?;
    // One object among several need not link by itself, and the build reports its own link.
    let is_about_link =
        |it: &Diagnostic| it.code == codes::NOT_COMPARED.name && it.labels.is_empty();
    diagnostics.retain(|it| it.code != codes::MIGRATED.name && !is_about_link(it));
    let loader = changes.over(loader);
    Ok(Ported {
        source: loader.current(source),
        options: target::ported_options(&originals[0], to),
        loader,
        diagnostics,
    })
}

/// The warnings are about a port that is then not written, so they go.
fn unless_errors(mut diagnostics: Diagnostics) -> Result<Diagnostics, Diagnostics> {
    if diagnostics.worst() != Some(Severity::Error) {
        return Ok(diagnostics);
    }
    diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
    Err(diagnostics)
}

/// There is at least one, and each can be ported.
fn assemble_all(
    source: &Source,
    combinations: &[(String, Options)],
    loader: &dyn Loader,
    to: u8,
) -> Result<Vec<Original>, Diagnostics> {
    let refusal = |finding| Findings::from(finding).resolve(&SourceMap::default());
    if to < OLDEST_VERSION || Version::find(to).is_none() {
        let message = format!("kdasm cannot port to code object v{to}");
        return Err(refusal(codes::BAD_OPTION.about(message)));
    }
    if combinations.is_empty() {
        let message = "a port needs at least one combination of options";
        return Err(refusal(codes::BAD_OPTION.about(message)));
    }
    let (mut originals, mut errors) = (Vec::new(), Vec::new());
    for (name, options) in combinations {
        let found = match Original::assemble(source, options, loader) {
            Ok(original) if original.run.setup().target.os == Os::Amdhsa => {
                originals.push(original);
                Diagnostics::default()
            }
            Ok(original) => refusal(codes::CANNOT_MIGRATE.about(format!(
                "only amdhsa has descriptors, and the triple is {}",
                original.run.setup().triple
            ))),
            Err(failure) => failure.diagnostics(),
        };
        errors.push((name.clone(), found));
    }
    if originals.len() < combinations.len() {
        return Err(Diagnostics::merge(errors));
    }
    Ok(originals)
}

fn warnings_of(original: &Original) -> Diagnostics {
    let mut warnings = original.run.warnings.clone();
    warnings.retain(|finding| !MENDED_BY_PORT.contains(&finding.code));
    warnings.resolve(&original.run.map)
}

fn refusal_of_conflict(edit: &TextEdit) -> Diagnostics {
    let place = Extent::new(edit.range.start, edit.range.end);
    let finding = codes::CANNOT_MIGRATE
        .at(
            place.into(),
            "the sources that include this need it ported in different ways",
        )
        .help("give them the same options, or give each its own copy");
    Findings::from(finding).resolve(&SourceMap::of(&edit.source))
}

fn refusal_of_preprocessed(source: &Source) -> Diagnostics {
    let file = source.before_preprocessing();
    let (_, line) = file.line_at(preprocessor::first_effect(file).unwrap_or(0));
    let line = Extent::new(line.start, line.end);
    refusal_at_preprocessor_line(line.into(), &SourceMap::of(file))
}

fn refusal_of_preprocessor_lines(original: &Original) -> Option<Diagnostics> {
    let mut warnings = original.run.warnings.iter();
    let warning = warnings.find(|finding| finding.code == codes::PREPROCESSOR.name)?;
    let (line, _) = warning.labels.first()?;
    Some(refusal_at_preprocessor_line(*line, &original.run.map))
}

fn refusal_at_preprocessor_line(line: Span, map: &SourceMap) -> Diagnostics {
    let message = "this source is written for the C preprocessor, so it is not edited";
    let finding = codes::CANNOT_MIGRATE.at(line, message);
    Findings::from(finding.help(PREPROCESSOR_HELP)).resolve(map)
}
