//! Compares what the loader and the hardware get for each kernel.

use rustc_hash::FxHashSet;

use super::Comparison;
use crate::diagnostic::{Finding, Findings, codes};
use crate::metadata::Node;
use crate::model::metadata::Map;
use crate::model::view::{KernelView, ObjectView};
use crate::model::{DESCRIPTOR_SUFFIX, KernelMetadata, Launch};
use crate::spec::launch::CODE_ALIGNMENT;
use crate::spec::{Feature, Field, Key, Kind, Level, Port, Release, Schema, descriptor, header};
use crate::text::shown;

impl Comparison<'_> {
    pub(super) fn kernels(&mut self) {
        let (original, port) = (&self.original.run, self.port);
        let before = ObjectView::of_source(&original.object, &original.map);
        let after = ObjectView::of_notes(&port.object);
        for old in before.kernels() {
            let mut kernel = KernelComparison {
                old,
                findings: &mut self.findings,
            };
            let Some(new) = after.kernel_named(old.name()) else {
                kernel.differs(
                    None,
                    "has no descriptor; a header that is written as data cannot be ported",
                );
                continue;
            };
            let file = old.opening().map(|at| original.map.resolve(at.written).0);
            if !file.is_some_and(|file| self.original.stand_ins.touches(file.path())) {
                kernel.launch_state(new.launch);
            }
            let symbol = [old.name(), DESCRIPTOR_SUFFIX].concat();
            let was_found = old.launch.is_header() || original.trace.exported.contains(&symbol);
            if was_found && !port.trace.exported.contains(&symbol) {
                kernel.differs(None, "has a descriptor that the loader cannot find");
            }
            let address = new.origin.and_then(|origin| origin.code_address);
            let is_aligned =
                address.is_none_or(|it| it.is_aligned_to(CODE_ALIGNMENT) == Some(true));
            if !is_aligned && old.target().version < new.target().version {
                kernel.differs(None, "is not aligned to 256 bytes");
            }
            kernel.metadata(new.metadata, new.launch);
        }
        for new in after
            .kernels()
            .filter(|new| before.kernel_named(new.name()).is_none())
        {
            let message = format!(
                "the port has a kernel `{}`, which the original lacks",
                shown(new.name())
            );
            self.findings.push(codes::CANNOT_MIGRATE.about(message));
        }
        self.descriptions(&before, &after);
        self.format_strings(&before, &after);
    }

    fn format_strings(&mut self, before: &ObjectView<'_>, after: &ObjectView<'_>) {
        let roots = after.metadata.roots();
        let formats = roots.flat_map(|(_, root)| root.node().items_of(Key::PRINTF));
        let kept: FxHashSet<_> = formats.map(Node::as_text).collect();
        for (_, root) in before.metadata.roots() {
            let mut formats = root.node().items_of(Key::PRINTF).iter();
            if formats.any(|format| !kept.contains(&format.as_text())) {
                self.findings.push(changed_text(root, Key::PRINTF));
            }
        }
    }

    /// The runtime refuses an object that describes a kernel twice, or one that is not there.
    fn descriptions(&mut self, before: &ObjectView<'_>, after: &ObjectView<'_>) {
        let faulty = |view: &ObjectView<'_>| -> FxHashSet<Vec<u8>> {
            let mut seen = FxHashSet::default();
            let names = view
                .metadata
                .kernels()
                .filter_map(|kernel| kernel.kernel_name());
            let faulty =
                names.filter(|name| !seen.insert(*name) || view.kernel_named(name).is_none());
            faulty.map(<[u8]>::to_vec).collect()
        };
        for name in faulty(after).difference(&faulty(before)) {
            let message = format!(
                "the port describes `{}` twice, or without having it",
                shown(name)
            );
            self.findings.push(codes::CANNOT_MIGRATE.about(message));
        }
    }
}

fn changed_text(old: Map<'_>, key: &Key) -> Box<Finding> {
    let help = "write the string on one line, and a backslash before `@`, `+` or `()` \
        as `\\x5C` in double quotes";
    codes::CANNOT_MIGRATE
        .about(format!("the port has another text for `{key}`"))
        .also(old.place(key), "")
        .help(help)
}

struct KernelComparison<'a> {
    old: KernelView<'a>,
    findings: &'a mut Findings,
}

