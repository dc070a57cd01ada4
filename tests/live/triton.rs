//! Against Triton and the LLVM that it carries, which is later than any release.
//!
//! `python3` must be able to import `triton`.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use kdasm::{CheckOptions, CodeObject, NoIncludes, Options, PrintOptions, Source};

use crate::occupancy::resources;
use crate::recorded::listing;
use crate::tools::{KDASM, output_of};

/// One of each kind that Triton compiles for.
const TRITON_PROCESSORS: &str =
    "gfx908 gfx90a gfx942 gfx950 gfx1100 gfx1151 gfx1170 gfx1200 gfx1250 gfx1250-strict";

const NEW_PROCESSORS: &str = "gfx1154 gfx1170 gfx1171 gfx1172 gfx1250 gfx1250-strict gfx1251 gfx1310 \
                              gfx11-7-generic gfx12-5-generic gfx13-generic";
const OLDER_PROCESSORS: &str =
    "gfx600 gfx700 gfx803 gfx906 gfx908 gfx90a gfx950 gfx1010 gfx1030 gfx1100 gfx1200";

fn python(folder: &Path, script: &str, arguments: &str) {
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/live/triton");
    let output = Command::new("python3")
        .arg(scripts.join(script))
        .arg(folder)
        .args(arguments.split_whitespace())
        .env("TRITON_CACHE_DIR", folder.join("cache"))
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{script}: {errors}");
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = paths.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension() == Some(extension.as_ref()));
    assert!(!paths.is_empty());
    paths.sort();
    paths
}

fn all_processors() -> impl Iterator<Item = &'static str> {
    let older = OLDER_PROCESSORS.split_whitespace();
    older.chain(NEW_PROCESSORS.split_whitespace())
}

fn elf_flags(object: &[u8]) -> &[u8] {
    &object[48..52]
}

/// Holds a compiler's text to its own comments, and to the object that was made of it.
fn compare(text_path: &Path, binary: &[u8]) {
    let (name, text) = (text_path.display(), fs::read_to_string(text_path).unwrap());
    let comments = text
        .lines()
        .filter_map(|line| line.strip_prefix("; Occupancy: "));
    let theirs: Vec<u32> = comments.map(|figure| figure.parse().unwrap()).collect();
    let (source, options) = (Source::new(text_path, text), Options::default());
    let (of_source, diagnostics) = kdasm::inspect(&source, &options, &NoIncludes).unwrap();
    assert_eq!(diagnostics.worst(), None, "{diagnostics}");
    let object = CodeObject::parse(binary).unwrap();
    let ours = resources(&object);
    assert_eq!(resources(&of_source), ours, "{name}");
    let occupancies: Vec<u32> = ours.iter().map(|used| used.occupancy).collect();
    assert_eq!(occupancies, theirs, "{name}");

    let printed = Source::new("k.s", object.to_asm(&PrintOptions::default()));
    let again = kdasm::assemble(&printed, &options, &NoIncludes).unwrap();
    assert_eq!(elf_flags(&again.to_elf()), elf_flags(binary), "{name}");
}

#[test]
fn source_and_code_object_agree_with_each_other_and_with_triton() {
    let folder = tempfile::tempdir().unwrap();
    python(folder.path(), "kernels.py", TRITON_PROCESSORS);
    for path in files(folder.path(), "amdgcn") {
        let binary = fs::read(path.with_extension("hsaco")).unwrap();
        compare(&path, &binary);
        let (source, check) = (
            Source::new(&path, fs::read(&path).unwrap()),
            CheckOptions::default(),
        );
        let found = kdasm::check(&source, &Options::default(), &NoIncludes, &check);
        assert_eq!(found.worst(), None, "{found}");
        let found = kdasm::check_object(&CodeObject::parse(&binary).unwrap(), &check);
        assert_eq!(found.worst(), None, "{}: {found}", path.display());
    }
}

#[test]
fn build_fills_in_the_prefetch_size() {
    let folder = tempfile::tempdir().unwrap();
    python(folder.path(), "kernels.py", "gfx1100");
    let fields = |bytes: &[u8]| {
        let object = CodeObject::parse(bytes).unwrap();
        object.kernels()[0].launch().get("inst_pref_size").unwrap()
    };
    let ours = output_of(folder.path(), KDASM, "build -c add-gfx1100.amdgcn -o -");
    let theirs = fs::read(folder.path().join("add-gfx1100.hsaco")).unwrap();
    assert_eq!(fields(&ours), fields(&theirs));
    assert_ne!(fields(&ours), 0);
}

