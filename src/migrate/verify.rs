//! Compares the port, assembled as the latest LLVM would, with its original.

use super::evaluation::{Evaluation, Product};
use crate::diagnostic::{Findings, Severity, codes};
use crate::model::view::{KernelView, ObjectView};
use crate::model::{Argument, Kernel, KernelMetadata, Launch};
use crate::source::Span;
use crate::spec::{Feature, Field, Key, Kind, Release, descriptor, header};
use crate::text::shown;

pub(super) fn compare(original: &Product, ported: &Evaluation, findings: &mut Findings) {
    let Some(port) = &ported.product else {
        for error in ported
            .findings
            .clone()
            .resolve(&ported.map)
            .iter()
            .filter(|diagnostic| diagnostic.severity == Severity::Error)
        {
            let line = error
                .labels
                .first()
                .map(|label| &label.source.text()[label.source.line_at(label.range.start).1]);
            let place = line
                .map(|line| format!(" at `{}`", shown(line.trim_ascii())))
                .unwrap_or_default();
            let mut finding = codes::CANNOT_MIGRATE.about(format!(
                "LLVM {} would refuse the port{place}: {}",
                Release::LATEST,
                error.message
            ));
            finding.help = error.help.clone();
            findings.push(finding);
        }
        return;
    };
    let before = ObjectView::of_notes(&original.object);
    let after = ObjectView::of_notes(&port.object);
    for old in before.kernels() {
        let mut comparison = Comparison { old, findings };
        match after.kernel_named(old.name()) {
            Some(new) => comparison.kernel(new),
            None => comparison.differs(
                None,
                "has no descriptor; a header that is written as data cannot be ported".to_owned(),
            ),
        }
    }
    compare_code(original, port, findings);
}

/// Whether two sources came to the same code, kernels and notes.
pub(super) fn is_same_assembly(a: &Product, b: &Product) -> bool {
    let same_kernel =
        |(a, b): (&Kernel, &Kernel)| a.name == b.name && a.launch.encode() == b.launch.encode();
    a.trace
        .code
        .iter()
        .map(|(hash, _)| hash)
        .eq(b.trace.code.iter().map(|(hash, _)| hash))
        && a.object.notes == b.object.notes
        && a.object.kernels.len() == b.object.kernels.len()
        && a.object
            .kernels
            .iter()
            .zip(&b.object.kernels)
            .all(same_kernel)
}

/// Macros and conditionals can expand differently under a newer release.
fn compare_code(original: &Product, port: &Product, findings: &mut Findings) {
    let (old, new) = (&original.trace.code, &port.trace.code);
    let first_change = old
        .iter()
        .zip(new)
        .position(|(old, new)| old.0 != new.0)
        .or((old.len() != new.len()).then(|| old.len().min(new.len())));
    if let Some(index) = first_change {
        let finding = codes::CANNOT_MIGRATE.about(format!(
            "from here on, the code would expand differently under LLVM {}",
            Release::LATEST
        ));
        let place = old.get(index).or(old.last()).map(|(_, at)| Span::from(*at));
        findings.push(finding.also(place, "").help("under `.altmacro`, newer releases also replace a parameter's name that has no backslash; rename the parameter"));
    }
}

struct Comparison<'a> {
    old: KernelView<'a>,
    findings: &'a mut Findings,
}

