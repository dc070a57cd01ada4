//! Compares a port with its original. It knows nothing of the plan, only the two texts.

mod contents;
mod kernels;
mod objects;

pub use objects::Linker;

use super::Changes;
use super::run::{Original, Run, Spellings};
use super::target::{ported_options, ported_setup};
use crate::diagnostic::{Diagnostics, Finding, Findings, Severity, codes};
use crate::source::{Loader, Source, SourceMap, Span};
use crate::spec::{Action, Release};
use crate::target::{Options, Setup};
use crate::text::{abridged, shown};
use objects::{Depth, Side};

/// Combinations or symbols that the note names.
const MOST_NAMED: usize = 8;

pub(super) struct Verification<'a> {
    pub source: &'a Source,
    pub loader: &'a dyn Loader,
    pub changes: &'a Changes,
    pub to: u8,
    pub toolchain: Option<&'a dyn Linker>,
    /// Whether the plan has warned of a difference.
    pub has_exceptions: bool,
}

/// How one combination went.
struct Verdict {
    setup: Setup,
    depth: Depth,
    names_target: bool,
    is_half_ported: bool,
}

/// The two runs, and what is found, with its places in the original.
struct Comparison<'a> {
    original: &'a Original,
    port: &'a Run,
    findings: Findings,
}

impl Verification<'_> {
    pub fn run(&self, combinations: &[(String, Options)]) -> Diagnostics {
        let (mut runs, mut verdicts) = (Vec::new(), Vec::new());
        for (name, options) in combinations {
            let (diagnostics, verdict) = match Original::assemble(self.source, options, self.loader)
            {
                Ok(original) => self.compare(&original),
                Err(failure) => (failure.diagnostics(), None),
            };
            runs.push((name.clone(), diagnostics));
            verdicts.extend(verdict);
        }
        let mut diagnostics = Diagnostics::merge(runs);
        if diagnostics.worst() != Some(Severity::Error) {
            let has_exceptions =
                self.has_exceptions || diagnostics.worst() == Some(Severity::Warning);
            diagnostics.append(
                summary(combinations, &verdicts, has_exceptions).resolve(&SourceMap::default()),
            );
        }
        diagnostics
    }

    fn compare(&self, original: &Original) -> (Diagnostics, Option<Verdict>) {
        let files = self.changes.over(self.loader);
        let (source, options) = (
            files.current(self.source),
            ported_options(original, self.to),
        );
        let port = match Run::new(&source, &options, &files, Spellings::AsWritten) {
            Ok(port) => port,
            Err(failure) => {
                let errors = failure
                    .findings
                    .iter()
                    .filter(|it| it.severity == Severity::Error);
                let errors =
                    errors.filter(|error| codes::ALL.iter().any(|code| code.name == error.code));
                let refusals = errors
                    .map(|error| self.refusal(error, &failure.map, original, &llvm_refuses()));
                let mut findings = Findings::default();
                findings.extend(refusals);
                return (findings.resolve(&original.run.map), None);
            }
        };
        let mut comparison = Comparison {
            original,
            port: &port,
            findings: Findings::default(),
        };
        comparison.code();
        comparison.kernels();
        self.refuse_new_errors(&mut comparison);
        let mut findings = comparison.findings;
        let mut depth = Depth::Text;
        if let (Some(toolchain), false) = (self.toolchain, findings.has_errors()) {
            let stand_ins = original.stand_ins.over(self.loader);
            let old = Side {
                source: self.source,
                options: &original.options,
                loader: &stand_ins,
            };
            let new = Side {
                source: &source,
                options: &options,
                loader: &files,
            };
            match objects::compare(old, new, toolchain, &mut findings) {
                Ok(reached) => depth = reached,
                Err(errors) => return (errors, None),
            }
        }
        findings.sort();
        let verdict = Verdict {
            setup: ported_setup(original, self.to),
            depth,
            names_target: port.trace.has_run(|action| action == Action::Target),
            is_half_ported: original.is_half_ported(),
        };
        (findings.resolve(&original.run.map), Some(verdict))
    }

    fn refuse_new_errors(&self, comparison: &mut Comparison<'_>) {
        let Comparison {
            original,
            port,
            findings,
        } = comparison;
        for at in &port.trace.rebindings {
            let error = codes::CONFLICT.at(*at, "this gives the symbol a second binding");
            findings.push(self.refusal(&error, &port.map, original, &llvm_refuses()));
        }
        // The stand-ins have lost what the rules go by.
        if original.is_half_ported() {
            return;
        }
        for error in &port.rule_errors {
            if !original
                .run
                .rule_errors
                .iter()
                .any(|old| old.code == error.code)
            {
                let lead = format!(
                    "`check` would find `{}` in the port, and not in the original",
                    error.code
                );
                findings.push(self.refusal(error, &port.map, original, &lead));
            }
        }
    }

    /// An error of the port, at the line of the original that it stems from.
    fn refusal(
        &self,
        error: &Finding,
        map: &SourceMap,
        original: &Original,
        lead: &str,
    ) -> Box<Finding> {
        let place = error.labels.first().and_then(|(span, _)| {
            let (file, _) = map.resolve(span.written);
            let is_as_written = !original.stand_ins.touches(file.path());
            self.changes
                .place_before(span.written, map, &original.run.map)
                .filter(|_| is_as_written)
        });
        let mut finding = codes::CANNOT_MIGRATE
            .about(format!("{lead}: {}", error.message))
            .also(place.map(Span::from), "");
        finding.help = error.help.clone();
        finding
    }
}

