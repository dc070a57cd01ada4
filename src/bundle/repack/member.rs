//! Repacks a file that is no archive, or one member of an archive.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::job::Job;
use super::pack::{self, Effort};
use super::pieces::Splices;
use super::room::Room;
use super::section::Resized;
use super::{Output, coff, elf};
use crate::bundle::kind::{self, Kind};
use crate::bundle::wrappers::{Pointer, Wrapper, Wrappers};
use crate::bundle::{Format, Region, in_member, sections};
use crate::diagnostic::{Error, ErrorKind};

const EMBEDDED: &str = "an embedded code object has to stay, and to keep its size, since the host's \
                        code holds its place and length";
const KPACK: &str = "a kpack archive is not repacked: its entries have to be uncompressed, to stay, \
                     and to keep their sizes";
const BARE: &str = "a code object that is in no bundle cannot be taken out";
const FIXED: &str = "in this file the entries have to stay, and to keep their sizes; change the \
                     object that it was linked from";

/// What holds the bundles.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    /// Nothing: the file is its bundles.
    Bare,
    ElfObject,
    CoffObject,
    /// A host whose sections cannot change their size.
    Fixed,
}

impl Holder {
    fn of(bytes: &[u8]) -> Self {
        if Kind::of(bytes) != Some(Kind::Host) {
            Self::Bare
        } else if elf::is_object(bytes) {
            Self::ElfObject
        } else if kind::is_coff(bytes) {
            Self::CoffObject
        } else {
            Self::Fixed
        }
    }
}

struct Member<'a> {
    region: Region<'a>,
    holder: Holder,
    splices: Splices,
    resized: Vec<Resized>,
    zeroed: usize,
}

/// `jobs` are all the bundles in `region`.
pub(super) fn repack(region: Region, jobs: &[Job]) -> Result<Output, Error> {
    if jobs.iter().any(Job::is_edited) {
        require_sound_wrappers(region, jobs)?;
    }
    let mut member = Member {
        region,
        holder: Holder::of(region.bytes),
        splices: Splices::default(),
        resized: Vec::new(),
        zeroed: 0,
    };
    let homes = match member.holder {
        Holder::Bare => vec![region.range()],
        _ => sections::fat_binaries(region),
    };
    let mut sequences = vec![Vec::new(); homes.len()];
    for job in jobs {
        let start = job.bundle.range().start;
        let home = homes.partition_point(|home| home.end <= start);
        let is_at_home = homes.get(home).is_some_and(|home| home.contains(&start));
        if job.is_in_sequence() && is_at_home {
            sequences[home].push(job);
        } else {
            member.edit_alone(job)?;
        }
    }
    for (home, jobs) in homes.into_iter().zip(sequences) {
        member.edit_sequence(home, &jobs)?;
    }
    let name = jobs.first().and_then(|job| job.bundle.member());
    member.finish().map_err(|error| in_member(error, name))
}

/// Through a stale wrapper, the runtime would get something other than what has been edited.
fn require_sound_wrappers(host: Region, jobs: &[Job]) -> Result<(), Error> {
    let Some(wrappers) = Wrappers::of(host.bytes) else {
        return Ok(());
    };
    let starts: FxHashSet<usize> = jobs.iter().flat_map(Job::starts).collect();
    for wrapper in wrappers.all {
        let Pointer::Known {
            stored_at,
            leads_to,
            ..
        } = wrapper.pointer
        else {
            continue;
        };
        let is_sound = leads_to.is_some_and(|offset| starts.contains(&(host.file_offset + offset)));
        if !is_sound && wrapper.magic != Wrapper::KPACK_MAGIC {
            let message = "a wrapper leads to no bundle, so the file is broken already; start \
                           from the original";
            return Err(ErrorKind::Damaged.at(host.file_offset + stored_at, message));
        }
    }
    Ok(())
}

impl Member<'_> {
    fn edit_sequence(&mut self, home: Range<usize>, jobs: &[&Job]) -> Result<(), Error> {
        if jobs.iter().all(|job| job.keeps_layout()) {
            for job in jobs {
                job.overwrite(&mut self.splices)?;
            }
        } else if self.holder == Holder::Fixed {
            self.zeroed += Room::of_section(self.region, home).fill(jobs, &mut self.splices)?;
        } else {
            self.resized.push(Resized::sequence(home, jobs)?);
        }
        Ok(())
    }

    fn edit_alone(&mut self, job: &Job) -> Result<(), Error> {
        if job.keeps_layout() {
            return job.overwrite(&mut self.splices);
        }
        let stored = job.bundle.range();
        match job.bundle.format() {
            Format::Embedded => return Err(job.refusal(EMBEDDED)),
            Format::Kpack => return Err(job.refusal(KPACK)),
            // It is among the host's data.
            Format::Plain | Format::Compressed => {
                self.zeroed += Room::without_pointers(stored).fill(&[job], &mut self.splices)?;
            }
            _ if self.holder == Holder::Fixed => return Err(job.refusal(FIXED)),
            Format::Text | Format::Offloading => {
                let packed = pack::pack(job, Effort::Usual)?;
                self.resized.push(Resized::whole(stored, Some(packed)));
            }
            Format::CodeObject | Format::Sections => {
                for part in job.edited_parts()? {
                    if part.new.is_none() && self.holder == Holder::Bare {
                        return Err(job.refusal(BARE));
                    }
                    self.resized.push(Resized::whole(part.old, part.new));
                }
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Output, Error> {
        let (sections, splices) = (&mut self.resized, &mut self.splices);
        sections.sort_by_key(|section| (section.old.start, section.old.end));
        match self.holder {
            _ if sections.is_empty() => {}
            Holder::ElfObject => elf::resize(self.region, sections, splices)?,
            Holder::CoffObject => coff::resize(self.region, sections, splices)?,
            Holder::Bare | Holder::Fixed => {
                for whole in sections {
                    whole.splice_into(splices, 1);
                }
            }
        }
        Ok(Output {
            pieces: self.region.spliced(self.splices)?,
            zeroed: self.zeroed,
        })
    }
}
