//! The figures of a kernel, apart from the file that it came from.

use crate::model::registers::total_vgprs;
use crate::model::{
    CodeObject, Kernel, KernelMetadata, Launch, Metadata, Resource, Resources, Shader,
};
use crate::target::Target;

/// What a [`Condition`](super::Condition) can ask of a kernel. It borrows nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The symbol's name, without `.kd`.
    pub name: Vec<u8>,
    /// The header or descriptor. A PAL shader has neither.
    pub launch: Option<Launch>,
    /// The [stage](Shader::stage) of a PAL shader.
    pub stage: Option<&'static str>,
    /// Its registers, memory and occupancy.
    pub resources: Resources,
    /// The bytes of its instructions. Source does not say.
    pub code_size: Option<u64>,
    pub(crate) target: Target,
}

impl Profile {
    /// One for each kernel of the object, in their order, and then one for each shader.
    pub fn all(object: &CodeObject) -> Vec<Self> {
        Self::all_given(object, &object.metadata())
    }

    pub(crate) fn all_given(object: &CodeObject, metadata: &Metadata) -> Vec<Self> {
        let code = object.code();
        let profile = |kernel: &Kernel| {
            let code_size = code.kernel(kernel).map(|code| code.size() as u64);
            Self::new(kernel, metadata.kernel(kernel), code_size)
        };
        let of_shader = |shader: &Shader| Self {
            name: shader.name().to_vec(),
            launch: None,
            stage: Some(shader.stage()),
            resources: shader.resources(),
            code_size: None,
            target: object.target(),
        };
        let kernels = object.kernels().iter().map(profile);
        let shaders = object.shaders().iter().map(of_shader);
        kernels.chain(shaders).collect()
    }

    pub(crate) fn new(
        kernel: &Kernel,
        metadata: Option<KernelMetadata>,
        code_size: Option<u64>,
    ) -> Self {
        Self {
            name: kernel.name().to_vec(),
            launch: Some(kernel.launch().clone()),
            stage: None,
            resources: kernel.resources(metadata),
            code_size,
            target: kernel.launch().target,
        }
    }

    /// The target of its code object.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Whether a wave is given more VGPRs than rounding up those in use explains.
    pub fn has_padded_vgprs(&self) -> bool {
        let Resources { vgprs, agprs, .. } = self.resources;
        let used = total_vgprs(self.target().processor, agprs.into(), vgprs.into());
        let allocated = self.resources.get(Resource::AllocatedVgprs);
        let is_inexact = |launch: &Launch| !launch.allocates_vgprs_for(used);
        self.launch.as_ref().is_some_and(is_inexact) && allocated.is_some_and(|given| used < given)
    }

    /// The same for its SGPRs.
    pub fn has_padded_sgprs(&self) -> bool {
        let used = self.resources.sgprs.into();
        let allocated = self.resources.get(Resource::AllocatedSgprs);
        let is_inexact = |launch: &Launch| !launch.allocates_sgprs_for(used);
        self.launch.as_ref().is_some_and(is_inexact) && allocated.is_some_and(|given| used < given)
    }

    /// Spilled VGPRs and SGPRs together. Metadata that mentions none stands for 0.
    pub fn spills(&self) -> u64 {
        let vgprs = self.resources.vgpr_spills.unwrap_or(0);
        vgprs.saturating_add(self.resources.sgpr_spills.unwrap_or(0))
    }
}
