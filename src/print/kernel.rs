//! Prints headers and descriptors.

use std::fmt::{self, Write};

use super::Printer;
use crate::model::descriptor::Settings;
use crate::model::{DESCRIPTOR_SUFFIX, Kernel, Launch};
use crate::spec::{Behaviour, Feature, Field, Kind, descriptor, first_version_with, header};
use crate::syntax::literal;

impl Printer {
    pub(super) fn kernel(&mut self, kernel: &Kernel) -> fmt::Result {
        self.out.push_str("\n\t.text\n");
        let claimed = match kernel.launch.is_header() {
            true if kernel.name.is_empty() && !kernel.has_symbol => Vec::new(),
            true => self.claim_name(&kernel.name, &[b""]),
            false => self.claim_name(&kernel.name, &[b"", DESCRIPTOR_SUFFIX]),
        };
        let name = literal::symbol(&claimed);
        self.unknown_fields(&kernel.launch)?;
        if kernel.is_global {
            writeln!(self.out, "\t.globl\t{name}")?;
        }
        self.out.push_str("\t.p2align\t8\n");
        if kernel.launch.is_header() {
            if kernel.has_symbol {
                writeln!(self.out, "\t.amdgpu_hsa_kernel {name}")?;
            }
            if !claimed.is_empty() {
                writeln!(self.out, "{name}:")?;
            }
            return self.header(&kernel.launch);
        }
        writeln!(
            self.out,
            "\t.type\t{name},@function\n{name}:\n\t.rodata\n\t.p2align\t6"
        )?;
        let Some(settings) = self.settings(&kernel.launch) else {
            let symbol = literal::symbol(&[&claimed, DESCRIPTOR_SUFFIX].concat());
            if kernel.is_global {
                writeln!(self.out, "\t.protected\t{name}\n\t.globl\t{symbol}")?;
            }
            writeln!(
                self.out,
                "\t.type\t{symbol},@object\n\t.size\t{symbol}, {}\n{symbol}:",
                descriptor::SIZE
            )?;
            return self.raw_block(&kernel.launch, Some(&format!("{name} - {symbol}")));
        };
        self.descriptor(&name, &settings)
    }

    /// `name` is as the text spells it.
    pub fn descriptor(&mut self, name: &str, settings: &Settings) -> fmt::Result {
        writeln!(self.out, "\t.amdhsa_kernel {name}")?;
        for (field, value) in settings.iter() {
            writeln!(self.out, "\t\t{}{} {value}", descriptor::PREFIX, field.name)?;
        }
        writeln!(self.out, "\t.end_amdhsa_kernel")
    }

    /// Only a hint may pass with a value that stands in for its own.
    fn unknown_fields(&mut self, launch: &Launch) -> fmt::Result {
        let rows = launch.rows().iter().filter(|field| field.is_settable());
        for field in rows.filter(|field| launch.is_unknown(field) && launch.has(field)) {
            let remark = format!("{} depends on the size of the code", field.name);
            if field.hint {
                writeln!(self.out, "\t; {remark}, and is left at 0.")?;
            } else {
                writeln!(self.out, "\t.error \"{remark}\"")?;
            }
        }
        Ok(())
    }

    pub fn header(&mut self, launch: &Launch) -> fmt::Result {
        let (target, release) = (self.setup.target, self.setup.release);
        let fields = header::FIELDS
            .iter()
            .filter(|field| field.kind == Kind::Directive && field.releases.contains(release));
        let mut again = Launch::default_header(target, release);
        for field in fields.clone().filter(|field| field.is_on(target.processor)) {
            again.write(field, launch.value(field));
        }
        let is_refused = !target.processor.is_rdna()
            && launch.value(header::WAVEFRONT_SIZE) == 5
            && release.has(Behaviour::WaveSizeChecked);
        if is_refused || again.encode() != launch.encode() {
            return self.raw_block(launch, None);
        }
        self.out.push_str("\t.amd_kernel_code_t\n");
        for field in fields {
            let bits = launch.value(field);
            if !self.is_compact || bits != target.default_of(field, release) {
                writeln!(
                    self.out,
                    "\t\t{} = {}",
                    field.name_in(release),
                    field.number(bits)
                )?;
            }
        }
        writeln!(self.out, "\t.end_amd_kernel_code_t")
    }

    /// Directives that give exactly these bytes, if there are any.
    pub fn settings(&self, launch: &Launch) -> Option<Settings> {
        if !launch.target.is_known() {
            return None;
        }
        let mut wanted = launch.clone();
        wanted.write(descriptor::KERNEL_CODE_ENTRY_BYTE_OFFSET, 0);
        let is_exact = |settings: &Settings| {
            settings
                .encode(&self.setup.target, self.setup.release)
                .is_ok_and(|again| again.encode() == wanted.encode())
        };
        let candidates = [
            launch.declared_registers(),
            Some(launch.filling_registers()),
        ];
        let with_registers = candidates
            .into_iter()
            .flatten()
            .map(|registers| launch.register_settings(Some(registers)));
        // Leaving the wave size out can change the granule, so there is a try with it kept.
        let tries = with_registers.flat_map(|given| {
            [false, true]
                .map(|keeps_wave_size| self.complete(given.clone(), launch, keeps_wave_size))
        });
        tries.into_iter().find(is_exact)
    }

    fn complete(&self, mut settings: Settings, launch: &Launch, keeps_wave_size: bool) -> Settings {
        for field in descriptor::FIELDS
            .iter()
            .filter(|field| field.is_settable() && launch.has(field))
        {
            let value = settings.get(field).unwrap_or_else(|| launch.value(field));
            let is_printed = self.is_printed(field, value, launch)
                || (keeps_wave_size && field == descriptor::WAVEFRONT_SIZE32);
            settings.set(field, is_printed.then_some(value));
        }
        settings
    }

    fn is_printed(&self, field: &'static Field, value: u64, launch: &Launch) -> bool {
        let (target, release) = (self.setup.target, self.setup.release);
        let default = if field.name == descriptor::USER_SGPR_COUNT.name {
            launch.enabled_user_sgprs()
        } else {
            target.default_of(field, release)
        };
        let is_needed = field.required || value != default;
        if !field.releases.contains(release) {
            return is_needed && !self.setup.is_strict;
        }
        let llvm_omits = match field {
            _ if field == descriptor::RESERVE_XNACK_MASK => {
                !target.processor.has(Feature::Xnack)
                    || !target.processor.generation.prints_xnack_mask
            }
            _ if field == descriptor::USES_DYNAMIC_STACK => {
                target.version < first_version_with::DYNAMIC_STACK
                    && release.has(Behaviour::DynamicStackPrintedFromV5)
            }
            _ if field.kind == Kind::Input => !release.has(Behaviour::DefaultReservationsPrinted),
            _ => false,
        };
        is_needed || !(self.is_compact || llvm_omits)
    }
}
