//! Fixes for the assembler's own errors: what a block must have, and the rest of the source implies.

use rustc_hash::FxHashMap;

use super::{Fix, descriptor, metadata};
use crate::assemble::Origins;
use crate::diagnostic::{Finding, Findings, Severity, codes};
use crate::model::view::ObjectView;
use crate::spec::Schema;

/// Each fix, and where the error that it mends starts.
pub(in crate::lint) struct Omissions(Vec<(usize, Fix)>);

impl Omissions {
    pub fn of(origins: &Origins, view: &ObjectView) -> Self {
        let mut fixes = Vec::new();
        let Some(source) = view.map else {
            return Self(fixes);
        };
        let processor = view.object.setup.target.processor;
        for block in &origins.faulty_descriptors {
            let fix = descriptor::add_counts(source, block, processor);
            fixes.push((block.opening.written.start(), fix));
        }
        for block in &origins.faulty_metadata {
            if block.schema == Schema::Modern {
                fixes.extend(metadata::add_keys(source, block.root(), view));
            }
        }
        Self(fixes)
    }

    /// The number of errors, if all are of the kinds that such fixes can mend.
    pub fn count(findings: &Findings) -> Option<usize> {
        let errors = || {
            findings
                .iter()
                .filter(|finding| finding.severity == Severity::Error)
        };
        errors().all(may_be_omission).then(|| errors().count())
    }

    /// Gives each error its fix, and returns all of them.
    pub fn offer(self, findings: &mut Findings) -> Vec<Fix> {
        let by_place: FxHashMap<usize, &Fix> =
            self.0.iter().map(|(start, fix)| (*start, fix)).collect();
        for finding in findings
            .iter_mut()
            .filter(|finding| may_be_omission(finding))
        {
            if let Some((place, _)) = finding.labels.first()
                && let Some(fix) = by_place.get(&place.written.start())
            {
                finding.fix.clone_from(fix);
            }
        }
        self.0.into_iter().map(|(_, fix)| fix).collect()
    }
}

fn may_be_omission(finding: &Finding) -> bool {
    [codes::MISSING_FIELD.name, codes::METADATA_SCHEMA.name].contains(&finding.code)
}
