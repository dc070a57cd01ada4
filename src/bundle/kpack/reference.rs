//! What a library keeps in place of the device code that has moved to kpack archives.

use bstr::ByteSlice;

use crate::bundle::{Region, wrappers};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits::{KPACK_REFERENCE_BYTES, KPACK_SEARCH_PATHS};
use crate::metadata::{Node, read_message_pack};
use crate::text::printable;

/// Starts a wrapper that leads to an archive, and no longer to the library's own section.
const MOVED_MAGIC: &[u8] = b"HIPK";
/// Where such a wrapper gives the number of its bundle.
const INDEX_OFFSET: usize = 16;

/// Where the device code of a library has gone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KpackReference {
    /// What the archives call the library: the [member](crate::bundle::Bundle::member) of its bundles.
    pub library: Vec<u8>,
    /// The archives, from the library's folder. [`TARGET`](Self::TARGET) stands for any target.
    pub search_paths: Vec<String>,
    /// The [numbers](crate::bundle::Bundle::index) of the bundles that the library asks for.
    pub bundles: Vec<usize>,
}

impl KpackReference {
    /// What a search path has in place of a target id.
    pub const TARGET: &str = "@GFXARCH@";

    /// `None` if the library has a marker, but its wrappers still lead to its own code.
    pub(in crate::bundle) fn read(
        marker: Region,
        wrappers: &[u8],
        has_own_code: bool,
    ) -> Option<Result<Self, Error>> {
        let moved = wrappers::records(wrappers).filter_map(|(_, record)| moved_bundle(record));
        let bundles: Vec<usize> = moved.collect();
        if has_own_code && bundles.is_empty() {
            return None;
        }
        let marker = marker.part(0, KPACK_REFERENCE_BYTES.most);
        let reference = Self::of_marker(marker.bytes, bundles);
        Some(reference.map_err(|error| error.shifted(marker.file_offset)))
    }

    fn of_marker(marker: &[u8], bundles: Vec<usize>) -> Result<Self, Error> {
        let corrupt = || ErrorKind::Damaged.about("the reference to kpack archives is corrupt");
        let marker = read_message_pack(marker).ok_or_else(corrupt)?;
        let library = marker.named("kernel_name").and_then(Node::as_text);
        let paths = marker.named("kpack_search_paths");
        let paths = paths.map_or(&[][..], Node::items);
        if paths.len() > KPACK_SEARCH_PATHS.most {
            return Err(ErrorKind::Limit.about(KPACK_SEARCH_PATHS.to_string()));
        }
        let paths = paths.iter().filter_map(Node::as_text);
        let search_paths: Vec<String> = paths.map(|path| path.to_str_lossy().into()).collect();
        if search_paths.is_empty() {
            return Err(corrupt());
        }
        Ok(Self {
            library: library.ok_or_else(corrupt)?.to_vec(),
            search_paths,
            bundles,
        })
    }

    /// What [`read`](crate::bundle::read) gives for the library.
    pub fn as_error(&self) -> Error {
        ErrorKind::Elsewhere.about(format!(
            "its device code is in kpack archives, at {}; name those instead",
            printable(self.search_paths.join(" or ").as_bytes())
        ))
    }
}

fn moved_bundle(wrapper: &[u8]) -> Option<usize> {
    let index = u32::from_le_bytes(*wrapper[INDEX_OFFSET..].first_chunk()?);
    wrapper.starts_with(MOVED_MAGIC).then_some(index as usize)
}
