//! Follows the includes of files by their text alone, reading each file once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use kdasm::Scan;

use super::Project;
use crate::console::Outcome;
use crate::files::{self, Inputs};
use crate::parallel::lock;

/// Threads can share it.
pub(super) struct IncludeGraph<'a> {
    inputs: &'a Inputs,
    /// By canonical path. `None` for a file that cannot be read.
    scans: Mutex<HashMap<PathBuf, Option<Arc<Scan>>>>,
}

/// A file with all that it includes. The paths are canonical.
#[derive(Default)]
pub(super) struct Reach {
    /// Whether any of it is AMDGPU assembly. A file that cannot be read counts, so that it is reported.
    pub is_amdgpu: bool,
    pub included: HashSet<PathBuf>,
    /// Those that lead back to the file.
    pub circle: HashSet<PathBuf>,
    /// The name of an include that is not found.
    pub missing: Option<PathBuf>,
}

impl Project {
    /// For each source, the canonical paths of itself and of all that it includes, in any branch.
    pub fn reaches(&self, sources: &[&Path]) -> Vec<HashSet<PathBuf>> {
        let graph = IncludeGraph::new(&self.inputs);
        let files_of = |source: &&Path| {
            // A mistake in `kdasm.toml` is reported when the source is assembled.
            let mut paths = self.reach(source, &graph).unwrap_or_default().included;
            paths.insert(files::canonical(source));
            paths
        };
        sources.iter().map(files_of).collect()
    }

    /// Refuses an output that is the source, or that it includes in any branch.
    pub fn require_apart(&self, source: &Path, output: &Path) -> Outcome {
        // Following the includes makes them inputs. It is not worth that for an earlier object.
        if files::is_text_file(output) && !files::is_stream(source) {
            self.reach(source, &IncludeGraph::new(&self.inputs))?;
        }
        self.inputs.require_unread(output)
    }

    pub(super) fn reach(&self, source: &Path, graph: &IncludeGraph<'_>) -> Outcome<Reach> {
        let mut include_dirs = self.command_line.include_dirs.clone();
        include_dirs.extend(self.settings(source)?.include_dirs);
        Ok(graph.reach(source, &include_dirs))
    }
}

impl<'a> IncludeGraph<'a> {
    pub fn new(inputs: &'a Inputs) -> Self {
        Self {
            inputs,
            scans: Mutex::default(),
        }
    }

    fn reach(&self, root: &Path, include_dirs: &[PathBuf]) -> Reach {
        let mut reach = self.follow(root, include_dirs);
        let root = files::canonical(root);
        if reach.included.contains(&root) {
            let leads_back =
                |path: &&PathBuf| self.follow(path, include_dirs).included.contains(&root);
            reach.circle = reach.included.iter().filter(leads_back).cloned().collect();
        }
        reach
    }

    fn follow(&self, root: &Path, include_dirs: &[PathBuf]) -> Reach {
        let mut reach = Reach::default();
        let mut waiting = vec![root.to_owned()];
        while let Some(path) = waiting.pop() {
            let Some(scan) = self.scan(&path) else {
                reach.is_amdgpu = true;
                continue;
            };
            reach.is_amdgpu |= scan.is_amdgpu;
            let folders = scan.search_path(include_dirs);
            for name in &scan.includes {
                let mut places = folders.iter().map(|folder| folder.join(name));
                let Some(found) = places.find(|place| place.is_file()) else {
                    reach.missing = Some(name.clone());
                    continue;
                };
                let is_new = reach.included.insert(files::canonical(&found));
                if is_new {
                    waiting.push(found);
                }
            }
        }
        reach
    }

    fn scan(&self, path: &Path) -> Option<Arc<Scan>> {
        let canonical = files::canonical(path);
        if let Some(scan) = lock(&self.scans).get(&canonical) {
            return scan.clone();
        }
        let source = self.inputs.source(path).ok();
        let scan = source.map(|source| Arc::new(kdasm::scan(&source)));
        lock(&self.scans).insert(canonical, scan.clone());
        scan
    }
}
