//! Writes files so that each is replaced whole or not at all. The path `-` is standard output.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use kdasm::Rewrite;
use tempfile::TempPath;

use crate::console::{Failure, Outcome};
use crate::input::{identity, is_standard_stream};

/// As in Linux.
const MOST_LINKS: usize = 40;

/// Writes one file.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    let mut batch = Batch::default();
    batch.add(path, &[bytes])?;
    batch.commit()
}

/// Writes each rewritten file in place, all or none.
pub fn save(rewrites: &[Rewrite]) -> Outcome {
    let mut batch = Batch::default();
    for Rewrite { after, .. } in rewrites {
        batch.add(after.path(), &[after.text()])?;
    }
    batch.commit()
}

/// Whether `path` is standard output, a device or a pipe, rather than a file.
pub fn is_stream(path: &Path) -> bool {
    is_standard_stream(path) || destination(path).is_none()
}

/// Refuses to send bytes that are not text to a terminal.
pub fn require_no_terminal(path: &Path) -> Outcome {
    match is_standard_stream(path) && io::IsTerminal::is_terminal(&io::stdout()) {
        true => Err(Failure::usage(
            "the output is binary, and standard output is a terminal; use -o FILE",
        )),
        false => Ok(()),
    }
}

/// Refuses to write a result over the file that it was made from.
pub fn require_distinct(output: &Path, input: &Path) -> Outcome {
    match !is_standard_stream(output) && output.is_file() && identity(output) == identity(input) {
        true => Err(Failure::usage("-o names the input, which would be lost")),
        false => Ok(()),
    }
}

/// Refuses standard input for an option that edits its input.
pub fn require_file(path: &Path, option: &str) -> Outcome {
    match is_standard_stream(path) {
        true => Err(Failure::usage(format!(
            "{option} needs a file, not standard input"
        ))),
        false => Ok(()),
    }
}

/// Files that are written beside their destinations, and take their places together.
///
/// Dropping it removes them.
#[derive(Default)]
pub struct Batch(Vec<(TempPath, PathBuf)>);

impl Batch {
    /// Follows links and keeps permissions. A device or pipe cannot be replaced, and is written at once.
    pub fn add(&mut self, path: &Path, pieces: &[&[u8]]) -> Outcome {
        let written = match destination(path) {
            _ if is_standard_stream(path) => write_pieces(&mut io::stdout(), pieces),
            Some(file) => stage(
                file.parent().unwrap_or(&file),
                fs::metadata(&file).ok(),
                pieces,
            )
            .map(|staged| self.add_staged(staged, file)),
            None => File::options()
                .append(true)
                .open(path)
                .and_then(|mut stream| write_pieces(&mut stream, pieces)),
        };
        written.map_err(|error| Failure::writing(path, error))
    }

    /// The staged file will replace whatever has that name, even a link.
    pub fn add_staged(&mut self, staged: TempPath, path: PathBuf) {
        self.0.push((staged, path));
    }

    /// Makes the file added last executable if `model` is.
    pub fn inherit_execution(&self, model: &Path) {
        #[cfg(unix)]
        if let (Some((staged, _)), Ok(model)) = (self.0.last(), fs::metadata(model)) {
            use std::os::unix::fs::PermissionsExt;
            let _ = fs::metadata(staged).and_then(|own| {
                let mode = own.permissions().mode();
                let where_readable = (mode & 0o444) >> 2;
                let mode = mode | (model.permissions().mode() & where_readable);
                fs::set_permissions(staged, fs::Permissions::from_mode(mode))
            });
        }
    }

    pub fn commit(self) -> Outcome {
        let persist = |(staged, path): (TempPath, PathBuf)| {
            staged
                .persist(&path)
                .map_err(|failure| Failure::writing(&path, failure.error))
        };
        self.0.into_iter().try_for_each(persist)
    }
}

/// Writes a file with a temporary name, and with the owner and permissions of the one that it will replace.
pub fn stage(
    folder: &Path,
    replaced: Option<fs::Metadata>,
    pieces: &[&[u8]],
) -> io::Result<TempPath> {
    let create = |path: &Path| File::create_new(path);
    let (mut file, staged) = tempfile::Builder::new()
        .prefix(".kdasm")
        .make_in(folder, create)?
        .into_parts();
    if let Some(replaced) = replaced {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can give a file away, and only root has to.
            let _ = fchown(&file, Some(replaced.uid()), Some(replaced.gid()));
        }
        file.set_permissions(replaced.permissions())?;
    }
    write_pieces(&mut file, pieces).map(|()| staged)
}

fn write_pieces(sink: &mut dyn Write, pieces: &[&[u8]]) -> io::Result<()> {
    pieces.iter().try_for_each(|piece| sink.write_all(piece))?;
    sink.flush()
}

/// The regular file, present or not, that writing to `path` means.
fn destination(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        // An open descriptor, such as /dev/stdout, is a stream even if a file is behind it.
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return None;
        }
        match fs::read_link(&path) {
            Ok(target) => path = path.parent()?.join(target),
            Err(_) => {
                return fs::metadata(&path)
                    .ok()
                    .is_none_or(|found| found.is_file())
                    .then_some(path);
            }
        }
    }
    None
}
