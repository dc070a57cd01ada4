//! `kdasm.toml`, and what the commands make of a folder.

use crate::command::{Folder, MODERN, code_object};

/// Names no processor. It overflows its 24 VGPRs if `TILE` is 24 or more.
const TILED: &str = ".globl k
k:
  v_mov_b32 v[TILE], 0
.rodata
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 24
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
";
const QUIET: &str = "allow = ['missing-metadata', 'misaligned-kernel']\n";
const HOST: &str = "  main:\n movq %rsp,%rbp ; ret\n .addrsig\n";

fn findings(folder: &Folder, line: &str, status: i32) -> Vec<String> {
    let report = folder.run(&format!("{line} --emit json")).json(status);
    let describe = |one: &serde_json::Value| {
        format!("{} {} {}", one["file"], one["code"], one["combinations"]).replace('"', "")
    };
    report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

fn processor(folder: &Folder, line: &str) -> String {
    let table = folder.run(line).exits(0);
    table.split([',', ':']).next().unwrap().to_owned()
}

#[test]
fn the_command_line_beats_the_source_and_the_source_beats_the_fallback() {
    let own = format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx908\"\n{TILED}");
    let config = "mcpu = 'gfx906'\ndefsym = { TILE = 1 }\n[[files]]\npaths = ['rdna/*.s']\nmcpu = 'gfx1030'\n";
    let folder = Folder::with_texts(&[
        ("kdasm.toml", config),
        ("k.s", TILED),
        ("own.s", &own),
        ("rdna/k.s", TILED),
        ("inner/k.s", TILED),
        ("inner/kdasm.toml", "\u{feff}mcpu = 'gfx803'\r\n"),
    ]);
    assert_eq!(processor(&folder, "asm k.s"), "gfx906");
    assert_eq!(processor(&folder, "asm own.s"), "gfx908");
    assert_eq!(processor(&folder, "asm rdna/k.s"), "gfx1030");
    assert_eq!(processor(&folder, "asm rdna/../inner/k.s"), "gfx803");
    assert_eq!(processor(&folder, "asm rdna/k.s -mcpu=gfx900"), "gfx900");
    folder.run("asm k.s --no-config").refuses(1, "no-processor");
}

#[test]
fn a_finding_appears_once_with_its_combinations() {
    let config = format!("{QUIET}mcpu = ['gfx900', 'gfx906']\ndefsym = {{ TILE = [16, 32] }}");
    let folder = Folder::with_texts(&[("kdasm.toml", config.as_str()), ("k.s", TILED)]);
    assert_eq!(
        findings(&folder, "check .", 1),
        ["./k.s vgpr-overflow [mcpu=gfx900 TILE=32,mcpu=gfx906 TILE=32]"]
    );
    folder
        .run("check .")
        .refuses(1, "(with mcpu=gfx900 TILE=32, mcpu=gfx906 TILE=32)");
    folder
        .run("check . --defsym TILE=40")
        .refuses(1, "(in all 2 combinations)");
    folder.run("asm k.s").refuses(2, "4 combinations");
    folder.run("check . --fix").exits(0);
    assert_eq!(folder.read("k.s"), TILED.replace("24", "33").as_bytes());
}

#[test]
fn an_included_file_is_checked_through_its_source() {
    let config = format!("{QUIET}mcpu = 'gfx900'\ninclude = ['parts']");
    let folder = Folder::with_texts(&[
        ("kdasm.toml", config.as_str()),
        ("main.s", ".include \"sizes.inc\"\n.include \"body.asm\"\n"),
        ("parts/sizes.inc", " TILE=30\n"),
        ("parts/body.asm", TILED),
    ]);
    assert_eq!(
        findings(&folder, "check .", 1),
        ["./main.s vgpr-overflow []"]
    );
    assert!(folder.run("fmt --check .").exits(1).contains("sizes.inc"));
    folder
        .run("check parts/body.asm")
        .refuses(1, "undefined-symbol");
}

