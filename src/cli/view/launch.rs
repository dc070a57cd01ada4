//! One kernel in full: its registers at launch, its arguments, and its resources against their limits.

use std::ops::Range;

use kdasm::query::Profile;
use kdasm::{
    Argument, Budget, InitialRegister, Kernel, KernelMetadata, Launch, Limiter, Resource,
    Resources, printable,
};

use super::kernels::{figure, name, optional};
use super::table::{self, Column::Left, Column::Right};

/// `origin` says where the kernel's code object is.
pub fn render(
    kernel: &Kernel,
    metadata: Option<KernelMetadata>,
    profile: &Profile,
    origin: &str,
) -> String {
    let budgets = kernel.budgets(metadata);
    [
        identity(profile, origin),
        registers(kernel.launch(), profile.target().is_known()),
        arguments(kernel.launch(), metadata),
        resources(&budgets, profile),
        occupancy(&budgets, &profile.resources),
    ]
    .join("\n")
}

fn identity(kernel: &Profile, origin: &str) -> String {
    let (signature, symbol) = (name(kernel, true), name(kernel, false));
    let target = kernel.target();
    let version = target.code_object_version();
    let lanes = figure(&kernel.resources, Resource::WaveSize);
    let mut text = format!("{signature}\n");
    if symbol != signature {
        text += &format!("  symbol  {symbol}\n");
    }
    text += &format!("  target  {target}, code object v{version}, waves of {lanes}\n");
    text += &format!("  in      {origin}\n");
    if let Some(size) = kernel.code_size {
        text += &format!("  code    {size} bytes\n");
    }
    text
}

fn registers(launch: &Launch, is_known: bool) -> String {
    if !is_known {
        return "This kdasm does not know the processor, nor its registers at launch.\n".to_owned();
    }
    let cells = |register: &InitialRegister| {
        [
            register.to_string(),
            optional(register.bits().map(|(high, low)| format!("{high}:{low}"))),
            register.holds().to_owned(),
            register.field().to_owned(),
        ]
    };
    let rows: Vec<_> = launch.initial_registers().iter().map(cells).collect();
    table::render(
        [
            Left("REGISTER"),
            Right("BITS"),
            Left("HOLDS"),
            Left("FIELD"),
        ],
        &rows,
    )
}

fn arguments(launch: &Launch, metadata: Option<KernelMetadata>) -> String {
    let Some(metadata) = metadata else {
        return "No metadata describes this kernel, so its arguments are unknown.\n".to_owned();
    };
    if metadata.arguments().len() == 0 {
        return "The metadata lists no arguments.\n".to_owned();
    }
    let columns = [
        Right("OFFSET"),
        Right("SIZE"),
        Left("PRELOADED"),
        Left("KIND"),
        Left("SPACE"),
        Left("ACCESS"),
        Left("TYPE"),
        Left("ARGUMENT"),
    ];
    let cells = |argument: Argument| {
        [
            optional(argument.offset()),
            optional(argument.size()),
            sgprs(launch.preloaded_sgprs(argument)),
            optional(argument.value_kind_name().map(printable)),
            optional(argument.address_space().map(|space| space.name())),
            optional(argument.access().map(|access| access.name())),
            optional(argument.type_name().map(printable)),
            optional(argument.name().map(printable)),
        ]
    };
    table::render(
        columns,
        &metadata.arguments().map(cells).collect::<Vec<_>>(),
    )
}

fn sgprs(numbers: Range<u32>) -> String {
    match numbers.len() {
        0 => String::new(),
        1 => format!("s{}", numbers.start),
        _ => format!("s[{}:{}]", numbers.start, numbers.end - 1),
    }
}

