//! Gives each kernel's symbol what the loader needs, in place of `.amdgpu_hsa_kernel`.

use rustc_hash::FxHashSet;

use super::{Naming, Symbols, is_hiding};
use crate::diagnostic::{Finding, codes};
use crate::migrate::names::{CARRIER_MACRO, KernelName};
use crate::migrate::plan::Plan;
use crate::migrate::plan::descriptor::Kernel;
use crate::migrate::print::{self, Attributes, Descriptor};
use crate::migrate::program::Item;
use crate::migrate::run::Original;
use crate::spec::{Action, Binding, Meaning, PREDEFINED};

impl<'a> Symbols<'a> {
    /// A descriptor with no lines yet.
    pub fn descriptor_for(&self, naming: &Naming<'_>, header: &Item) -> Descriptor {
        let sightings = self.survey.sightings(header).iter();
        let seen_names = sightings.map(|seen| KernelName(seen.view.name().to_vec()));
        let mut names = seen_names.chain([naming.name.clone()]);
        let mut descriptor = Descriptor::named(naming.name.clone());
        descriptor.marked_as = naming.marked_as.clone();
        descriptor.is_hidden =
            self.hides_by_macro || names.any(|name| self.mentions(&name).any(is_hiding));
        if !naming.is_carried() {
            descriptor.attributes = self.attributes(&naming.name, header);
        }
        descriptor
    }

    /// The loader finds a kernel through a global descriptor, which takes the binding that the
    /// kernel's symbol has at that point.
    fn attributes(&self, name: &KernelName, at: &Item) -> Attributes {
        let program = self.survey.program;
        let is_binding = |item: &Item| {
            matches!(
                item.action(),
                Some(Action::Bind(Binding::Global | Binding::Weak))
            ) && program.always_precedes(item, at)
        };
        let is_type = |item: &Item| item.action() == Some(Action::Type) && item.file == at.file;
        Attributes {
            needs_binding: !self.mentions(name).any(is_binding),
            needs_type: !self.mentions(name).any(is_type),
        }
    }

    /// The labels that a header follows.
    fn kernel_labels(&self) -> Vec<&'a Item> {
        let mut labels: Vec<&Item> = Vec::new();
        for name in self.marked_names() {
            labels.extend(self.labels(&name));
        }
        for header in self
            .survey
            .program
            .blocks(|action| action == Action::Header)
        {
            labels.extend(
                self.survey
                    .sightings(header)
                    .iter()
                    .filter_map(|seen| seen.label),
            );
        }
        labels
    }

    pub fn port(&self, kernels: &[Kernel<'a>], plan: &mut Plan) {
        let program = self.survey.program;
        let is_carrying = kernels.iter().any(|kernel| kernel.naming.is_carried())
            || program.calls(CARRIER_MACRO.as_bytes()).next().is_some();
        let own_labels = kernels.iter().filter_map(|kernel| kernel.naming.label);
        let with_header: FxHashSet<usize> = own_labels.clone().map(|label| label.index).collect();
        let mut labels = self.kernel_labels();
        labels.extend(own_labels);
        labels.sort_by_key(|label| label.index);
        labels.dedup_by_key(|label| label.index);
        for label in labels {
            let name = self.name_at(label);
            let has_carrier = self.survey.is_ported_already(label.file)
                && program.has_word(label.file, CARRIER_MACRO);
            if is_carrying && !has_carrier && !with_header.contains(&label.index) {
                let lines = print::carrier(&name, self.attributes(&name, label));
                plan.edits
                    .push(program.insert_before(self.start_of_entry(label), &lines));
            }
            self.align(label, plan);
            self.drop_local_binding(&name, plan);
        }
        let resets = self.counter_resets();
        let names: FxHashSet<&KernelName> = kernels.iter().map(|it| &it.naming.name).collect();
        let may_be_any = is_carrying || names.iter().any(|name| name.has_parameter());
        let knows_all = !plan.findings.has_errors()
            && !self.survey.originals.iter().any(Original::is_half_ported);
        for mark in &self.marks {
            let name = self.name_at(mark);
            if knows_all && !(may_be_any || name.has_parameter() || names.contains(&name)) {
                plan.findings.push(no_header(mark));
            }
            plan.edits.push(program.replace(mark, &resets));
        }
    }

    /// The loader skips a local descriptor, where it took a local header.
    fn drop_local_binding(&self, name: &KernelName, plan: &mut Plan) {
        let program = self.survey.program;
        for item in self.mentions(name) {
            let is_local = item.action() == Some(Action::Bind(Binding::Local));
            if is_local && program.listed_names(item).count() == 1 {
                plan.edits.push(program.remove(item));
            }
        }
    }

    /// `.amdgpu_hsa_kernel` also set the register counts to 0.
    fn counter_resets(&self) -> Vec<String> {
        let program = self.survey.program;
        let is_used =
            |name: &str| (0..program.map.files().len()).any(|file| program.has_word(file, name));
        let counters = PREDEFINED
            .iter()
            .filter(|row| matches!(row.meaning, Meaning::Count(_)));
        let mut resets = Vec::new();
        for (legacy, modern) in counters.filter_map(|row| row.legacy.zip(row.modern)) {
            let mut ported =
                (0..program.map.files().len()).filter(|file| self.survey.is_ported_already(*file));
            if is_used(legacy) || ported.any(|file| program.has_word(file, modern)) {
                resets.push(format!(".set {modern}, 0"));
            }
        }
        resets
    }
}

fn no_header(mark: &Item) -> Box<Finding> {
    let message =
        "no header follows this kernel's label; one that is written as data cannot be ported";
    codes::CANNOT_MIGRATE
        .at(mark.code.into(), message)
        .help("`kdasm dump --emit asm` prints it as fields")
}
