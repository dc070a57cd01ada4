//! Where each kernel starts in the text, and its figures in a line.

use crate::diagnostic::Label;
use crate::model::{CodeObject, Resources};
use crate::source::{SourceMap, Span, Via};

/// A kernel without errors, as an editor shows it above its code.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelPlace {
    /// The kernel's name.
    pub name: Vec<u8>,
    /// Its label, or the call of the macro that makes it. Without a label, its header or descriptor.
    pub place: Label,
    /// What it occupies.
    pub resources: Resources,
    /// Its place among the object's kernels.
    pub(super) index: usize,
}

impl KernelPlace {
    pub(super) fn all(object: &CodeObject<'_>, map: &SourceMap) -> Vec<Self> {
        let metadata = object.metadata();
        let mut places = Vec::new();
        for (index, kernel) in object.kernels.iter().enumerate() {
            let Some(origin) = &kernel.origin else {
                continue;
            };
            let start = outside_macros(origin.label.unwrap_or(origin.opening), map);
            places.push(Self {
                name: kernel.name.clone(),
                place: Label::new(map, start.written, String::new()),
                resources: kernel.resources(metadata.kernel(kernel)),
                index,
            });
        }
        places
    }

    /// Such as `40 VGPRs, 22 SGPRs, 6 of 10 waves per SIMD, limited by VGPRs`.
    pub fn summary(&self) -> String {
        let used = &self.resources;
        let mut parts = vec![format!("{} VGPRs", used.vgprs)];
        if used.agprs > 0 {
            parts.push(format!("{} AGPRs", used.agprs));
        }
        parts.push(format!("{} SGPRs", used.sgprs));
        for (bytes, memory) in [(used.lds_bytes, "LDS"), (used.scratch_bytes, "scratch")] {
            if bytes > 0 {
                parts.push(format!("{bytes} bytes of {memory}"));
            }
        }
        parts.push(format!(
            "{} of {} waves per SIMD",
            used.occupancy, used.max_occupancy
        ));
        parts.extend(
            used.limited_by
                .map(|limiter| format!("limited by {limiter}")),
        );
        parts.join(", ")
    }
}

/// The outermost call that leads to a place, within the file that has the call.
fn outside_macros(place: Span, map: &SourceMap) -> Span {
    let calls = map.trail(place).take_while(|(via, _)| *via != Via::Include);
    calls.last().map_or(place, |(_, call)| call)
}
