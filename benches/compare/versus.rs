//! The rows that compare kdasm with an LLVM tool.

use crate::agreement::{self, Check};
use crate::measure::{Cost, Job, side_by_side};
use crate::{Bench, Result, inputs};

/// Names a copy of Debian's `librocsparse.so.0.1`.
const LIBRARY_VARIABLE: &str = "KDASM_ROCSPARSE";

const V2: (&str, &str) = ("llvm-mc-14", "--mcpu=gfx803 --amdhsa-code-object-version=2");
const V5: (&str, &str) = ("llvm-mc-22", "--mcpu=gfx900 --amdhsa-code-object-version=5");

#[derive(Clone, Copy)]
enum Goal {
    None,
    Faster(f64),
    FasterInHalfTheMemory(f64),
    FasterWithin(f64, f64),
}

pub fn run(bench: &Bench) -> Result<()> {
    println!(
        "{:<18}{:>19}  {:>19}  {:>7} {:>7}  goal",
        "", "LLVM", "kdasm", "speed", "memory"
    );
    let sources = [
        (
            "one-kernel",
            V2,
            inputs::instructions as fn(_) -> _,
            20,
            Goal::Faster(10.0),
        ),
        (
            "headers",
            V2,
            inputs::headers,
            10_000,
            Goal::FasterInHalfTheMemory(5.0),
        ),
        (
            "macro-calls",
            V2,
            inputs::macro_calls,
            200_000,
            Goal::FasterInHalfTheMemory(3.0),
        ),
        (
            "descriptors",
            V5,
            inputs::descriptors,
            10_000,
            Goal::FasterInHalfTheMemory(3.0),
        ),
        (
            "instructions",
            V2,
            inputs::instructions,
            200_000,
            Goal::None,
        ),
    ];
    for (name, (program, target), generate, count, goal) in sources {
        if bench.wants(name) {
            bench.write(&format!("{name}.s"), &generate(count))?;
            let arguments = format!("{name}.s --triple=amdgcn-amd-amdhsa {target}");
            let theirs = format!("{arguments} --filetype=obj -o llvm.o");
            let llvm = Job::new(&bench.folder, program, theirs.split(' '));
            let costs = side_by_side(
                &llvm,
                &bench.kdasm(&format!("asm {arguments} --no-code -o kdasm.o")),
            )?;
            agreement::same_objects(&bench.read("llvm.o")?, &bench.read("kdasm.o")?)?;
            report(name, &costs, goal);
        }
    }
    library_rows(bench)?;
    formatter(bench)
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
            Goal::FasterWithin(10.0, 50.0),
        ),
        (
            "rocsparse-json",
            ["sh", "-c", notes],
            "dump --emit json",
            agreement::same_kernels,
            Goal::Faster(5.0),
        ),
    ];
    for (name, [program, arguments @ ..], command, check, goal) in rows {
        if !bench.wants(name) {
            continue;
        }
        let Some(library) = std::env::var_os(LIBRARY_VARIABLE) else {
            println!(
                "{name:<18}NOT RUN: set {LIBRARY_VARIABLE} to the path of librocsparse.so.0.1"
            );
            continue;
        };
        // llvm-objdump extracts beside its input, so the input is a link in a folder of its own.
        let folder = tempfile::tempdir_in(&bench.folder)?;
        let bench = Bench {
            folder: folder.path().to_owned(),
            filters: Vec::new(),
        };
        std::os::unix::fs::symlink(
            std::fs::canonicalize(library)?,
            bench.folder.join("library.so"),
        )?;
        let llvm = Job::new(&bench.folder, program, arguments);
        let costs = side_by_side(&llvm, &bench.kdasm(&format!("{command} library.so")))?;
        check(&bench.read("first.out")?, &bench.read("second.out")?)?;
        report(name, &costs, goal);
    }
    Ok(())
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
        bench.write(&format!("untidy-{name}.s"), &text.replace("    ", "\t"))?;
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

fn report(name: &str, [llvm, kdasm]: &[Cost; 2], goal: Goal) {
    let (speed, memory) = (
        llvm.seconds / kdasm.seconds,
        kdasm.megabytes / llvm.megabytes,
    );
    let verdict = |is_met: bool| if is_met { "met" } else { "MISSED" };
    let goal = match goal {
        Goal::None => "none: llvm-mc encodes the instructions, and kdasm does not".to_owned(),
        Goal::Faster(times) => format!("{times}x: {}", verdict(speed >= times)),
        Goal::FasterInHalfTheMemory(times) => {
            format!(
                "{times}x, 50%: {}",
                verdict(speed >= times && memory <= 0.5)
            )
        }
        Goal::FasterWithin(times, megabytes) => {
            format!(
                "{times}x, {megabytes} MB: {}",
                verdict(speed >= times && kdasm.megabytes < megabytes)
            )
        }
    };
    println!(
        "{name:<18}{llvm}  {kdasm}  {speed:>6.1}x {:>6.0}%  {goal}",
        100.0 * memory
    );
}
