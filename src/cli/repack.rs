//! Writes a binary whose entries are edited.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use kdasm::bundle::{self, Edit, Piece, Repacked};

use crate::binary::Binary;
use crate::console::Outcome;
use crate::files::{Batch, Bytes, Inputs, Sparse};

/// So much of the old file is copied before its pages are dropped.
const STRETCH_BYTES: usize = 4 << 20;

/// What the edits come to, in bytes.
pub struct Sizes {
    pub file: usize,
    /// Freed, in a file that cannot shrink.
    pub zeroed: usize,
}

/// Plans the edits of `binary`, which was read from `file`.
///
/// If there is an `output`, a copy is written beside it, read back, and only then put in its place.
pub fn write(
    inputs: &Inputs,
    file: &Path,
    binary: &Binary,
    edits: &[Edit],
    output: Option<&Path>,
) -> Outcome<Sizes> {
    let old = &binary.bytes;
    let release = |range| old.release(range);
    let planned = bundle::repack_and_release(old, edits, &release);
    old.require_intact()?;
    let repacked = planned.map_err(|error| binary.failure(error))?;
    if let Some(output) = output {
        let mut batch = Batch::new(inputs);
        let added = batch.revise_by(file, output, &|copy| fill(copy, old, &repacked));
        old.require_intact().and(added)?;
        batch.inherit_execution(file);
        batch.commit()?;
    }
    Ok(Sizes {
        file: repacked.size(),
        zeroed: repacked.zeroed(),
    })
}

fn fill(copy: &File, old: &Bytes, repacked: &Repacked) -> io::Result<()> {
    let mut writer = Sparse::new(copy);
    let mut released = 0;
    for piece in repacked.pieces() {
        match piece {
            Piece::New(bytes) => writer.write_all(bytes)?,
            Piece::Zeros(count) => writer.skip(*count),
            Piece::Kept(range) => {
                for start in range.clone().step_by(STRETCH_BYTES) {
                    let end = range.end.min(start + STRETCH_BYTES);
                    writer.write_all(&old[start..end])?;
                    if end >= released + STRETCH_BYTES {
                        old.release(released..end);
                        released = end;
                    }
                }
            }
        }
    }
    writer.finish()?;
    let written = Bytes::map_own(copy)?;
    let verified = repacked.verify(&written, &|range| written.release(range));
    verified.map_err(io::Error::other)
}
