//! Which registers each kernel's code names. Its code runs from its label to the next entry point.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::assemble::contents::{Location, SymbolId, Symbols};
use crate::model::code_use::RegisterUse;
use crate::spec::Flow;
use crate::syntax::literal::is_label_reference;
use crate::syntax::statement::symbol_name;

/// The regions of each section, in order.
#[derive(Default)]
pub(super) struct Regions(Vec<Vec<Region>>);

/// The instructions from one label to the next.
struct Region {
    label: SymbolId,
    location: Location,
    registers: RegisterUse,
    /// The operands of its jumps.
    targets: Vec<Box<[u8]>>,
    /// `None` if it has no instruction.
    last_flow: Option<Flow>,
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
            targets: Vec::new(),
            last_flow: None,
        });
    }

    /// `None` before the section's first label.
    pub fn current(&mut self, section: usize) -> Option<&mut RegisterUse> {
        Some(&mut self.last(section)?.registers)
    }

    /// Notes what runs after an instruction.
    pub fn note_flow(
        &mut self,
        section: usize,
        flow: Flow,
        target: Option<&[u8]>,
        symbols: &Symbols<'_>,
    ) {
        let Some(region) = self.last(section) else {
            return;
        };
        region.last_flow = Some(flow);
        region
            .targets
            .extend(target.and_then(|target| label_of(target, symbols)));
    }

    fn last(&mut self, section: usize) -> Option<&mut Region> {
        self.0.get_mut(section)?.last_mut()
    }

    /// The labels of size 0 that share their address with the next function, whose code is not theirs.
    pub fn empty_functions(&self, symbols: &Symbols<'_>) -> FxHashSet<SymbolId> {
        let mut empty = FxHashSet::default();
        for section in &self.0 {
            for same_address in section.chunk_by(|a, b| a.location == b.location) {
                let labels = same_address.iter().map(|region| region.label);
                let declared = labels.filter(|label| symbols[*label].is_declared());
                let all_but_last = declared.rev().skip(1);
                empty.extend(all_but_last.filter(|label| symbols[*label].is_empty));
            }
        }
        empty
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
        let mut record = |function: &[Region], is_followed: bool| {
            let mut registers = function.iter().fold(RegisterUse::default(), |all, region| {
                all.followed_by(region.registers)
            });
            registers.is_partial |= jumps_out(function, symbols);
            registers.is_partial |= is_followed && runs_past_end(function);
            let labels = function.iter().map(|region| region.label);
            let own = labels.filter(|label| kernels.contains(label));
            uses.extend(own.map(|kernel| (kernel, registers)));
        };
        // A function runs from one entry point to the next. Several kernels can share that entry.
        for section in &self.0 {
            let (mut start, mut end) = (0, 0);
            for same_address in section.chunk_by(|a, b| a.location == b.location) {
                if same_address.iter().any(is_entry) {
                    record(&section[start..end], true);
                    start = end;
                }
                end += same_address.len();
            }
            record(&section[start..], false);
        }
        uses
    }
}

/// The name that a jump's operand stands for. `None` for a distance, which is taken to be near.
fn label_of(operand: &[u8], symbols: &Symbols<'_>) -> Option<Box<[u8]>> {
    match operand {
        [digits @ .., direction] if is_label_reference(operand) => {
            Some(symbols.numbered_name(digits, *direction == b'f').into())
        }
        [b'0'..=b'9' | b'-', ..] => None,
        _ => Some(symbol_name(operand).into()),
    }
}

/// Whether it has a jump to anything but its own labels, such as through registers.
fn jumps_out(function: &[Region], symbols: &Symbols<'_>) -> bool {
    let name = |region: &Region| symbols.name(region.label);
    let labels: FxHashSet<&[u8]> = function.iter().map(name).collect();
    let mut targets = function.iter().flat_map(|region| &region.targets);
    targets.any(|target| !labels.contains(&target[..]))
}

fn runs_past_end(function: &[Region]) -> bool {
    let last = function.iter().rev().find_map(|region| region.last_flow);
    last != Some(Flow::Leaves)
}
