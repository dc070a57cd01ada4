//! `kdasm bundle targets`.

use std::path::PathBuf;

use indexmap::IndexMap;
use kdasm::bundle::{Census, Gap, Gpu, Sighting, TargetTotal, Verdict};
use kdasm::query::Selection;
use kdasm::{Severity, json, printable};

use super::Emit;
use crate::binaries::Binaries;
use crate::console::{Console, Failure, Outcome, counted};
use crate::files::Inputs;
use crate::view::table::{self, Column::Left, Column::Right};

/// Lines about what one GPU lacks. JSON has all.
const MOST_LINES: usize = 20;
/// Bundles that one line names.
const MOST_NAMED: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm bundle targets /opt/rocm/lib/librocsparse.so
  kdasm bundle targets dist/*.whl --require gfx942 --require gfx1100
  kdasm bundle targets app --require amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-")]
pub struct Targets {
    /// Binaries, folders and wheels, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit 1 unless every bundle has code for this GPU: a target id, or a name from rocminfo
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    require: Vec<Gpu>,
    /// What to print
    #[arg(long, value_name = "KIND", default_value = "table")]
    emit: Emit,
}

impl Targets {
    pub fn run(self, console: &mut Console) -> Outcome {
        let census = self.take_census(console)?;
        if census.bundle_count() == 0 {
            return Ok(());
        }
        let is_complete = !console.has_failed();
        let verdicts = self.require.iter().map(|gpu| census.verdict(gpu));
        let verdicts = verdicts.collect::<Result<Vec<Verdict>, _>>();
        let verdicts = verdicts.map_err(|error| Failure::OptionValue("require", error))?;
        // A reader that leaves early must not make the gate pass.
        let printed = console.print(match self.emit {
            Emit::Table => render(&census),
            Emit::Json => json::census(&census, &verdicts, is_complete),
        });
        for verdict in &verdicts {
            if !verdict.missing.is_empty() {
                report_gaps(verdict, census.bundle_count(), console);
            } else if is_complete {
                report_success(verdict, console);
            }
        }
        printed
    }

    fn take_census(&self, console: &mut Console) -> Outcome<Census> {
        let mut census = Census::default();
        Binaries::at(&Inputs::default(), &self.paths, Selection::default()).visit_entries(
            console,
            |binary, entry| Sighting::new(entry, binary.name, binary.family, &self.require),
            |_, sighting| {
                census.add(sighting);
                Ok(())
            },
        )?;
        Ok(census)
    }
}

fn render(census: &Census) -> String {
    let columns = [
        Left("TARGET"),
        Right("FILES"),
        Right("BUNDLES"),
        Right("SIZE"),
        Left("CONTENT"),
    ];
    let (files, bundles) = (census.file_count(), census.bundle_count());
    let cells = |total: &TargetTotal| {
        [
            printable(total.target.as_bytes()),
            format!("{}/{files}", total.files),
            format!("{}/{bundles}", total.bundles),
            total.size.to_string(),
            total.contents.join(","),
        ]
    };
    let rows: Vec<_> = census.targets().iter().map(cells).collect();
    table::render(columns, &rows)
}

fn report_success(verdict: &Verdict, console: &Console) {
    let success = format!("every bundle has code for {}", verdict.target);
    if verdict.only_as.is_empty() {
        console.say(Severity::Note, success);
    } else {
        let ids = verdict.only_as.join(" or ");
        let message = format!("{success}, but only as {ids}; rocminfo prints a GPU's whole id");
        console.say(Severity::Warning, message);
    }
    if verdict.spirv_bundles > 0 {
        let bundles = counted(verdict.spirv_bundles, "bundle");
        let message = format!("in {bundles} that code is SPIR-V, which the runtime has to compile");
        console.say(Severity::Warning, message);
    }
}

/// The bundles of a file that lack it in the same way share a line.
fn report_gaps(verdict: &Verdict, bundle_count: usize, console: &mut Console) {
    console.error(format_args!(
        "no code for {} in {} of {}",
        verdict.target,
        verdict.missing.len(),
        counted(bundle_count, "bundle")
    ));
    let mut alike: IndexMap<_, Vec<&Gap>> = IndexMap::new();
    for gap in &verdict.missing {
        let key = (&gap.file, &gap.targets, &gap.reasons);
        alike.entry(key).or_default().push(gap);
    }
    for ((file, targets, reasons), gaps) in alike.iter().take(MOST_LINES) {
        let instead = match (&reasons[..], &targets[..]) {
            ([], []) => "there is only the host's entry".to_owned(),
            ([], _) => format!("there is only {}", targets.join(", ")),
            _ => reasons.join("; "),
        };
        let parts = [file.to_string(), places(gaps), instead];
        let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        console.say(Severity::Note, printable(parts.join(": ").as_bytes()));
    }
    if alike.len() > MOST_LINES {
        let omitted: usize = alike.values().skip(MOST_LINES).map(Vec::len).sum();
        let omitted = counted(omitted, "more bundle");
        console.say(Severity::Note, format!("--emit json lists {omitted}"));
    }
}

/// Where the bundles are in their file. Empty for a file that is one code object.
fn places(gaps: &[&Gap]) -> String {
    let has_many = gaps.len() > 1;
    let place = |(position, gap): (usize, &&Gap)| match (&gap.member, gap.bundle) {
        (Some(member), Some(index)) => format!("bundle {index} of {member}"),
        (None, Some(index)) if position > 0 => index.to_string(),
        (None, Some(index)) if has_many => format!("bundles {index}"),
        (None, Some(index)) => format!("bundle {index}"),
        (member, None) => member.clone().unwrap_or_default(),
    };
    let named: Vec<String> = gaps
        .iter()
        .take(MOST_NAMED)
        .enumerate()
        .map(place)
        .collect();
    match gaps.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
