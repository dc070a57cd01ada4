//! Links objects into a code object with ld.lld.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::Path;

use kdasm::printable;

use super::Toolchain;
use super::program::Program;
use super::search::{self, Search};
use crate::console::shown;
use crate::files::Temporary;

const LINKERS: &[&str] = &["ld.lld"];

/// A relocatable object, and the file that messages name for it.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub origin: &'a Path,
    pub bytes: &'a [u8],
}

pub enum LinkError {
    /// There is no linker, or it could not run.
    Failed(String),
    /// Its errors, each on one line and safe to print.
    Refused(Vec<String>),
}

impl Toolchain {
    pub fn link(&self, objects: &[Object<'_>]) -> Result<Vec<u8>, LinkError> {
        let Some(linker) = self.linker() else {
            let lack = self.search.lack_of(LINKERS, "link (-c stops before that)");
            return Err(LinkError::Failed(lack));
        };
        link_with(&linker, objects)
            .map_err(|error| LinkError::Failed(format!("{}: {error}", shown(&linker.path))))?
    }

    /// Distributions package the linker apart, and any release of it will do.
    fn linker(&self) -> Option<Program> {
        let beside_assembler = self.assembler.path.parent().map(Path::to_path_buf);
        search::newest(beside_assembler.as_slice(), LINKERS)
            .or_else(|| Search::anywhere().find(LINKERS))
    }
}

impl kdasm::Linker for Toolchain {
    fn link_object(&self, bytes: &[u8]) -> Result<Vec<u8>, String> {
        let origin = Path::new("the object");
        self.link(&[Object { origin, bytes }])
            .map_err(|error| match error {
                LinkError::Failed(cause) => cause,
                LinkError::Refused(mut errors) => errors.swap_remove(0),
            })
    }
}

fn link_with(linker: &Program, objects: &[Object<'_>]) -> io::Result<Result<Vec<u8>, LinkError>> {
    let folder = Temporary::folder()?;
    let output = folder.path().join("linked");
    let mut arguments: Vec<OsString> = vec!["-shared".into(), "-o".into(), output.clone().into()];
    let mut origins = Vec::new();
    for (number, object) in objects.iter().enumerate() {
        let path = folder.path().join(format!("{number}.o"));
        fs::write(&path, object.bytes)?;
        origins.push((shown(&path), shown(object.origin)));
        arguments.push(path.into());
    }
    let finished = linker.run(arguments, b"")?;
    if finished.status.success() {
        return fs::read(output).map(Ok);
    }
    let mut errors = errors_in(&finished.stderr);
    for error in &mut errors {
        for (temporary, origin) in &origins {
            *error = error.replace(temporary, origin);
        }
    }
    Ok(Err(LinkError::Refused(errors)))
}

/// The lines that start with `>>>` belong to the error before them.
fn errors_in(messages: &[u8]) -> Vec<String> {
    let mut errors: Vec<String> = Vec::new();
    for line in messages.split(|byte| *byte == b'\n').map(printable) {
        if let Some((_, error)) = line.split_once("error: ") {
            errors.push(error.to_owned());
        } else if let Some(detail) = line.strip_prefix(">>>")
            && let Some(error) = errors.last_mut()
        {
            *error += &format!("; {}", detail.trim());
        }
    }
    if errors.is_empty() {
        errors.push("it gave no reason".to_owned());
    }
    errors
}
