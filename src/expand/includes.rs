//! Finds the files that `.include` and `.incbin` name.

use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Operand;
use crate::diagnostic::{Mistake, codes};
use crate::source::{Loader, Source};
use crate::text::{listed, shown};

/// Asking the loader for a file takes about as long as this many statements.
const STEPS_PER_FOLDER: usize = 100;

pub(crate) struct Includes<'a> {
    loader: &'a dyn Loader,
    folders: &'a [PathBuf],
    /// By where the including file starts in the source map, and the name that it gives.
    loaded: FxHashMap<(usize, Vec<u8>), Source>,
}

impl<'a> Includes<'a> {
    pub fn new(loader: &'a dyn Loader, folders: &'a [PathBuf]) -> Self {
        Self {
            loader,
            folders,
            loaded: FxHashMap::default(),
        }
    }

    pub(super) fn load(&mut self, name: Operand<'_>) -> Result<Source, Mistake> {
        let log = name.text.log;
        let written = name.text.locate(name.at);
        let map = log.map();
        let (including, within) = map.resolve(written);
        let key = (written.start() - within.start(), name.string()?);
        if let Some(source) = self.loaded.get(&key) {
            return Ok(source.clone());
        }
        let folders = search_path(self.folders, including.path());
        log.budget.spend_steps(STEPS_PER_FOLDER * folders.len());
        let source = self.search(&folders, &key.1, name)?;
        log.budget.keep_records(1);
        self.loaded.insert(key, source.clone());
        Ok(source)
    }

    fn search(
        &self,
        folders: &[&Path],
        name: &[u8],
        operand: Operand<'_>,
    ) -> Result<Source, Mistake> {
        for folder in folders {
            match self.loader.load(&folder.join(name.to_path_lossy())) {
                Ok(source) => return Ok(source),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    let message = format!(
                        "cannot read `{}`: {}",
                        shown(name),
                        shown(error.to_string())
                    );
                    return Err(codes::UNREADABLE_FILE.at(operand.at, message));
                }
            }
        }
        let folders = listed(folders.iter().map(|folder| folder_in_words(folder)));
        Err(codes::UNREADABLE_FILE
            .at(operand.at, format!("cannot find `{}`", shown(name)))
            .help(format!(
                "kdasm looked in {folders}; add its folder with `-I`"
            )))
    }
}

/// llvm-mc's folders, and then the one that the including file is in.
pub(crate) fn search_path<'a>(include_dirs: &'a [PathBuf], including: &'a Path) -> Vec<&'a Path> {
    let working_folder = Path::new("");
    let mut folders = IndexSet::with_hasher(FxBuildHasher);
    folders.insert(working_folder);
    folders.extend(include_dirs.iter().map(PathBuf::as_path));
    folders.extend(including.parent());
    folders.into_iter().collect()
}

fn folder_in_words(folder: &Path) -> String {
    match folder.as_os_str().as_encoded_bytes() {
        [] => "the working folder".to_owned(),
        path => format!("`{}`", shown(path)),
    }
}
