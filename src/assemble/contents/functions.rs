//! What the functions of expressions compute.

use crate::model::occupancy::{waves_for_sgpr_blocks, waves_for_sgprs, waves_for_vgprs};
use crate::model::registers::{extra_sgprs, total_vgprs};
use crate::spec::{Computation, Function, Generation, Processor, descriptor};

const PREFETCH_UNIT_BYTES: u64 = 128;

/// Gets as many arguments as the function's row says. `None` is a division by zero.
pub(crate) fn compute(
    function: &Function,
    arguments: &[i64],
    processor: &Processor,
) -> Option<i64> {
    let each = arguments.iter().copied();
    match function.computes {
        Computation::Max => each.max(),
        Computation::Min => each.min(),
        Computation::Or => each.reduce(|a, b| a | b),
        Computation::AlignTo => align_to(arguments),
        Computation::TotalVgprs => total_num_vgprs(arguments, processor),
        Computation::ExtraSgprs => extra_sgpr_count(arguments, processor),
        Computation::OccupancyByGeneration => occupancy_by_generation(arguments),
        Computation::OccupancyByBlocks => occupancy_by_blocks(arguments),
        Computation::PrefetchSize => prefetch_size(arguments, processor),
    }
}

fn unsigned<const N: usize>(arguments: &[i64]) -> Option<[u64; N]> {
    Some(
        arguments
            .first_chunk::<N>()?
            .map(|argument| argument as u64),
    )
}

fn align_to(arguments: &[i64]) -> Option<i64> {
    let [value, alignment] = unsigned(arguments)?;
    (alignment != 0).then(|| value.div_ceil(alignment).wrapping_mul(alignment) as i64)
}

fn total_num_vgprs(arguments: &[i64], processor: &Processor) -> Option<i64> {
    let [agprs, vgprs] = unsigned(arguments)?;
    Some(total_vgprs(processor, agprs, vgprs) as i64)
}

fn extra_sgpr_count(arguments: &[i64], processor: &Processor) -> Option<i64> {
    let [vcc, flat_scratch, xnack] = unsigned(arguments)?.map(|flag| flag != 0);
    Some(extra_sgprs(processor, vcc, flat_scratch, xnack) as i64)
}

fn occupancy_by_generation(arguments: &[i64]) -> Option<i64> {
    let [most, block, file, llvm_generation, initial, sgprs, vgprs] = unsigned(arguments)?;
    // LLVM numbers gfx6 as 5, and so on.
    let generation = Generation::nearest(llvm_generation.saturating_add(1));
    let by_sgprs = (sgprs != 0).then(|| waves_for_sgprs(sgprs, generation, most));
    let by_vgprs = (vgprs != 0).then(|| waves_for_vgprs(vgprs, block, file, most));
    fewest([Some(initial), by_sgprs, by_vgprs])
}

fn occupancy_by_blocks(arguments: &[i64]) -> Option<i64> {
    let [most, block, file, initial] = unsigned(arguments)?;
    let [sgpr_file, sgpr_block, for_traps, sgprs, vgprs] = unsigned(arguments.get(4..)?)?;
    let by_sgprs =
        (sgprs != 0).then(|| waves_for_sgpr_blocks(sgprs, sgpr_block, for_traps, sgpr_file, most));
    let by_vgprs = (vgprs != 0).then(|| waves_for_vgprs(vgprs, block, file, most));
    fewest([Some(initial), by_sgprs, by_vgprs])
}

fn fewest(limits: [Option<u64>; 3]) -> Option<i64> {
    limits.into_iter().flatten().min().map(|waves| waves as i64)
}

/// For a processor that lacks the field, llvm-mc counts in lines of half the size.
fn prefetch_size(arguments: &[i64], processor: &Processor) -> Option<i64> {
    let [bytes] = unsigned(arguments)?;
    let (unit, field) = match descriptor::on(descriptor::INST_PREF_SIZE, processor) {
        Some(field) => (PREFETCH_UNIT_BYTES, field),
        None => (PREFETCH_UNIT_BYTES / 2, descriptor::INST_PREF_SIZE),
    };
    Some(bytes.div_ceil(unit).min(field.mask()) as i64)
}
