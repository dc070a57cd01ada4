//! What a kernel gets at launch as JSON, the shape that `show` prints.

use std::borrow::Cow;

use serde::Serialize;

use super::escape;
use crate::model::{Argument, Budget, InitialRegister, Kernel, KernelMetadata, Launch, Resources};
use crate::query::demangle;

#[derive(Serialize)]
struct Shown<'a> {
    name: Cow<'a, str>,
    demangled: Option<String>,
    target: String,
    origin: &'a str,
    registers: Vec<Register>,
    arguments: Vec<Slot<'a>>,
    resources: Resources,
    budgets: Vec<Budget>,
    scratch_limit: Option<u64>,
}

#[derive(Serialize)]
struct Register {
    registers: String,
    bits: Option<(u32, u32)>,
    name: &'static str,
    field: &'static str,
}

#[derive(Serialize)]
struct Slot<'a> {
    offset: Option<u64>,
    size: Option<u64>,
    value_kind: Option<Cow<'a, str>>,
    name: Option<Cow<'a, str>>,
    type_name: Option<Cow<'a, str>>,
    preloaded_sgprs: Vec<u32>,
}

/// A kernel's registers, arguments and budgets, on one line. `origin` tells people where it is.
pub fn launch(kernel: &Kernel, metadata: Option<KernelMetadata>, origin: &str) -> String {
    let launch = kernel.launch();
    let arguments = metadata.iter().flat_map(KernelMetadata::arguments);
    escape::one_line(&Shown {
        name: String::from_utf8_lossy(kernel.name()),
        demangled: demangle(kernel.name()),
        target: launch.target.to_string(),
        origin,
        registers: launch.initial_registers().iter().map(register).collect(),
        arguments: arguments.map(|argument| slot(argument, launch)).collect(),
        resources: kernel.resources(metadata),
        budgets: kernel.budgets(metadata),
        scratch_limit: launch.scratch_limit(),
    })
}

fn register(register: &InitialRegister) -> Register {
    Register {
        registers: register.to_string(),
        bits: register.bits(),
        name: register.name(),
        field: register.field(),
    }
}

fn slot<'a>(argument: Argument<'a>, launch: &Launch) -> Slot<'a> {
    Slot {
        offset: argument.offset(),
        size: argument.size(),
        value_kind: argument.value_kind_name().map(String::from_utf8_lossy),
        name: argument.name().map(String::from_utf8_lossy),
        type_name: argument.type_name().map(String::from_utf8_lossy),
        preloaded_sgprs: launch.preloaded_sgprs(argument).collect(),
    }
}
