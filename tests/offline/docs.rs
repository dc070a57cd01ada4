//! The docs lead where they say, and their examples are what the command gives.

use std::fs;
use std::path::{Path, PathBuf};

use crate::command::Folder;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let root = Path::new(ROOT);
    let mut pages = vec![root.join("README.md")];
    for folder in ["docs", "docs/reference"] {
        let entries = fs::read_dir(root.join(folder)).unwrap();
        pages.extend(entries.map(|entry| entry.unwrap().path()));
    }
    pages.retain(|path| path.is_file());
    pages
}

/// As GitHub makes them of the headings.
fn anchors(page: &str) -> Vec<String> {
    let is_kept = |character: &char| character.is_alphanumeric() || " -_".contains(*character);
    let anchor = |heading: &str| {
        let words: String = heading.chars().filter(is_kept).collect();
        words.trim().to_lowercase().replace(' ', "-")
    };
    page.lines()
        .filter(|line| line.starts_with('#'))
        .map(anchor)
        .collect()
}

/// The fenced blocks of one language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = read(page);
    let pieces = text.split("```").skip(1).step_by(2);
    let blocks = pieces.filter_map(|piece| piece.strip_prefix(language)?.strip_prefix('\n'));
    let blocks: Vec<String> = blocks.map(str::to_owned).collect();
    assert!(!blocks.is_empty(), "{page} has no {language} block");
    blocks
}

fn examples() -> Folder {
    let names = ["examples/add.s", "tests/inputs/preloading.s"];
    Folder::with_texts(&names.map(|name| (name, read(name))))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut count = 0;
    for page in pages() {
        for rest in read(&page).split("](").skip(1) {
            let (link, _) = rest.split_once(')').unwrap();
            if link.starts_with("https://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            let is_there = match anchor {
                "" => target.exists(),
                _ => anchors(&read(target)).iter().any(|known| known == anchor),
            };
            assert!(is_there, "{} links to {link}", page.display());
            count += 1;
        }
    }
    assert!(count > pages().len());
}

#[test]
fn the_tables_of_the_examples_are_current() {
    for (page, line) in [
        ("README.md", "asm examples/add.s"),
        ("docs/assemble.md", "asm examples/add.s"),
        ("docs/show.md", "show tests/inputs/preloading.s"),
    ] {
        let run = format!("{line}\n{}", examples().run(line).exits(0));
        assert!(blocks(page, "console")[0].contains(&run), "{page}: {run}");
    }
}

#[test]
fn the_example_is_ported_as_shown() {
    let both = read("examples/add.s")
        + &examples()
            .run("migrate examples/add.s --no-build -o -")
            .exits(0);
    for block in blocks("docs/migrate.md", "asm") {
        assert!(both.contains(&block), "{block}");
    }
}

#[test]
fn the_formatter_keeps_its_examples() {
    for block in blocks("docs/format.md", "asm") {
        assert_eq!(
            Folder::with(&[]).pipe(block.as_bytes(), "fmt -").exits(0),
            block
        );
    }
}
