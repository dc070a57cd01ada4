//! Each kernel together with its metadata. Source and binaries look alike here, except that only
//! source has places.

use rustc_hash::FxHashMap;

use super::code_use::{CodeUse, RegisterUse};
use super::metadata::Stated;
use super::origin::KernelOrigin;
use super::{CodeObject, DESCRIPTOR_SUFFIX, Kernel, KernelMetadata, Launch, Metadata};
use crate::source::{SourceMap, Span};
use crate::spec::{Field, Key, Processor};
use crate::target::{Setup, Target};

/// A code object whose kernels are joined to their metadata.
pub(crate) struct ObjectView<'a> {
    pub object: &'a CodeObject<'a>,
    pub metadata: Metadata<'a>,
    /// What the places refer to.
    pub map: Option<&'a SourceMap>,
    /// What is known of a binary's instructions, by the file offset of each kernel's block.
    pub code: FxHashMap<usize, CodeUse>,
    by_name: FxHashMap<&'a [u8], &'a Kernel>,
}

/// One kernel with all that is known of it.
#[derive(Clone, Copy)]
pub(crate) struct KernelView<'a> {
    pub setup: &'a Setup,
    pub kernel: &'a Kernel,
    pub launch: &'a Launch,
    pub metadata: Option<KernelMetadata<'a>>,
    pub origin: Option<&'a KernelOrigin>,
    pub code: Option<&'a CodeUse>,
    pub map: Option<&'a SourceMap>,
}

impl<'a> ObjectView<'a> {
    /// With the metadata that a runtime would read: that of the notes.
    pub fn of_notes(object: &'a CodeObject<'a>) -> Self {
        Self::new(object, object.metadata(), None)
    }

    /// With the metadata as it is written, of an object that was assembled with its origins.
    pub fn of_source(object: &'a CodeObject<'a>, map: &'a SourceMap) -> Self {
        let metadata = Metadata::of_blocks(&object.metadata_origins);
        Self::new(object, metadata, Some(map))
    }

    /// The same, and with the metadata that the source writes as data.
    pub fn of_assembly(object: &'a CodeObject<'a>, map: &'a SourceMap) -> Self {
        let metadata = Metadata::of_notes_and_blocks(&object.notes, &object.metadata_origins);
        Self::new(object, metadata, Some(map))
    }

    fn new(object: &'a CodeObject<'a>, metadata: Metadata<'a>, map: Option<&'a SourceMap>) -> Self {
        let kernels = object.kernels.iter();
        Self {
            object,
            metadata,
            map,
            code: FxHashMap::default(),
            by_name: kernels.map(|kernel| (kernel.name(), kernel)).collect(),
        }
    }

    pub fn kernels(&self) -> impl Iterator<Item = KernelView<'_>> {
        self.object.kernels.iter().map(|kernel| self.join(kernel))
    }

    pub fn kernel_named(&self, name: &[u8]) -> Option<KernelView<'_>> {
        self.by_name.get(name).map(|kernel| self.join(kernel))
    }

    /// The kernel that some metadata describes, if it exists.
    pub fn kernel_for(&self, metadata: KernelMetadata<'_>) -> Option<KernelView<'_>> {
        self.kernel_named(metadata.kernel_name()?)
    }

    fn join(&self, kernel: &'a Kernel) -> KernelView<'_> {
        let code = match &kernel.origin {
            Some(origin) => Some(&origin.code),
            None => kernel.file_offset.and_then(|offset| self.code.get(&offset)),
        };
        KernelView {
            code,
            setup: &self.object.setup,
            kernel,
            launch: &kernel.launch,
            metadata: self.metadata.kernel(kernel),
            origin: kernel.origin.as_deref(),
            map: self.map,
        }
    }
}

impl<'a> KernelView<'a> {
    pub fn name(&self) -> &'a [u8] {
        self.kernel.name()
    }

    /// The name of the block's own symbol.
    pub fn symbol(&self) -> Vec<u8> {
        let suffix = if self.launch.is_header() {
            b""
        } else {
            DESCRIPTOR_SUFFIX
        };
        [self.name(), suffix].concat()
    }

    pub fn target(&self) -> &'a Target {
        &self.setup.target
    }

    pub fn processor(&self) -> &'static Processor {
        self.setup.target.processor
    }

    /// What the metadata says of one of the kernel's resources.
    pub fn stated(&self, key: &Key) -> Option<Stated> {
        self.metadata?.property(key)
    }

    /// What the metadata says under the key of a field.
    pub fn stated_for(&self, field: &Field) -> Option<Stated> {
        self.stated(field.key?)
    }

    /// The registers that the code names. None, in a binary that has not been disassembled.
    pub fn registers(&self) -> RegisterUse {
        self.code.map(|code| code.registers).unwrap_or_default()
    }

    /// The directive that opens the block.
    pub fn opening(&self) -> Option<Span> {
        self.origin.map(|origin| origin.opening)
    }

    /// The setting of a field, or else the start of the block.
    pub fn place(&self, field: &Field) -> Option<Span> {
        self.origin.map(|origin| origin.place(field))
    }

    /// Whether the source has a setting for a field.
    pub fn sets(&self, field: &Field) -> bool {
        self.origin
            .is_some_and(|origin| origin.setting(field).is_some())
    }
}
