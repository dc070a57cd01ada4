//! Compares the port, assembled as the latest LLVM would, with its original.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Findings, Severity, codes};
use crate::eval::trace::KernelTrace;
use crate::eval::{Evaluation, Product};
use crate::metadata::Node;
use crate::model::{Kernel, KernelMetadata, Launch};
use crate::source::Span;
use crate::spec::{Feature, Field, Kind, Release, descriptor, header};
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
    let by_name: FxHashMap<&[u8], (&Kernel, &KernelTrace)> = port
        .object
        .kernels()
        .iter()
        .zip(&port.trace.kernels)
        .map(|(kernel, trace)| (kernel.name(), (kernel, trace)))
        .collect();
    let (old_metadata, new_metadata) = (original.object.metadata(), port.object.metadata());
    for (old, trace) in original
        .object
        .kernels()
        .iter()
        .zip(&original.trace.kernels)
    {
        let mut comparison = Comparison {
            old,
            trace,
            findings,
        };
        let Some((new, new_trace)) = by_name.get(old.name()) else {
            comparison.differs(
                None,
                "has no descriptor; a header that is written as data cannot be ported".to_owned(),
            );
            continue;
        };
        comparison.launch_state(&new.launch);
        let is_aligned = new_trace
            .code_address
            .is_some_and(|address| address.is_aligned_to(256) == Some(true));
        if old.launch.is_header() && !(is_aligned && new.is_global) {
            comparison.differs(None, "is not global and aligned to 256 bytes".to_owned());
        }
        if let Some(said) = new_metadata.kernel(new).filter(|_| old.launch.is_header()) {
            comparison.segment_sizes(said);
        }
        match (old_metadata.kernel(old), new_metadata.kernel(new)) {
            (old, None) if old.is_some() || comparison.old.launch.is_header() => {
                comparison.differs(None, "has no metadata".to_owned())
            }
            (Some(old), Some(new)) => comparison.arguments(old, new),
            _ => {}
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
    old: &'a Kernel,
    trace: &'a KernelTrace,
    findings: &'a mut Findings,
}

impl Comparison<'_> {
    fn place(&self, field: Option<&Field>) -> Span {
        field
            .and_then(|field| self.trace.entry(field))
            .map_or(self.trace.opening, |entry| entry.span())
    }

    fn differs(&mut self, field: Option<&Field>, how: String) {
        let finding = codes::CANNOT_MIGRATE.at(
            self.place(field),
            format!("the port of `{}` {how}", shown(self.old.name())),
        );
        self.findings.push(finding.help("nothing is written"));
    }

    fn launch_state(&mut self, new: &Launch) {
        let old = &self.old.launch;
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
            self.findings
                .push(codes::VALUE_CHANGED.at(self.place(Some(field)), message));
        } else if after != before {
            self.differs(
                Some(field),
                format!("allocates {after} {registers}, not {before}"),
            );
        }
    }

    fn segment_sizes(&mut self, said: KernelMetadata<'_>) {
        for (key, field) in super::completion::segment_sizes() {
            if said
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
        let [old, new] =
            [old, new].map(|kernel| kernel.0.get(".args").map_or(&[][..], Node::items));
        let is_same = |old: &Node<'_>, new: &Node<'_>| {
            [".name", ".offset", ".size", ".value_kind"]
                .into_iter()
                .all(|key| {
                    let [old, new] = [old.get(key), new.get(key)].map(|node| {
                        (
                            node.and_then(Node::as_u64),
                            node.and_then(Node::as_text).unwrap_or_default(),
                        )
                    });
                    old == new
                })
        };
        let changed = old
            .iter()
            .zip(new)
            .position(|(old, new)| !is_same(old, new))
            .or((old.len() != new.len()).then_some(old.len().min(new.len())));
        if let Some(index) = changed {
            self.differs(
                None,
                format!("describes argument {} differently", index + 1),
            );
        }
    }
}
