//! Standard output, standard error and the progress bar, and whether the run has failed.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kdasm::json::{self, Report};
use kdasm::{Diagnostics, Severity};

use crate::files::is_standard_stream;
use crate::report::{self, Renderer};

/// A run that ends sooner than this shows no progress.
const PATIENCE: Duration = Duration::from_millis(300);

const BAR_STEPS: u64 = 1000;

/// Why a command stopped early.
pub enum Failure {
    Input(String),
    /// The input has code, but none that is wanted.
    NoMatch(String),
    Usage(String),
    /// Wrong usage that lies in the value of one long option.
    OptionValue(&'static str, kdasm::Error),
    /// Wrong usage that lies in a `kdasm.toml`.
    Config(Diagnostics),
    /// The reader has all that it wants, which is no error.
    ClosedPipe,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("{}: {cause}", shown(path)))
    }

    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn writing(path: &Path, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ if is_standard_stream(path) => {
                Self::Input(format!("cannot write to standard output: {error}"))
            }
            _ => Self::Input(format!("cannot write {}: {error}", shown(path))),
        }
    }
}

/// A path as a terminal can safely show it.
pub fn shown(path: &Path) -> String {
    kdasm::printable(path.as_os_str().as_encoded_bytes())
}

/// Names a file, or one code object of it.
pub fn origin(file: &Path, place: Option<&str>) -> String {
    match place {
        Some(place) => format!("{}: {place}", shown(file)),
        None => shown(file),
    }
}

/// `1 file`, `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn fraction(done: usize, total: usize) -> f64 {
    done as f64 / total.max(1) as f64
}

pub struct Console {
    pub renderer: Renderer,
    /// Whether diagnostics are written as JSON.
    pub is_for_program: bool,
    is_terminal: bool,
    started: Instant,
    bar: Option<ProgressBar>,
    /// The stretch of the bar that the work at hand fills, between 0 and 1.
    part: Range<f64>,
    has_failed: bool,
}

impl Console {
    pub fn new() -> Self {
        let is_terminal = io::stderr().is_terminal();
        let has_colour = is_terminal
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
            && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        let renderer = Renderer::new(has_colour);
        Self {
            renderer,
            is_for_program: false,
            is_terminal,
            started: Instant::now(),
            bar: None,
            part: 0.0..1.0,
            has_failed: false,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// Makes the exit status 1.
    pub fn fail(&mut self) {
        self.has_failed = true;
    }

    /// Writes a result to standard output.
    pub fn print(&self, text: impl AsRef<[u8]>) -> Outcome {
        let mut stdout = io::stdout().lock();
        self.without_bar(|| {
            stdout
                .write_all(text.as_ref())
                .and_then(|()| stdout.flush())
        })
        .map_err(|error| Failure::writing(Path::new("-"), error))
    }

    pub fn error(&mut self, message: impl Display) {
        self.fail();
        self.say(Severity::Error, message);
    }

    pub fn say(&self, severity: Severity, message: impl Display) {
        self.remark(&self.renderer.message(severity, &message.to_string()));
    }

    /// Reports the failure of one input among several, so that the others are still read.
    pub fn survive<T>(&mut self, outcome: Outcome<T>) -> Outcome<Option<T>> {
        match outcome {
            Err(Failure::Input(message) | Failure::NoMatch(message)) => {
                self.error(message);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// `origin` names the input for the diagnostics that have no place in it.
    pub fn diagnostics(&mut self, origin: &str, diagnostics: &Diagnostics) {
        self.has_failed |= diagnostics.worst() == Some(Severity::Error);
        if self.is_for_program {
            if diagnostics.worst().is_some() {
                self.remark(&json::diagnostics_line(&Report::new(
                    origin,
                    diagnostics.clone(),
                )));
            }
            return;
        }
        let mut shown = diagnostics.iter().collect();
        let omitted = diagnostics.omitted() + report::shorten(&mut shown);
        for diagnostic in shown {
            self.remark(&self.renderer.diagnostic(origin, diagnostic));
        }
        if let Some(omission) = self.renderer.omission(origin, omitted) {
            self.remark(&omission);
        }
    }

    pub fn progress(&mut self, done: usize, total: usize) {
        if self.is_terminal && self.started.elapsed() > PATIENCE {
            let new_bar = || {
                let style = ProgressStyle::with_template("{bar:40} {percent}%");
                ProgressBar::new(BAR_STEPS)
                    .with_style(style.expect("the template is well-formed"))
                    .with_finish(ProgressFinish::AndClear)
            };
            let steps = self.on_bar(fraction(done, total)) * BAR_STEPS as f64;
            self.bar
                .get_or_insert_with(new_bar)
                .set_position(steps as u64);
        }
    }

    /// Makes the progress that `work` reports fill only this part of the work at hand.
    pub fn in_part<T>(&mut self, part: Range<f64>, work: impl FnOnce(&mut Self) -> T) -> T {
        let whole = self.part.clone();
        self.part = self.on_bar(part.start)..self.on_bar(part.end);
        let result = work(self);
        self.progress(1, 1);
        self.part = whole;
        result
    }

    /// Works on each item, in a part of the bar that goes by its size.
    pub fn in_parts<Item>(
        &mut self,
        items: &[Item],
        size_of: impl Fn(&Item) -> usize,
        mut work: impl FnMut(&mut Self, &Item) -> Outcome,
    ) -> Outcome {
        let total = items.iter().map(&size_of).sum();
        let mut done = 0;
        for item in items {
            let start = fraction(done, total);
            done += size_of(item);
            self.in_part(start..fraction(done, total), |console| work(console, item))?;
        }
        Ok(())
    }

    fn on_bar(&self, fraction: f64) -> f64 {
        self.part.start + fraction * (self.part.end - self.part.start)
    }

    /// Writes to standard error. If that is closed, there is nobody to tell.
    pub fn remark(&self, text: &str) {
        let _ = self.without_bar(|| io::stderr().write_all(text.as_bytes()));
    }

    fn without_bar<T>(&self, write: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}
