//! What a launch leaves in the registers.

use std::fmt;
use std::ops::Range;

use super::code_use::Run;
use super::{Argument, Launch};
use crate::spec::launch::{PRESETS, Place, RegisterPreset};
use crate::spec::{Field, RegisterFile, descriptor, header};

/// A value that a wave finds in its registers when it starts. It displays as those registers, in
/// the assembler's spelling.
///
/// ```
/// use kdasm::{Launch, Target};
///
/// let mut launch = Launch::descriptor(Target::new("gfx906", 5)?);
/// launch.set("user_sgpr_kernarg_segment_ptr", 1)?;
/// launch.set("user_sgpr_count", 2)?;
///
/// let lines: Vec<String> = (launch.initial_registers().iter())
///     .map(|register| format!("{register}: {}", register.holds()))
///     .collect();
/// assert_eq!(lines, ["s[0:1]: the kernarg pointer", "s2: the work-group id X", "v0: the work-item id X"]);
/// # Ok::<(), kdasm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct InitialRegister {
    pub(crate) preset: &'static RegisterPreset,
    /// The row of this block's spec that turns it on.
    pub(crate) field: &'static Field,
    /// Empty for a register that has a name of its own.
    numbers: Range<u32>,
}

impl InitialRegister {
    /// A stable name for the value, such as `kernarg_segment_ptr` or `workitem_id_y`.
    pub fn name(&self) -> &'static str {
        self.preset.name
    }

    /// The value in words, such as `the kernarg pointer`.
    pub fn holds(&self) -> &'static str {
        self.preset.holds
    }

    /// The field that asks for it, as [`Launch::fields`] names it.
    pub fn field(&self) -> &'static str {
        self.field.name
    }

    /// The highest and lowest bit of the value, if it shares its register.
    pub fn bits(&self) -> Option<(u32, u32)> {
        self.preset.bits
    }

    /// The numbers of its SGPRs. Empty if it is in another kind of register.
    pub fn sgprs(&self) -> Range<u32> {
        self.numbers_in(RegisterFile::Scalar)
    }

    pub(crate) fn numbers_in(&self, file: RegisterFile) -> Range<u32> {
        match (self.preset.place, file) {
            (Place::NextSgprs, RegisterFile::Scalar) | (Place::Vgpr(_), RegisterFile::Vector) => {
                self.numbers.clone()
            }
            _ => 0..0,
        }
    }
}

impl fmt::Display for InitialRegister {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = match self.preset.place {
            Place::Named(name) => return f.pad(name),
            Place::Vgpr(_) => RegisterFile::Vector,
            Place::NextSgprs => RegisterFile::Scalar,
        };
        let numbers = self.numbers.clone();
        f.pad(&Run { file, numbers }.to_string())
    }
}

impl Launch {
    /// What the registers hold when a wave starts: the SGPRs in order, and the VGPRs last.
    ///
    /// A user SGPR past `user_sgpr_count` is not loaded, and so is left out.
    pub fn initial_registers(&self) -> Vec<InitialRegister> {
        let user_count = self.shared(header::USER_SGPR_COUNT) as u32;
        let mut user = 0..user_count;
        let mut system = user_count..u32::MAX;
        let mut registers = Vec::new();
        for (preset, field) in self.register_presets() {
            let value = self.value(field);
            if value < preset.from {
                continue;
            }
            let numbers = match preset.place {
                Place::Named(_) => 0..0,
                Place::Vgpr(number) => number..number + 1,
                Place::NextSgprs if field.user_sgprs > 0 => {
                    take(&mut user, field.user_sgprs * value)
                }
                Place::NextSgprs => take(&mut system, field.system_sgprs * value),
            };
            if preset.place == Place::NextSgprs && numbers.is_empty() {
                continue;
            }
            registers.push(InitialRegister {
                preset,
                field,
                numbers,
            });
        }
        registers
    }

    /// The numbers of the SGPRs that an argument is preloaded into. They may hold only part of it.
    pub fn preloaded_sgprs(&self, argument: Argument<'_>) -> Range<u32> {
        let (Some(offset), Some(size)) = (argument.offset(), argument.size()) else {
            return 0..0;
        };
        let is_preload = |register: &InitialRegister| {
            register.field == descriptor::USER_SGPR_KERNARG_PRELOAD_LENGTH
        };
        let Some(preload) = self.initial_registers().into_iter().find(is_preload) else {
            return 0..0;
        };
        let sgprs = preload.sgprs();
        let first_word = self.value(descriptor::USER_SGPR_KERNARG_PRELOAD_OFFSET);
        let sgpr_of = |word: u64| {
            let index = word.saturating_sub(first_word).min(sgprs.len() as u64);
            sgprs.start + index as u32
        };
        sgpr_of(offset / 4)..sgpr_of(offset.saturating_add(size).div_ceil(4))
    }

