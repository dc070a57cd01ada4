//! What a code object holds, whether it was assembled or read: kernels and notes.

mod allocation;
mod argument;
mod budget;
mod code;
pub(crate) mod code_use;
pub(crate) mod descriptor;
mod initial;
mod launch;
pub(crate) mod metadata;
pub(crate) mod note;
pub(crate) mod occupancy;
pub(crate) mod origin;
pub(crate) mod registers;
mod resources;
mod shader;
mod unknown;
mod usage;
pub(crate) mod view;

pub use argument::Argument;
pub use budget::Budget;
pub use code::{KernelCode, MachineCode};
pub use initial::InitialRegister;
pub use launch::Launch;
pub use metadata::{KernelMetadata, Metadata};
pub use note::Note;
pub use occupancy::Limiter;
pub use resources::Resources;
pub use shader::Shader;
pub use unknown::{Resource, ResourceSet};

use origin::{KernelOrigin, MetadataOrigin};
use rustc_hash::FxHashSet;

use crate::target::{Setup, Target};

/// What follows a kernel's name in the name of its descriptor.
pub(crate) const DESCRIPTOR_SUFFIX: &[u8] = b".kd";

/// The kernels and notes of one code object.
#[derive(Clone, Debug)]
pub struct CodeObject<'a> {
    pub(crate) setup: Setup,
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) shaders: Vec<Shader>,
    pub(crate) notes: Vec<Note<'a>>,
    pub(crate) lds_variables: Vec<LdsVariable>,
    /// Empty unless it was assembled with its origins.
    pub(crate) metadata_origins: Vec<MetadataOrigin>,
    /// `None` if it was assembled.
    pub(crate) file: Option<FileBytes<'a>>,
}

/// The ELF file that an object was read from. `Debug` shows only its size.
#[derive(Clone, Copy)]
pub(crate) struct FileBytes<'a>(pub &'a [u8]);

impl std::fmt::Debug for FileBytes<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}

/// One header or descriptor, and the name that it goes by.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(crate) name: Vec<u8>,
    pub(crate) launch: Launch,
    pub(crate) is_global: bool,
    /// False for a header that no `.amdgpu_hsa_kernel` symbol points at.
    pub(crate) has_symbol: bool,
    pub(crate) file_offset: Option<usize>,
    /// The block's address, in a linked object.
    pub(crate) address: Option<u64>,
    /// `None` unless it was assembled with its origins.
    pub(crate) origin: Option<Box<KernelOrigin>>,
}

/// An `.amdgpu_lds` symbol.
#[derive(Clone, Debug)]
pub(crate) struct LdsVariable {
    pub name: Vec<u8>,
    pub size: u64,
    pub alignment: u64,
}

impl<'a> CodeObject<'a> {
    /// The processor, its features and the code object version.
    pub fn target(&self) -> Target {
        self.setup.target
    }

    /// Such as `amdgcn-amd-amdhsa`.
    pub fn triple(&self) -> String {
        self.setup.triple.to_string()
    }

    /// The kernels, in the order of their headers or descriptors.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// Drops the kernels that `keep` rejects. The notes stay as they are.
    pub fn retain_kernels(&mut self, keep: impl FnMut(&Kernel) -> bool) {
        self.kernels.retain(keep);
    }

    /// The shaders of a PAL pipeline, which has no kernels.
    pub fn shaders(&self) -> &[Shader] {
        &self.shaders
    }

    /// Drops the shaders that `keep` rejects. The notes stay as they are.
    pub fn retain_shaders(&mut self, keep: impl FnMut(&Shader) -> bool) {
        self.shaders.retain(keep);
    }

    /// Whether it has neither a kernel nor a shader.
    pub fn is_empty(&self) -> bool {
        self.kernels.is_empty() && self.shaders.is_empty()
    }

    /// Drops from the notes the metadata of each kernel that the object does not have.
    pub fn trim_metadata(&mut self) {
        let names: FxHashSet<&[u8]> = self.kernels.iter().map(Kernel::name).collect();
        for note in &mut self.notes {
            if let Some(payload) = metadata::describing_only(note, &names) {
                note.payload = payload.into();
            }
        }
    }

    /// The ELF notes, in order.
    pub fn notes(&self) -> &[Note<'a>] {
        &self.notes
    }

    /// Decodes the metadata notes. One that cannot be decoded describes no kernel.
    pub fn metadata(&self) -> Metadata<'_> {
        Metadata::of_notes(&self.notes)
    }
}

impl Kernel {
    /// The symbol's name, without `.kd`. Empty for a header that has no label.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// The header or descriptor.
    pub fn launch(&self) -> &Launch {
        &self.launch
    }

    /// Where the header or descriptor is in the bytes given to [`CodeObject::parse`].
    pub fn file_offset(&self) -> Option<usize> {
        self.file_offset
    }

    /// What the kernel occupies. Its metadata, if given, makes the counts exact.
    pub fn resources(&self, metadata: Option<KernelMetadata<'_>>) -> Resources {
        Resources::of(&self.launch, metadata)
    }
}
