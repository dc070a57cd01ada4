//! The register directives that give the allocation of a header.
//!
//! The hardware reads only the granulated counts, so everything follows from those. A plain count
//! only chooses among numbers that round up alike.

use super::header::Header;
use super::processors::{Extras, Processors};
use super::survey::Survey;
use crate::diagnostic::{Findings, codes};
use crate::migrate::expression::Expression;
use crate::model::code_use::RegisterUse;
use crate::model::registers::{SGPR_GRANULE, granules, vgpr_granule};
use crate::spec::{Field, descriptor, header};
use crate::syntax::expression::Binary;

const VGPR_GRANULES: &Field = header::GRANULATED_WORKITEM_VGPR_COUNT;
const SGPR_GRANULES: &Field = header::GRANULATED_WAVEFRONT_SGPR_COUNT;

pub(super) struct Registers {
    pub vgprs: Expression,
    pub sgprs: Sgprs,
}

pub(super) struct Sgprs {
    pub next_free: Expression,
    /// With the extras, as the metadata counts them.
    pub total: Expression,
    pub reserves_vcc: bool,
    pub reserves_flat_scratch: bool,
    /// Whether `next_free` is a formula that holds the count to the processors' limit.
    pub is_capped: bool,
}

impl Sgprs {
    fn reserving_all(next_free: Expression, total: Expression) -> Self {
        Self {
            next_free,
            total,
            reserves_vcc: true,
            reserves_flat_scratch: true,
            is_capped: false,
        }
    }
}

struct Choice<'a> {
    header: &'a Header<'a>,
    processors: &'a Processors,
    /// What the code names. `None` where other code may follow the header.
    used: Option<RegisterUse>,
}

impl Registers {
    pub fn of(survey: &Survey<'_>, header: &Header<'_>, processors: &Processors) -> Self {
        let sightings = survey.sightings(header.item).iter();
        let uses = sightings.map(|seen| seen.view.registers());
        let used = uses.reduce(RegisterUse::followed_by);
        let choice = Choice {
            header,
            processors,
            used: used.filter(|_| header.item.is_in_source_file()),
        };
        Self {
            vgprs: choice.vgprs(),
            sgprs: choice.sgprs(),
        }
    }
}

