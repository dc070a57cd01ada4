use super::{Check, Rule, no_kernarg_pointer};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::code_use::{Input, Purpose};
use crate::model::view::KernelView;
use crate::spec::{Field, RegisterFile, header};
use crate::text::listed;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "unset-register",
        severity: Severity::Error,
        summary: "The code reads a register that neither the launch nor an earlier instruction has set.",
    },
    reason: "Such a register holds what an earlier wave left in it. Only the instructions before the first \
             branch are read, since every wave runs them. It is an error if the register is the address of \
             a scalar load, and otherwise a warning, as a benchmark may not care what it computes.",
    bad: with_descriptor!(code: "s_load_dword s2, s[0:1], 4", []),
    good: with_descriptor!(code: "s_load_dword s2, s[0:1], 4", [".amdhsa_user_sgpr_dispatch_ptr 1"]),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let mut unset = kernel.unset_inputs();
    unset.retain(|input| !is_idle_scratch_setup(kernel, input));
    // Compilers spill both halves of a pair, even before they have set the second.
    if kernel.asks_for_scratch() {
        unset.retain(|input| input.purpose != Purpose::Spilled);
    }
    if is_cause_reported(kernel) {
        unset.retain(|input| input.registers.file != RegisterFile::Scalar);
    }
    let is_scalar = |input: &Input| input.registers.file == RegisterFile::Scalar;
    let worst = unset
        .iter()
        .min_by_key(|input| (!input.is_address(), !is_scalar(input)))?;
    let registers = &worst.registers;
    let mut message = format!("{kernel} reads {registers}, which nothing has set");
    match unset.len() - 1 {
        0 => {}
        1 => message += ", and 1 more such operand",
        more => message += &format!(", and {more} more such operands"),
    }
    let severity = if worst.is_address() {
        Severity::Error
    } else {
        Severity::Warning
    };
    let finding = RULE.code.at(worst.at, message).severity(severity);
    Some(finding.label("read here").help(advice(kernel, worst)))
}

/// Whether another rule says why the SGPRs are not where the code looks for them.
fn is_cause_reported(kernel: &KernelView) -> bool {
    let user_sgprs = kernel.launch.shared(header::USER_SGPR_COUNT);
    user_sgprs < kernel.launch.enabled_user_sgprs() || no_kernarg_pointer::is_lacking(kernel)
}

/// Compilers set up scratch memory for a call even if nothing needs any. They then add the wave's
/// offset to its base without asking for that offset, and those of v2 and v3 also copy it.
fn is_idle_scratch_setup(kernel: &KernelView, input: &Input) -> bool {
    let launch = kernel.launch;
    let after_system = launch.shared(header::USER_SGPR_COUNT) + launch.enabled_system_sgprs();
    if u64::from(input.registers.numbers.start) != after_system || kernel.asks_for_scratch() {
        return false;
    }
    let buffer = kernel.first_sgpr_of(header::ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER);
    let flat = kernel.first_sgpr_of(header::ENABLE_SGPR_FLAT_SCRATCH_INIT);
    match input.purpose {
        Purpose::AddedTo(base) => [buffer, flat].contains(&Some(base)),
        Purpose::Copied => buffer.is_some() && kernel.target().version <= 3,
        Purpose::Address | Purpose::Spilled | Purpose::Other => false,
    }
}

fn advice(kernel: &KernelView, input: &Input) -> String {
    let initial = kernel.launch.initial_registers();
    let all = initial
        .iter()
        .map(|register| format!("{} in {register}", register.holds()));
    let layout = format!("the launch puts {}", listed(all));
    let Some(remedy) = remedy(kernel, input) else {
        return layout;
    };
    let settings = remedy
        .settings
        .iter()
        .map(|(field, value)| format!("`{}`", kernel.spell_setting(field, *value)));
    format!(
        "{} would put {} there; as it is, {layout}",
        listed(settings),
        remedy.holds
    )
}

struct Remedy {
    settings: Vec<(&'static Field, u64)>,
    holds: &'static str,
}

/// Turns on the system values that are off, in their order, until one lands in the input.
///
/// Any user SGPR could be meant, and would move the others, so none is tried.
fn remedy(kernel: &KernelView, input: &Input) -> Option<Remedy> {
    if input.is_address() {
        return None;
    }
    let file = input.registers.file;
    let before = kernel.launch.initial_registers();
    let mut launch = kernel.launch.clone();
    let mut settings = Vec::new();
    for (preset, field) in kernel.launch.register_presets() {
        if field.user_sgprs > 0 || launch.value(field) >= preset.from {
            continue;
        }
        let mut trial = launch.clone();
        trial.write(field, preset.from);
        let after = trial.initial_registers();
        let is_in_file = after
            .iter()
            .any(|added| added.preset == preset && !added.numbers_in(file).is_empty());
        let moves_others = before.iter().any(|register| !after.contains(register));
        if !is_in_file || moves_others {
            continue;
        }
        launch = trial;
        settings.retain(|(earlier, _)| *earlier != field);
        settings.push((field, preset.from));
        if input.is_among(&after) {
            let holds = preset.holds;
            return Some(Remedy { settings, holds });
        }
    }
    None
}
