//! Finds the mistakes that assemble without a message.
//!
//! Each file of [`rules`] asks one question of the kernels as [`crate::model::view`] shows them.

mod allocation;
mod allow;
mod arguments;
mod disassembled;
mod fix;
mod rules;
mod subject;
mod unknown;
mod wording;

use rustc_hash::FxHashSet;

use allow::Allowed;
pub(crate) use allow::MARKER as ALLOW_MARKER;
use fix::{Fix, Omissions};
pub use fix::{Fixed, fix, fix_for_all, fix_harms, fix_sparing};
use rules::Check;
pub(crate) use rules::all_rules;
use subject::Subject;
use unknown::UnknownValues;

use crate::assemble::{Observer, Origins, Outcome, Product, Request, Unknowns};
use crate::binary::Layout;
use crate::bundle::Entry;
use crate::diagnostic::{Diagnostics, Finding, Findings, Severity};
use crate::disassemble::Decoder;
use crate::model::CodeObject;
use crate::model::view::ObjectView;
use crate::source::{Loader, Source, SourceMap};
use crate::target::Options;

/// What [`check`] keeps quiet about.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Names of [`rules`], or of the assembler's warnings.
    pub allow: Vec<String>,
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

/// Runs the [`rules`] that need no source. The diagnostics have no labels, and name their kernels.
pub fn check_object(object: &CodeObject<'_>, check: &CheckOptions) -> Diagnostics {
    without_source(check, |report| examine(object, None, report))
}

/// Runs [`check_object`], and has the code disassembled for the rules that read instructions.
/// What the decoder cannot decode draws a warning.
pub fn check_disassembled(
    object: &CodeObject<'_>,
    decoder: &dyn Decoder,
    check: &CheckOptions,
) -> Diagnostics {
    without_source(check, |report| examine(object, Some(decoder), report))
}

/// Runs [`check_object`] on the code object of an entry, and holds it against the entry's id.
/// With a decoder, it reads the instructions as [`check_disassembled`] does.
pub fn check_entry(
    entry: &Entry<'_>,
    object: &CodeObject<'_>,
    decoder: Option<&dyn Decoder>,
    check: &CheckOptions,
) -> Diagnostics {
    without_source(check, |report| {
        for rule in all_rules() {
            if let Check::Entry(check) = rule.check {
                check(entry, object).into_iter().for_each(&mut *report);
            }
        }
        examine(object, decoder, report);
    })
}

/// What [`check_object`] finds in a code object, and not in the one whose place it takes. All of
/// it comes as warnings.
pub fn check_edit(original: &CodeObject<'_>, edited: &CodeObject<'_>) -> Diagnostics {
    without_source(&CheckOptions::default(), |report| {
        examine_edit(original, edited, report);
    })
}

/// Checks that HIP finds the bundles of an executable or a shared library. Any other file has no findings.
pub fn check_host(file: &[u8], check: &CheckOptions) -> Diagnostics {
    without_source(check, |report| {
        for rule in all_rules() {
            if let Check::Host(check) = rule.check {
                check(file).into_iter().for_each(&mut *report);
            }
        }
    })
}

fn without_source(
    check: &CheckOptions,
    find: impl FnOnce(&mut dyn FnMut(Box<Finding>)),
) -> Diagnostics {
    let map = SourceMap::default();
    let mut findings = Findings::default();
    let allowed = Allowed::new(check, &map, &mut findings);
    find(&mut |finding| {
        if !allowed.covers(&finding) {
            findings.push_unless_noted(finding);
        }
    });
    findings.resolve(&map)
}

/// Reports what every rule finds in a binary, with no limit on the number.
pub(crate) fn examine(
    object: &CodeObject<'_>,
    decoder: Option<&dyn Decoder>,
    mut report: impl FnMut(Box<Finding>),
) {
    let layout = object.file.and_then(|file| Layout::of_file(file.0));
    disassembled::with_code(object, decoder, &mut report, |view, report| {
        let subject = Subject {
            layout: layout.as_ref(),
            ..Subject::new(view)
        };
        run_rules(&subject, report);
    });
}

/// Reports as warnings what every rule finds in `edited` and not in `original`.
pub(crate) fn examine_edit(
    original: &CodeObject<'_>,
    edited: &CodeObject<'_>,
    mut report: impl FnMut(Box<Finding>),
) {
    let mut known = FxHashSet::default();
    examine(original, None, |finding| {
        known.insert(finding.message);
    });
    examine(edited, None, |finding| {
        if !known.contains(&finding.message) {
            report(finding.severity(Severity::Warning));
        }
    });
}

/// One assembly and what the rules found in it.
pub(crate) struct Pass {
    pub map: SourceMap,
    pub findings: Findings,
    pub object: Option<CodeObject<'static>>,
    /// Kept apart from the findings, whose number is limited.
    fixes: Vec<Fix>,
    /// The fixes for the assembler's errors.
    additions: Vec<Fix>,
    pub assembles: bool,
    /// The number of the assembler's errors, unless one is of a kind that no fix mends.
    omissions: Option<usize>,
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
            unknowns: Unknowns::Mark,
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
        let omissions = Omissions::count(&findings);
        let allowed = Allowed::new(check, &map, &mut findings);
        grade_assembler_findings(&mut findings, &allowed);
        let mut fixes = Vec::new();
        let mut additions = Vec::new();
        let object = product.map(|product| {
            let Product {
                mut object,
                image,
                has_missing_text,
                ..
            } = product;
            origins.attach_to(&mut object);
            let view = ObjectView::of_assembly(&object, &map);
            let layout = Layout::of_image(&image);
            additions = Omissions::of(&origins, &view).offer(&mut findings);
            let subject = Subject {
                layout: Some(&layout),
                directives: &origins.directives,
                is_version_chosen: options.code_object_version.is_some(),
                is_whole: assembles && !has_missing_text,
                ..Subject::new(&view)
            };
            let unknown = UnknownValues::of(&subject);
            run_rules(&subject, |finding| {
                if !allowed.covers(&finding) && !unknown.are_behind(&finding) {
                    fixes.push(finding.fix.clone());
                    findings.push_unless_noted(finding);
                }
            });
            findings.sort();
            object
        });
        (
            Self {
                map,
                findings,
                object,
                fixes,
                additions,
                assembles,
                omissions,
            },
            observer,
        )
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
    if !subject.target().is_known() {
        report(unknown::processor(subject.target()));
    }
    for rule in all_rules() {
        match rule.check {
            Check::Assembler | Check::Entry(_) | Check::Host(_) => {}
            Check::Loader(_) | Check::Binary(_) | Check::Whole(_) | Check::Kernel(_)
                if !subject.target().is_known() => {}
            Check::Loader(check) => {
                if let Some(layout) = subject.layout_for_loader() {
                    check(subject, layout).into_iter().for_each(&mut report);
                }
            }
            Check::Binary(check) => {
                if let Some(layout) = subject.layout_of_file() {
                    check(subject, layout).into_iter().for_each(&mut report);
                }
            }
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
