//! The processors that one descriptor has to suit.

use crate::migrate::target::{is_usual, usual_processors};
use crate::model::registers::Registers;
use crate::spec::{Field, Processor};
use crate::target::{Setup, Target};

pub(super) struct Processors {
    /// There is at least one.
    targets: Vec<Target>,
}

/// What a choice of reservations comes to on all the processors.
#[derive(Clone, Copy)]
pub(super) struct Extras {
    pub fewest: u64,
    pub most: u64,
    /// The highest `.amdhsa_next_free_sgpr` that each takes.
    pub limit: u64,
}

impl Processors {
    /// A source that names no processor allows all that count their registers alike.
    pub fn of(listed: &[Setup], is_named: bool) -> Self {
        let mut targets: Vec<Target> = listed.iter().map(|setup| setup.target).collect();
        let is_open = !is_named && targets.iter().all(|target| is_usual(target.processor));
        if is_open {
            let model = targets[0];
            let others = usual_processors().map(|processor| Target { processor, ..model });
            targets.extend(others);
        }
        Self { targets }
    }

    pub fn first(&self) -> &Target {
        &self.targets[0]
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static Processor> {
        self.targets.iter().map(|target| target.processor)
    }

    pub fn all_have(&self, field: &Field) -> bool {
        self.iter().all(|processor| field.is_on(processor))
    }

    pub fn extras(&self, reserve_vcc: bool, reserve_flat_scratch: bool) -> Extras {
        let registers = Registers {
            next_free_vgpr: 0,
            next_free_sgpr: 0,
            reserve_vcc,
            reserve_flat_scratch,
        };
        let counts = || self.targets.iter().map(|it| registers.extra_sgprs(it));
        let limits = self.targets.iter().map(|it| registers.most_sgprs(it));
        Extras {
            fewest: counts().min().unwrap_or_default(),
            most: counts().max().unwrap_or_default(),
            limit: limits.min().unwrap_or_default(),
        }
    }

    /// The SGPRs that a wave is sure to get when it asks for `count`.
    pub fn sgprs_given_for(&self, count: u64) -> u64 {
        let blocks = self.iter().filter_map(|it| it.generation.sgpr_block);
        count.next_multiple_of(blocks.min().unwrap_or(1))
    }
}
