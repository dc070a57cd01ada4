//! The metadata of a code object, by kernel.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Serialize, Serializer};

use super::origin::MetadataOrigin;
use super::{Argument, DESCRIPTOR_SUFFIX, Kernel, Note};
use crate::metadata::{self, Node, Value};
use crate::source::Span;
use crate::spec::{Key, Level, Schema};

/// The metadata of a code object, decoded.
pub struct Metadata<'a> {
    documents: Vec<Document<'a>>,
    /// By a kernel's name: its document, and its place in that document's list of kernels.
    by_name: FxHashMap<Vec<u8>, (usize, usize)>,
    has_undecodable_note: bool,
}

enum Document<'a> {
    Note(Schema, Node<'a>),
    Block(&'a MetadataOrigin),
}

/// One kernel's metadata. It serializes with the keys of code object v3, whatever its version.
#[derive(Clone, Copy)]
pub struct KernelMetadata<'a> {
    pub(crate) map: Map<'a>,
}

/// A map with the keys of v3, and the block that it is written in if there is source.
#[derive(Clone, Copy)]
pub(crate) struct Map<'a> {
    node: &'a Node<'a>,
    block: Option<&'a MetadataOrigin>,
}

/// A number in the metadata, and where the source gives it.
#[derive(Clone, Copy)]
pub(crate) struct Stated {
    pub value: u64,
    pub at: Option<Span>,
}

impl<'a> Metadata<'a> {
    pub(super) fn of_notes(notes: &'a [Note<'_>]) -> Self {
        Self::of_notes_and_blocks(notes, &[])
    }

    /// A block stands in for the note that it assembled to, since it has places.
    pub(super) fn of_notes_and_blocks(notes: &'a [Note<'_>], blocks: &'a [MetadataOrigin]) -> Self {
        let mut blocks = blocks.iter().peekable();
        let mut documents = Vec::new();
        let mut has_undecodable_note = false;
        for note in notes {
            if let Some(block) = blocks.next_if(|block| block.note.as_ref() == Some(note)) {
                documents.push(Document::Block(block));
            } else if let Some(schema) = note.schema() {
                match metadata::decode(schema, note.payload()) {
                    Some(root) => documents.push(Document::Note(schema, root)),
                    None => has_undecodable_note = true,
                }
            }
        }
        documents.extend(blocks.map(Document::Block));
        Self {
            has_undecodable_note,
            ..Self::new(documents)
        }
    }

    pub(super) fn of_blocks(blocks: &'a [MetadataOrigin]) -> Self {
        Self::new(blocks.iter().map(Document::Block).collect())
    }

    fn new(documents: Vec<Document<'a>>) -> Self {
        let mut by_name = FxHashMap::default();
        for (document_index, document) in documents.iter().enumerate() {
            for (index, kernel) in document.root().kernels().enumerate() {
                // Of two that describe one kernel, the first counts.
                if let Some(name) = kernel.kernel_name() {
                    by_name
                        .entry(name.to_vec())
                        .or_insert((document_index, index));
                }
            }
        }
        Self {
            documents,
            by_name,
            has_undecodable_note: false,
        }
    }

    /// The metadata that describes `kernel`.
    pub fn kernel(&self, kernel: &Kernel) -> Option<KernelMetadata<'_>> {
        let &(document, index) = self.by_name.get(kernel.name())?;
        self.documents[document].root().kernel(index)
    }

    pub(crate) fn has_undecodable_note(&self) -> bool {
        self.has_undecodable_note
    }

    /// Each note or block as a whole, and its form.
    pub(crate) fn roots(&self) -> impl Iterator<Item = (Schema, Map<'_>)> {
        self.documents.iter().map(|document| match document {
            Document::Note(schema, _) => (*schema, document.root()),
            Document::Block(block) => (block.schema, block.root()),
        })
    }

    /// Each kernel that is described, whether it exists or not.
    pub(crate) fn kernels(&self) -> impl Iterator<Item = KernelMetadata<'_>> {
        let roots = self.documents.iter().map(Document::root);
        roots.flat_map(Map::kernels)
    }
}

