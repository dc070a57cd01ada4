//! The functions that expressions can call.

use std::ops::RangeInclusive;

use crate::model::occupancy::{waves_for_sgprs, waves_for_vgprs};
use crate::model::registers::{extra_sgprs, total_vgprs};
use crate::spec::{Generation, Processor};

#[derive(Debug)]
pub(crate) struct Function {
    pub name: &'static str,
    pub arity: RangeInclusive<u32>,
    /// Gets as many arguments as `arity` says. `None` is a division by zero.
    pub compute: fn(&[i64], &Processor) -> Option<i64>,
}

pub(crate) static FUNCTIONS: [Function; 6] = [
    Function {
        name: "max",
        arity: 1..=u32::MAX,
        compute: |values, _| values.iter().copied().max(),
    },
    Function {
        name: "or",
        arity: 1..=u32::MAX,
        compute: |values, _| values.iter().copied().reduce(|a, b| a | b),
    },
    Function {
        name: "alignto",
        arity: 2..=2,
        compute: align_to,
    },
    Function {
        name: "totalnumvgprs",
        arity: 2..=2,
        compute: total_num_vgprs,
    },
    Function {
        name: "extrasgprs",
        arity: 3..=3,
        compute: extra_sgpr_count,
    },
    Function {
        name: "occupancy",
        arity: 7..=7,
        compute: occupancy,
    },
];

impl Function {
    pub fn find(name: &[u8]) -> Option<&'static Self> {
        FUNCTIONS
            .iter()
            .find(|function| function.name.as_bytes() == name)
    }

    /// What is wrong with a call that has this many arguments.
    pub fn refusal_of(&self, count: u32) -> Option<String> {
        let (name, least) = (self.name, self.arity.start());
        (!self.arity.contains(&count))
            .then(|| format!("`{name}` takes {least} arguments, not {count}"))
    }
}

fn unsigned<const N: usize>(arguments: &[i64]) -> Option<[u64; N]> {
    Some(
        arguments
            .first_chunk::<N>()?
            .map(|argument| argument as u64),
    )
}

fn align_to(arguments: &[i64], _: &Processor) -> Option<i64> {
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

fn occupancy(arguments: &[i64], _: &Processor) -> Option<i64> {
    let [most, block, file, llvm_generation, initial, sgprs, vgprs] = unsigned(arguments)?;
    // LLVM numbers gfx6 as 5, and so on.
    let generation = Generation::nearest(llvm_generation.saturating_add(1));
    let by_sgprs = (sgprs != 0).then(|| waves_for_sgprs(sgprs, generation, most));
    let by_vgprs = (vgprs != 0).then(|| waves_for_vgprs(vgprs, block, file, most));
    [Some(initial), by_sgprs, by_vgprs]
        .into_iter()
        .flatten()
        .min()
        .map(|waves| waves as i64)
}
