//! The rows that compare kdasm with an LLVM tool.

use tempfile::TempDir;

use crate::agreement::{self, Check};
use crate::measure::{Cost, Job, side_by_side};
use crate::{Bench, Result, inputs};

/// Names a copy of Debian's `librocsparse.so.0.1`.
const LIBRARY_VARIABLE: &str = "KDASM_ROCSPARSE";

const V2: (&str, &str) = ("llvm-mc-14", "--mcpu=gfx803 --amdhsa-code-object-version=2");
const V5: (&str, &str) = ("llvm-mc-22", "--mcpu=gfx900 --amdhsa-code-object-version=5");

/// A row's name, LLVM's program and target, and the source with its size.
type SourceRow = (
    &'static str,
    (&'static str, &'static str),
    fn(usize) -> String,
    usize,
);

const SOURCE_ROWS: [SourceRow; 7] = [
    ("one-kernel", V2, inputs::instructions, 20),
    ("headers", V2, inputs::headers, 10_000),
    ("shuffled-headers", V2, inputs::shuffled_headers, 10_000),
    ("macro-calls", V2, inputs::macro_calls, 200_000),
    ("macro-loop", V2, inputs::repeated_macro_call, 200_000),
    ("descriptors", V5, inputs::descriptors, 10_000),
    ("instructions", V2, inputs::instructions, 200_000),
];

pub fn run(bench: &Bench) -> Result<()> {
    println!(
        "{:<18}{:>19}  {:>19}  {:>7} {:>7}",
        "", "LLVM", "kdasm", "speed", "memory"
    );
    for row in SOURCE_ROWS {
        source_row(bench, row, "asm --no-code", agreement::same_objects)?;
    }
    let kernel: SourceRow = ("build", V5, inputs::modern_kernel, 40_000);
    source_row(bench, kernel, "build -c", agreement::same_objects_and_code)?;
    library_rows(bench)?;
    diff_row(bench)?;
    prune_row(bench)?;
    formatter(bench)
}

fn source_row(bench: &Bench, row: SourceRow, command: &str, check: Check) -> Result<()> {
    let (name, (program, target), generate, count) = row;
    if !bench.wants(name) {
        return Ok(());
    }
    bench.write(&format!("{name}.s"), &generate(count))?;
    let arguments = format!("{name}.s --triple=amdgcn-amd-amdhsa {target}");
    let theirs = format!("{arguments} --filetype=obj -o llvm.o");
    let llvm = Job::new(&bench.folder, program, theirs.split(' '));
    let costs = side_by_side(
        &llvm,
        &bench.kdasm(&format!("{command} {arguments} -o kdasm.o")),
    )?;
    check(&bench.read("llvm.o")?, &bench.read("kdasm.o")?)?;
    report(name, &costs);
    Ok(())
}

fn library_rows(bench: &Bench) -> Result<()> {
    let list = ["llvm-readelf-22", "--offloading", "library.so"];
    let notes = "llvm-objdump-22 --offloading library.so > /dev/null && llvm-readelf-22 --notes library.so.*gfx*";
    let rows = [
        (
            "rocsparse-list",
            list,
            "bundle list",
            agreement::same_entries as Check,
        ),
        (
            "rocsparse-json",
            ["sh", "-c", notes],
            "dump --emit json",
            agreement::same_kernels,
        ),
    ];
    for (name, [program, arguments @ ..], command, check) in rows {
        let Some((bench, _folder)) = beside_library(bench, name)? else {
            continue;
        };
        let llvm = Job::new(&bench.folder, program, arguments);
        let costs = side_by_side(&llvm, &bench.kdasm(&format!("{command} library.so")))?;
        check(&bench.read("first.out")?, &bench.read("second.out")?)?;
        report(name, &costs);
    }
    Ok(())
}

/// The first column is not LLVM's, but one `dump` of the library.
fn diff_row(bench: &Bench) -> Result<()> {
    let name = "rocsparse-diff";
    let Some((bench, _folder)) = beside_library(bench, name)? else {
        return Ok(());
    };
    let [dump, diff] = side_by_side(
        &bench.kdasm("dump library.so"),
        &bench.kdasm("diff library.so library.so"),
    )?;
    agreement::all_unchanged(&bench.read("first.out")?, &bench.read("second.out")?)?;
    let ratio = diff.seconds / dump.seconds;
    println!("{name:<18}{dump}  {diff}  {ratio:.2} times one dump, which is on the left");
    Ok(())
}

/// The first column is not LLVM's, but a copy of the library.
fn prune_row(bench: &Bench) -> Result<()> {
    let name = "rocsparse-prune";
    let Some((bench, _folder)) = beside_library(bench, name)? else {
        return Ok(());
    };
    let [copy, prune] = side_by_side(
        &Job::new(&bench.folder, "cp", ["library.so", "copy.so"]),
        &bench.kdasm("bundle prune library.so --keep gfx1030 -o pruned.so"),
    )?;
    for (file, listing) in [("library.so", "first.out"), ("pruned.so", "second.out")] {
        Job::new(&bench.folder, "llvm-readelf-22", ["--offloading", file]).run_to(listing)?;
    }
    agreement::only_entries_for(
        "gfx1030",
        &bench.read("first.out")?,
        &bench.read("second.out")?,
    )?;
    let ratio = prune.seconds / copy.seconds;
    println!("{name:<18}{copy}  {prune}  {ratio:.2} times cp, which is on the left");
    Ok(())
}

/// A bench in a folder that has rocSPARSE as `library.so`. `None` if the row is not to run.
fn beside_library(bench: &Bench, row: &str) -> Result<Option<(Bench, TempDir)>> {
    if !bench.wants(row) {
        return Ok(None);
    }
    let Some(library) = std::env::var_os(LIBRARY_VARIABLE) else {
        println!("{row:<18}NOT RUN: set {LIBRARY_VARIABLE} to the path of librocsparse.so.0.1");
        return Ok(None);
    };
    // llvm-objdump extracts beside its input, so the input is a link in a folder of its own.
    let folder = tempfile::tempdir_in(&bench.folder)?;
    let link = folder.path().join("library.so");
    std::os::unix::fs::symlink(std::fs::canonicalize(library)?, link)?;
    let bench = Bench {
        folder: folder.path().to_owned(),
        filters: Vec::new(),
    };
    Ok(Some((bench, folder)))
}

fn formatter(bench: &Bench) -> Result<()> {
    if !bench.wants("fmt-speed") {
        return Ok(());
    }
    let sources = [
        ("headers", inputs::headers(10_000)),
        ("instructions", inputs::instructions(600_000)),
    ];
    for (name, text) in &sources {
        bench.write(&format!("untidy-{name}.s"), &text.replace('\n', " \n"))?;
    }
    let [first, second] = [0, 1].map(|index| {
        bench
            .kdasm(&format!("fmt --check untidy-{}.s", sources[index].0))
            .exiting_with(1)
    });
    for ((name, _), cost) in sources.iter().zip(side_by_side(&first, &second)?) {
        let megabytes = bench.read(&format!("untidy-{name}.s"))?.len() as f64 / 1e6;
        println!(
            "{:<39}{cost}  {:.0} MB/s on {name}",
            "fmt-speed",
            megabytes / cost.seconds
        );
    }
    Ok(())
}

fn report(name: &str, [llvm, kdasm]: &[Cost; 2]) {
    let speed = llvm.seconds / kdasm.seconds;
    let memory = 100.0 * kdasm.megabytes / llvm.megabytes;
    println!("{name:<18}{llvm}  {kdasm}  {speed:>6.2}x {memory:>6.0}%");
}
