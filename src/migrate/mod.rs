//! Ports source to a current code object version, by editing it as written.
//!
//! The source is assembled once with a trace, which says what each block came to. Edits are then
//! made block by block on the unexpanded text, and the result is assembled and compared.

mod amount;
mod completion;
mod counts;
mod descriptor_text;
mod directives;
mod evaluation;
mod header;
mod metadata;
mod metadata_text;
mod modern;
mod naming;
mod outline;
mod parameters;
mod verify;

use rustc_hash::FxHashMap;

use crate::assemble::Request;
use crate::diagnostic::{Diagnostics, Findings, codes};
use crate::edit::{self, Edit, Overlay, Rewrite};
use crate::model::Kernel;
use crate::model::origin::{KernelOrigin, MetadataOrigin};
use crate::model::view::{KernelView, ObjectView};
use crate::source::{Extent, Loader, Source, SourceMap};
use crate::spec::{Action, Behaviour, Os, Release, Version};
use crate::target::{Claims, Options, Setup};
use evaluation::{Evaluation, Product, Trace, evaluate};
use outline::Outline;

/// The oldest version that a port can have.
const OLDEST_TARGET: u8 = 4;

/// The assembler's warnings about things that the port rewrites.
const MENDED_BY_PORT: [&str; 3] = [
    codes::DROPPED.name,
    codes::TARGET_MISMATCH.name,
    codes::METADATA_SCHEMA.name,
];

/// A port that assembles to the same launch state as its original.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Migration {
    /// The files that change, includes too. Empty if there is nothing to port.
    pub rewrites: Vec<Rewrite>,
    /// What was raised, left out or not verified.
    pub diagnostics: Diagnostics,
}

/// Ports a source and its includes to code object version `to`: 4, 5 or 6.
///
/// `options` describe the original. Nothing is written: the caller saves the rewrites.
///
/// ```
/// use kdasm::{NoIncludes, Options, Source};
///
/// let old = Source::new("k.s", r#"
/// .hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
/// .amdgpu_hsa_kernel k
/// k:
/// .amd_kernel_code_t
///     workgroup_group_segment_byte_size = 4 * 64
/// .end_amd_kernel_code_t
/// "#);
/// let port = kdasm::migrate(&old, &Options::default(), &NoIncludes, 4)?;
/// let new = String::from_utf8_lossy(port.rewrites[0].after.text());
/// assert!(new.contains(".amdhsa_group_segment_fixed_size 4 * 64"));
/// # Ok::<(), kdasm::Diagnostics>(())
/// ```
pub fn migrate(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
    to: u8,
) -> Result<Migration, Diagnostics> {
    let overlay = Overlay::new(loader);
    let Evaluation {
        map,
        mut findings,
        product,
    } = assemble_with_safe_parameters(source, options, &overlay);
    let Some(original) = product else {
        return Err(findings.resolve(&map));
    };
    if to < OLDEST_TARGET || Version::find(to).is_none() {
        findings.push(codes::BAD_OPTION.about(format!("kdasm cannot port to code object v{to}")));
    } else if original.object.target().os != Os::Amdhsa {
        findings.push(codes::CANNOT_MIGRATE.about(format!(
            "only amdhsa has descriptors, and the triple is {}",
            original.object.triple()
        )));
    }
    if findings.has_errors() {
        return Err(findings.resolve(&map));
    }
    findings.retain(|finding| !MENDED_BY_PORT.contains(&finding.code));

    let outline = Outline::of(&map);
    let claims = claims_after(
        &original.object.setup,
        to.max(original.object.target().version),
    );
    let view = ObjectView::of_source(&original.object, &map);
    let mut port = Port::new(&outline, &original, &view, claims.setup(), findings);
    port.edit_everything();
    let Port {
        edits,
        mut findings,
        new,
        ..
    } = port;
    if findings.has_errors() {
        findings.sort();
        return Err(findings.resolve(&map));
    }

    overlay.add(edit::apply(&map, edits));
    let edited = overlay.current(source);
    let ported = evaluate(Request {
        claims: Some(claims),
        ..Request::new(&edited, options, &overlay)
    });
    verify::compare(&original, &ported, &mut findings);
    let rewrites = overlay.into_rewrites();
    findings.sort();
    if findings.has_errors() {
        return Err(findings.resolve(&map));
    }
    summarize(&rewrites, source, &new, &mut findings);
    Ok(Migration {
        rewrites,
        diagnostics: findings.resolve(&map),
    })
}