fn resources(budgets: &[Budget], kernel: &Profile) -> String {
    let columns = [
        Left("RESOURCE"),
        Right("USED"),
        Right("ALLOCATED"),
        Right("LIMIT"),
        Right("WAVES"),
        Left("NOTE"),
    ];
    let used = &kernel.resources;
    let limited = budgets.iter().map(|budget| {
        [
            label(budget.resource),
            budget.used.to_string(),
            optional(budget.allocated),
            budget.limit.to_string(),
            budget.waves.to_string(),
            note(budget, kernel),
        ]
    });
    let plain =
        |name: &str, resource| [name, &figure(used, resource), "", "", "", ""].map(str::to_owned);
    let others = [scratch(kernel), plain("kernarg", Resource::KernargBytes)];
    let unjudged = [
        plain("VGPRs", Resource::Vgprs),
        plain("SGPRs", Resource::Sgprs),
        plain("LDS", Resource::LdsBytes),
    ];
    let limited = limited.chain(unjudged.into_iter().filter(|_| budgets.is_empty()));
    table::render(columns, &limited.chain(others).collect::<Vec<_>>())
}

fn scratch(kernel: &Profile) -> [String; 6] {
    let (used, limit) = (
        &kernel.resources,
        kernel.launch.as_ref().and_then(Launch::scratch_limit),
    );
    let mut remarks = Vec::new();
    if used.dynamic_stack {
        remarks.push("and a dynamic stack");
    }
    if limit.is_some_and(|limit| used.scratch_bytes > limit) {
        remarks.push("past the limit");
    }
    let bytes = figure(used, Resource::ScratchBytes);
    [
        "scratch",
        &bytes,
        "",
        &optional(limit),
        "",
        &remarks.join(", "),
    ]
    .map(str::to_owned)
}

fn label(resource: Limiter) -> String {
    match resource {
        Limiter::WorkgroupSize => "largest work-group".to_owned(),
        _ => resource.to_string(),
    }
}

fn note(budget: &Budget, kernel: &Profile) -> String {
    let used = &kernel.resources;
    let some = |count: Option<u64>, words: &str| {
        count
            .filter(|&count| count > 0)
            .map(|count| format!("{count} {words}"))
    };
    let padding = |is_padded: bool| is_padded.then(|| "the allocation is padded".to_owned());
    let remarks = match budget.resource {
        Limiter::Vgprs => vec![
            some(Some(used.agprs.into()), "AGPRs"),
            some(used.vgpr_spills, "spilled"),
            padding(kernel.has_padded_vgprs()),
        ],
        Limiter::Sgprs => vec![
            some(used.sgpr_spills, "spilled"),
            padding(kernel.has_padded_sgprs()),
        ],
        _ => Vec::new(),
    };
    let mut remarks: Vec<String> = remarks.into_iter().flatten().collect();
    if budget.is_exceeded() {
        remarks.push("past the limit".to_owned());
    } else if budget.used > budget.limit {
        remarks.push("rounded up".to_owned());
    }
    remarks.join(", ")
}

fn occupancy(budgets: &[Budget], used: &Resources) -> String {
    if used.unknown.contains(Resource::Occupancy) {
        return "Occupancy: unknown.\n".to_owned();
    }
    let (waves, most) = (used.occupancy, used.max_occupancy);
    let Some(limiter) = used.limited_by else {
        return format!("Occupancy: all {most} waves that a SIMD holds.\n");
    };
    let mut text = format!(
        "Occupancy: {waves} of the {most} waves that a SIMD holds, limited by {limiter}.\n"
    );
    let steps: Vec<String> = budgets.iter().filter_map(step).collect();
    if !steps.is_empty() {
        text += &format!("To gain a wave: {}.\n", steps.join(", and "));
    }
    text
}

/// What one resource must come down to.
fn step(budget: &Budget) -> Option<String> {
    let most = budget.for_more_waves?;
    let (units, less) = match budget.resource {
        Limiter::Lds => ("bytes of LDS".to_owned(), "less"),
        Limiter::WorkgroupSize => ("work-items in a work-group".to_owned(), "fewer"),
        registers => (registers.to_string(), "fewer"),
    };
    if budget.used <= most {
        return Some(format!("at most {most} {units} allocated"));
    }
    Some(format!(
        "at most {most} {units} ({} {less})",
        budget.used - most
    ))
}
