//! Where LLVM's programs are looked for.

use std::cmp::Reverse;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use super::program::Program;
use crate::console::shown;

const VARIABLE: &str = "KDASM_TOOLCHAIN";
const USUAL_ROCM: &str = "/opt/rocm";

pub struct Search {
    /// The folder that the user has named, and how. No other is tried then.
    chosen: Option<(PathBuf, &'static str)>,
}

impl Search {
    pub fn new(option: Option<PathBuf>) -> Self {
        let by_option = option.map(|folder| (folder, "--toolchain"));
        let by_variable = || Some((variable(VARIABLE)?, VARIABLE));
        Self {
            chosen: by_option.or_else(by_variable),
        }
    }

    /// The same, as if no folder had been named.
    pub fn anywhere() -> Self {
        Self { chosen: None }
    }

    pub fn is_chosen(&self) -> bool {
        self.chosen.is_some()
    }

    /// The newest program with one of these names, in the first place that has any.
    pub fn find(&self, names: &[&'static str]) -> Option<Program> {
        if let Some((folder, _)) = &self.chosen {
            return newest(&[folder.clone(), folder.join("bin")], names);
        }
        let in_rocm = |folder: PathBuf| newest(&[folder], names);
        let on_path = || {
            let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH")?).collect();
            newest(&folders, names)
        };
        rocm_folders()
            .into_iter()
            .find_map(in_rocm)
            .or_else(on_path)
    }

    /// The message for when [`find`](Self::find) gives nothing.
    pub fn lack_of(&self, names: &[&str], purpose: &str) -> String {
        let need = format!("kdasm needs {} to {purpose}", names.join(" or "));
        if let Some((folder, how)) = &self.chosen {
            return format!(
                "{need}, and there is none in {}, which {how} names; \
                 give --toolchain the folder of LLVM's programs",
                shown(folder)
            );
        }
        let folders: Vec<String> = rocm_folders().iter().map(|folder| shown(folder)).collect();
        format!(
            "{need}, and there is none in {} or on PATH; install LLVM, \
             or name the folder of its programs with --toolchain or {VARIABLE}",
            folders.join(", ")
        )
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name)?;
    (!value.is_empty()).then(|| value.into())
}

fn rocm_folders() -> Vec<PathBuf> {
    let roots = variable("ROCM_PATH").into_iter().chain([USUAL_ROCM.into()]);
    let mut folders: Vec<PathBuf> = Vec::new();
    for root in roots {
        for folder in [root.join("llvm/bin"), root.join("lib/llvm/bin")] {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
    }
    folders
}

/// A file whose name is that of a program, such as `llvm-mc` or `llvm-mc-22`.
struct Candidate {
    name: &'static str,
    path: PathBuf,
    version: Option<u32>,
}

pub fn newest(folders: &[PathBuf], names: &[&'static str]) -> Option<Program> {
    let mut candidates: Vec<Candidate> = folders
        .iter()
        .flat_map(|folder| candidates_in(folder, names))
        .collect();
    candidates.sort_by_key(|candidate| names.iter().position(|name| *name == candidate.name));
    let mut programs: Vec<Program> = candidates
        .into_iter()
        .map(|found| Program::new(found.name, found.path, found.version))
        .collect();
    if programs.len() > 1 {
        programs.sort_by_key(|program| Reverse(program.version().ok()));
    }
    programs.into_iter().next()
}

fn candidates_in(folder: &Path, names: &[&'static str]) -> Vec<Candidate> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut candidates: Vec<Candidate> = files
        .filter_map(|file| candidate(file.path(), names))
        .collect();
    candidates.sort_by(|a, b| a.path.cmp(&b.path));
    candidates
}

fn candidate(path: PathBuf, names: &[&'static str]) -> Option<Candidate> {
    let file_name = path.file_name()?.to_str()?;
    let file_name = file_name.strip_suffix(env::consts::EXE_SUFFIX)?;
    let name = names.iter().find(|name| file_name.starts_with(**name))?;
    let version = match &file_name[name.len()..] {
        "" => version_of_installation(&path),
        suffix => Some(suffix.strip_prefix('-')?.parse().ok()?),
    };
    path.is_file().then_some(Candidate {
        name,
        path,
        version,
    })
}

/// Distributions keep each release in a folder such as `llvm-22/bin`, which saves asking.
fn version_of_installation(program: &Path) -> Option<u32> {
    let real = fs::canonicalize(program).ok()?;
    let installation = real.parent()?.parent()?.file_name()?.to_str()?;
    installation.strip_prefix("llvm-")?.parse().ok()
}