#[test]
fn sources_that_include_each_other_are_still_checked() {
    let folder = Folder::with_texts(&[
        ("a.s", "s_endpgm\n.include \"b.s\""),
        ("b.s", ".include \"a.s\""),
    ]);
    assert_eq!(
        findings(&folder, "check . -mcpu=gfx900", 1),
        ["./a.s limit []", "./b.s limit []"]
    );
}

#[test]
fn what_is_not_amdgpu_assembly_is_left_alone_unless_named() {
    let others = [
        ("host.S", HOST),
        (
            "blob.s",
            " .section .rodata\n blob:\n .incbin \"k.hsaco\"\n",
        ),
        (
            "Makefile.inc",
            "CC=gcc\ns_flags += -O2\nall: k\n\tcc k.c\nexport\n",
        ),
        ("table.inc", "  v_type row;\n  s_size = 3;\n"),
    ];
    let folder = Folder::with_texts(&others);
    folder.run("fmt .").exits(0);
    for (name, text) in others {
        assert_eq!(folder.read(name), text.as_bytes());
    }
    folder.run("check .").refuses(1, "nothing was checked");
    folder.run("check host.S -mcpu=gfx900").refuses(1, "movq");
}

#[test]
fn a_source_that_cannot_be_told_without_its_include_draws_a_warning() {
    let folder = Folder::with_texts(&[("k.s", ".include \"kernel.inc\"\nKERNEL 4\n")]);
    folder
        .run("check .")
        .refuses(1, "`kernel.inc`, which it includes, is not found");
}

#[test]
fn check_covers_other_endings_and_binaries() {
    let text = format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\nTILE = 1\n{TILED}");
    let object = code_object(&text);
    let host_program = &b"\x7fELF\x02\x01\x01"[..];
    let folder = Folder::with(&[
        ("a.amdgcn", text.as_bytes()),
        ("b.s.txt", text.as_bytes()),
        ("c.o", &object),
        ("d", &object),
        ("e.txt", text.as_bytes()),
        ("f.o", &[host_program, &[0; 57]].concat()),
    ]);
    let found = findings(&folder, "check . --allow misaligned-kernel", 0);
    let files: Vec<_> = found
        .iter()
        .map(|one| one.split(' ').next().unwrap())
        .collect();
    assert_eq!(files, ["./a.amdgcn", "./b.s.txt", "./c.o", "./d"]);
}

#[test]
fn excluded_paths_are_passed_over_unless_named() {
    let folder = Folder::with_texts(&[
        ("kdasm.toml", "exclude = ['third_party/**']"),
        ("third_party/kdasm.toml", "not TOML"),
        ("third_party/k.s", TILED),
        ("src/old/k.s", TILED),
        ("src/k.s", MODERN),
    ]);
    for line in [
        "check . --exclude old",
        "check src --exclude src/old",
        "check src --exclude old/*.s",
    ] {
        folder.run(line).exits(0);
    }
    folder.run("check .").refuses(1, "src/old/k.s");
    folder
        .run("check src/old/k.s --exclude old")
        .refuses(1, "no-processor");
    folder.run("check third_party").refuses(2, "bad-config");
}

#[test]
fn a_warning_that_many_kernels_have_is_folded_for_people_only() {
    let kernels = format!(
        ".irp k, a, b, c, d, e\n.text\n{}.endr\n",
        TILED
            .replace("globl k", "globl \\k")
            .replace("k:", "\\k:")
            .replace("kernel k", "kernel \\k")
    );
    let folder = Folder::with_texts(&[("one.s", &kernels), ("two.s", &kernels)]);
    let line = "check . -mcpu=gfx900 --defsym TILE=1 --allow misaligned-kernel";
    let folded = folder.run(line).stderr;
    assert_eq!(
        folded.matches("warning[missing-metadata]").count(),
        1,
        "{folded}"
    );
    assert!(folded.contains("10 like this in 2 files"), "{folded}");
    assert_eq!(
        folder
            .run(&format!("{line} --no-fold"))
            .stderr
            .matches("warning[")
            .count(),
        10
    );
    assert_eq!(findings(&folder, line, 0).len(), 10);
    let sarif = folder.run(&format!("{line} --emit sarif")).json(0);
    assert_eq!(sarif["runs"][0]["results"].as_array().unwrap().len(), 10);
}

