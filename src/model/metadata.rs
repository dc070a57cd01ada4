//! Finds a kernel's entry in the metadata notes.

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::{DESCRIPTOR_SUFFIX, Kernel, Note};
use crate::metadata::{self, Node};

/// The metadata of a code object, decoded.
pub struct Metadata<'a> {
    pub(crate) documents: Vec<Node<'a>>,
    /// The document and the place in its list of kernels, by the name of the descriptor.
    by_symbol: FxHashMap<Vec<u8>, (usize, usize)>,
}

/// One kernel's metadata. It serializes with the keys of code object v3, whatever its version.
#[derive(Clone, Copy)]
pub struct KernelMetadata<'a>(pub(crate) &'a Node<'a>);

/// The entries of `amdhsa.kernels`.
pub(crate) fn kernels_in<'n, 'a>(document: &'n Node<'a>) -> &'n [Node<'a>] {
    document.get("amdhsa.kernels").map_or(&[], Node::items)
}

impl<'a> Metadata<'a> {
    pub(crate) fn of_notes(notes: &'a [Note<'_>]) -> Self {
        Self::new(
            notes
                .iter()
                .filter_map(|note| metadata::decode(note.schema()?, note.payload()))
                .collect(),
        )
    }

    pub(crate) fn new(documents: Vec<Node<'a>>) -> Self {
        let mut by_symbol = FxHashMap::default();
        for (document_index, document) in documents.iter().enumerate() {
            for (index, kernel) in kernels_in(document).iter().enumerate() {
                if let Some(symbol) = kernel.get(".symbol").and_then(Node::as_text) {
                    by_symbol
                        .entry(symbol.to_vec())
                        .or_insert((document_index, index));
                }
            }
        }
        Self {
            documents,
            by_symbol,
        }
    }

    /// The entry that describes `kernel`.
    pub fn kernel(&self, kernel: &Kernel) -> Option<KernelMetadata<'_>> {
        let &(document, index) = self
            .by_symbol
            .get(&[kernel.name(), DESCRIPTOR_SUFFIX].concat())?;
        kernels_in(&self.documents[document])
            .get(index)
            .map(KernelMetadata)
    }
}

impl KernelMetadata<'_> {
    /// The value of a key such as `.sgpr_count`, if it is a number that is not negative.
    pub fn number(&self, key: &str) -> Option<u64> {
        self.0.get(key)?.as_u64()
    }
}

impl Serialize for KernelMetadata<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}
