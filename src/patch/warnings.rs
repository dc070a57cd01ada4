//! What a patch leaves wrong. The patch was asked for, so none of it is an error.

use std::cell::LazyCell;

use crate::diagnostic::{Diagnostics, Findings, codes};
use crate::lint;
use crate::model::{CodeObject, Launch, Metadata};
use crate::source::SourceMap;
use crate::spec::Key;
use crate::text::shown;

pub(super) fn about(original: &CodeObject, patched: &CodeObject) -> Diagnostics {
    let mut findings = Findings::default();
    lint::examine_edit(original, patched, |finding| findings.push(finding));
    report_counts(original, patched, &mut findings);
    findings.resolve(&SourceMap::default())
}

/// `check` takes spare registers for a compiler's choice, and knows no count but the new one.
fn report_counts(original: &CodeObject, patched: &CodeObject, findings: &mut Findings) {
    type Allocation = fn(&Launch) -> Option<u64>;
    let vgprs: Allocation = |launch| Some(launch.allocated_vgprs());
    let register_files = [
        ("VGPRs", Key::VGPR_COUNT, vgprs),
        ("SGPRs", Key::SGPR_COUNT, Launch::allocated_sgprs),
    ];
    let old_metadata = LazyCell::new(|| original.metadata());
    let new_metadata = LazyCell::new(|| patched.metadata());
    for (before, after) in original.kernels().iter().zip(patched.kernels()) {
        for (registers, key, allocation) in register_files {
            let stated = |metadata: &Metadata| metadata.kernel(after)?.map.number(key);
            let (Some(old), Some(new)) = (allocation(before.launch()), allocation(after.launch()))
            else {
                continue;
            };
            if old == new {
                continue;
            }
            let (Some(used), Some(stated)) = (stated(&old_metadata), stated(&new_metadata)) else {
                continue;
            };
            let remark = if stated <= old && old < new {
                format!("its metadata still says {stated}")
            } else if new < old && new < used && stated <= new {
                format!("its metadata said that the code uses {used}")
            } else {
                continue;
            };
            let name = shown(after.name());
            let message = format!("kernel `{name}` now allocates {new} {registers}, but {remark}");
            findings.push(codes::METADATA_DISAGREES.about(message));
        }
    }
}
