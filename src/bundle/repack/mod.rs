//! Puts new contents into the entries of a file, and takes entries out.
//!
//! The work goes from the inside out. `pack` makes each bundle anew, `room` or `section` places
//! the bundles of a section, `elf` or `coff` resizes an object's sections, and `archive` its member.

mod archive;
mod coff;
mod edit;
mod elf;
mod job;
mod member;
mod pack;
mod pieces;
mod room;
mod section;
mod verify;

use std::ops::Range;

pub use self::edit::Edit;
use self::edit::Edits;
use self::job::Job;
pub use self::pieces::Piece;
use self::pieces::Splices;
use super::kind::Kind;
use super::{Region, read_and_release};
use crate::diagnostic::{Error, ErrorKind};

/// Plans a file in which the edits are made, and every other entry is the same.
///
/// A bare bundle, a host object or an archive grows and shrinks. A program or library keeps its
/// length, and what does not fit in it is refused. So is a damaged file. Embedded code objects and
/// the entries of a kpack archive can only be overwritten with as many bytes.
///
/// ```
/// use kdasm::bundle::{self, CreateOptions, Edit};
///
/// let mut options = CreateOptions::default();
/// options.compress = true;
/// let file = bundle::create(&[("hip-amdgcn-amd-amdhsa--gfx906", "old")], &options)?;
///
/// let bundle = bundle::read(&file).next().unwrap()?;
/// let edits = [Edit::replace(&bundle.entries().next().unwrap()?, b"longer")];
/// let edited = bundle::repack(&file, &edits)?.to_vec()?;
///
/// assert_eq!(edited, bundle::create(&[("hip-amdgcn-amd-amdhsa--gfx906", "longer")], &options)?);
/// # Ok::<(), kdasm::Error>(())
/// ```
pub fn repack<'a>(file: &'a [u8], edits: &'a [Edit]) -> Result<Repacked<'a>, Error> {
    repack_and_release(file, edits, &|_| {})
}

/// [`repack`] for a mapped file. `release` is given each stretch that is done with, now and by
/// [`Repacked::verify`], so that the caller can drop those pages.
pub fn repack_and_release<'a>(
    file: &'a [u8],
    edits: &'a [Edit],
    release: &'a (dyn Fn(Range<usize>) + Sync),
) -> Result<Repacked<'a>, Error> {
    let by_bundle = Edits::new(edits)?;
    let mut jobs = Vec::new();
    for bundle in read_and_release(file, release) {
        let bundle = bundle?;
        release(bundle.range());
        jobs.push(Job::new(bundle, &by_bundle, release)?);
    }
    if jobs.iter().map(Job::edit_count).sum::<usize>() != edits.len() {
        return Err(edit::stale());
    }
    let whole = Region::whole(file);
    let output = match Kind::of(file) {
        Some(Kind::Archive) => archive::repack(whole, &jobs)?,
        _ => member::repack(whole, &jobs)?,
    };
    Ok(Repacked {
        file,
        edits: by_bundle,
        release,
        output,
    })
}

/// The plan for an edited file. It refers to the old file, so a large one is never copied in memory.
pub struct Repacked<'a> {
    file: &'a [u8],
    edits: Edits<'a>,
    release: &'a (dyn Fn(Range<usize>) + Sync),
    output: Output,
}

/// An edited file or member.
struct Output {
    pieces: Vec<Piece>,
    zeroed: usize,
}

impl Repacked<'_> {
    /// What to write, one after another. Give the result to [`verify`](Self::verify).
    pub fn pieces(&self) -> &[Piece] {
        &self.output.pieces
    }

    /// The length of the edited file.
    pub fn size(&self) -> usize {
        pieces::length(self.pieces())
    }

    /// How many bytes the edits free where the file cannot shrink. They are zeros in the result.
    pub fn zeroed(&self) -> usize {
        self.output.zeroed
    }

    /// The edited file, verified.
    pub fn to_vec(&self) -> Result<Vec<u8>, Error> {
        let copy = pieces::joined(self.file, self.pieces());
        self.verify(&copy, &|_| {})?;
        Ok(copy)
    }

    /// Reads a written copy back. It fails unless each entry is what was asked for, and each
    /// wrapper leads to the bundle that it led to. `release` is for the pages of the copy.
    pub fn verify(
        &self,
        copy: &[u8],
        release: &(dyn Fn(Range<usize>) + Sync),
    ) -> Result<(), Error> {
        let old = verify::Side {
            file: self.file,
            release: self.release,
        };
        let new = verify::Side {
            file: copy,
            release,
        };
        let verified = if copy.len() == self.size() {
            verify::compare(old, new, &self.edits)
        } else {
            Err(ErrorKind::Stale.about("it has another length"))
        };
        verified.map_err(|error| {
            ErrorKind::Stale.about(format!("the copy does not read back as planned ({error})"))
        })
    }
}

impl std::fmt::Debug for Repacked<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Repacked")
            .field("size", &self.size())
            .finish()
    }
}

impl Region<'_> {
    /// Where a table or field that was parsed from these bytes is in the file.
    fn place_of<T: ?Sized>(self, field: &T) -> Range<usize> {
        let distance = std::ptr::from_ref(field).addr() - self.bytes.as_ptr().addr();
        let start = self.file_offset + distance;
        start..start + size_of_val(field)
    }

    /// The pieces of this region, with the splices made.
    fn spliced(self, splices: Splices) -> Result<Vec<Piece>, Error> {
        splices.into_pieces(self.range())
    }
}

/// For a table of the host file that `object` cannot read.
fn corrupt(error: object::Error) -> Error {
    ErrorKind::Damaged.about(format!("the file is cut or corrupt ({error})"))
}
