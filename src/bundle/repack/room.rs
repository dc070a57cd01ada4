//! Fits bundles into a stretch of a linked file, which can neither grow nor move.

use std::cmp::Reverse;
use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::job::Job;
use super::pack::{self, Effort};
use super::pieces::{self, Piece, Splices};
use crate::bundle::wrappers::{Pointer, Wrappers};
use crate::bundle::{Format, Region};
use crate::diagnostic::{Error, ErrorKind};
use crate::text::shown;

/// How many targets a refusal proposes to drop.
const MOST_PROPOSALS: usize = 4;

pub(super) struct Room {
    range: Range<usize>,
    /// By where a bundle starts, all that leads to it. A bundle that is not here stays in its place.
    pointers: FxHashMap<usize, Vec<StoredAddress>>,
}

struct StoredAddress {
    field: Range<usize>,
    address: u64,
}

/// Bundles that do not fit before the next one that cannot move, or before the end.
struct Shortage {
    bundles: Range<usize>,
    bytes: usize,
}

impl Room {
    pub fn without_pointers(range: Range<usize>) -> Self {
        Self {
            range,
            pointers: FxHashMap::default(),
        }
    }

    pub fn of_section(host: Region, range: Range<usize>) -> Self {
        let mut room = Self::without_pointers(range);
        let Some(wrappers) = Wrappers::of(host.bytes) else {
            return room;
        };
        for wrapper in &wrappers.all {
            let Pointer::Known {
                address,
                stored_at,
                repeated_at,
                leads_to: Some(start),
            } = wrapper.pointer
            else {
                continue;
            };
            let pointers = room.pointers.entry(host.file_offset + start).or_default();
            for offset in [Some(stored_at), repeated_at].into_iter().flatten() {
                let field = host.part(offset, size_of_val(&address)).range();
                pointers.push(StoredAddress { field, address });
            }
        }
        // Any code may have used such a symbol.
        match Wrappers::named_places(host.bytes) {
            Some(places) => {
                for place in places {
                    room.pointers.remove(&(host.file_offset + place));
                }
            }
            None => room.pointers.clear(),
        }
        room
    }

    /// Takes the least effort that makes the bundles fit, and moves as few as it can.
    ///
    /// Returns how many bytes that frees.
    pub fn fill(&self, jobs: &[&Job], splices: &mut Splices) -> Result<usize, Error> {
        let mut least: Option<Shortage> = None;
        for effort in Effort::ALL {
            let packed = jobs.iter().map(|job| pack::pack(job, effort));
            let packed = packed.collect::<Result<Vec<_>, _>>()?;
            let sizes: Vec<_> = packed.iter().map(|bundle| pieces::length(bundle)).collect();
            match self.starts(jobs, &sizes) {
                Ok(starts) => {
                    self.splice(jobs, packed, &starts, splices);
                    let old_size: usize = jobs.iter().map(|job| job.bundle.range().len()).sum();
                    return Ok(old_size.saturating_sub(sizes.iter().sum()));
                }
                Err(shortage) => least = Some(shortage),
            }
        }
        least.map_or(Ok(0), |shortage| Err(refusal(jobs, &shortage)))
    }

    fn starts(&self, jobs: &[&Job], sizes: &[usize]) -> Result<Vec<usize>, Shortage> {
        let base = self.range.start;
        let old: Vec<_> = jobs.iter().map(|job| job.bundle.range().start).collect();
        let alignment = pack::alignment_of(old.iter().map(|start| start - base));
        let round_up = |offset: usize| base + (offset - base).next_multiple_of(alignment);
        let round_down = |offset: usize| offset - (offset - base) % alignment;
        let is_pinned = |index: usize| !self.pointers.contains_key(&old[index]);

        // First the latest start of each, which leaves just enough for those after it.
        let mut latest = vec![0; jobs.len()];
        let mut limit = self.range.end;
        for index in (0..jobs.len()).rev() {
            latest[index] = if is_pinned(index) {
                old[index]
            } else {
                round_down(limit.saturating_sub(sizes[index]).max(base))
            };
            limit = latest[index];
        }

        // If they do not fit in this way, the earliest starts show by how much.
        let mut starts = Vec::new();
        let (mut end, mut earliest_end, mut first_of_run) = (base, base, 0);
        for index in 0..jobs.len() {
            if is_pinned(index) {
                shortage(first_of_run..index, earliest_end, old[index])?;
                (earliest_end, first_of_run) = (old[index], index);
            }
            earliest_end = round_up(earliest_end) + sizes[index];
            let start = old[index].min(latest[index]).max(round_up(end));
            starts.push(start);
            end = start + sizes[index];
        }
        shortage(first_of_run..jobs.len(), earliest_end, self.range.end)?;
        Ok(starts)
    }