/// The payload of a metadata note without the other kernels. `None` if it describes no other.
pub(super) fn describing_only(note: &Note<'_>, names: &FxHashSet<&[u8]>) -> Option<Vec<u8>> {
    let schema = note.schema()?;
    let document = Document::Note(schema, metadata::decode(schema, note.payload())?);
    let is_named = |kernel: KernelMetadata| {
        kernel
            .kernel_name()
            .is_some_and(|name| names.contains(name))
    };
    let are_kept: Vec<bool> = document.root().kernels().map(is_named).collect();
    if !are_kept.contains(&false) {
        return None;
    }
    metadata::with_kernels(schema, note.payload(), &are_kept)
}

/// The kernel that each entry of a note describes, in the order of its list.
pub(crate) fn described_kernels(note: &Note<'_>) -> Vec<Option<Vec<u8>>> {
    let metadata = Metadata::of_notes(std::slice::from_ref(note));
    let entries = metadata.kernels();
    entries
        .map(|entry| entry.kernel_name().map(<[u8]>::to_vec))
        .collect()
}

impl Document<'_> {
    fn root(&self) -> Map<'_> {
        match self {
            Self::Note(_, node) => Map { node, block: None },
            Self::Block(block) => block.root(),
        }
    }
}

impl MetadataOrigin {
    pub fn root(&self) -> Map<'_> {
        Map {
            node: &self.tree,
            block: Some(self),
        }
    }
}

impl<'a> Map<'a> {
    pub fn get(self, key: &Key) -> Option<&'a Node<'a>> {
        self.node.get(key)
    }

    /// Each key with its value, whether the spec knows the key or not.
    pub fn pairs(self) -> &'a [(Node<'a>, Node<'a>)] {
        self.node.pairs()
    }

    pub fn text(self, key: &Key) -> Option<&'a [u8]> {
        self.get(key)?.as_text()
    }

    pub fn number(self, key: &Key) -> Option<u64> {
        self.get(key)?.as_u64()
    }

    pub fn is_true(self, key: &Key) -> bool {
        self.get(key)
            .is_some_and(|node| matches!(node.value, Value::Bool(true)))
    }

    pub fn node(self) -> &'a Node<'a> {
        self.node
    }

    /// The numbers of a whole document's version.
    pub fn version(self) -> Vec<u64> {
        let numbers = self.node.items_of(Key::VERSION).iter();
        numbers.filter_map(Node::as_u64).collect()
    }

    /// The keys that v3 and later require at this level, and the map lacks.
    pub fn missing_keys(self, level: Level) -> impl Iterator<Item = &'static Key> {
        let keys = Key::at(level, Schema::Modern).map(|(_, key)| key);
        keys.filter(move |key| key.is_required_in(Schema::Modern) && self.get(key).is_none())
    }

    pub fn stated(self, key: &Key) -> Option<Stated> {
        let node = self.get(key)?;
        Some(Stated {
            value: node.as_u64()?,
            at: self.block.map(|block| block.span_of(node)),
        })
    }

    /// The block that it is written in, if there is source.
    pub fn block(self) -> Option<&'a MetadataOrigin> {
        self.block
    }

    /// Where the source gives a key's value.
    pub fn place(self, key: &Key) -> Option<Span> {
        Some(self.block?.span_of(self.get(key)?))
    }

    /// The kernels of a whole document.
    pub fn kernels(self) -> impl Iterator<Item = KernelMetadata<'a>> {
        self.list(Key::KERNELS).map(|map| KernelMetadata { map })
    }

    pub fn kernel(self, index: usize) -> Option<KernelMetadata<'a>> {
        let node = self.node.items_of(Key::KERNELS).get(index)?;
        let map = Self { node, ..self };
        Some(KernelMetadata { map })
    }

    fn list(self, key: &Key) -> impl ExactSizeIterator<Item = Self> + use<'a> {
        let items = self.node.items_of(key).iter();
        items.map(move |node| Self { node, ..self })
    }
}