    /// Whether it asks for arguments in SGPRs.
    pub(crate) fn preloads(&self) -> bool {
        !self.is_header() && self.value(descriptor::USER_SGPR_KERNARG_PRELOAD_LENGTH) > 0
    }

    /// The values that this block can ask for, each with the row of its spec that does.
    pub(crate) fn register_presets(
        &self,
    ) -> impl Iterator<Item = (&'static RegisterPreset, &'static Field)> {
        let presets = PRESETS.iter();
        presets
            .filter(|preset| preset.is_on(self.target.processor))
            .map(|preset| (preset, self.row_for(preset.field)))
            .filter(|(_, field)| self.rows().contains(field) && self.has(field))
    }
}

/// Takes up to `count` numbers from the start of `free`.
fn take(free: &mut Range<u32>, count: u64) -> Range<u32> {
    let start = free.start;
    free.start = free.end.min(start + count as u32);
    start..free.start
}

#[cfg(test)]
mod tests {
    use crate::{Launch, Target};

    fn layout(mut launch: Launch, settings: &[(&str, i64)]) -> String {
        for (name, value) in settings {
            launch.set(name, *value).unwrap();
        }
        let registers = launch.initial_registers().into_iter().map(|register| {
            let bits = register.bits().map(|(high, low)| format!(".{high}:{low}"));
            format!("{register}{}={}", bits.unwrap_or_default(), register.name())
        });
        registers.collect::<Vec<_>>().join(" ")
    }

    fn descriptor(processor: &str) -> Launch {
        Launch::descriptor(Target::new(processor, 5).unwrap())
    }

    #[test]
    fn system_sgprs_follow_the_count_and_not_the_enabled_user_sgprs() {
        let settings = [
            ("user_sgpr_private_segment_buffer", 1),
            ("user_sgpr_kernarg_segment_ptr", 1),
            ("user_sgpr_count", 8),
            ("system_sgpr_workgroup_id_z", 1),
            ("system_sgpr_private_segment_wavefront_offset", 1),
            ("system_vgpr_workitem_id", 1),
        ];
        assert_eq!(
            layout(descriptor("gfx906"), &settings),
            "s[0:3]=private_segment_buffer s[4:5]=kernarg_segment_ptr s8=workgroup_id_x \
             s9=workgroup_id_z s10=private_segment_wave_offset v0=workitem_id_x v1=workitem_id_y"
        );
    }

    #[test]
    fn preloaded_arguments_are_the_last_user_sgprs() {
        let settings = [
            ("user_sgpr_kernarg_segment_ptr", 1),
            ("user_sgpr_private_segment_size", 1),
            ("user_sgpr_kernarg_preload_length", 5),
            ("user_sgpr_count", 8),
            ("enable_private_segment", 1),
            ("system_vgpr_workitem_id", 1),
        ];
        assert_eq!(
            layout(descriptor("gfx942"), &settings),
            "s[0:1]=kernarg_segment_ptr s2=private_segment_size s[3:7]=kernarg_preload \
             s8=workgroup_id_x flat_scratch=flat_scratch v0.9:0=workitem_id_x v0.19:10=workitem_id_y"
        );
    }

    #[test]
    fn gfx12_has_its_workgroup_ids_in_trap_registers() {
        assert_eq!(
            layout(descriptor("gfx1200"), &[("system_sgpr_workgroup_id_z", 1)]),
            "ttmp9=workgroup_id_x ttmp7.31:16=workgroup_id_z v0.9:0=workitem_id_x"
        );
    }

    #[test]
    fn a_header_loads_no_more_user_sgprs_than_it_counts() {
        let settings = [
            ("enable_sgpr_dispatch_ptr", 1),
            ("enable_sgpr_grid_workgroup_count_x", 1),
            ("enable_sgpr_grid_workgroup_count_y", 1),
            ("user_sgpr_count", 3),
        ];
        let header = Launch::header(Target::new("gfx803", 2).unwrap());
        assert_eq!(
            layout(header, &settings),
            "s[0:1]=dispatch_ptr s2=grid_workgroup_count_x v0=workitem_id_x"
        );
    }
}
