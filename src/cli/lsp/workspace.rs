//! The open documents, and the analysis of the sources that they belong to.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use kdasm::{Analysis, CheckOptions, Diagnostics, Severity, Source, config};
use lsp_types::Url;

use crate::console::{Console, Failure, Outcome};
use crate::options::SourceOptions;
use crate::project::{Project, Role, Unit};
use crate::{files, parallel};

pub struct Workspace {
    options: SourceOptions,
    folders: Vec<PathBuf>,
    /// By canonical path, as `roots` is.
    documents: IndexMap<PathBuf, Document>,
    roots: IndexMap<PathBuf, Outcome<Analysed>>,
    has_changed: bool,
}

pub struct Document {
    pub uri: Url,
    pub version: i32,
    pub source: Source,
    /// The source that it is analysed as part of, which may be itself. It is chosen once.
    root: Option<PathBuf>,
}

pub struct Analysed {
    /// That of the first combination.
    pub analysis: Analysis,
    /// Those of every combination.
    pub diagnostics: Diagnostics,
    /// The canonical path of each file that was read for it.
    files: Vec<PathBuf>,
}

impl Workspace {
    pub fn new(options: SourceOptions, folders: Vec<PathBuf>) -> Self {
        Self {
            options,
            folders: folders
                .iter()
                .map(|folder| files::canonical(folder))
                .collect(),
            documents: IndexMap::new(),
            roots: IndexMap::new(),
            has_changed: false,
        }
    }

    pub fn set_text(&mut self, uri: Url, version: i32, text: String) {
        let path = path_of(&uri);
        self.forget_users_of(&path);
        let root = self.documents.get(&path).and_then(|old| old.root.clone());
        let source = Source::new(&path, text);
        self.documents.insert(
            path,
            Document {
                uri,
                version,
                source,
                root,
            },
        );
    }

    pub fn close(&mut self, uri: &Url) {
        let path = path_of(uri);
        self.forget_users_of(&path);
        self.documents.shift_remove(&path);
    }

    /// For when files on disk may have changed.
    pub fn forget_all(&mut self) {
        self.roots.clear();
        self.has_changed = true;
    }

    fn forget_users_of(&mut self, path: &Path) {
        let is_unaffected = |root: &PathBuf, analysed: &mut Outcome<Analysed>| {
            root != path
                && analysed
                    .as_ref()
                    .is_ok_and(|analysed| !analysed.has_read(path))
        };
        self.roots.retain(is_unaffected);
        self.has_changed = true;
    }

    /// Analyses what is out of date. Returns whether anything has changed since the last call.
    pub fn refresh(&mut self) -> bool {
        if !std::mem::take(&mut self.has_changed) {
            return false;
        }
        let is_assembly = |path: &&PathBuf| !path.ends_with(config::FILE_NAME);
        let open: Vec<PathBuf> = self.documents.keys().filter(is_assembly).cloned().collect();
        for path in &open {
            let root = self.documents[path].root.clone();
            self.analyse(root.as_ref().unwrap_or(path));
        }
        let mut wanted = Vec::new();
        for path in open {
            let root = self.choose_root(&path);
            self.analyse(&root);
            self.documents[&path].root = Some(root.clone());
            wanted.push(root);
        }
        self.roots.retain(|root, _| wanted.contains(root));
        true
    }

    /// A file that is only meant to be included would be full of errors alone.
    fn choose_root(&mut self, path: &Path) -> PathBuf {
        let includes_it = |root: &PathBuf, analysed: &Outcome<Analysed>| {
            root != path
                && analysed
                    .as_ref()
                    .is_ok_and(|analysed| analysed.has_read(path))
        };
        let chosen = self.documents[path].root.clone();
        if let Some(root) = chosen.clone().filter(|root| root != path)
            && includes_it(&root, self.analyse(&root))
        {
            return root;
        }
        let mut roots = self.roots.iter();
        if let Some((root, _)) = roots.find(|(root, analysed)| includes_it(root, analysed)) {
            return root.clone();
        }
        if chosen.is_some()
            || self
                .analyse(path)
                .as_ref()
                .is_ok_and(Analysed::stands_alone)
        {
            return path.to_owned();
        }
        let includers = self.includers_of(path).unwrap_or_default();
        let mut includers = includers.into_iter();
        let found = includers.find(|root| includes_it(root, self.analyse(root)));
        found.unwrap_or_else(|| path.to_owned())
    }

