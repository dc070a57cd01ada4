//! The library's layers, which Cargo cannot enforce within one crate.

use std::fs;
use std::path::{Path, PathBuf};

/// A module imports only from its own row and the rows above it.
const LAYERS: &[&[&str]] = &[
    &["limits", "text", "source", "diagnostic", "edit"],
    &["spec", "target"],
    &["syntax", "metadata"],
    &["expand", "model", "respell"],
    &["binary", "bundle", "flow"],
    &["assemble", "disassemble", "print", "format"],
    &[
        "lint", "migrate", "lower", "patch", "explain", "query", "diff", "json",
    ],
    &[
        "analysis",
        "build",
        "config",
        "lift",
        "preprocessor",
        "scan",
    ],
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

/// The module that a path is in, counted from the path's start.
fn first_module(path: &Path) -> &str {
    let first = Path::new(path.iter().next().unwrap());
    first.file_stem().unwrap().to_str().unwrap()
}

/// What `code` names right after `prefix`, such as `crate::`.
fn imports<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        let end_of_paths = match rest.strip_prefix('{') {
            Some(_) => rest.find(';'),
            None => rest.find(|c: char| !c.is_alphanumeric() && c != '_'),
        };
        let paths = rest[..end_of_paths.unwrap_or(rest.len())].split(',');
        names.extend(paths.map(|path| path.trim_matches([' ', '{', '}'])));
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn no_module_imports_from_a_later_layer() {
    for (path, code) in library() {
        let module = first_module(&path);
        let own = layer(module).unwrap_or_else(|| panic!("`{module}` is in no layer"));
        for imported in imports(&code, "crate::") {
            let is_allowed = layer(imported).is_some_and(|layer| layer <= own);
            assert!(is_allowed, "{} imports `crate::{imported}`", path.display());
        }
    }
}

/// The modules of `assemble`, in the order of the table that opens it.
fn assembler_modules() -> Vec<&'static str> {
    let lines = include_str!("../../src/assemble/mod.rs").lines();
    let first_cells = lines.filter_map(|line| line.strip_prefix("//! |")?.split('|').next());
    first_cells
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .collect()
}

/// Each imports only from those before it, which leaves no room for a circle.
#[test]
fn the_modules_of_the_assembler_import_in_no_circle() {
    let order = assembler_modules();
    let mut imports_seen = 0;
    for (path, code) in library() {
        let Ok(within) = path.strip_prefix("assemble") else {
            continue;
        };
        let module = first_module(within);
        if module == "mod" {
            continue;
        }
        let place = order.iter().position(|known| *known == module);
        let place = place.unwrap_or_else(|| panic!("`{module}` is not in the table"));
        let depth = within.iter().filter(|part| *part != "mod.rs").count();
        for prefix in ["crate::assemble::", &"super::".repeat(depth)] {
            for imported in imports(&code, prefix) {
                let is_allowed = order[..=place].contains(&imported);
                assert!(
                    is_allowed,
                    "{} imports `{prefix}{imported}`",
                    path.display()
                );
                imports_seen += 1;
            }
        }
    }
    assert!(imports_seen > order.len());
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
