//! Times a command, and reads its peak memory from GNU time.

use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::Result;

const LEAST_RUNS: usize = 5;
const LEAST_TIME: Duration = Duration::from_secs(1);

pub struct Job {
    folder: PathBuf,
    words: Vec<String>,
    status: i32,
}

/// The median wall time of many runs, and the peak resident memory of one.
pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:>7.1} ms {:>5.0} MB",
            self.seconds * 1e3,
            self.megabytes
        )
    }
}

impl Job {
    pub fn new<'a>(
        folder: &Path,
        program: &'a str,
        arguments: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let words = [program]
            .into_iter()
            .chain(arguments)
            .map(str::to_owned)
            .collect();
        Self {
            folder: folder.to_owned(),
            words,
            status: 0,
        }
    }

    pub fn exiting_with(self, status: i32) -> Self {
        Self { status, ..self }
    }

    /// Runs it once, which also warms the caches, and gives its peak memory.
    pub fn run_to(&self, stdout: &str) -> Result<f64> {
        let mut command = Command::new("time");
        command
            .args(["--quiet", "--format=%M", "--output=memory.txt"])
            .args(&self.words);
        command.stdout(File::create(self.folder.join(stdout))?);
        self.finish(command.stderr(File::create(self.folder.join("stderr.txt"))?))?;
        let kibibytes: f64 = std::fs::read_to_string(self.folder.join("memory.txt"))?
            .trim()
            .parse()?;
        Ok(kibibytes * 1024.0 / 1e6)
    }

    fn time(&self) -> Result<f64> {
        let mut command = Command::new(&self.words[0]);
        command
            .args(&self.words[1..])
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let start = Instant::now();
        self.finish(&mut command)?;
        Ok(start.elapsed().as_secs_f64())
    }

    fn finish(&self, command: &mut Command) -> Result<()> {
        let status = command.current_dir(&self.folder).status();
        let status = status
            .map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
        if status.code() != Some(self.status) {
            let log = self.folder.join("stderr.txt");
            return Err(format!(
                "`{}` ended with {status}; see {}",
                self.words.join(" "),
                log.display()
            )
            .into());
        }
        Ok(())
    }
}

/// Runs the jobs in turns, so that other load on the machine falls on both alike. What they print
/// is left in `first.out` and `second.out`.
pub fn side_by_side(first: &Job, second: &Job) -> Result<[Cost; 2]> {
    let megabytes = [first.run_to("first.out")?, second.run_to("second.out")?];
    let (start, mut times) = (Instant::now(), [Vec::new(), Vec::new()]);
    while times[0].len() < LEAST_RUNS || start.elapsed() < LEAST_TIME {
        times[0].push(first.time()?);
        times[1].push(second.time()?);
    }
    Ok([0, 1].map(|job| {
        times[job].sort_by(f64::total_cmp);
        Cost {
            seconds: times[job][times[job].len() / 2],
            megabytes: megabytes[job],
        }
    }))
}