impl<'a> KernelMetadata<'a> {
    /// The value of a key such as `.sgpr_count`, if it is a number that is not negative.
    pub fn number(&self, key: &str) -> Option<u64> {
        self.map.node.named(key)?.as_u64()
    }

    /// The kernel's arguments in the order of their list, hidden ones too.
    ///
    /// ```
    /// use kdasm::{AddressSpace, NoIncludes, Options, Source, ValueKind};
    ///
    /// let source = Source::new("scale.s", r#"
    ///     .hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
    ///     .amdgpu_hsa_kernel scale
    /// scale:
    ///     .amd_kernel_code_t
    ///     .end_amd_kernel_code_t
    ///     .amd_amdgpu_hsa_metadata
    ///     Version: [1, 0]
    ///     Kernels:
    ///       - Name: scale
    ///         SymbolName: scale@kd
    ///         Args:
    ///           - { Name: by, Size: 4, Align: 4, ValueKind: ByValue }
    ///           - { Name: data, Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global }
    ///     .end_amd_amdgpu_hsa_metadata
    /// "#);
    /// let assembly = kdasm::assemble(&source, &Options::default(), &NoIncludes)?;
    /// let metadata = assembly.object().metadata();
    /// let scale = metadata.kernel(&assembly.object().kernels()[0]).unwrap();
    ///
    /// let data = scale.arguments().last().unwrap();
    /// assert_eq!((data.offset(), data.size()), (Some(8), Some(8)));
    /// assert_eq!(data.value_kind(), Some(ValueKind::GlobalBuffer));
    /// assert_eq!(data.address_space(), Some(AddressSpace::Global));
    /// # Ok::<(), kdasm::Diagnostics>(())
    /// ```
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = Argument<'a>> + use<'a> {
        let maps = self.map.list(Key::ARGS).enumerate();
        maps.map(|(index, map)| Argument { map, index })
    }

    /// The kernel's name in its source, which need not be that of its symbol.
    pub(crate) fn name(&self) -> Option<&'a [u8]> {
        self.map.text(Key::NAME)
    }

    /// The name of the kernel that it describes. Everything that pairs the two goes by this.
    pub(crate) fn kernel_name(&self) -> Option<&'a [u8]> {
        self.map.text(Key::SYMBOL)?.strip_suffix(DESCRIPTOR_SUFFIX)
    }

    /// A number that v2 keeps in `CodeProps`, where a note has zeros if the source had nothing.
    pub(crate) fn property(&self, key: &Key) -> Option<Stated> {
        if self.map.number(Key::WAVEFRONT_SIZE)? == 0 {
            return None;
        }
        self.map.stated(key)
    }

    /// The number of work-items that `.reqd_workgroup_size` fixes.
    pub(crate) fn required_workgroup_size(&self) -> Option<Stated> {
        let sizes = self.map.node.items_of(Key::REQD_WORKGROUP_SIZE);
        let mut value: u64 = 1;
        for size in sizes {
            value = value.checked_mul(size.as_u64()?)?;
        }
        if sizes.is_empty() || value == 0 {
            return None;
        }
        let at = self.map.place(Key::REQD_WORKGROUP_SIZE);
        Some(Stated { value, at })
    }

    /// The most work-items that a work-group may have. 0 stands for no limit.
    pub(crate) fn largest_workgroup_size(&self) -> Option<Stated> {
        let size = self.map.stated(Key::MAX_FLAT_WORKGROUP_SIZE);
        size.filter(|size| size.value > 0)
    }
}

impl Serialize for KernelMetadata<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.map.node.serialize(serializer)
    }
}

impl fmt::Debug for KernelMetadata<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelMetadata")
            .field("name", &self.name().map(bstr::BStr::new))
            .finish_non_exhaustive()
    }
}
