//! What the rules cannot judge: values that depend on the size of code, and unknown processors.

use rustc_hash::FxHashSet;

use super::subject::Subject;
use crate::diagnostic::{Finding, Severity, codes};
use crate::source::Extent;
use crate::target::Target;

/// Where the source gives a field a value that is unknown.
pub(super) struct UnknownValues(FxHashSet<Extent>);

impl UnknownValues {
    pub fn of(subject: &Subject) -> Self {
        let mut places = FxHashSet::default();
        for kernel in &subject.kernels {
            let settings = kernel.origin.iter().flat_map(|origin| &origin.settings);
            for setting in settings.filter(|setting| kernel.launch.is_unknown(setting.field)) {
                places.extend([setting.span().written, setting.expression.written]);
            }
        }
        Self(places)
    }

    /// A rule points at each field that it blames, and has seen only a stand-in for these.
    pub fn are_behind(&self, finding: &Finding) -> bool {
        let mut places = finding.labels.iter().map(|(span, _)| span.written);
        places.any(|place| self.0.contains(&place))
    }
}

pub(super) fn processor(target: &Target) -> Box<Finding> {
    let message = format!("this kdasm does not know {target}, so it checks only the metadata");
    codes::UNAVAILABLE
        .about(message)
        .severity(Severity::Warning)
        .help("a newer kdasm may know it")
}
