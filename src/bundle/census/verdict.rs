//! Whether every bundle has code for a GPU, and what those have instead that do not.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Census, Counted, Identity, rank};
use crate::bundle::gpu::{Fit, Gpu};

/// The answer for one GPU.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The GPU, as a target id.
    pub target: String,
    /// If that leaves a feature open and the code does not: the ids for which every bundle has code.
    pub only_as: Vec<String>,
    /// The bundles whose only code for it is SPIR-V, which the runtime has to compile.
    pub spirv_bundles: usize,
    /// The bundles that have no code for it.
    pub missing: Vec<Gap>,
}

/// A bundle that has no code for a GPU.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// The file. For a bundle in kpack archives, their family.
    pub file: String,
    /// The bundle's [member](crate::bundle::Bundle::member).
    pub member: Option<String>,
    /// Its number. `None` for a bare code object.
    pub bundle: Option<usize>,
    /// What it has code for.
    pub targets: Vec<String>,
    /// Why each entry for the same processor does not do.
    pub reasons: Vec<String>,
}

/// One of the devices that a GPU's name allows.
#[derive(Clone, Copy)]
struct Device<'a> {
    gpu: &'a Gpu,
    index: usize,
}

impl Verdict {
    /// All bundles have to run on the same device, so the verdict is that of the best one.
    pub(super) fn of(census: &Census, gpu: &Gpu) -> Self {
        let names = gpu.devices();
        let devices = || (0..names.len()).map(|index| Device { gpu, index });
        let lack = |device: &Device| device.lacking(census).count();
        let best = devices().min_by_key(lack);
        let best = best.unwrap_or(Device { gpu, index: 0 });
        let served = devices().filter(|device| lack(device) == 0);
        let served: Vec<String> = served.map(|device| names[device.index].clone()).collect();
        let needs_compiling = |entries: &&Vec<Counted>| {
            best.finds(&Fit::Compiles, entries) && !best.finds(&Fit::Runs, entries)
        };
        let gap = |(bundle, entries): (&Identity, &Vec<Counted>)| best.gap(bundle, entries);
        Self {
            target: gpu.to_string(),
            only_as: if served == names {
                Vec::new()
            } else {
                Gpu::shortest_names(served)
            },
            spirv_bundles: census.bundles.values().filter(needs_compiling).count(),
            missing: best.lacking(census).map(gap).collect(),
        }
    }
}

impl Device<'_> {
    fn fit(self, entry: &Counted) -> Option<&Fit> {
        let (_, fits) = entry.fits.iter().find(|(gpu, _)| gpu == self.gpu)?;
        fits.get(self.index)
    }

    fn finds(self, fit: &Fit, entries: &[Counted]) -> bool {
        entries.iter().any(|entry| self.fit(entry) == Some(fit))
    }

    fn lacking(self, census: &Census) -> impl Iterator<Item = (&Identity, &Vec<Counted>)> {
        census.bundles.iter().filter(move |(_, entries)| {
            !self.finds(&Fit::Runs, entries) && !self.finds(&Fit::Compiles, entries)
        })
    }

    fn gap(self, bundle: &Identity, entries: &[Counted]) -> Gap {
        let mut targets = BTreeSet::new();
        let mut reasons = BTreeSet::new();
        for entry in entries {
            targets.extend(entry.target.as_deref().map(rank));
            if let Some(Fit::Near(reason)) = self.fit(entry) {
                reasons.insert(reason.clone());
            }
        }
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Gap {
            file: bundle.file.to_string_lossy().into_owned(),
            member: bundle.member.as_deref().map(text),
            bundle: bundle.index,
            targets: targets.iter().map(|(_, name)| (*name).to_owned()).collect(),
            reasons: reasons.into_iter().collect(),
        }
    }
}
