//! Which of a kernel's figures are not known.

use serde::{Serialize, Serializer};

use super::Launch;
use crate::spec::{Feature, Field, descriptor, header};

/// A figure of [`Resources`](crate::Resources), under the name of its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is described at its field")]
pub enum Resource {
    Vgprs,
    Agprs,
    Sgprs,
    AllocatedVgprs,
    AllocatedSgprs,
    LdsBytes,
    ScratchBytes,
    DynamicStack,
    KernargBytes,
    WaveSize,
    /// With `limited_by`.
    Occupancy,
    MaxOccupancy,
}

/// A set of figures. It serializes as a list of their names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ResourceSet(u32);

impl ResourceSet {
    /// The figures that only a processor's row can give.
    pub(super) const OF_PROCESSOR: &[Resource] = &[
        Resource::AllocatedVgprs,
        Resource::AllocatedSgprs,
        Resource::Occupancy,
        Resource::MaxOccupancy,
    ];

    /// Whether the figure is in the set.
    pub fn contains(self, figure: Resource) -> bool {
        self.0 >> figure as u32 & 1 == 1
    }

    /// The figures, in the order of their fields.
    pub fn iter(self) -> impl Iterator<Item = Resource> {
        use Resource::*;
        let all = [
            Vgprs,
            Agprs,
            Sgprs,
            AllocatedVgprs,
            AllocatedSgprs,
            LdsBytes,
            ScratchBytes,
            DynamicStack,
            KernargBytes,
            WaveSize,
            Occupancy,
            MaxOccupancy,
        ];
        all.into_iter().filter(move |figure| self.contains(*figure))
    }

    pub(super) fn add(&mut self, figures: &[Resource]) {
        for figure in figures {
            self.0 |= 1 << *figure as u32;
        }
    }

    pub(super) fn add_if(&mut self, condition: bool, figures: &[Resource]) {
        if condition {
            self.add(figures);
        }
    }

    /// Those that follow from a field whose value depends on the size of code.
    pub(super) fn unknown_in(launch: &Launch) -> Self {
        use Resource::*;
        let (of_header, processor) = (launch.is_header(), launch.target.processor);
        let lacks = |field: &'static Field| launch.is_unknown(launch.row_for(field));
        let lacks_either = |in_header: &Field, in_descriptor: &Field| {
            launch.is_unknown(if of_header { in_header } else { in_descriptor })
        };
        let lacks_vgprs = lacks_either(
            header::GRANULATED_WORKITEM_VGPR_COUNT,
            descriptor::GRANULATED_WORKITEM_VGPR_COUNT,
        );
        let lacks_sgprs = lacks_either(
            header::GRANULATED_WAVEFRONT_SGPR_COUNT,
            descriptor::GRANULATED_WAVEFRONT_SGPR_COUNT,
        );
        let lacks_split = processor.has(Feature::UnifiedVgprs)
            && !of_header
            && (lacks_vgprs || launch.is_unknown(descriptor::ACCUM_OFFSET));

        let mut unknown = Self::default();
        unknown.add_if(lacks_vgprs, &[Vgprs, AllocatedVgprs, Occupancy]);
        unknown.add_if(lacks_split, &[Vgprs, Agprs]);
        unknown.add_if(lacks_sgprs, &[Sgprs]);
        unknown.add_if(
            lacks_sgprs && !processor.is_rdna(),
            &[AllocatedSgprs, Occupancy],
        );
        unknown.add_if(of_header && lacks(header::WORKITEM_VGPR_COUNT), &[Vgprs]);
        unknown.add_if(of_header && lacks(header::WAVEFRONT_SGPR_COUNT), &[Sgprs]);
        unknown.add_if(
            lacks(header::WORKGROUP_GROUP_SEGMENT_BYTE_SIZE),
            &[LdsBytes, Occupancy],
        );
        unknown.add_if(
            lacks(header::WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE),
            &[ScratchBytes],
        );
        unknown.add_if(lacks(header::IS_DYNAMIC_CALLSTACK), &[DynamicStack]);
        unknown.add_if(lacks(header::KERNARG_SEGMENT_BYTE_SIZE), &[KernargBytes]);
        unknown.add_if(lacks(header::ENABLE_WGP_MODE), &[Occupancy]);
        unknown.add_if(
            lacks(header::ENABLE_WAVEFRONT_SIZE32),
            &[WaveSize, AllocatedVgprs, Occupancy],
        );
        unknown
    }
}

impl Serialize for ResourceSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
