//! One assembly of an original or of its port, with what is needed to plan and to compare.

mod code;
mod fingerprint;
mod labels;
mod original;
mod stand_in;
mod trace;

pub(super) use labels::Dependence;
pub(super) use original::Original;
pub(super) use trace::{Spellings, Trace};

use crate::diagnostic::{Diagnostics, Finding, Findings, Severity, codes};
use crate::lint::{CheckOptions, Pass};
use crate::model::CodeObject;
use crate::source::{Loader, Source, SourceMap};
use crate::target::{Options, Setup};

/// An assembly without errors.
pub(super) struct Run {
    pub map: SourceMap,
    pub object: CodeObject<'static>,
    pub trace: Trace,
    /// The assembler's warnings and notes.
    pub warnings: Findings,
    /// The errors that the rules of `check` find.
    pub rule_errors: Vec<Finding>,
}

/// An assembly with errors.
pub(super) struct Failure {
    pub map: SourceMap,
    pub findings: Findings,
}

impl Failure {
    fn error_count(&self) -> usize {
        let errors = self
            .findings
            .iter()
            .filter(|it| it.severity == Severity::Error);
        errors.count()
    }

    pub fn diagnostics(self) -> Diagnostics {
        self.findings.resolve(&self.map)
    }
}

impl Run {
    pub fn new(
        source: &Source,
        options: &Options,
        loader: &dyn Loader,
        spellings: Spellings,
    ) -> Result<Self, Box<Failure>> {
        let rules = CheckOptions::default();
        let (pass, trace) =
            Pass::observe(source, options, loader, &rules, || Trace::new(spellings));
        let (map, mut findings) = (pass.map, pass.findings);
        let errors = findings.iter().filter(|it| it.severity == Severity::Error);
        let rule_errors = errors.cloned().collect();
        findings.retain(|finding| codes::ALL.iter().any(|code| code.name == finding.code));
        findings.set_severity(&codes::TRUNCATED_VALUE);
        match pass.object {
            Some(object) if pass.assembles => Ok(Self {
                map,
                object,
                trace,
                warnings: findings,
                rule_errors,
            }),
            _ => Err(Box::new(Failure { map, findings })),
        }
    }

    pub fn setup(&self) -> &Setup {
        &self.object.setup
    }
}
