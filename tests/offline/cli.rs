//! The command's conventions: options, streams, exit status, files and diagnostics.

use std::fs;

use crate::command::{Folder, LEGACY, MODERN, code_object};
use crate::support::snapshot;

fn sources() -> Folder {
    Folder::with(&[("v2.s", LEGACY.as_bytes()), ("v4.s", MODERN.as_bytes())])
}

#[test]
fn asm_prints_a_table_or_json() {
    let folder = sources();
    snapshot(
        "cli_asm_tables",
        &["asm v2.s", "asm v4.s"]
            .map(|line| folder.run(line).exits(0))
            .join("\n"),
    );
    snapshot(
        "cli_asm_json",
        &format!("{:#}", folder.run("asm v4.s --emit json").json(0)),
    );
}

#[test]
fn llvm_mc_options_work_with_one_dash() {
    let text = b".include \"count.inc\"\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr COUNT\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel";
    let folder = Folder::with(&[("inc/count.inc", b"COUNT = A + B + C")]);
    for options in [
        "--triple amdgcn-amd-amdhsa --mcpu gfx900 --mattr -xnack --amdhsa-code-object-version 5 -I inc --defsym A=16 --defsym B=8 --defsym C=-4",
        "-triple=amdgcn-amd-amdhsa -mcpu=gfx803 -mcpu=gfx900 -mattr=-xnack -amdhsa-code-object-version=5 -Iinc -defsym=A=0x10 -defsym=B=010 -defsym=C=-0b100",
        "-arch amdgcn -mcpu gfx900 -mattr -xnack -amdhsa-code-object-version 5 -I=inc -defsym A=20 -defsym B=0 -defsym C=0",
    ] {
        let object = &folder
            .pipe(text, &format!("asm - --emit json {options}"))
            .json(0)["objects"][0];
        assert_eq!(object["target"], "gfx900:xnack-");
        assert_eq!(object["code_object_version"], 5);
        assert_eq!(object["kernels"][0]["fields"]["next_free_vgpr"], 20);
    }
}

#[test]
fn wrong_usage_exits_2_and_bad_input_1() {
    let folder = sources();
    for (line, status, words) in [
        ("asm v4.s -mcpu=gfx9006", 2, "did you mean `gfx906`"),
        ("asm v4.s --llvm 99", 2, "kdasm knows LLVM"),
        ("asm v4.s --defsym N=ten", 2, "no 64-bit integer"),
        ("asm v4.s --compact", 2, "needs --emit asm"),
        ("asm v4.s -o ./v4.s", 2, "names the input"),
        ("dump v4.s --emit json --sort name", 2, "needs --emit table"),
        ("patch v4.s --kernel add --set a=1", 2, "--in-place"),
        (
            "patch v4.s --kernel add --set a=1+ --dry-run",
            2,
            "ends too early",
        ),
        ("asm absent.s", 1, "absent.s: "),
        ("asm v2.s -o k.o", 1, "--no-code"),
        ("asm v4.s -o absent/k.o", 1, "cannot write absent/k.o"),
        ("dump v4.s", 1, "v4.s: at offset 0"),
        ("explain user_sgpr_cuont", 1, "user_sgpr_count"),
    ] {
        folder.run(line).refuses(status, words);
    }
    assert_eq!(folder.list("."), ["v2.s", "v4.s"]);
}

#[test]
fn an_oversized_source_is_refused_unread() {
    let folder = Folder::with(&[]);
    fs::File::create(folder.path("huge.s"))
        .unwrap()
        .set_len(kdasm::MAX_SOURCE_BYTES as u64 + 1)
        .unwrap();
    folder.run("asm huge.s").refuses(1, "huge.s: more than");
}

#[test]
fn diagnostics_show_true_lines_and_harmless_text() {
    let long = format!(
        ".set a, {}0 + ) {}\n",
        "1 + ".repeat(100),
        "+ 1 ".repeat(100)
    );
    let main = [
        b"\xef\xbb\xbf.include \"m.inc\"\r\n\r\n\tcheck 2 ; caf\xe9 \x1b[2J \xe2\x80\xae\r\n",
        long.as_bytes(),
        b".set b, 1 +",
    ]
    .concat();
    let macros = b"; macros\n.macro check n\n  .error \"bad \\n\"\n.endm\n";
    let run = Folder::with(&[("main.s", &main), ("m.inc", macros)]).run("asm main.s -mcpu=gfx900");
    assert_eq!(run.exits(1), "");
    snapshot("cli_diagnostics", &run.stderr);
}

