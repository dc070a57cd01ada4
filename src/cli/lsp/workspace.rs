//! The open documents, and the analysis of the sources that they belong to.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use kdasm::{Analysis, Diagnostics, Rewrite, Severity, Source, config};
use lsp_types::Url;

use crate::console::{Console, Failure, Outcome};
use crate::options::SourceOptions;
use crate::project::{Project, Role, Unit};
use crate::{files, parallel};

pub struct Workspace {
    options: SourceOptions,
    folders: Vec<PathBuf>,
    /// By [`files::located`] path, as `roots` is, so that a link has the options of its own folder.
    documents: IndexMap<PathBuf, Document>,
    roots: IndexMap<PathBuf, Outcome<Analysed>>,
    has_changed: bool,
}

pub struct Document {
    pub uri: Url,
    pub version: i32,
    pub source: Source,
    /// The source that it is analysed as part of, which may be itself.
    /// The folder is searched for one only while this is `None`.
    root: Option<PathBuf>,
}

pub struct Analysed {
    /// That of the first combination.
    pub analysis: Analysis,
    /// Those of every combination.
    pub diagnostics: Diagnostics,
    pub combination_count: usize,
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
        self.search_again();
    }

    /// For when files on disk may have changed.
    pub fn forget_all(&mut self) {
        self.roots.clear();
        self.search_again();
        self.has_changed = true;
    }

    fn search_again(&mut self) {
        for document in self.documents.values_mut() {
            document.root = None;
        }
    }

    fn forget_users_of(&mut self, path: &Path) {
        self.roots.retain(|root, analysed| {
            root != path && analysed.as_ref().is_ok_and(|it| !it.has_read(path))
        });
        self.has_changed = true;
    }

    /// Analyses what is out of date. Returns whether anything has changed since the last call.
    pub fn refresh(&mut self) -> bool {
        if !std::mem::take(&mut self.has_changed) {
            return false;
        }
        let mut open: Vec<PathBuf> = self.documents.keys().cloned().collect();
        open.retain(|path| self.documents[path].is_assembly());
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
        let chosen = self.documents[path].root.clone();
        let mut known: Vec<PathBuf> = chosen.iter().chain(self.roots.keys()).cloned().collect();
        known.sort_by_key(|root| !self.documents.contains_key(root));
        if let Some(root) = self.first_to_include(path, known) {
            return root;
        }
        let stands_alone = self
            .analyse(path)
            .as_ref()
            .is_ok_and(Analysed::stands_alone);
        if stands_alone || chosen.is_some() {
            return path.to_owned();
        }
        let in_folder = self.includers_of(path).unwrap_or_default();
        let found = self.first_to_include(path, in_folder);
        found.unwrap_or_else(|| path.to_owned())
    }

    fn first_to_include(&mut self, path: &Path, roots: Vec<PathBuf>) -> Option<PathBuf> {
        let mut others = roots.into_iter().filter(|root| root != path);
        others.find(|root| {
            self.analyse(root)
                .as_ref()
                .is_ok_and(|it| it.has_read(path))
        })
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
        let wanted = files::canonical(path);
        let leading_there = std::iter::zip(&sources, project.reaches(&sources))
            .filter(|(_, reach)| reach.contains(&wanted))
            .map(|(source, _)| files::located(source));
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
        let rules = project.rules_for(root)?;
        let analyse = |unit: Unit| {
            let includes = project.inputs.includes_of(&unit.source);
            let analysis = kdasm::analyze(&unit.source, &unit.options, &includes, &rules);
            (unit.label, analysis)
        };
        let mut runs = parallel::map(self.units_of(&project, root)?, analyse);
        let read = project.inputs.paths();
        let combination_count = runs.len();
        let mut found: Vec<(String, Diagnostics)> = runs
            .iter_mut()
            .map(|(label, analysis)| (label.clone(), std::mem::take(&mut analysis.diagnostics)))
            .collect();
        let (_, analysis) = runs.swap_remove(0);
        // An editor gives the same server all of its assembly, whatever the processor.
        if analysis.kernels.is_empty() && !project.is_source(root)? {
            found.clear();
        }
        Ok(Analysed {
            analysis,
            diagnostics: Diagnostics::merge(found),
            combination_count,
            files: read.iter().map(|path| files::canonical(path)).collect(),
        })
    }

    /// What `check --fix` would make of a source and its includes.
    pub fn fixed(&self, root: &Path) -> Outcome<Vec<Rewrite>> {
        let project = self.project()?;
        let units = self.units_of(&project, root)?;
        let options: Vec<_> = units.iter().map(|unit| unit.options.clone()).collect();
        let source = &units[0].source;
        let includes = project.inputs.includes_of(source);
        let rules = project.rules_for(root)?;
        Ok(kdasm::fix_for_all(source, &options, &includes, &rules))
    }

    fn units_of(&self, project: &Project, root: &Path) -> Outcome<Vec<Unit>> {
        match self.documents.get(root) {
            Some(document) => project.units_of(root, &document.source),
            None => project.units_of(root, &project.inputs.source(root)?),
        }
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

    /// The buffer of a file, under any of its names.
    pub fn document_at(&self, path: &Path) -> Option<&Document> {
        let is_same = |open: &&Document| open.is_at(path);
        let by_name = self.documents.get(&files::located(path));
        by_name.or_else(|| self.documents().find(is_same))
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
        let mut included = analysed.analysis.includes.iter().map(|it| &it.file);
        let as_included = included.find(|file| document.is_at(file.path()));
        Some((analysed, as_included.unwrap_or(&document.source)))
    }

    /// As the editor spells it, if the file is open.
    pub fn uri_of(&self, path: &Path) -> Option<Url> {
        match self.document_at(path) {
            Some(document) => Some(document.uri.clone()),
            None => Url::from_file_path(files::located(path)).ok(),
        }
    }
}

impl Document {
    pub fn is_assembly(&self) -> bool {
        !self.source.path().ends_with(config::FILE_NAME)
    }

    fn is_at(&self, path: &Path) -> bool {
        files::canonical(path) == files::canonical(self.source.path())
    }
}

impl Analysed {
    fn has_read(&self, path: &Path) -> bool {
        self.files.contains(&files::canonical(path))
    }

    fn stands_alone(&self) -> bool {
        !self.analysis.kernels.is_empty() && self.diagnostics.worst() < Some(Severity::Error)
    }
}

/// A buffer that is no file counts as one in the working folder.
fn path_of(uri: &Url) -> PathBuf {
    let path = uri.to_file_path();
    files::located(&path.unwrap_or_else(|()| uri.as_str().replace('/', "%").into()))
}
