//! From the values of `.amdhsa_` directives to a descriptor's bytes.

use super::Launch;
use super::registers::{Registers, granules, vgpr_granule};
use crate::spec::{Behaviour, Feature, Field, Kind, Release, descriptor as rows};
use crate::target::Target;

/// The directives that a block gives, by the row that each is on the target.
#[derive(Clone)]
pub(crate) struct Settings([Option<u64>; rows::COUNT]);

/// Why directives that are each in range do not make a descriptor.
pub(crate) struct Conflict {
    pub field: &'static Field,
    pub message: String,
    pub help: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self([None; rows::COUNT])
    }
}

/// The least and the greatest value that a directive takes.
pub(crate) fn range(field: &Field) -> (u64, u64) {
    field
        .unit
        .map_or((0, field.mask()), |unit| (unit, (field.mask() + 1) * unit))
}

/// The bits that stand for a directive's value, if it takes that value.
pub(crate) fn bits_of(field: &Field, value: i64) -> Option<u64> {
    let value = u64::try_from(value).ok()?;
    let (least, most) = range(field);
    if !(least..=most).contains(&value) {
        return None;
    }
    match field.unit {
        None => Some(value),
        Some(unit) if value.is_multiple_of(unit) => Some(value / unit - 1),
        Some(_) => None,
    }
}

impl Settings {
    pub fn get(&self, field: &Field) -> Option<u64> {
        self.0[field.index]
    }

    pub fn set(&mut self, field: &Field, value: impl Into<Option<u64>>) {
        self.0[field.index] = value.into();
    }

    /// The directives that are given, in print order.
    pub fn iter(&self) -> impl Iterator<Item = (&'static Field, u64)> {
        rows::FIELDS
            .iter()
            .zip(&self.0)
            .filter_map(|(field, value)| Some((field, (*value)?)))
    }

    /// Each value must be one that [`bits_of`] takes.
    pub fn encode(&self, target: &Target, release: Release) -> Result<Launch, Vec<Conflict>> {
        let processor = target.processor;
        let value = |field: &Field| {
            self.get(field)
                .unwrap_or_else(|| target.default_of(field, release))
        };
        let mut bytes = [0; rows::SIZE];
        let mut enabled = 0;
        for field in rows::FIELDS
            .iter()
            .filter(|field| field.kind == Kind::Directive && field.is_on(processor))
        {
            let value = value(field);
            field.write(&mut bytes, bits_of(field, value as i64).unwrap_or_default());
            enabled += value * field.user_sgprs;
        }
        let count_field =
            rows::on(rows::USER_SGPR_COUNT, processor).unwrap_or(rows::USER_SGPR_COUNT);
        let user_sgprs = self.get(count_field).unwrap_or(enabled);
        count_field.write(&mut bytes, user_sgprs);

        let declared = Registers {
            next_free_vgpr: value(rows::NEXT_FREE_VGPR),
            next_free_sgpr: value(rows::NEXT_FREE_SGPR),
            reserve_vcc: value(rows::RESERVE_VCC) != 0,
            // Where the directive does not exist, as on gfx6, llvm-mc reserves it all the same.
            reserve_flat_scratch: self.get(rows::RESERVE_FLAT_SCRATCH) != Some(0),
        };
        let mut registers = declared;
        if value(rows::USER_SGPR_KERNARG_PRELOAD_LENGTH) != 0
            && release.has(Behaviour::PreloadRaisesSgprs)
        {
            registers.next_free_sgpr = registers.next_free_sgpr.max(user_sgprs);
        }
        // Granules follow the target even in releases whose default for the bit does not.
        let is_wave32 = self
            .get(rows::WAVEFRONT_SIZE32)
            .map_or(target.wave32, |bit| bit != 0);
        let vgpr_granule = vgpr_granule(processor, is_wave32);
        rows::GRANULATED_WORKITEM_VGPR_COUNT
            .write(&mut bytes, granules(registers.next_free_vgpr, vgpr_granule));
        rows::GRANULATED_WAVEFRONT_SGPR_COUNT.write(&mut bytes, registers.sgpr_granules(target));

        let conflicts: Vec<Conflict> = [
            user_sgpr_conflict(count_field, user_sgprs, enabled),
            too_many(
                rows::NEXT_FREE_VGPR,
                registers.next_free_vgpr,
                (rows::GRANULATED_WORKITEM_VGPR_COUNT.mask() + 1) * vgpr_granule,
                target,
            ),
            too_many(
                rows::NEXT_FREE_SGPR,
                registers.next_free_sgpr,
                registers.most_sgprs(target),
                target,
            ),
            too_many(count_field, user_sgprs, max_user_sgprs(target), target)
                .filter(|_| release.has(Behaviour::UserSgprsChecked)),
            self.xnack_conflict(target),
            self.preload_conflict(target),
            self.accum_offset_conflict(registers.next_free_vgpr),
            self.shared_vgpr_conflict(granules(registers.next_free_vgpr, vgpr_granule)),
        ]
        .into_iter()
        .flatten()
        .collect();
        if conflicts.is_empty() {
            Ok(Launch::of_descriptor(bytes, Some(declared), *target))
        } else {
            Err(conflicts)
        }
    }

