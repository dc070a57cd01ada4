//! The values that a header or descriptor and the metadata both give, from either side to the other.

use crate::diagnostic::{Error, ErrorKind};
use crate::model::Launch;
use crate::spec::{Field, Key, descriptor};

/// What the metadata must say once `field` has been set.
pub(super) fn keys_after(
    field: &'static Field,
    before: &Launch,
    after: &Launch,
) -> Result<Vec<(&'static Key, u64)>, Error> {
    let mut keys = Vec::new();
    for row in after.rows().iter().filter(|row| is_in_use(after, row)) {
        let Some(key) = row.key else {
            continue;
        };
        // A field that is named is restated even if it stays, which mends metadata that disagrees.
        if row != field && !has_changed(row, before, after) {
            continue;
        }
        let number = stated(after, row).ok_or_else(|| {
            ErrorKind::Invalid.about(format!("`{}` is too large for `{key}`", row.name))
        })?;
        // In a descriptor, 0 leaves the size to the metadata.
        if row != descriptor::KERNARG_SIZE || number != 0 {
            keys.push((key, number));
        }
    }
    Ok(keys)
}

/// An overlay or a reservation changes rows that it does not name. Of a descriptor's register
/// count, only the granules say whether it has changed.
fn has_changed(row: &'static Field, before: &Launch, after: &Launch) -> bool {
    let stored = descriptor::granules_of(row).unwrap_or(row);
    before.value(stored) != after.value(stored)
}

/// Sets the fields that `key` repeats.
pub(super) fn set_fields(launch: &mut Launch, key: &Key, number: u64) -> Result<(), Error> {
    let in_key = |error: Error| error.within(format_args!("`{key}` is {number}"));
    let processor = launch.target.processor;
    for row in launch.rows().iter().filter(|row| row.key == Some(key)) {
        let value = row.value_stated_as(number).ok_or_else(|| {
            in_key(ErrorKind::Invalid.about(format!("`{}` cannot say that", row.name)))
        })?;
        if !row.is_on(processor) {
            if value == 0 {
                continue;
            }
            let message = format!("that is only for {}", row.processors_in_words());
            return Err(in_key(ErrorKind::Unsupported.about(message)));
        }
        if let Some(value) = value_to_follow(launch, row, value) {
            launch.set(row.name, value as i64).map_err(in_key)?;
        }
    }
    Ok(())
}

/// `None` where the field is right as it is.
fn value_to_follow(launch: &Launch, row: &'static Field, value: u64) -> Option<u64> {
    // The metadata counts the registers in use, and a kernel may be given more on purpose.
    if row == descriptor::NEXT_FREE_VGPR {
        return (value > launch.allocated_vgprs()).then_some(value);
    }
    if row == descriptor::NEXT_FREE_SGPR {
        let is_short = value > launch.allocated_sgprs()?;
        return is_short.then(|| value.saturating_sub(extra_sgprs(launch)));
    }
    // The descriptors of v3 had no such field.
    let is_reserved =
        row == descriptor::KERNARG_SIZE && launch.target.version == 3 && launch.value(row) == 0;
    (!is_reserved).then_some(value)
}

fn is_in_use(launch: &Launch, row: &Field) -> bool {
    launch.has(row) && row.is_on(launch.target.processor)
}

/// What the key of a row says, if it agrees with the block.
fn stated(launch: &Launch, row: &'static Field) -> Option<u64> {
    let extras = if row == descriptor::NEXT_FREE_SGPR {
        extra_sgprs(launch)
    } else {
        0
    };
    row.to_stated(launch.value(row) + extras)
}

/// The SGPRs that the metadata counts and `next_free_sgpr` does not.
fn extra_sgprs(launch: &Launch) -> u64 {
    let registers = launch.registers();
    registers.map_or(0, |registers| registers.extra_sgprs(&launch.target))
}