#[test]
fn diagnostics_without_a_place_name_the_file_and_excess_ones_are_counted() {
    let folder = Folder::with(&[
        ("empty.s", b""),
        ("noisy.s", ".error \"no\"\n".repeat(250).as_bytes()),
    ]);
    folder.run("asm empty.s").refuses(1, "empty.s");
    folder
        .run("asm noisy.s -mcpu=gfx900")
        .refuses(1, "noisy.s: 50 more diagnostics not shown");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = sources()
        .command("asm v4.s")
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn a_failed_run_changes_nothing() {
    let (untidy, utf16) = (b"  a:\n    s_endpgm\n", b"\xff\xfes\0_\0n\0o\0p\0");
    let folder = Folder::with(&[("a.s", untidy), ("b.s", utf16), ("old.o", b"old")]);
    folder.run("fmt .").refuses(1, "no file was changed");
    folder.run("asm b.s -o old.o").refuses(1, "UTF-16");
    assert_eq!(
        (folder.read("a.s"), folder.read("old.o")),
        (untidy.to_vec(), b"old".to_vec())
    );
    assert_eq!(folder.list("."), ["a.s", "b.s", "old.o"]);
}

#[test]
fn fmt_walks_folders_and_honours_ignore_files() {
    let untidy = &b"  a:\n    s_endpgm\n"[..];
    let folder = Folder::with(&[
        ("k/a.s", untidy),
        ("k/b.inc", untidy),
        ("k/c.txt", untidy),
        ("k/gen/d.s", untidy),
        (".gitignore", b"gen/"),
    ]);
    assert_eq!(
        folder.run("fmt --check k k/a.s").exits(1),
        "k/a.s\nk/b.inc\n"
    );
    assert_eq!(
        folder.run("fmt --diff k/a.s").exits(1),
        "--- k/a.s\n+++ k/a.s\n@@ -1,2 +1,2 @@\n-  a:\n+a:\n     s_endpgm\n"
    );
    assert_eq!(folder.pipe(untidy, "fmt -").exits(0), "a:\n    s_endpgm\n");
    folder.run("fmt k").exits(0);
    assert_eq!(folder.run("fmt --check k").exits(0), "");
    assert_eq!(
        [folder.read("k/c.txt"), folder.read("k/gen/d.s")],
        [untidy; 2]
    );
}

#[test]
fn migrate_prints_a_diff_unless_told_where_to_write() {
    let folder = Folder::with(&[
        ("k.s", LEGACY.as_bytes()),
        ("main.s", b".include \"k.s\"\n"),
    ]);
    assert!(
        folder
            .run("migrate k.s")
            .exits(0)
            .starts_with("--- k.s\n+++ k.s\n")
    );
    folder
        .run("migrate main.s -o new.s")
        .refuses(1, "also changes k.s");
    folder.run("migrate k.s --to 3").exits(2);
    folder.run("migrate k.s -o new.s").exits(0);
    assert_eq!(folder.read("k.s"), LEGACY.as_bytes());
    assert_eq!(
        folder.run("asm new.s --emit json").json(0)["objects"][0]["code_object_version"],
        4
    );

    folder.run("migrate k.s --in-place").exits(0);
    assert_eq!(folder.read("k.s"), folder.read("new.s"));
    assert_eq!(folder.run("migrate k.s").exits(0), "");
    assert_eq!(folder.run("migrate k.s -o -").stdout, folder.read("new.s"));
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with(&[("real/a.s", b"  a:\n")]);
    fs::set_permissions(folder.path("real/a.s"), fs::Permissions::from_mode(0o750)).unwrap();
    symlink("real/a.s", folder.path("link.s")).unwrap();
    folder.run("fmt link.s").exits(0);
    assert!(folder.path("link.s").is_symlink());
    assert_eq!(folder.read("real/a.s"), b"a:\n");
    assert_eq!(
        fs::metadata(folder.path("real/a.s"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o750
    );
}

#[cfg(unix)]
#[test]
fn devices_are_written_to_and_not_replaced() {
    let folder = sources();
    assert_eq!(folder.run("asm v4.s -o /dev/null").exits(0), "");
    assert_eq!(
        folder.run("asm v4.s -o /dev/stdout").stdout,
        code_object(MODERN)
    );

    fs::write(folder.path("log"), b"before\n").unwrap();
    let log = fs::File::options()
        .append(true)
        .open(folder.path("log"))
        .unwrap();
    assert!(
        folder
            .command("asm v4.s --emit table -o /dev/stdout")
            .stdout(log)
            .status()
            .unwrap()
            .success()
    );
    assert!(folder.read("log").starts_with(b"before\ngfx906"));
}

#[test]
fn every_command_has_examples_completions_and_a_man_page() {
    let folder = Folder::with(&[]);
    let completions = folder.run("completions bash").exits(0);
    folder.run("man -o man").exits(0);
    for command in [
        "asm",
        "fmt",
        "migrate",
        "check",
        "show",
        "dump",
        "diff",
        "patch",
        "explain",
        "bundle list",
        "bundle extract",
        "bundle create",
    ] {
        assert!(
            folder
                .run(&format!("{command} --help"))
                .exits(0)
                .contains(&format!("\n  kdasm {command} "))
        );
        assert!(command.split(' ').all(|word| completions.contains(word)));
        assert!(
            folder
                .list("man")
                .contains(&format!("kdasm-{}.1", command.replace(' ', "-")))
        );
    }
    assert!(folder.run("man").exits(0).contains(".TH kdasm 1"));
}