impl Choice<'_> {
    fn vgprs(&self) -> Expression {
        let processor = self.processors.first().processor;
        let is_wave32 = self.header.value(header::ENABLE_WAVEFRONT_SIZE32);
        let granule = match is_wave32.number() {
            Some(bit) => vgpr_granule(processor, bit != 0),
            None => {
                let granule = Expression::from(vgpr_granule(processor, false));
                let granule = granule.combined(Binary::ShiftLeft, &is_wave32);
                return self
                    .header
                    .value(VGPR_GRANULES)
                    .plus(1)
                    .combined(Binary::Multiply, &granule);
            }
        };
        if let Some(count) = self.counted(VGPR_GRANULES, granule) {
            return count;
        }
        let stored = self.header.value(VGPR_GRANULES);
        let named = self
            .used
            .and_then(|used| used.vgprs)
            .map_or(0, |it| it.count);
        if let Some(stored) = stored.number()
            && let Some(plain) = self.plain(header::WORKITEM_VGPR_COUNT)
            && granules(plain, granule) == stored as u64
            && plain >= named
        {
            return plain.into();
        }
        stored.plus(1).with(Binary::Multiply, granule)
    }

    /// The `n` of granules that are written `(n - 1) / granule`.
    fn counted(&self, field: &Field, granule: u64) -> Option<Expression> {
        let written = self.header.written(field);
        if written.number().is_some() || self.header.was_cut(field) {
            return None;
        }
        // Division rounds a small negative number to 0, and a directive refuses one.
        let count = written.dividend(granule)?.plus(1);
        (count.as_sum().1 >= 0).then_some(count)
    }

    /// A plain count that is a number, and is given.
    fn plain(&self, field: &Field) -> Option<u64> {
        let count = self.header.value(field).number()?;
        (count > 0).then_some(count as u64)
    }

    fn sgprs(&self) -> Sgprs {
        let extras = self.processors.extras(true, true);
        if self.processors.iter().all(|processor| processor.is_rdna()) {
            let count = self.header.value(header::WAVEFRONT_SGPR_COUNT);
            return Sgprs::reserving_all(count.clone(), count);
        }
        let stored = self.header.value(SGPR_GRANULES);
        if let Some(stored) = stored.number() {
            return self.literal_sgprs((stored as u64 + 1) * SGPR_GRANULE);
        }
        if let Some(total) = self.counted(SGPR_GRANULES, SGPR_GRANULE)
            && self.can_subtract(extras, &total)
        {
            return Sgprs::reserving_all(total.plus(-(extras.most as i64)), total);
        }
        // The fewest extras still reach into the last granule.
        let below_last = stored.with(Binary::Multiply, SGPR_GRANULE);
        let mut next_free = below_last.plus((SGPR_GRANULE - extras.most) as i64);
        let is_capped = !self.constant_granules_fit(extras);
        if is_capped {
            next_free = next_free.at_most(extras.limit);
        }
        let total = self.counted(SGPR_GRANULES, SGPR_GRANULE);
        let total = total.unwrap_or_else(|| stored.plus(1).with(Binary::Multiply, SGPR_GRANULE));
        Sgprs {
            is_capped,
            ..Sgprs::reserving_all(next_free, total)
        }
    }

    /// Whether `total` less the extras is a count that every processor takes, and rounds up alike.
    fn can_subtract(&self, extras: Extras, total: &Expression) -> bool {
        if extras.fewest != extras.most {
            return false;
        }
        match self.header.constant(SGPR_GRANULES) {
            Some(stored) => stored > 0 && self.constant_granules_fit(extras),
            // The author adds these same extras to a count of named registers.
            None => total.as_sum().1 == extras.most as i64,
        }
    }

    fn constant_granules_fit(&self, extras: Extras) -> bool {
        let stored = self.header.constant(SGPR_GRANULES);
        stored.is_some_and(|stored| (stored + 1) * SGPR_GRANULE <= extras.limit + extras.most)
    }

    /// Gives up the reservations that the code does not use, if its own registers need the room.
    fn literal_sgprs(&self, asked: u64) -> Sgprs {
        let named = self
            .used
            .and_then(|used| used.sgprs)
            .map_or(0, |it| it.count);
        // The rest of a block is asked for only if the code names it.
        let allocation = match named > asked {
            true => self.processors.sgprs_given_for(asked),
            false => asked,
        };
        let mut reservations = vec![(true, true)];
        if let Some(used) = self.used
            && used.flat_scratch.is_none()
            && self.header.constant(header::ENABLE_SGPR_FLAT_SCRATCH_INIT) == Some(0)
            && self.processors.all_have(descriptor::RESERVE_FLAT_SCRATCH)
        {
            reservations.push((true, false));
            if used.vcc.is_none() {
                reservations.push((false, false));
            }
        }
        for (vcc, flat_scratch) in reservations {
            if named + self.processors.extras(vcc, flat_scratch).most <= allocation {
                return self.filling(allocation, named, vcc, flat_scratch);
            }
        }
        self.filling(asked, named, true, true)
    }

    fn filling(&self, allocation: u64, named: u64, vcc: bool, flat_scratch: bool) -> Sgprs {
        let extras = self.processors.extras(vcc, flat_scratch);
        let highest = allocation - extras.most;
        let lowest = (allocation + 1).saturating_sub(SGPR_GRANULE + extras.fewest);
        let plain = self.plain(header::WAVEFRONT_SGPR_COUNT);
        let plain = plain
            .filter(|plain| granules(*plain, SGPR_GRANULE) == granules(allocation, SGPR_GRANULE));
        let meant = plain.unwrap_or(allocation).saturating_sub(extras.most);
        let next_free = meant.max(named).max(lowest).min(highest).min(extras.limit);
        Sgprs {
            next_free: next_free.into(),
            total: (next_free + extras.most).into(),
            reserves_vcc: vcc,
            reserves_flat_scratch: flat_scratch,
            is_capped: false,
        }
    }
}

/// Warns of each plain count that is not what a run was given.
pub(super) fn report_plain_counts(
    survey: &Survey<'_>,
    header: &Header<'_>,
    findings: &mut Findings,
) {
    for seen in survey.sightings(header.item) {
        let launch = seen.view.launch;
        let mut files = vec![(
            header::WORKITEM_VGPR_COUNT,
            VGPR_GRANULES,
            launch.allocated_vgprs(),
            launch.vgpr_granule(),
        )];
        if let Some(sgprs) = launch.allocated_sgprs()
            && let Some(block) = seen.view.processor().generation.sgpr_block
        {
            files.push((
                header::WAVEFRONT_SGPR_COUNT,
                SGPR_GRANULES,
                sgprs.next_multiple_of(block),
                block,
            ));
        }
        for (plain, granulated, given, block) in files {
            let count = launch.value(plain);
            if count == 0 || count.next_multiple_of(block) == given {
                continue;
            }
            let message = format!(
                "`{}` is {count}, but the hardware allocates {given}, and the port keeps that",
                plain.name
            );
            let stored = header.entry(granulated).map(|entry| entry.at.into());
            let finding = codes::VALUE_CHANGED.at(header.place(plain).into(), message);
            findings.push(finding.also(stored, "the hardware reads this"));
        }
    }
}