/// A file that users have stored has to open in every later release.
#[test]
fn format_version_1_opens_whole() {
    let text = include_str!("../inputs/kdasm-1.toml");
    let config = kdasm::config::Config::parse(&kdasm::Source::new("top/kdasm.toml", text)).unwrap();
    assert!(config.excludes("third_party/a/k.s".as_ref()));
    let settings = config.settings("rdna/k.s".as_ref());
    assert_eq!(settings.allow, ["obsolete-version", "dropped"]);
    assert!(settings.format.rename);
    let combinations = settings.combinations(&Default::default()).unwrap();
    assert_eq!(combinations.len(), 4);
    let options = &combinations[3].options;
    assert_eq!(options.fallback_mcpu.as_deref(), Some("gfx1100"));
    assert_eq!(
        options.defsyms,
        [("VERSION".into(), 5), ("TILE".into(), 32)]
    );
    assert_eq!(
        options.include_dirs,
        ["top/rdna/inc", "top/inc"].map(std::path::PathBuf::from)
    );
    assert_eq!(options.mattr, ["+wavefrontsize64"]);
    assert_eq!(options.triple.as_deref(), Some("amdgcn-amd-amdhsa"));
    assert_eq!(
        (options.code_object_version, options.llvm),
        (Some(5), "19".parse().ok())
    );
}

fn overflowing() -> String {
    format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\nTILE = 40\n{TILED}")
}

#[test]
fn a_source_that_only_dead_lines_include_is_not_passed_over() {
    for dead in [
        ".ifdef ALL\n.include \"bad.s\"\n.endif\n",
        "/*\n.include \"bad.s\"\n*/\n",
        ".macro unused\n.include \"bad.s\"\n.endm\n",
    ] {
        let main = format!("{MODERN}{dead}");
        let whole = overflowing();
        let folder =
            Folder::with_texts(&[("kdasm.toml", QUIET), ("main.s", &main), ("bad.s", &whole)]);
        let found = findings(&folder, "check .", 1);
        assert!(
            found
                .iter()
                .any(|one| one.starts_with("./bad.s vgpr-overflow")),
            "{found:?}"
        );

        let folder =
            Folder::with_texts(&[("main.s", main.as_str()), ("bad.s", ".rept COUNT\n.endr\n")]);
        folder.run("check .").refuses(0, "./bad.s is not checked");
    }
}

#[test]
fn a_fix_for_one_source_does_not_break_another() {
    let shared = ".amdhsa_kernel k\n .amdhsa_next_free_vgpr 24\n .amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n";
    let source = |processor: &str| {
        format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{processor}\"\nk: s_endpgm\n.include \"d.inc\"\n"
        )
    };
    // Its metadata calls for `.amdhsa_wavefront_size32`, which gfx900 lacks.
    let metadata = ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n\
        - {.name: k, .symbol: k.kd, .kernarg_segment_size: 0, .group_segment_fixed_size: 0, \
        .private_segment_fixed_size: 0, .kernarg_segment_align: 8, .wavefront_size: 32, \
        .sgpr_count: 8, .vgpr_count: 8, .max_flat_workgroup_size: 64}\n.end_amdgpu_metadata\n";
    let (new, old) = (source("gfx1030") + metadata, source("gfx900"));
    let files = [
        ("kdasm.toml", QUIET),
        ("a.s", &new),
        ("b.s", &old),
        ("d.inc", shared),
    ];
    let folder = Folder::with_texts(&files);
    folder
        .run("check a.s b.s --fix")
        .refuses(0, "would give b.s a new finding");
    assert_eq!(folder.read("d.inc"), shared.as_bytes());
    // The fix that harms nothing is still made.
    assert_eq!(
        folder.read("a.s"),
        new.replace("k: s_end", ".globl k\nk: s_end").as_bytes()
    );
    folder.run("check a.s --fix").refuses(0, "fixed");
}

