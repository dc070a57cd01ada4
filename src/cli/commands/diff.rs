//! `kdasm diff`.

use std::path::PathBuf;

use kdasm::diff::{self, Gate, Kernel, Pair, Verdict};
use kdasm::{Severity, json};

use crate::console::{Console, Failure, Outcome};
use crate::files::is_standard_stream;
use crate::gate::Answers;
use crate::objects::{Filter, Objects};
use crate::options::SourceOptions;
use crate::project::Project;
use crate::view::kernels::Style;
use crate::view::width::Width;
use crate::view::{comparison, markdown};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm diff old/libfoo.so new/libfoo.so                   What got worse, worst first
  kdasm diff old.so new.so --fail-if 'new.spills > old.spills'     A gate for CI
  kdasm diff old.whl new.whl --arch gfx942 --emit markdown         A comment for a pull request
  kdasm diff kernel.s kernel.hsaco                         Whether a binary is that of its source

In EXPR, `old.` or `new.` goes before each name that `kdasm dump --where` takes. `worse`, `removed`,
`added`, `changed` and `better` are 1 for the kernels with that verdict.")]
pub struct Diff {
    /// A source, a binary, a wheel or a folder, or - for standard input
    old: PathBuf,
    /// The same, after the change
    new: PathBuf,
    #[command(flatten)]
    filter: Filter,
    /// Exit 1 if this holds for any kernel; may be repeated
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    fail_if: Vec<Gate>,
    /// What to print
    #[arg(long, value_name = "KIND", default_value = "table")]
    emit: Emit,
    /// Show symbols as they are stored
    #[arg(long)]
    no_demangle: bool,
    /// Do not cut lines to the width of the terminal
    #[arg(long)]
    wide: bool,
    #[command(flatten)]
    options: SourceOptions<()>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    Table,
    Json,
    Markdown,
}

/// The wanted kernels of one side, or the reason why it has none.
type Side = Result<Vec<Kernel>, String>;

impl Diff {
    pub fn run(self, console: &mut Console) -> Outcome {
        if is_standard_stream(&self.old) && is_standard_stream(&self.new) {
            return Err(Failure::usage("only one side can be standard input"));
        }
        let (old, new) = self.read_both(console)?;
        let pairs = diff::compare(&old, &new);
        let is_paired = |pair: &Pair| pair.before().is_some() && pair.after().is_some();
        if !old.is_empty() && !new.is_empty() && !pairs.iter().any(is_paired) {
            let message = "no kernel has the same name and target on both sides";
            console.say(Severity::Warning, message);
        }
        // The gates decide the exit status even if the reader of the report has left.
        let printed = self.print(&pairs, console);
        for gate in &self.fail_if {
            let mut answers = Answers::default();
            for pair in &pairs {
                answers.add(pair.kernel().profile(), gate.holds_for(pair));
            }
            answers.report_gate(gate, console);
        }
        printed
    }

    /// A kernel or a target may be missing from one side, since it can be added or removed.
    fn read_both(&self, console: &mut Console) -> Outcome<(Vec<Kernel>, Vec<Kernel>)> {
        let project = Project::new(&self.options)?;
        let old = console.in_part(0.0..0.5, |console| self.read(&project, &self.old, console))?;
        let new = console.in_part(0.5..1.0, |console| self.read(&project, &self.new, console))?;
        if console.has_failed() {
            let refusal =
                "nothing is compared, since what could not be read would seem to be missing";
            return Err(Failure::Input(refusal.to_owned()));
        }
        if let (Err(in_old), Err(in_new)) = (&old, &new) {
            console.error(in_old);
            return Err(Failure::NoMatch(in_new.clone()));
        }
        let or_none = |side: Side| {
            side.inspect_err(|lack| console.say(Severity::Warning, lack))
                .unwrap_or_default()
        };
        Ok((or_none(old), or_none(new)))
    }

    fn read(&self, project: &Project, path: &PathBuf, console: &mut Console) -> Outcome<Side> {
        let objects = Objects {
            project,
            path,
            selection: self.filter.selection(),
        };
        let mut kernels = Vec::new();
        let visited = objects.visit(
            console,
            |place, object| Kernel::all(object, &place.in_words(), &place.within(path)),
            |_, more| {
                kernels.extend(more);
                Ok(())
            },
        );
        match visited {
            Err(Failure::NoMatch(lack)) => Ok(Err(lack)),
            visited => visited.map(|()| Ok(kernels)),
        }
    }

    fn print(&self, pairs: &[Pair], console: &Console) -> Outcome {
        let style = Style {
            demangle: !self.no_demangle,
            width: Width::of_output(self.wide),
        };
        match self.emit {
            Emit::Table => console.print(comparison::render(pairs, style)),
            Emit::Markdown => console.print(markdown::render(pairs, style.demangle)),
            Emit::Json => {
                let mut list = json::List::of_kernels();
                for pair in pairs
                    .iter()
                    .filter(|pair| pair.verdict() != Verdict::Unchanged)
                {
                    console.print(list.separator() + &json::pair(pair))?;
                }
                console.print(list.end_even_if_empty())
            }
        }
    }
}
