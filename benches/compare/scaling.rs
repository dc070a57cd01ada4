//! Runs each command on an input and on one ten times as large.

use crate::measure::{Job, side_by_side};
use crate::{Bench, Result, inputs};

/// Linear growth gives 10 and quadratic growth 100. Caches account for a little more than 10.
const STEEPEST_LINEAR: f64 = 15.0;

#[derive(Clone, Copy)]
enum Input {
    Source(fn(usize) -> String),
    /// The object of `inputs::descriptors`.
    Object,
    /// A bundle with that many entries, or with `ENTRIES` in the command, its parts.
    Bundle,
}

use Input::{Bundle, Object, Source};

/// The name, the input and its smaller size, the command, and its exit status.
const ROWS: &[(&str, Input, usize, &str, i32)] = &[
    ("asm-v2", Source(inputs::headers), 2000, "asm FILE", 0),
    (
        "asm-v5",
        Source(inputs::descriptors),
        2000,
        "asm FILE --emit json",
        0,
    ),
    (
        "asm-print",
        Source(inputs::descriptors),
        2000,
        "asm FILE --emit asm",
        0,
    ),
    (
        "asm-macros",
        Source(inputs::macro_calls),
        50_000,
        "asm FILE",
        0,
    ),
    (
        "asm-code",
        Source(inputs::instructions),
        100_000,
        "asm FILE",
        0,
    ),
    (
        "asm-bad-words",
        Source(inputs::unknown_words),
        50_000,
        "asm FILE",
        1,
    ),
    (
        "asm-bad-fields",
        Source(inputs::unknown_fields),
        50_000,
        "asm FILE",
        1,
    ),
    (
        "asm-warnings",
        Source(inputs::truncated_values),
        50_000,
        "asm FILE",
        0,
    ),
    (
        "fmt",
        Source(inputs::untidy_headers),
        2000,
        "fmt --check FILE",
        1,
    ),
    (
        "fmt-diff",
        Source(inputs::untidy_headers),
        500,
        "fmt --diff FILE",
        1,
    ),
    (
        "migrate",
        Source(inputs::headers),
        500,
        "migrate FILE --no-build",
        0,
    ),
    (
        "migrate-warnings",
        Source(inputs::truncated_values),
        20_000,
        "migrate FILE --no-build",
        0,
    ),
    ("check", Source(inputs::descriptors), 2000, "check FILE", 0),
    (
        "check-code",
        Source(inputs::instructions),
        100_000,
        "check FILE",
        0,
    ),
    (
        "check-errors",
        Source(inputs::truncated_values),
        50_000,
        "check FILE",
        1,
    ),
    ("check-object", Object, 2000, "check FILE", 0),
    ("dump", Object, 2000, "dump FILE", 0),
    ("dump-asm", Object, 2000, "dump FILE --emit asm", 0),
    (
        "patch",
        Object,
        2000,
        "patch FILE --kernel * --set ieee_mode=0 -o patched.o",
        0,
    ),
    (
        "patch-warnings",
        Object,
        2000,
        "patch FILE --kernel * --set .max_flat_workgroup_size=0 -o patched.o",
        0,
    ),
    (
        "bundle-create",
        Bundle,
        1000,
        "bundle create -o created.bundle ENTRIES",
        0,
    ),
    ("bundle-list", Bundle, 1000, "bundle list FILE", 0),
    (
        "bundle-extract",
        Bundle,
        200,
        "bundle extract FILE -o extracted",
        0,
    ),
];

pub fn run(bench: &Bench) -> Result<()> {
    println!(
        "\n{:<24}{:>19}  {:>19}  {:>7}",
        "", "input", "10 x input", "growth"
    );
    for &(name, input, count, command, status) in ROWS {
        let name = format!("scale-{name}");
        if bench.wants(&name) {
            let job = |file, count| {
                prepare(bench, input, count, file, command).map(|job| job.exiting_with(status))
            };
            let [small, large] = side_by_side(&job("small", count)?, &job("large", 10 * count)?)?;
            let growth = large.seconds / small.seconds;
            let verdict = if growth <= STEEPEST_LINEAR {
                ""
            } else {
                "  TOO STEEP"
            };
            println!("{name:<24}{small}  {large}  {growth:>6.1}x{verdict}");
        }
    }
    Ok(())
}

fn prepare(bench: &Bench, input: Input, count: usize, stem: &str, command: &str) -> Result<Job> {
    let assemble = |kernels: usize| {
        bench.write(&format!("{stem}.s"), &inputs::descriptors(kernels))?;
        bench
            .kdasm(&format!("asm {stem}.s --no-code -o {stem}.o"))
            .run_to("first.out")
    };
    let mut entries = String::new();
    let extension = match input {
        Source(generate) => bench
            .write(&format!("{stem}.s"), &generate(count))
            .map(|()| "s")?,
        Object => assemble(count).map(|_| "o")?,
        Bundle => {
            assemble(1)?;
            entries
                .extend((0..count).map(|number| {
                    format!("openmp-x86_64-unknown-linux-gnu-cpu{number}={stem}.o ")
                }));
            bench
                .kdasm(&format!("bundle create -o {stem}.bundle {entries}"))
                .run_to("first.out")?;
            "bundle"
        }
    };
    Ok(bench.kdasm(
        &command
            .replace("FILE", &format!("{stem}.{extension}"))
            .replace("ENTRIES", &entries),
    ))
}
