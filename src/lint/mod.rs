//! Finds the mistakes that assemble without a message.
//!
//! Each file of [`rules`] asks one question of the kernels as [`crate::model::view`] shows them.

mod allocation;
mod allow;
mod arguments;
mod fixes;
mod rules;
mod subject;
mod wording;

use rustc_hash::FxHashSet;

use allow::Allowed;
pub(crate) use allow::MARKER as ALLOW_MARKER;
use rules::Check;
pub(crate) use rules::all_rules;
use subject::Subject;

use crate::assemble::{Observer, Origins, Outcome, Request};
use crate::diagnostic::{Diagnostics, Finding, Findings, Severity};
use crate::edit::{self, Edit, Overlay, Rewrite};
use crate::model::CodeObject;
use crate::model::view::ObjectView;
use crate::source::{Loader, Source, SourceMap};
use crate::target::Options;

/// One fix can call for another, but no chain is this long.
const FIX_PASSES: usize = 16;

/// What [`check`] keeps quiet about.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Names of [`rules`], or of the assembler's warnings.
    pub allow: Vec<String>,
}

/// The result of [`fix`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixed {
    /// The files that changed, includes among them. Nothing has been saved.
    pub rewrites: Vec<Rewrite>,
    /// What [`check`] says of the new text.
    pub diagnostics: Diagnostics,
}

/// One rule of [`check`]. [`explain`](crate::explain) gives its reason and examples.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RuleInfo {
    /// The stable name that its diagnostics carry as their code.
    pub name: &'static str,
    /// What it finds, in one sentence.
    pub summary: &'static str,
}

/// The rules of [`check`].
pub fn rules() -> impl Iterator<Item = RuleInfo> {
    all_rules().map(|rule| RuleInfo {
        name: rule.code.name,
        summary: rule.code.summary,
    })
}

/// Assembles a source and runs the [`rules`] on it. Past an error, they run on what is sound.
///
/// An error means that a kernel can misbehave or fail to load.
///
/// ```
/// use kdasm::{CheckOptions, NoIncludes, Options, Severity, Source};
///
/// let text = r#"
///     .amdgcn_target "amdgcn-amd-amdhsa--gfx900"
/// add:
///     v_mov_b32 v21, 1
///     .rodata
///     .amdhsa_kernel add
///         .amdhsa_next_free_vgpr 4
///         .amdhsa_next_free_sgpr 8
///     .end_amdhsa_kernel
/// "#;
/// let found = kdasm::check(&Source::new("add.s", text), &Options::default(), &NoIncludes, &CheckOptions::default());
/// assert_eq!(found.worst(), Some(Severity::Error));
/// assert!(found.iter().any(|diagnostic| diagnostic.code == "vgpr-overflow"));
/// ```
pub fn check(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
    check: &CheckOptions,
) -> Diagnostics {
    Pass::run(source, options, loader, check).diagnostics()
}

/// Applies the fixes that are certain, until none is left, and checks the result.
/// A [preprocessed](Source::is_preprocessed) source is only checked.
///
/// ```
/// use kdasm::{CheckOptions, NoIncludes, Options, Source};
///
/// let text = r#"
///     .hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
///     .amd_kernel_code_t
///         enable_sgpr_kernarg_segment_ptr = 1
///         user_sgpr_count = 0
///     .end_amd_kernel_code_t
/// "#;
/// let fixed = kdasm::fix(&Source::new("add.s", text), &Options::default(), &NoIncludes, &CheckOptions::default());
/// assert!(String::from_utf8_lossy(fixed.rewrites[0].after.text()).contains("user_sgpr_count = 2"));
/// ```
pub fn fix(source: &Source, options: &Options, loader: &dyn Loader, check: &CheckOptions) -> Fixed {
    let files = Overlay::new(loader);
    let mut pass = Pass::run(source, options, loader, check);
    for _ in 0..FIX_PASSES {
        let rewrites = pass.rewrites();
        if rewrites.is_empty() {
            break;
        }
        let trial = Overlay::new(&files);
        trial.add(rewrites);
        let edited = trial.current(&files.current(source));
        let next = Pass::run(&edited, options, &trial, check);
        if !next.assembles {
            break;
        }
        files.add(trial.into_rewrites());
        pass = next;
    }
    Fixed {
        rewrites: files.into_rewrites(),
        diagnostics: pass.diagnostics(),
    }
}

