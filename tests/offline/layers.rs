//! The library's layers, which Cargo cannot enforce within one crate.

use std::fs;
use std::path::{Path, PathBuf};

/// A module imports only from its own row and the rows above it.
const LAYERS: &[&[&str]] = &[
    &["limits", "text", "source", "diagnostic", "edit"],
    &["spec", "target"],
    &["syntax", "metadata"],
    &["expand", "model", "respell"],
    &["binary", "bundle"],
    &["assemble", "print", "format"],
    &[
        "lint", "migrate", "lower", "patch", "explain", "query", "json",
    ],
    &["analysis", "build", "config", "preprocessor", "scan"],
];

/// The crate roots, and the generator of the reference pages, which is a test.
const OUTSIDE: &[&str] = &["lib.rs", "cli", "explain/reference.rs"];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&module))
}

/// Each file of the library by its path under `src`, with its code less comments and unit tests.
fn library() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut files, mut waiting) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(path) = waiting.pop() {
        if OUTSIDE.iter().any(|outside| path == Path::new(outside)) {
            continue;
        }
        if let Ok(entries) = fs::read_dir(root.join(&path)) {
            waiting.extend(entries.map(|entry| path.join(entry.unwrap().file_name())));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(root.join(&path)).unwrap();
            let code = text.lines().take_while(|line| *line != "mod tests {");
            files.push((
                path,
                code.filter(|line| !line.trim_start().starts_with("//"))
                    .collect(),
            ));
        }
    }
    assert!(files.len() > LAYERS.len());
    files
}

#[test]
fn no_module_imports_from_a_later_layer() {
    for (path, code) in library() {
        let module = Path::new(path.iter().next().unwrap())
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap();
        let own = layer(module).unwrap_or_else(|| panic!("`{module}` is in no layer"));
        for rest in code.split("crate::").skip(1) {
            let paths = match rest.strip_prefix('{') {
                Some(group) => group.split(';').next().unwrap(),
                None => rest
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
                    .unwrap(),
            };
            for imported in paths
                .split(',')
                .map(|path| path.trim_matches([' ', '}']))
                .filter(|path| !path.is_empty())
            {
                let is_allowed = layer(imported).is_some_and(|layer| layer <= own);
                assert!(is_allowed, "{} imports `crate::{imported}`", path.display());
            }
        }
    }
}

#[test]
fn the_library_does_no_input_or_output() {
    for (path, code) in library() {
        for banned in [
            "std::fs",
            "std::env",
            "std::process",
            "print!",
            "println!",
            "dbg!",
        ] {
            assert!(!code.contains(banned), "{} uses `{banned}`", path.display());
        }
    }
}
