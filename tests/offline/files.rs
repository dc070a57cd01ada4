//! What the command guarantees about the files that it reads and writes.
#![cfg(unix)]

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use kdasm::bundle;

use crate::command::{Folder, LEGACY, MODERN, Run, code_object};

const UNTIDY: &[u8] = b"  a:\n    s_endpgm\n";
const TIDY: &[u8] = b"a:\n    s_endpgm\n";

fn spawn(folder: &Folder, line: &str) -> Child {
    let mut command = folder.command(line);
    command.stdin(Stdio::piped());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// Starts a run that has formatted `a.s` but not yet replaced it, and waits for standard input.
fn fmt_held_before_saving(folder: &Folder) -> Child {
    let mut child = spawn(folder, "fmt a.s -");
    while !folder
        .list(".")
        .iter()
        .any(|name| name.starts_with(".kdasm"))
    {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::yield_now();
    }
    child
}

fn make_read_only(folder: &Folder, name: &str) {
    fs::set_permissions(folder.path(name), fs::Permissions::from_mode(0o444)).unwrap();
}

/// Enough bundles that the file is mapped, and that its dump does not fit in a pipe.
fn large_library() -> Vec<u8> {
    let entries = [("hip-amdgcn-amd-amdhsa--gfx906", code_object(MODERN))];
    let one = bundle::create(&entries, &Default::default()).unwrap();
    one.repeat(2000)
}

#[test]
fn no_result_replaces_a_file_that_was_read() {
    let folder = Folder::with(&[
        ("m.s", b".include \"k.inc\"\n.incbin \"data\"\n"),
        ("k.inc", MODERN.as_bytes()),
        ("data", b"data"),
    ]);
    symlink("k.inc", folder.path("soft")).unwrap();
    fs::hard_link(folder.path("k.inc"), folder.path("hard")).unwrap();
    for (line, input) in [
        ("asm m.s -o k.inc", "k.inc"),
        ("asm m.s -o soft", "k.inc"),
        ("asm m.s -o hard", "k.inc"),
        ("asm m.s -o data", "data"),
        ("migrate m.s -o k.inc", "k.inc"),
    ] {
        let words = format!("names the input {input}");
        folder.run(line).refuses(2, &words);
    }
    for line in ["asm - -o k.inc", "asm /dev/stdin -o /dev/stdin"] {
        let input = fs::File::open(folder.path("k.inc")).unwrap();
        let output = folder.command(line).stdin(input).output().unwrap();
        Run::from(output).refuses(2, "names the input");
    }
    assert_eq!(folder.read("k.inc"), MODERN.as_bytes());
    assert_eq!(folder.read("data"), b"data");
}

#[test]
fn a_new_version_may_take_the_place_of_its_original() {
    let folder = Folder::with(&[("k.s", LEGACY.as_bytes()), ("k.o", &code_object(MODERN))]);
    folder.run("migrate k.s -o ./k.s").exits(0);
    assert_eq!(folder.run("migrate k.s").exits(0), "");

    folder
        .run("patch k.o --kernel add --set ieee_mode=0 -o ./k.o")
        .exits(0);
    folder
        .run("bundle create hip-amdgcn-amd-amdhsa--gfx906=k.o -o k.o")
        .exits(0);
    let object = &folder.run("dump k.o --kernel add --emit json").json(0)["objects"][0];
    assert_eq!(object["id"], "hip-amdgcn-amd-amdhsa--gfx906");
    assert_eq!(object["kernels"][0]["fields"]["ieee_mode"], 0);
}

#[test]
fn a_stream_is_formatted_to_standard_output_and_never_edited() {
    let folder = Folder::with(&[("s.s", UNTIDY)]);
    let redirected = fs::File::open(folder.path("s.s")).unwrap();
    let output = folder.command("fmt /dev/stdin").stdin(redirected).output();
    assert_eq!(Run::from(output.unwrap()).stdout, TIDY);
    assert_eq!(folder.read("s.s"), UNTIDY);

    for text in [UNTIDY, TIDY] {
        let mut child = spawn(&folder, "fmt /dev/stdin");
        child.stdin.take().unwrap().write_all(text).unwrap();
        assert_eq!(Run::of(child).stdout, TIDY);
    }

    let made = Command::new("mkfifo").arg(folder.path("pipe")).status();
    assert!(made.unwrap().success());
    let child = spawn(&folder, "fmt pipe");
    fs::write(folder.path("pipe"), UNTIDY).unwrap();
    assert_eq!(Run::of(child).stdout, TIDY);

    for line in [
        "check pipe --fix",
        "migrate /dev/stdin --in-place",
        "patch pipe --kernel a --set a=1 --in-place",
    ] {
        folder.run(line).refuses(2, "needs a file, not the stream");
    }
}

#[test]
fn a_file_that_changed_since_it_was_read_is_not_replaced() {
    for is_saved_by_rename in [false, true] {
        let folder = Folder::with(&[("a.s", UNTIDY), ("saved", b"  edited:\n")]);
        let child = fmt_held_before_saving(&folder);
        if is_saved_by_rename {
            fs::rename(folder.path("saved"), folder.path("a.s")).unwrap();
        } else {
            fs::write(folder.path("a.s"), folder.read("saved")).unwrap();
            fs::remove_file(folder.path("saved")).unwrap();
        }
        Run::of(child).refuses(1, "a.s: it has changed since it was read");
        assert_eq!(folder.read("a.s"), b"  edited:\n");
        assert_eq!(folder.list("."), ["a.s"]);
    }
}

#[test]
fn a_file_that_another_run_is_replacing_is_left_to_it() {
    let folder = Folder::with(&[("a.s", UNTIDY)]);
    let held = fs::File::open(folder.path("a.s")).unwrap();
    held.lock().unwrap();
    folder.run("fmt a.s").refuses(1, "has locked it");
    assert_eq!(folder.read("a.s"), UNTIDY);
}

#[test]
fn a_patch_that_races_another_is_either_kept_or_refused() {
    let fields = ["ieee_mode", "dx10_clamp"];
    for _ in 0..15 {
        let folder = Folder::with(&[("k.o", &code_object(MODERN))]);
        let start = |field| {
            spawn(
                &folder,
                &format!("patch k.o --kernel add --set {field}=0 --in-place"),
            )
        };
        let runs = fields.map(start).map(Run::of);
        let dump = folder.run("dump k.o --kernel add --emit json").json(0);
        for (field, run) in fields.iter().zip(&runs) {
            let is_kept = dump["objects"][0]["kernels"][0]["fields"][field] == 0;
            assert_eq!(is_kept, run.status == 0, "{}", run.stderr);
        }
        assert!(runs.iter().any(|run| run.status == 0));
        assert_eq!(folder.list("."), ["k.o"]);
    }
}

#[test]
fn an_interrupt_leaves_no_temporary_file() {
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let folder = Folder::with(&[("a.s", UNTIDY)]);
        let mut child = fmt_held_before_saving(&folder);
        let _open_input = child.stdin.take();
        let kill = format!("kill -s {name} {}", child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!(folder.list("."), ["a.s"]);
        assert_eq!(folder.read("a.s"), UNTIDY);
    }
}

#[test]
fn a_scratch_folder_is_removed() {
    let folder = Folder::with(&[("scratch/other", b"")]);
    let mut command = folder.command("man -o man");
    command.env("TMPDIR", folder.path("scratch"));
    assert!(command.status().unwrap().success());
    assert_eq!(folder.list("scratch"), ["other"]);
}

#[test]
fn a_port_is_saved_whole_or_not_at_all() {
    let (first_line, rest) = LEGACY.split_once('\n').unwrap();
    let main = format!("{first_line}\n.include \"k.inc\"\n");
    let folder = Folder::with(&[("m.s", main.as_bytes()), ("k.inc", rest.as_bytes())]);
    let diff = folder.run("migrate m.s").exits(0);
    assert!(diff.contains("+++ m.s") && diff.contains("+++ k.inc"));

    make_read_only(&folder, "k.inc");
    let run = folder.run("migrate m.s --in-place");
    run.refuses(1, "k.inc: it is read-only");
    assert_eq!(folder.read("m.s"), main.as_bytes());
    assert_eq!(folder.list("."), ["k.inc", "m.s"]);
}

#[test]
fn fixes_are_saved_in_every_file_or_in_none() {
    let wrong = LEGACY.replace("user_sgpr_count = 2", "user_sgpr_count = 0");
    let folder = Folder::with(&[("a.s", wrong.as_bytes()), ("b.s", wrong.as_bytes())]);
    make_read_only(&folder, "b.s");
    let run = folder.run("check . --fix");
    run.refuses(1, "b.s: it is read-only");
    assert!(!run.stderr.contains("fixed"));
    assert_eq!(folder.read("a.s"), wrong.as_bytes());
    assert_eq!(folder.list("."), ["a.s", "b.s"]);
}

#[test]
fn a_read_only_file_is_refused() {
    let folder = Folder::with(&[
        ("a.s", UNTIDY),
        ("tidy.s", TIDY),
        ("k.s", MODERN.as_bytes()),
    ]);
    make_read_only(&folder, "a.s");
    make_read_only(&folder, "tidy.s");
    for line in ["fmt a.s", "asm k.s -o a.s"] {
        folder.run(line).refuses(1, "a.s: it is read-only");
    }
    assert_eq!(folder.read("a.s"), UNTIDY);
    folder.run("fmt tidy.s").exits(0);
}

#[test]
fn hard_links_stay_one_file() {
    let folder = Folder::with(&[("k/a.s", UNTIDY), ("m.s", MODERN.as_bytes())]);
    fs::hard_link(folder.path("k/a.s"), folder.path("k/b.s")).unwrap();
    folder.run("fmt k").exits(0);
    assert_eq!([folder.read("k/a.s"), folder.read("k/b.s")], [TIDY; 2]);

    folder.run("asm m.s -o k/a.s").exits(0);
    assert_eq!(folder.read("k/b.s"), code_object(MODERN));
    assert_eq!(fs::metadata(folder.path("k/a.s")).unwrap().nlink(), 2);
    assert_eq!(folder.list("k"), ["a.s", "b.s"]);
}

#[test]
fn a_result_goes_where_a_symbolic_link_points() {
    let folder = Folder::with(&[("m.s", MODERN.as_bytes())]);
    symlink("m.o", folder.path("link")).unwrap();
    // The link dangles the first time.
    for _ in 0..2 {
        folder.run("asm m.s -o link").exits(0);
        assert!(folder.path("link").is_symlink());
        assert_eq!(folder.read("m.o"), code_object(MODERN));
        assert_eq!(folder.list("."), ["link", "m.o", "m.s"]);
    }
}

#[test]
fn a_file_cut_short_during_a_dump_is_an_error() {
    let library = large_library();
    // The loss of a whole page is a signal, and that of a few bytes is not.
    for length in [0, library.len() - 1] {
        let folder = Folder::with(&[("lib.co", &library)]);
        let mut child = spawn(&folder, "dump lib.co --emit json");
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let file = fs::File::options().write(true).open(folder.path("lib.co"));
        file.unwrap().set_len(length as u64).unwrap();
        Run::of(child).refuses(1, "lib.co: the file was cut short");
    }
}