/// Renames parameters first, in `files`, so that the rest of the port works on the new names.
fn assemble_with_safe_parameters(
    source: &Source,
    options: &Options,
    files: &Overlay<'_>,
) -> Evaluation {
    let written = assemble_original(source, options, files);
    let is_old = |product: &&Product| !product.object.setup.release.has(Behaviour::ExtendedMacros);
    let Some(before) = written
        .product
        .as_ref()
        .filter(is_old)
        .filter(|product| !product.trace.alternate_macros.is_empty())
    else {
        return written;
    };
    let (edits, warnings) = parameters::rename_exposed(&Outline::of(&written.map), &before.trace);
    if edits.is_empty() {
        return written;
    }
    let trial = Overlay::new(files);
    trial.add(edit::apply(&written.map, edits));
    let mut renamed = assemble_original(&trial.current(source), options, &trial);
    // A name that a caller builds cannot be followed. The comparison of the port then says where.
    if !renamed
        .product
        .as_ref()
        .is_some_and(|after| verify::is_same_assembly(before, after))
    {
        return written;
    }
    files.add(trial.into_rewrites());
    warnings
        .into_iter()
        .for_each(|warning| renamed.findings.push(Box::new(warning)));
    renamed
}

/// The release and the version describe the original, so they do not apply once it is ported.
fn assemble_original(source: &Source, options: &Options, loader: &dyn Loader) -> Evaluation {
    let as_given = evaluate(Request::new(source, options, loader));
    if as_given.product.is_some() {
        return as_given;
    }
    let any_era = Options {
        llvm: None,
        code_object_version: None,
        ..options.clone()
    };
    let as_stated = evaluate(Request::new(source, &any_era, loader));
    let is_ported = |product: &Product| {
        let mut directives = product.trace.directives.iter();
        directives.any(|(row, _)| matches!(row.action, Action::CodeObjectVersion))
    };
    if as_stated.product.as_ref().is_some_and(is_ported) {
        return as_stated;
    }
    as_given
}

/// The same processor and features, under the latest release.
fn claims_after(old: &Setup, version: u8) -> Claims {
    let target = old.target;
    Claims {
        triple: Some(old.triple.clone()),
        wave64: Some(target.wave64),
        cu_mode: Some(target.cu_mode),
        tg_split: Some(target.tg_split),
        release: Some(Release::LATEST),
        version: Some(version),
        ..target.id().into()
    }
}

fn summarize(rewrites: &[Rewrite], source: &Source, new: &Setup, findings: &mut Findings) {
    let version = new.target.version;
    if rewrites.is_empty() {
        return findings.push(codes::MIGRATED.about(format!(
            "nothing to port: this is code object v{version} already"
        )));
    }
    let message = format!(
        "the port to code object v{version} has the same launch state; instructions were not checked"
    );
    findings.push(
        codes::MIGRATED
            .about(message)
            .help(format!("assemble it with `llvm-mc {}`", new.llvm_options())),
    );
    if rewrites
        .iter()
        .any(|rewrite| rewrite.before.path() != source.path())
    {
        findings.push(codes::MIGRATED.about(
            "included files change too, so other sources that include them need porting as well",
        ));
    }
}

/// The state of one port.
struct Port<'a> {
    outline: &'a Outline<'a>,
    original: &'a Product,
    view: &'a ObjectView<'a>,
    /// The kernels that each block gave, by the place of its directive.
    runs: FxHashMap<usize, Vec<Run<'a>>>,
    /// The target after the port.
    new: Setup,
    /// Whether the file names its processor, rather than taking it from the options.
    states_target: bool,
    edits: Vec<Edit>,
    findings: Findings,
}

/// One time that a header or descriptor was assembled.
#[derive(Clone, Copy)]
struct Run<'a> {
    kernel: &'a Kernel,
    origin: &'a KernelOrigin,
    has_metadata: bool,
}

impl<'a> Run<'a> {
    fn of(view: KernelView<'a>) -> Option<Self> {
        Some(Self {
            kernel: view.kernel,
            origin: view.origin?,
            has_metadata: view.metadata.is_some(),
        })
    }
}

impl<'a> Port<'a> {
    fn new(
        outline: &'a Outline<'a>,
        original: &'a Product,
        view: &'a ObjectView<'a>,
        new: Setup,
        findings: Findings,
    ) -> Self {
        let mut runs: FxHashMap<usize, Vec<Run<'_>>> = FxHashMap::default();
        for run in view.kernels().filter_map(Run::of) {
            let place = run.origin.opening.written.start();
            runs.entry(place).or_default().push(run);
        }
        Self {
            outline,
            original,
            view,
            runs,
            new,
            states_target: false,
            edits: Vec::new(),
            findings,
        }
    }

    fn edit_everything(&mut self) {
        self.states_target = self.names_target();
        let mut headers = self.read_headers();
        // Metadata comes first because it may need a header to save one of its values.
        self.port_metadata(&mut headers);
        self.port_kernel_symbols(&headers);
        for header in &headers {
            self.write_descriptor(header);
        }
        self.port_modern_blocks();
        self.port_directives();
    }

    fn old(&self) -> &'a Setup {
        &self.original.object.setup
    }

    fn trace(&self) -> &'a Trace {
        &self.original.trace
    }

    /// Each time that a block of metadata was assembled.
    fn metadata_origins(&self) -> &'a [MetadataOrigin] {
        &self.original.object.metadata_origins
    }

    fn map(&self) -> &'a SourceMap {
        self.outline.map
    }

    fn runs_at(&self, word: Extent) -> Vec<Run<'a>> {
        self.runs.get(&word.start()).cloned().unwrap_or_default()
    }
}