impl Comparison<'_> {
    fn kernel(&mut self, new: KernelView<'_>) {
        let was_header = self.old.launch.is_header();
        self.launch_state(new.launch);
        let address = new.origin.and_then(|origin| origin.code_address);
        let is_aligned = address.is_some_and(|address| address.is_aligned_to(256) == Some(true));
        if was_header && !(is_aligned && new.kernel.is_global) {
            self.differs(None, "is not global and aligned to 256 bytes".to_owned());
        }
        let Some(metadata) = new.metadata else {
            if was_header || self.old.metadata.is_some() {
                self.differs(None, "has no metadata".to_owned());
            }
            return;
        };
        if was_header {
            self.segment_sizes(metadata);
        }
        if let Some(old) = self.old.metadata {
            self.arguments(old, metadata);
        }
    }

    fn place(&self, field: Option<&Field>) -> Option<Span> {
        match field {
            Some(field) => self.old.place(field),
            None => self.old.opening(),
        }
    }

    fn differs(&mut self, field: Option<&Field>, how: String) {
        let finding = codes::CANNOT_MIGRATE
            .about(format!("the port of `{}` {how}", shown(self.old.name())))
            .also(self.place(field), "")
            .help("nothing is written");
        self.findings.push(finding);
    }

    fn launch_state(&mut self, new: &Launch) {
        let old = self.old.launch;
        for field in old
            .rows()
            .iter()
            .filter(|field| field.kind == Kind::Directive && old.has(field))
        {
            let (before, after) = match field.counterparts {
                _ if !old.is_header() => (old.value(field), new.value(field)),
                _ if field == header::USER_SGPR_COUNT => (
                    old.value(field).max(old.enabled_user_sgprs()),
                    new.shared(field),
                ),
                parts @ [first, ..] if first.kind == Kind::Directive => (
                    old.value(field),
                    parts
                        .iter()
                        .rev()
                        .fold(0, |high: u64, part| high << part.width | new.value(part)),
                ),
                _ => continue,
            };
            if before != after {
                self.differs(
                    Some(field),
                    format!("has `{}` {after}, not {before}", field.name),
                );
            }
        }
        self.allocation(
            "VGPRs",
            old.row_for(header::GRANULATED_WORKITEM_VGPR_COUNT),
            old.allocated_vgprs(),
            new.allocated_vgprs(),
            !old.is_header(),
        );
        if let (Some(before), Some(after)) = (old.allocated_sgprs(), new.allocated_sgprs()) {
            let is_at_limit = new.declared_registers().is_some_and(|registers| {
                registers.next_free_sgpr == registers.most_sgprs(&new.target)
            });
            let is_forced = new.target.processor.has(Feature::SgprInitBug)
                || new.value(descriptor::USER_SGPR_KERNARG_PRELOAD_LENGTH) > 0;
            if !(is_at_limit && after < before) {
                self.allocation(
                    "SGPRs",
                    old.row_for(header::GRANULATED_WAVEFRONT_SGPR_COUNT),
                    before,
                    after,
                    is_forced,
                );
            }
        }
    }

    /// `may_grow` is for the cases in which no directive gives the old allocation any more.
    fn allocation(
        &mut self,
        registers: &str,
        field: &Field,
        before: u64,
        after: u64,
        may_grow: bool,
    ) {
        if after > before && may_grow {
            let message = format!(
                "LLVM {} allocates {after} {registers} for this kernel, where it had {before}",
                Release::LATEST
            );
            self.findings.push(
                codes::VALUE_CHANGED
                    .about(message)
                    .also(self.old.place(field), ""),
            );
        } else if after != before {
            self.differs(
                Some(field),
                format!("allocates {after} {registers}, not {before}"),
            );
        }
    }

    fn segment_sizes(&mut self, metadata: KernelMetadata<'_>) {
        for (key, field) in super::completion::segment_sizes() {
            if metadata
                .map
                .number(key)
                .is_none_or(|size| size < self.old.launch.value(field))
            {
                self.differs(
                    Some(field),
                    format!("has metadata whose `{key}` is too small"),
                );
            }
        }
    }

    fn arguments(&mut self, old: KernelMetadata<'_>, new: KernelMetadata<'_>) {
        let is_same = |old: Argument<'_>, new: Argument<'_>| {
            let kind = Key::ARG_VALUE_KIND;
            old.name().unwrap_or_default() == new.name().unwrap_or_default()
                && old.offset() == new.offset()
                && old.size() == new.size()
                && old.map.text(kind) == new.map.text(kind)
        };
        let before = old.arguments().len();
        let after = new.arguments().len();
        let mut pairs = old.arguments().zip(new.arguments());
        let changed = pairs
            .position(|(old, new)| !is_same(old, new))
            .or((before != after).then_some(before.min(after)));
        if let Some(index) = changed {
            self.differs(
                None,
                format!("describes argument {} differently", index + 1),
            );
        }
    }
}
