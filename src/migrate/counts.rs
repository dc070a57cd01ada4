//! Chooses register directives that give the allocation of a header.
//!
//! The hardware reads only the granulated counts. The plain ones say what the author meant, so
//! they are used wherever they agree.

use super::Port;
use super::amount::Amount;
use super::header::Fields;
use super::outline::Item;
use crate::diagnostic::codes;
use crate::model::registers::{Registers, SGPR_GRANULE, granules, vgpr_granule};
use crate::spec::{Field, header};

pub(super) struct Counts {
    pub vgprs: Count,
    /// With the extras, as the header and the metadata count them.
    pub sgprs: Count,
    pub next_free_sgpr: Amount,
    pub reserves_flat_scratch: bool,
}

pub(super) struct Count {
    pub amount: Amount,
    /// The field whose line it takes over.
    pub from: &'static Field,
    /// What it came to each time.
    values: Vec<u64>,
}

impl Port<'_> {
    pub(super) fn counts(&mut self, item: &Item, fields: &Fields<'_>) -> Counts {
        let processor = self.new.target.processor;
        let is_wave32 =
            processor.is_rdna() && fields.values(header::ENABLE_WAVEFRONT_SIZE32).contains(&1);
        let vgprs = self.count(
            fields,
            header::WORKITEM_VGPR_COUNT,
            header::GRANULATED_WORKITEM_VGPR_COUNT,
            vgpr_granule(processor, is_wave32),
        );
        let mut sgprs = match fields.entry(header::WAVEFRONT_SGPR_COUNT) {
            Some(_) if processor.is_rdna() => plain_count(fields, header::WAVEFRONT_SGPR_COUNT),
            _ => self.count(
                fields,
                header::WAVEFRONT_SGPR_COUNT,
                header::GRANULATED_WAVEFRONT_SGPR_COUNT,
                SGPR_GRANULE,
            ),
        };
        let (next_free_sgpr, reserves_flat_scratch) = self.without_extras(item, fields, &mut sgprs);
        Counts {
            vgprs,
            sgprs,
            next_free_sgpr,
            reserves_flat_scratch,
        }
    }

    fn count(
        &mut self,
        fields: &Fields<'_>,
        plain_field: &'static Field,
        granulated_field: &'static Field,
        granule: u64,
    ) -> Count {
        let (plain, granulated) = (
            plain_count(fields, plain_field),
            plain_count(fields, granulated_field),
        );
        let pairs = || plain.values.iter().zip(&granulated.values);
        let disagreement = pairs().find(|(count, stored)| granules(**count, granule) != **stored);
        // A literal cannot follow the symbols that the other count follows.
        let move_together = plain.amount.literal.is_some() == granulated.amount.literal.is_some();
        if disagreement.is_none() && move_together && plain.amount.literal != Some(0) {
            return plain;
        }
        if let (Some((count @ 1.., stored)), Some(entry)) =
            (disagreement, fields.entry(plain_field))
        {
            let allocated = (stored + 1) * granule;
            let message = format!(
                "`{}` is {count}, but the hardware allocates {allocated}, and the port keeps that",
                plain_field.name
            );
            let granulated_entry = fields.entry(granulated_field).map(|entry| entry.at.into());
            self.findings.push(
                codes::VALUE_CHANGED
                    .at(entry.at.into(), message)
                    .also(granulated_entry, "the hardware reads this"),
            );
        }
        let values = granulated
            .values
            .iter()
            .map(|stored| (stored + 1) * granule)
            .collect();
        Count {
            amount: granulated.amount.with("+", 1).with("*", granule),
            from: granulated_field,
            values,
        }
    }

    /// `.amdhsa_next_free_sgpr`, and whether flat scratch is among the extras.
    fn without_extras(
        &mut self,
        item: &Item,
        fields: &Fields<'_>,
        total: &mut Count,
    ) -> (Amount, bool) {
        let target = self.new.target;
        let reserving = |reserve_flat_scratch: bool| {
            let registers = Registers {
                next_free_vgpr: 0,
                next_free_sgpr: 0,
                reserve_vcc: true,
                reserve_flat_scratch,
            };
            (
                registers.extra_sgprs(&target),
                registers.most_sgprs(&target),
            )
        };
        let highest = total.values.iter().copied().max().unwrap_or(0);
        let sum = total
            .amount
            .as_sum()
            .filter(|_| total.amount.literal.is_none());
        let reserves_flat_scratch = !crate::spec::descriptor::RESERVE_FLAT_SCRATCH
            .is_on(target.processor)
            || fields
                .values(header::ENABLE_SGPR_FLAT_SCRATCH_INIT)
                .contains(&1)
            || fields
                .runs
                .iter()
                .any(|run| run.origin.registers.flat_scratch.is_some())
            || highest > reserving(false).0 + reserving(false).1
            || sum.as_ref().is_some_and(|(_, added)| {
                *added == reserving(true).0 && *added != reserving(false).0
            });
        let (extra, most) = reserving(reserves_flat_scratch);

        let is_cut = granules(highest, SGPR_GRANULE) > granules(most + extra, SGPR_GRANULE);
        if is_cut || (highest > most + extra && total.amount.literal.is_none()) {
            let place = fields
                .entry(total.from)
                .map_or(item.word(), |entry| entry.at);
            let message = format!(
                "the header asks for {highest} SGPRs, and the port has the {} that {} can use",
                most + extra,
                target.processor.name
            );
            self.findings
                .push(codes::VALUE_CHANGED.at(place.into(), message));
        }
        let next_free = match (total.amount.literal, sum) {
            _ if highest > most + extra => {
                total.amount = (most + extra).into();
                most.into()
            }
            (Some(_), _) => {
                // Some authors leave the extras out of the count, and the granule has room for them.
                let named = fields
                    .runs
                    .iter()
                    .filter_map(|run| run.origin.registers.sgprs)
                    .map(|highest| highest.count)
                    .max()
                    .unwrap_or(0);
                let room = highest
                    .next_multiple_of(SGPR_GRANULE)
                    .saturating_sub(extra)
                    .min(most);
                highest.saturating_sub(extra).max(named.min(room)).into()
            }
            (None, Some((rest, added))) if added >= extra => rest.with("+", added - extra),
            (None, _) if total.values.iter().any(|count| *count < extra) => {
                Amount::new(format!("max({}, 0)", total.amount.with("-", extra).text))
            }
            (None, _) => total.amount.with("-", extra),
        };
        (next_free, reserves_flat_scratch)
    }
}

fn plain_count(fields: &Fields<'_>, field: &'static Field) -> Count {
    Count {
        amount: fields.amount(field),
        from: field,
        values: fields.values(field),
    }
}