/// Kernels whose LDS lies just past each block's end, and kernels with many registers.
fn demanding_kernels() -> String {
    let mut text = String::new();
    let mut kernel = |name: String, lds: u32, items: u32, registers: &str| {
        writeln!(
            text,
            r#"define amdgpu_kernel void @{name}() "amdgpu-lds-size"="{lds}" "amdgpu-flat-work-group-size"="{items},{items}" {{
                 call void asm sideeffect "", "{registers}"()
                 ret void
               }}"#
        )
        .unwrap();
    };
    for lds in (1..32_768).step_by(256) {
        kernel(format!("lds{lds}"), lds, 64, "");
    }
    for count in (10..90).step_by(7) {
        kernel(format!("s{count}"), 0, 64, &format!("~{{s{count}}}"));
        kernel(format!("v{count}"), 0, 256, &format!("~{{v{}}}", 2 * count));
    }
    text
}

#[test]
fn occupancy_is_that_of_the_newest_llvm() {
    let folder = tempfile::tempdir().unwrap();
    // On gfx6, the assembler reserves SGPRs for flat scratch that the compiler does not count.
    for processor in all_processors().filter(|name| *name != "gfx600") {
        let path = folder.path().join(format!("k@{processor}.ll"));
        fs::write(path, demanding_kernels()).unwrap();
    }
    python(folder.path(), "backend.py", "");
    for path in files(folder.path(), "amdgcn") {
        fs::copy(&path, path.with_extension("s")).unwrap();
        fs::remove_file(path.with_extension("ll")).unwrap();
    }
    python(folder.path(), "backend.py", "");
    for path in files(folder.path(), "amdgcn") {
        compare(&path, &fs::read(path.with_extension("o")).unwrap());
    }
}

/// A descriptor with each directive in turn, then the functions and `.amdgpu_info`.
fn probes(processor: &str) -> Vec<String> {
    let has_accum_offset = ["gfx90a", "gfx950"].contains(&processor);
    let descriptor = |line: String| {
        let offset = if has_accum_offset {
            ".amdhsa_accum_offset 4"
        } else {
            ""
        };
        format!(
            "k:\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 70\n.amdhsa_next_free_sgpr 30\n\
             {offset}\n{line}\n.end_amdhsa_kernel\n"
        )
    };
    let reference = include_str!("../../docs/reference/descriptor.md");
    let mut names: Vec<&str> = reference
        .lines()
        .filter_map(|line| line.strip_prefix("| `.amdhsa_")?.split('`').next())
        .collect();
    names.dedup();
    assert!(names.len() > 40);
    let lines = names.iter().map(|name| format!(".amdhsa_{name} 1"));
    let counts = [16, 17, 32, 33].map(|count| format!(".amdhsa_user_sgpr_count {count}"));
    let mut texts: Vec<String> = lines.chain(counts).map(descriptor).collect();
    texts.push(include_str!("../inputs/newest/expressions.s").to_owned());
    texts.push(include_str!("../inputs/newest/records.s").to_owned());
    texts
}

#[test]
fn the_same_objects_and_refusals_as_the_newest_llvm() {
    let folder = tempfile::tempdir().unwrap();
    for processor in all_processors() {
        for (index, text) in probes(processor).iter().enumerate() {
            fs::write(folder.path().join(format!("{index}@{processor}.s")), text).unwrap();
        }
    }
    python(folder.path(), "backend.py", "");
    for path in files(folder.path(), "s") {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let mut options = Options::default();
        options.mcpu = stem.split('@').nth(1).map(str::to_owned);
        options.llvm = Some("24".parse().unwrap());
        let text = fs::read_to_string(&path).unwrap();
        let ours = kdasm::assemble(&Source::new("k.s", text.clone()), &options, &NoIncludes);
        let ours = ours.ok().map(|assembly| listing(&assembly.to_elf()));
        let theirs = fs::read(path.with_extension("o")).ok();
        assert_eq!(ours, theirs.map(|bytes| listing(&bytes)), "{stem}: {text}");
    }
}
