//! What a patch leaves wrong. The patch was asked for, so none of it is an error.

use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostics, Findings, Severity, codes};
use crate::lint;
use crate::model::{CodeObject, Launch};
use crate::source::SourceMap;
use crate::spec::header;
use crate::text::shown;

pub(super) fn about(original: &CodeObject, patched: &CodeObject) -> Diagnostics {
    let mut findings = Findings::default();
    report_new_findings(original, patched, &mut findings);
    report_stale_counts(original, patched, &mut findings);
    findings.resolve(&SourceMap::default())
}

/// What `check` would say of the patched object and not of the original.
fn report_new_findings(original: &CodeObject, patched: &CodeObject, findings: &mut Findings) {
    let mut known = FxHashSet::default();
    lint::examine(original, None, |finding| {
        known.insert(finding.message);
    });
    lint::examine(patched, None, |finding| {
        if !known.contains(&finding.message) {
            findings.push(finding.severity(Severity::Warning));
        }
    });
}

/// `check` takes spare registers for a compiler's choice, so it does not report them.
fn report_stale_counts(original: &CodeObject, patched: &CodeObject, findings: &mut Findings) {
    type Allocation = fn(&Launch) -> Option<u64>;
    let vgprs: Allocation = |launch| Some(launch.allocated_vgprs());
    let register_files = [
        ("VGPRs", header::WORKITEM_VGPR_COUNT, vgprs),
        (
            "SGPRs",
            header::WAVEFRONT_SGPR_COUNT,
            Launch::allocated_sgprs,
        ),
    ];
    let all_metadata = patched.metadata();
    for (before, after) in original.kernels().iter().zip(patched.kernels()) {
        let Some(metadata) = all_metadata.kernel(after) else {
            continue;
        };
        for (registers, count, allocation) in register_files {
            if let Some(old) = allocation(before.launch())
                && let Some(new) = allocation(after.launch())
                && let Some(key) = count.key
                && let Some(stated) = metadata.map.number(key)
                && stated <= old
                && old < new
            {
                let name = shown(after.name());
                let message = format!(
                    "kernel `{name}` now allocates {new} {registers}, but its metadata still says {stated}"
                );
                findings.push(codes::METADATA_DISAGREES.about(message));
            }
        }
    }
}