#[test]
fn names_that_only_start_like_a_mnemonic_are_foreign() {
    for text in [
        "SRC = a.c \\\n\timage_io\n",
        "section .bss\nbuffer_end\n",
        "\tv_add v0, v1\n",
        "  scratch_save\n",
    ] {
        assert!(
            !kdasm::scan(&kdasm::Source::new("x.s", text)).is_amdgpu,
            "{text}"
        );
    }
}

#[test]
fn only_what_is_meant_is_passed_over() {
    let bad = overflowing();
    let folder = Folder::with_texts(&[
        (".gitignore", "*.s\n"),
        ("repo/.git/HEAD", ""),
        ("repo/kernel.s", &bad),
    ]);
    for line in [
        "check repo",
        "check repo --exclude k*/",
        "check repo --exclude k*/**",
    ] {
        folder.run(line).refuses(1, "vgpr-overflow");
    }
    let dots: kdasm::config::Pattern = ".*".parse().unwrap();
    assert!(!dots.matches("../src/k.s".as_ref()));
    assert!(dots.matches("../.old/k.s".as_ref()));

    let folder = Folder::with(&[("object.s", &code_object(MODERN))]);
    folder.run("check .").exits(0);
}

#[test]
fn a_target_id_beats_a_feature_of_the_file() {
    let config = "mattr = '+xnack'\n[[files]]\npaths = 'k.s'\nmcpu = 'gfx906:xnack-'\n";
    let folder = Folder::with_texts(&[("kdasm.toml", config), ("k.s", TILED)]);
    assert!(folder.run("asm k.s").exits(0).starts_with("gfx906:xnack-"));
}

#[test]
fn each_of_many_warnings_is_counted_and_kept() {
    let kernel = |number| {
        TILED
            .replace('k', &format!("k{number}"))
            .replace(&format!("k{number}ernel"), "kernel")
    };
    let text: String = (0..300).map(kernel).collect();
    let config = "mcpu = 'gfx900'\ndefsym = { TILE = 1 }\nallow = 'misaligned-kernel'\n";
    let folder = Folder::with_texts(&[("kdasm.toml", config), ("k.s", &text)]);
    assert_eq!(findings(&folder, "check .", 0).len(), 300);
    folder.run("check .").refuses(0, "300 like this");
    folder
        .run("check . --no-fold")
        .refuses(0, "100 more diagnostics not shown");
}

#[test]
fn an_include_in_a_dead_branch_is_no_place_for_the_output() {
    let main = format!("{MODERN}.if 0\n.include \"dead.inc\"\n.endif\n");
    let folder = Folder::with_texts(&[("k.s", main.as_str()), ("dead.inc", "N = 1\n")]);
    folder
        .run("asm k.s --no-code -o dead.inc")
        .refuses(2, "would be lost");
    assert_eq!(folder.read("dead.inc"), b"N = 1\n");
}

#[test]
fn a_missing_include_folder_draws_one_warning_and_stops_nothing() {
    let config = format!(
        "{QUIET}mcpu = 'gfx906'\ndefsym = {{ TILE = 1 }}\ninclude = ['', 'sub', 'late']\n\
         [[files]]\npaths = ['sub/*']\nallow = ['missing-folder']\n\
         [[files]]\npaths = ['none.s']\ninclude = ['unused']\n"
    );
    let folder = Folder::with_texts(&[
        ("kdasm.toml", config.as_str()),
        ("a.s", TILED),
        ("b.s", TILED),
        ("sub/c.s", TILED),
    ]);
    for line in ["check .", "asm a.s", "show a.s", "migrate . --no-build"] {
        let run = folder.run(line);
        run.refuses(0, "there is no folder `late`");
        run.refuses(0, "kdasm.toml:4:23");
        assert_eq!(run.stderr.matches("[missing-folder]").count(), 1);
    }
    let found = findings(&folder, "check . --deny-warnings", 1);
    assert!(
        found[0].starts_with("kdasm.toml missing-folder"),
        "{found:?}"
    );
    for quiet in ["sub", ". --allow missing-folder"] {
        folder
            .run(&format!("check --deny-warnings {quiet}"))
            .exits(0);
    }
}