    /// The first few sources of the editor's folder whose text leads to `path`.
    fn includers_of(&self, path: &Path) -> Outcome<Vec<PathBuf>> {
        const MOST_TRIED: usize = 8;
        let around = self.folders.iter().find(|folder| path.starts_with(folder));
        let Some(folder) = around.map(PathBuf::as_path).or(path.parent()) else {
            return Ok(Vec::new());
        };
        let project = self.project()?;
        let mut files = project.discover(&[folder.to_owned()], &mut Console::new())?;
        files.retain(|file| file.role == Role::Source);
        let sources: Vec<&Path> = files.iter().map(|file| file.path.as_path()).collect();
        let leading_there = std::iter::zip(&sources, project.reaches(&sources))
            .filter(|(_, reach)| reach.contains(path))
            .map(|(source, _)| files::canonical(source));
        Ok(leading_there.take(MOST_TRIED).collect())
    }

    fn analyse(&mut self, root: &Path) -> &Outcome<Analysed> {
        if !self.roots.contains_key(root) {
            self.roots.insert(root.to_owned(), self.analysis_of(root));
        }
        &self.roots[root]
    }

    fn analysis_of(&self, root: &Path) -> Outcome<Analysed> {
        let project = self.project()?;
        let source = match self.documents.get(root) {
            Some(document) => document.source.clone(),
            None => project.inputs.source(root)?,
        };
        let mut rules = CheckOptions::default();
        rules.allow = project.settings(root)?.allow;
        let analyse = |unit: Unit| {
            let includes = project.inputs.includes_of(&unit.source);
            let analysis = kdasm::analyze(&unit.source, &unit.options, &includes, &rules);
            (unit.label, analysis)
        };
        let mut runs = parallel::map(project.units_of(root, &source)?, analyse);
        let found = runs
            .iter_mut()
            .map(|(label, analysis)| (label.clone(), std::mem::take(&mut analysis.diagnostics)));
        let read = project.inputs.paths();
        Ok(Analysed {
            diagnostics: Diagnostics::merge(found.collect()),
            analysis: runs.swap_remove(0).1,
            files: read.iter().map(|path| files::canonical(path)).collect(),
        })
    }

    /// A new one, so that it sees the files as they are now.
    pub fn project(&self) -> Outcome<Project> {
        let project = Project::new(&self.options)?;
        for document in self.documents.values() {
            project.inputs.keep_unsaved(&document.source);
        }
        Ok(project)
    }

    pub fn document(&self, uri: &Url) -> Option<&Document> {
        self.documents.get(&path_of(uri))
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.documents.values()
    }

    pub fn roots(&self) -> impl Iterator<Item = (&Path, Result<&Analysed, &Failure>)> {
        let roots = self.roots.iter();
        roots.map(|(root, analysed)| (root.as_path(), analysed.as_ref()))
    }

    /// The analysis that a document is part of, and the document under the path that it has there.
    pub fn analysed(&self, uri: &Url) -> Option<(&Analysed, &Source)> {
        let document = self.document(uri)?;
        let analysed = self.roots.get(document.root.as_ref()?)?.as_ref().ok()?;
        let mut included = analysed
            .analysis
            .includes
            .iter()
            .map(|include| &include.file);
        let as_included =
            included.find(|file| files::canonical(file.path()) == document.source.path());
        Some((analysed, as_included.unwrap_or(&document.source)))
    }

    /// As the editor spells it, if the file is open.
    pub fn uri_of(&self, path: &Path) -> Option<Url> {
        let path = files::canonical(path);
        match self.documents.get(&path) {
            Some(document) => Some(document.uri.clone()),
            None => Url::from_file_path(path).ok(),
        }
    }
}

impl Analysed {
    fn has_read(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file == path)
    }

    fn stands_alone(&self) -> bool {
        !self.analysis.kernels.is_empty() && self.diagnostics.worst() < Some(Severity::Error)
    }
}

/// A buffer that is no file counts as one in the working folder.
fn path_of(uri: &Url) -> PathBuf {
    let path = uri.to_file_path();
    files::canonical(&path.unwrap_or_else(|()| uri.as_str().replace('/', "%").into()))
}