    fn xnack_conflict(&self, target: &Target) -> Option<Conflict> {
        let needed = u64::from(target.may_xnack());
        let given = self
            .get(rows::RESERVE_XNACK_MASK)
            .filter(|given| *given != needed)?;
        let state = match target.xnack {
            _ if !target.processor.has(Feature::Xnack) => "has no XNACK",
            _ if target.has_fixed_xnack => "always has XNACK",
            None => "allows XNACK to be on or off",
            Some(true) => "has XNACK on",
            Some(false) => "has XNACK off",
        };
        let mut help = format!("write `.amdhsa_reserve_xnack_mask {needed}`");
        if target.can_set(Feature::Xnack) {
            let (name, sign) = (target.processor.name, if given == 0 { '-' } else { '+' });
            help += &format!(", or assemble for `{name}:xnack{sign}` (`-mattr={sign}xnack`)");
        }
        let message = format!(
            "`.amdhsa_reserve_xnack_mask` is {given}, but must be {needed}: {target} {state}"
        );
        Some(Conflict {
            field: rows::RESERVE_XNACK_MASK,
            message,
            help: Some(help),
        })
    }

    fn preload_conflict(&self, target: &Target) -> Option<Conflict> {
        let field = rows::USER_SGPR_KERNARG_PRELOAD_LENGTH;
        let length = self.get(field).filter(|length| *length > 0)?;
        let end = 4
            * (length
                + self
                    .get(rows::USER_SGPR_KERNARG_PRELOAD_OFFSET)
                    .unwrap_or(0));
        too_many(field, length, max_user_sgprs(target), target).or_else(|| {
            let size = self
                .get(rows::KERNARG_SIZE)
                .filter(|size| (1..end).contains(size))?;
            Some(conflict(
                field,
                format!("preloading reads {end} bytes of arguments, but there are {size}"),
            ))
        })
    }

    fn accum_offset_conflict(&self, vgprs: u64) -> Option<Conflict> {
        let allocated = vgprs.max(1).next_multiple_of(4);
        let offset = self
            .get(rows::ACCUM_OFFSET)
            .filter(|offset| *offset > allocated)?;
        Some(conflict(
            rows::ACCUM_OFFSET,
            format!("the AGPRs would start at {offset}, past the {allocated} registers allocated"),
        ))
    }

    fn shared_vgpr_conflict(&self, vgpr_granules: u64) -> Option<Conflict> {
        let shared = self
            .get(rows::SHARED_VGPR_COUNT)
            .filter(|shared| *shared > 0)?;
        let message = if self.get(rows::WAVEFRONT_SIZE32) == Some(1) {
            "only waves of 64 lanes can share VGPRs"
        } else if 2 * shared + vgpr_granules > rows::GRANULATED_WORKITEM_VGPR_COUNT.mask() {
            "shared and private VGPRs together are more than 256"
        } else {
            return None;
        };
        Some(conflict(rows::SHARED_VGPR_COUNT, message.to_owned()))
    }
}

/// The user SGPRs that the hardware can load. The count's field has a bit to spare.
pub(crate) fn max_user_sgprs(target: &Target) -> u64 {
    rows::on(rows::USER_SGPR_COUNT, target.processor).map_or(0, |field| field.mask().div_ceil(2))
}

fn conflict(field: &'static Field, message: String) -> Conflict {
    Conflict {
        field,
        message,
        help: None,
    }
}

fn too_many(field: &'static Field, count: u64, most: u64, target: &Target) -> Option<Conflict> {
    if count <= most {
        return None;
    }
    let message = format!(
        "`{}` is {count}, but {target} allows at most {most}",
        rows::directive(field)
    );
    Some(conflict(field, message))
}

fn user_sgpr_conflict(field: &'static Field, count: u64, enabled: u64) -> Option<Conflict> {
    if count < enabled {
        Some(Conflict {
            help: Some(
                "remove the directive, and the count follows from what is enabled".to_owned(),
            ),
            ..conflict(
                field,
                format!(
                    "`.amdhsa_user_sgpr_count` is {count}, but {enabled} user SGPRs are enabled"
                ),
            )
        })
    } else if count > field.mask() {
        Some(conflict(
            field,
            format!(
                "{count} user SGPRs are enabled, but at most {} fit",
                field.mask()
            ),
        ))
    } else {
        None
    }
}
