//! `.S` files, with a stand-in for clang that answers with recorded text.

use crate::command::Folder;

const WRITTEN: &str = "#include \"sizes.h\"
#if WIDE
  v_mov_b32 v40, 0
#else
  v_mov_b32   v9,   0
#endif
.rodata
.amdhsa_kernel k // kdasm-allow: missing-metadata
  .amdhsa_next_free_vgpr VGPRS
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
";
const HEADER: &str = "#define VGPRS 4\n.warning \"old\"\nk:\n";
/// From `clang-22 -E k.S`.
const PREPROCESSED: &str = r#"# 1 "k.S"
# 1 "<built-in>" 1
# 1 "k.S" 2
# 1 "./sizes.h" 1

.warning "old"
k:
# 2 "k.S" 2



  v_mov_b32 v9, 0

.rodata
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
"#;
const TOOLCHAIN: &str = "--toolchain llvm/preprocessing";

fn folder() -> Folder {
    let folder = Folder::with(&[
        ("k.S", WRITTEN.as_bytes()),
        ("sizes.h", HEADER.as_bytes()),
        ("preprocessed", PREPROCESSED.as_bytes()),
        ("plain.S", b"# A comment\n.long COUNT\n"),
    ]);
    folder.link_toolchains();
    folder
}

#[test]
fn findings_point_at_the_lines_as_written() {
    let report = folder()
        .run(&format!(
            "check k.S -mcpu=gfx900 --allow misaligned-kernel,local-kernel --emit json {TOOLCHAIN}"
        ))
        .json(1);
    let labels = report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|one| one["labels"].as_array().unwrap());
    let places: Vec<_> = labels
        .map(|at| {
            format!(
                "{} {}:{} +{}",
                at["file"].as_str().unwrap(),
                at["line"],
                at["column"],
                at["length"]
            )
        })
        .collect();
    assert_eq!(places, ["./sizes.h 2:1 +14", "k.S 5:15 +2", "k.S 9:3 +28"]);
}

#[test]
fn fix_leaves_the_file_alone() {
    let folder = folder();
    folder
        .run(&format!("check k.S -mcpu=gfx900 --fix {TOOLCHAIN}"))
        .refuses(1, "--fix leaves k.S alone");
    assert_eq!(folder.read("k.S"), WRITTEN.as_bytes());
}

#[test]
fn clang_gets_the_target_the_folders_and_the_macros() {
    let folder = folder();
    folder
        .run(&format!(
            "asm k.S -mcpu=gfx900 -DWIDE=0 -UOLD -Iinc {TOOLCHAIN}"
        ))
        .exits(0);
    assert_eq!(
        String::from_utf8(folder.read("arguments")).unwrap(),
        "-E -x assembler-with-cpp -nogpulib -target amdgcn-amd-amdhsa -fno-caret-diagnostics -mcpu=gfx900 -I inc -DWIDE=0 -UOLD k.S\n"
    );
}

#[test]
fn clang_is_needed_only_where_it_would_change_the_text() {
    let folder = folder();
    let run = |line: &str| folder.run(&format!("{line} -mcpu=gfx900 --toolchain llvm/old"));
    run("asm plain.S -DOTHER").exits(0);
    run("asm plain.S -DCOUNT=1").refuses(1, "which replaces `COUNT`");
    run("check k.S").refuses(1, "which line 1 is for");
    run("asm k.S -x assembler").refuses(1, "warning[preprocessor]");
}

#[test]
fn a_header_is_an_input_that_no_result_replaces() {
    let line = format!("asm k.S -mcpu=gfx900 --no-code -o sizes.h {TOOLCHAIN}");
    folder().run(&line).refuses(2, "would be lost");
}

#[test]
fn the_warnings_of_the_preprocessor_are_repeated_at_their_lines() {
    let written = kdasm::Source::new("a:k.S", "s_nop 0\n  #warning slow\n");
    let messages = b"<command line>:2:9: warning: 'N' macro redefined\n\
        <command line>:1:9: note: previous definition is here\n\
        a:k.S:2:4: warning: slow [-W#warnings]\n2 warnings generated.\n";
    let (output, loader) = (b"# 1 \"a:k.S\"\ns_nop 0", kdasm::NoIncludes);
    let source = kdasm::preprocessor::read_output(&written, output, messages, &loader);
    let options = crate::support::for_processor("gfx900");
    let assembly = kdasm::assemble(&source, &options, &loader).unwrap();
    let mut found: Vec<_> = assembly
        .diagnostics()
        .iter()
        .map(|it| {
            (
                it.labels.first().map(|label| label.position()),
                &*it.message,
            )
        })
        .collect();
    found.sort();
    let expected = [
        (None, "'N' macro redefined"),
        (Some((2, 3)), "slow [-W#warnings]"),
    ];
    assert_eq!(found, expected);
}