    fn splice(
        &self,
        jobs: &[&Job],
        packed: Vec<Vec<Piece>>,
        starts: &[usize],
        splices: &mut Splices,
    ) {
        let mut contents = Vec::new();
        let mut end = self.range.start;
        for ((job, bundle), &start) in jobs.iter().zip(packed).zip(starts) {
            contents.push(Piece::Zeros(start - end));
            end = start + pieces::length(&bundle);
            contents.extend(bundle);

            let old_start = job.bundle.range().start;
            let distance = start.wrapping_sub(old_start).cast_signed() as i64;
            for pointer in self.pointers.get(&old_start).into_iter().flatten() {
                let address = pointer.address.wrapping_add_signed(distance);
                if distance != 0 {
                    splices.overwrite(pointer.field.start, address.to_le_bytes().into());
                }
            }
        }
        contents.push(Piece::Zeros(self.range.end - end));
        splices.replace(self.range.clone(), contents);
    }
}

fn shortage(bundles: Range<usize>, end: usize, limit: usize) -> Result<(), Shortage> {
    match end.saturating_sub(limit) {
        0 => Ok(()),
        bytes => Err(Shortage { bundles, bytes }),
    }
}

fn refusal(jobs: &[&Job], shortage: &Shortage) -> Error {
    let crowded = &jobs[shortage.bundles.clone()];
    let proposals = proposals(crowded);
    let remedy = if proposals.is_empty() {
        "there is no other target to drop, so strip the new code, or link the file again".to_owned()
    } else {
        format!("`kdasm bundle prune` would free {}", proposals.join(", "))
    };
    let lacking = shortage.bytes;
    let error = ErrorKind::Invalid.about(format!(
        "it does not fit: {lacking} bytes are lacking, and the file cannot grow; {remedy}"
    ));
    match crowded.iter().find(|job| job.is_edited()) {
        Some(job) => job.about(error),
        None => error,
    }
}

/// What dropping each of the largest other targets would free.
fn proposals(jobs: &[&Job]) -> Vec<String> {
    // To compress all the others again would take long, and the figures are only a guide.
    let is_cheap = |job: &&&Job| job.is_edited() || job.bundle.format() == Format::Plain;
    let jobs: Vec<_> = jobs.iter().filter(is_cheap).collect();
    let mut sizes: IndexMap<String, usize> = IndexMap::new();
    let mut wanted = vec![String::new()];
    for job in &jobs {
        let copy = job.bundle.expandable_copy();
        let parts = job.parts(copy.as_ref().unwrap_or(&job.bundle));
        for part in parts.unwrap_or_default() {
            *sizes.entry(part.target.clone()).or_default() += part.old.len();
            if part.is_edited {
                wanted.push(part.target);
            }
        }
    }
    for target in wanted {
        sizes.swap_remove(&target);
    }
    sizes.sort_by_cached_key(|target, size| (Reverse(*size), target.clone()));
    let size_without = |target: Option<&str>| -> usize {
        let packed = jobs
            .iter()
            .map(|job| pack::pack_without(job, Effort::Tight, target));
        packed.flatten().map(|bundle| pieces::length(&bundle)).sum()
    };
    let size = size_without(None);
    let proposal = |target: &String| {
        let freed = size.saturating_sub(size_without(Some(target)));
        format!("about {freed} without {}", shown(target))
    };
    sizes.keys().take(MOST_PROPOSALS).map(proposal).collect()
}
