//! Which registers each kernel's code names. Its code runs from its label to the next entry point.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::assemble::contents::{Location, SymbolId, Symbols};
use crate::model::code_use::RegisterUse;

/// The regions of each section, in order.
#[derive(Default)]
pub(super) struct Regions(Vec<Vec<Region>>);

/// The instructions from one label to the next.
struct Region {
    label: SymbolId,
    location: Location,
    registers: RegisterUse,
}

impl Regions {
    pub fn start(&mut self, label: SymbolId, location: Location) {
        if self.0.len() <= location.section {
            self.0.resize_with(location.section + 1, Vec::new);
        }
        self.0[location.section].push(Region {
            label,
            location,
            registers: RegisterUse::default(),
        });
    }

    /// `None` before the section's first label.
    pub fn current(&mut self, section: usize) -> Option<&mut RegisterUse> {
        let region = self.0.get_mut(section)?.last_mut()?;
        Some(&mut region.registers)
    }

    pub fn use_by_kernel(
        &self,
        kernels: FxHashSet<SymbolId>,
        symbols: &Symbols<'_>,
    ) -> FxHashMap<SymbolId, RegisterUse> {
        let is_entry = |region: &Region| {
            kernels.contains(&region.label) || symbols[region.label].is_declared()
        };
        let mut uses = FxHashMap::default();
        for section in &self.0 {
            let mut function = Function::default();
            for same_address in section.chunk_by(|a, b| a.location == b.location) {
                if same_address.iter().any(is_entry) {
                    uses.extend(function.uses());
                    function = Function::default();
                }
                for region in same_address {
                    function.add(region, kernels.contains(&region.label));
                }
            }
            uses.extend(function.uses());
        }
        uses
    }
}

/// The regions from one entry point to the next. Several kernels can share that entry.
#[derive(Default)]
struct Function {
    kernels: Vec<SymbolId>,
    registers: RegisterUse,
}

impl Function {
    fn add(&mut self, region: &Region, is_kernel: bool) {
        self.registers = self.registers.followed_by(region.registers);
        if is_kernel {
            self.kernels.push(region.label);
        }
    }

    fn uses(&self) -> impl Iterator<Item = (SymbolId, RegisterUse)> {
        self.kernels.iter().map(|kernel| (*kernel, self.registers))
    }
}
