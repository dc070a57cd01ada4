//! Each row of `grammar/spellings.toml`, against a release on either side of its change.

use std::fs;

use crate::tools::{KDASM, output_of};

/// The releases that `.ci/run` installs.
const INSTALLED: [u32; 8] = [5, 9, 13, 14, 15, 16, 19, 22];

fn processor_for(condition: &str) -> &'static str {
    match condition {
        "gfx6-7" => "gfx700",
        "gfx8" => "gfx803",
        "gfx10" => "gfx1010",
        _ => "gfx900",
    }
}

fn encoding(release: u32, processor: &str, text: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.s"), text).unwrap();
    let output = std::process::Command::new(format!("llvm-mc-{release}"))
        .args([
            "-triple=amdgcn--",
            &format!("-mcpu={processor}"),
            "-show-encoding",
        ])
        .arg(folder.path().join("k.s"))
        .output()
        .unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    Some(listing.split_once("encoding: ")?.1.trim().to_owned())
}

#[test]
fn each_example_keeps_its_encoding() {
    let spec: toml::Table = include_str!("../../grammar/spellings.toml")
        .parse()
        .unwrap();
    for row in spec["spellings"].as_array().unwrap() {
        let text = |key: &str| Some(row.get(key)?.as_str().unwrap());
        let (example, processor) = (text("example").unwrap(), processor_for(text("on").unwrap()));
        let until: u32 = text("until").unwrap().parse().unwrap();
        let (before, after) =
            INSTALLED.split_at(INSTALLED.partition_point(|release| *release <= until));
        let old = before[before.len() - 1];
        let wanted = encoding(old, processor, example);
        assert!(wanted.is_some(), "LLVM {old} refuses `{example}`");
        let unchanged = encoding(after[0], processor, example);
        assert_ne!(unchanged, wanted, "{example}");
        assert_eq!(
            unchanged.is_none(),
            text("later") == Some("refuse"),
            "{example}"
        );

        if ["renamed", "new", "ignores", "implies", "sign_extends"]
            .iter()
            .all(|key| row.get(key).is_none())
        {
            continue;
        }
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("k.s"), example).unwrap();
        let line = format!("asm k.s --emit flat -mcpu={processor} --llvm {old}");
        let flat = String::from_utf8(output_of(folder.path(), KDASM, &line)).unwrap();
        let rewritten = encoding(22, processor, &flat);
        assert!(rewritten.is_some(), "LLVM 22 refuses {flat}");
        assert_eq!(rewritten == wanted, row.get("exact").is_none(), "{flat}");
    }
}