impl KernelComparison<'_> {
    fn differs(&mut self, field: Option<&Field>, how: &str) {
        let place = field.map_or(self.old.opening(), |field| self.old.place(field));
        let message = format!("the port of `{}` {how}", shown(self.old.name()));
        self.findings
            .push(codes::CANNOT_MIGRATE.about(message).also(place, ""));
    }

    fn launch_state(&mut self, new: &Launch) {
        let old = self.old.launch;
        for field in old
            .rows()
            .iter()
            .filter(|it| it.kind == Kind::Directive && old.has(it))
        {
            if let Some((before, after)) = self.values(field, new)
                && before != after
            {
                self.differs(
                    Some(field),
                    &format!("has `{}` {after}, not {before}", field.name),
                );
            }
        }
        let vgprs = old.row_for(header::GRANULATED_WORKITEM_VGPR_COUNT);
        self.allocation(
            "VGPRs",
            vgprs,
            [old.allocated_vgprs(), new.allocated_vgprs()],
            !old.is_header(),
        );
        self.sgprs(new);
    }

    /// What a field of the original is before and after.
    fn values(&self, field: &'static Field, new: &Launch) -> Option<(u64, u64)> {
        let old = self.old.launch;
        let before = old.value(field);
        match field.counterparts {
            _ if !old.is_header() => Some((before, new.value(field))),
            _ if field == header::USER_SGPR_COUNT => {
                Some((before.max(old.enabled_user_sgprs()), new.shared(field)))
            }
            [] if field.port == Port::Refuse => {
                Some((before, self.old.target().default_of(field, Release::USUAL)))
            }
            parts @ [first, ..] if first.kind == Kind::Directive => {
                let join = |high: u64, part: &&'static Field| high << part.width | new.value(part);
                Some((before, parts.iter().rev().fold(0, join)))
            }
            _ => None,
        }
    }

    fn sgprs(&mut self, new: &Launch) {
        let (old, processor) = (self.old.launch, new.target.processor);
        let Some(block) = processor.generation.sgpr_block else {
            return;
        };
        let given = |launch: &Launch| {
            launch
                .allocated_sgprs()
                .unwrap_or(0)
                .next_multiple_of(block)
        };
        // No wave has more than it can name, with the extras.
        let most = new.filling_registers().most_sgprs(&new.target)
            + new.filling_registers().extra_sgprs(&new.target);
        let is_forced = processor.has(Feature::SgprInitBug)
            || new.value(descriptor::USER_SGPR_KERNARG_PRELOAD_LENGTH) > 0;
        if given(old) < most || given(new) < most {
            let field = old.row_for(header::GRANULATED_WAVEFRONT_SGPR_COUNT);
            self.allocation("SGPRs", field, [given(old), given(new)], is_forced);
        }
    }

    /// `may_grow` is for the cases in which no directive gives the old allocation any more.
    fn allocation(
        &mut self,
        registers: &str,
        field: &Field,
        [before, after]: [u64; 2],
        may_grow: bool,
    ) {
        if after > before && may_grow {
            let latest = Release::USUAL;
            let message = format!(
                "LLVM {latest} allocates {after} {registers} for this kernel, where it had {before}"
            );
            self.findings.push(
                codes::VALUE_CHANGED
                    .about(message)
                    .also(self.old.place(field), ""),
            );
        } else if after != before {
            self.differs(
                Some(field),
                &format!("allocates {after} {registers}, not {before}"),
            );
        }
    }

    fn metadata(&mut self, new: Option<KernelMetadata<'_>>, descriptor: &Launch) {
        let (old, launch) = (self.old.metadata, self.old.launch);
        let Some(new) = new else {
            if launch.is_header() || old.is_some() {
                self.differs(None, "has no metadata");
            }
            return;
        };
        for field in header::SEGMENT_SIZES {
            let Some(key) = field.key else {
                continue;
            };
            let in_header = if launch.is_header() {
                descriptor.shared(field)
            } else {
                0
            };
            let stated = old.and_then(|old| old.map.number(key)).unwrap_or(0);
            if new.map.number(key) < Some(in_header.max(stated)) {
                self.differs(
                    Some(field),
                    &format!("has metadata whose `{key}` is too small"),
                );
            }
        }
        let stated = old
            .and_then(|old| old.map.number(Key::VGPR_COUNT))
            .unwrap_or(0);
        let count = new.map.number(Key::VGPR_COUNT).unwrap_or(0);
        if count != stated && !descriptor.allocates_vgprs_for(count) {
            self.differs(None, &format!("has metadata that says {count} VGPRs"));
        }
        if let Some(old) = old {
            self.workgroup(old, new);
            self.arguments(old, new);
            self.texts(old.map, new.map, Level::Kernel);
            for (old, new) in std::iter::zip(old.arguments(), new.arguments()) {
                self.texts(old.map, new.map, Level::Argument);
            }
        }
    }

    fn texts(&mut self, old: Map<'_>, new: Map<'_>, level: Level) {
        for (_, key) in Key::at(level, Schema::Modern) {
            if old
                .text(key)
                .is_some_and(|text| new.text(key) != Some(text))
            {
                self.findings.push(changed_text(old, key));
            }
        }
    }

    fn workgroup(&mut self, old: KernelMetadata<'_>, new: KernelMetadata<'_>) {
        let required = |metadata: KernelMetadata<'_>| -> Vec<Option<u64>> {
            let sizes = metadata
                .map
                .get(Key::REQD_WORKGROUP_SIZE)
                .map_or(&[][..], Node::items);
            sizes.iter().map(Node::as_u64).collect()
        };
        let largest = |metadata: KernelMetadata<'_>| Some(metadata.largest_workgroup_size()?.value);
        if required(old) != required(new)
            || largest(old).is_some_and(|size| Some(size) != largest(new))
        {
            self.differs(None, "has another work-group size");
        }
    }

    fn arguments(&mut self, old: KernelMetadata<'_>, new: KernelMetadata<'_>) {
        if old.arguments().len() == 0 && self.old.launch.is_header() {
            return;
        }
        let facts = |metadata: KernelMetadata<'_>| -> Vec<_> {
            let arguments = metadata.arguments();
            arguments
                .map(|it| {
                    (
                        it.name().unwrap_or_default().to_vec(),
                        it.offset(),
                        it.size(),
                        it.value_kind(),
                        it.address_space(),
                        it.access(),
                    )
                })
                .collect()
        };
        let (before, after) = (facts(old), facts(new));
        if before != after {
            let same = before
                .iter()
                .zip(&after)
                .take_while(|(old, new)| old == new)
                .count();
            self.differs(
                None,
                &format!("describes argument {} differently", same + 1),
            );
        }
    }
}