impl Comparison<'_> {
    fn code(&mut self) {
        let (old, new) = (&self.original.run.trace.code, &self.port.trace.code);
        self.findings
            .extend(old.moved.iter().map(|at| moved_label((*at).into())));
        if let Some(at) = old.first_difference(new) {
            let message = format!(
                "from here on, the port would assemble differently under LLVM {}",
                Release::USUAL
            );
            let help = "look for a macro that newer releases expand differently, \
                or a symbol that is used before it gets one of several values";
            self.findings
                .push(codes::CANNOT_MIGRATE.at(at.into(), message).help(help));
        }
    }
}

fn llvm_refuses() -> String {
    format!("LLVM {} would refuse the port", Release::USUAL)
}

pub(super) fn moved_label(at: Span) -> Box<Finding> {
    let message = "this depends on where a kernel's label is, \
        and the port moves that label to the first instruction";
    codes::CANNOT_MIGRATE
        .at(at, message)
        .help("measure from a label after the header, within one kernel, and port again")
}

/// There is a verdict for each combination.
fn summary(
    combinations: &[(String, Options)],
    verdicts: &[Verdict],
    has_exceptions: bool,
) -> Findings {
    let mut findings = Findings::default();
    let Some(first) = verdicts.first() else {
        return findings;
    };
    let depth = verdicts
        .iter()
        .map(|verdict| verdict.depth)
        .min()
        .unwrap_or(Depth::Text);
    let message = format!(
        "the port to code object v{} has the same launch state for {}{}; {depth}",
        first.setup.target.version,
        names_of(combinations, first),
        if has_exceptions {
            ", but for the warnings"
        } else {
            ""
        },
    );
    let help = format!("assemble it with `llvm-mc {}`", first.setup.llvm_options());
    findings.push(codes::MIGRATED.about(message).help(help));
    if verdicts.iter().any(|verdict| verdict.is_half_ported) {
        let message =
            "its includes were ported before, so their descriptors were not compared again";
        findings.push(codes::MIGRATED.about(message));
    }
    for Verdict {
        setup,
        names_target,
        ..
    } in verdicts
    {
        let target = setup.target;
        if !names_target && (target.xnack.is_some() || target.sramecc.is_some()) {
            let message =
                format!("the source names no processor, so only the build can keep it to {target}");
            let help = format!(
                "build with `-mcpu={target}`, since a setting that is left out means \"any\"; \
                 if the original was built with other settings, give those to `migrate` too"
            );
            findings.push(codes::VALUE_CHANGED.about(message).help(help));
        }
    }
    findings
}

fn names_of(combinations: &[(String, Options)], first: &Verdict) -> String {
    let [(_, options)] = combinations else {
        let names = combinations.iter().map(|(name, _)| name.clone());
        return abridged(names.collect(), MOST_NAMED, "more");
    };
    let target = first.setup.target;
    if options.defsyms.is_empty() {
        return target.to_string();
    }
    let symbols = options
        .defsyms
        .iter()
        .map(|(name, value)| format!("{}={value}", shown(name)));
    let symbols = abridged(symbols.collect(), MOST_NAMED, "more");
    format!("{target} with {symbols}")
}