/// Applies [`fix`] under each of several sets of options in turn. What would mend one and give
/// another a new kind of finding is left undone.
pub fn fix_for_all(
    source: &Source,
    combinations: &[Options],
    loader: &dyn Loader,
    check: &CheckOptions,
) -> Vec<Rewrite> {
    let kinds = |files: &Overlay<'_>, options: &Options| -> FxHashSet<(&str, Severity)> {
        let findings = Pass::run(&files.current(source), options, files, check).findings;
        findings
            .iter()
            .map(|finding| (finding.code, finding.severity))
            .collect()
    };
    let files = Overlay::new(loader);
    for (index, options) in combinations.iter().enumerate() {
        let rewrites = fix(&files.current(source), options, &files, check).rewrites;
        if rewrites.is_empty() {
            continue;
        }
        let trial = files.clone();
        trial.add(rewrites);
        let mut others = combinations[..index]
            .iter()
            .chain(&combinations[index + 1..]);
        if others.all(|other| kinds(&trial, other).is_subset(&kinds(&files, other))) {
            files.add(trial.into_rewrites());
        }
    }
    files.into_rewrites()
}

/// Runs the [`rules`] that need no source. The diagnostics have no labels, and name their kernels.
pub fn check_object(object: &CodeObject<'_>, check: &CheckOptions) -> Diagnostics {
    let map = SourceMap::default();
    let mut findings = Findings::default();
    let allowed = Allowed::new(check, &map, &mut findings);
    examine(object, |finding| {
        if !allowed.covers(&finding) {
            findings.push(finding);
        }
    });
    findings.resolve(&map)
}

/// Reports what every rule finds in a binary, with no limit on the number.
pub(crate) fn examine(object: &CodeObject<'_>, report: impl FnMut(Box<Finding>)) {
    let view = ObjectView::of_notes(object);
    run_rules(&Subject::new(&view), report);
}

/// One assembly and what the rules found in it.
pub(crate) struct Pass {
    pub map: SourceMap,
    pub findings: Findings,
    pub object: Option<CodeObject<'static>>,
    /// Kept apart from the findings, whose number is limited.
    edits: Vec<Edit>,
    pub assembles: bool,
}

impl Pass {
    fn run(source: &Source, options: &Options, loader: &dyn Loader, check: &CheckOptions) -> Self {
        Self::observe(source, options, loader, check, || ()).0
    }

    /// Lets another observer watch the same assembly.
    pub fn observe<O: Observer>(
        source: &Source,
        options: &Options,
        loader: &dyn Loader,
        check: &CheckOptions,
        new_observer: impl Fn() -> O,
    ) -> (Self, O) {
        let request = Request {
            reads_operands: true,
            ..Request::new(source, options, loader)
        };
        let (outcome, (mut origins, observer)) =
            request.observe(|| (Origins::default(), new_observer()));
        let Outcome {
            map,
            mut findings,
            product,
        } = outcome;
        let assembles = !findings.has_errors();
        let allowed = Allowed::new(check, &map, &mut findings);
        grade_assembler_findings(&mut findings, &allowed);
        let mut object = product.map(|product| product.object);
        let mut edits = Vec::new();
        if let Some(object) = &mut object {
            origins.attach_to(object);
            let view = ObjectView::of_source(object, &map);
            let subject = Subject {
                directives: &origins.directives,
                is_version_chosen: options.code_object_version.is_some(),
                is_whole: assembles,
                ..Subject::new(&view)
            };
            run_rules(&subject, |finding| {
                if !allowed.covers(&finding) {
                    edits.extend_from_slice(&finding.fix);
                    findings.push(finding);
                }
            });
            findings.sort();
        }
        (
            Self {
                map,
                findings,
                object,
                edits,
                assembles,
            },
            observer,
        )
    }

    /// Two rules may want the same line changed. The second gets its turn in the next pass.
    fn rewrites(&mut self) -> Vec<Rewrite> {
        if self.map.is_preprocessed() {
            return Vec::new();
        }
        self.edits.sort_by_key(|edit| edit.written.start());
        self.edits.dedup_by_key(|edit| edit.written.start());
        edit::apply(&self.map, std::mem::take(&mut self.edits))
    }

    fn diagnostics(self) -> Diagnostics {
        self.findings.resolve(&self.map)
    }
}

/// Some of the assembler's warnings are rules too, with a severity of their own.
fn grade_assembler_findings(findings: &mut Findings, allowed: &Allowed) {
    findings.retain(|finding| finding.severity == Severity::Error || !allowed.covers(finding));
    for rule in all_rules() {
        if matches!(rule.check, Check::Assembler) {
            findings.set_severity(&rule.code);
        }
    }
}

fn run_rules(subject: &Subject, mut report: impl FnMut(Box<Finding>)) {
    for rule in all_rules() {
        match rule.check {
            Check::Assembler => {}
            Check::Whole(check) => check(subject).into_iter().for_each(&mut report),
            Check::Kernel(check) => {
                let kernels = subject.kernels.iter();
                kernels.filter_map(check).for_each(&mut report);
            }
            Check::Metadata(check) => {
                let described = subject.view.metadata.kernels();
                described.flat_map(check).for_each(&mut report);
            }
        }
    }
}
