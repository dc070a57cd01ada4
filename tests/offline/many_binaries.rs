//! Folders and wheels, as the commands that read binaries take them.

use std::io::{Cursor, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use crate::bundles::{archive, host_object, plain};
use crate::command::{Folder, MODERN, Run, code_object};
use crate::support::offer_seeds;

pub fn wheel(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut wheel = ZipWriter::new(Cursor::new(Vec::new()));
    let quick = SimpleFileOptions::default().compression_level(Some(1));
    for (name, bytes) in members {
        wheel.start_file(*name, quick).unwrap();
        wheel.write_all(bytes).unwrap();
    }
    wheel.finish().unwrap().into_inner()
}

fn library(target: &str, payload: &[u8]) -> Vec<u8> {
    let id = format!("hipv4-amdgcn-amd-amdhsa--{target}");
    host_object(&[(".hip_fatbin", &plain(&[(&id, payload)]))])
}

fn files_listed(run: &Run, status: i32) -> Vec<String> {
    let list = run.json(status);
    let entries = list["entries"].as_array().unwrap().iter();
    let names = entries.map(|entry| entry["file"].as_str().unwrap().to_owned());
    names.collect()
}

#[test]
fn a_folder_gives_each_binary_once_whatever_git_ignores() {
    let gpu = library("gfx906", b"code");
    let folder = Folder::with(&[
        ("env/.gitignore", b"*\n"),
        ("env/.libs/libb.so", &gpu),
        ("env/liba.so.1", &gpu),
        ("env/libhost.so", &host_object(&[])),
        ("env/notes.txt", b"text"),
        ("env/pkg.whl", &wheel(&[("pkg/_k.so", &gpu)])),
        ("env/thin.a", b"!<thin>\n"),
        ("elsewhere/libc.so", &gpu),
    ]);
    for (target, link) in [
        ("liba.so.1", "liba.so"),
        ("../elsewhere/libc.so", "libc.so"),
    ] {
        std::os::unix::fs::symlink(target, folder.path("env").join(link)).unwrap();
    }
    let run = folder.run("bundle list env env/liba.so --emit json");
    let expected = [".libs/libb.so", "liba.so.1", "libc.so", "pkg.whl/pkg/_k.so"];
    let expected = expected.map(|name| format!("env/{name}"));
    assert_eq!(files_listed(&run, 0), expected);
    assert!(folder.run("bundle list env").exits(0).starts_with("FILE"));
}

#[test]
fn only_the_whole_input_has_to_match() {
    let folder = Folder::with(&[
        ("lib/a.so", &library("gfx906", b"code")),
        ("lib/b.so", &library("gfx1100", b"code")),
        ("empty/notes.txt", b"text"),
    ]);
    let run = folder.run("bundle list lib/a.so lib/b.so --arch gfx1100 --emit json");
    assert_eq!(files_listed(&run, 0), ["lib/b.so"]);
    folder
        .run("bundle list lib --arch gfx90a")
        .refuses(1, "lib: no entry matches `gfx90a`; it has gfx1100, gfx906");
    folder
        .run("bundle list empty")
        .refuses(1, "empty: there is no device code in it");
    let run = folder.run("bundle list missing lib/a.so --emit json");
    assert_eq!(files_listed(&run, 1), ["lib/a.so"]);
}

#[test]
fn what_is_passed_over_is_named() {
    let source = b".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"";
    let folder = Folder::with(&[
        ("lib/k.co", &code_object(MODERN)),
        ("lib/k.s", source),
        ("lib/rdc.o", &library("gfx1100", b"BC\xc0\xde")),
        ("p.zip", &wheel(&[("p.whl", &wheel(&[("k", b"")]))])),
    ]);
    let run = |line: &str| folder.run(line);
    run("dump lib").refuses(0, "warning: lib: passed over 1 entry of bitcode");
    run("dump lib --arch gfx906,gfx924").refuses(0, "warning: lib: no entry matches `gfx924`");
    run("dump lib p.zip").refuses(1, "p.zip/p.whl: a wheel in a zip file; unpack it first");
    // One target is that of the source, and the other that of the binary.
    let both = run("diff lib lib --arch gfx906,gfx900");
    both.exits(0);
    assert_eq!(both.stderr, "");
}

#[test]
fn an_archive_that_is_cut_outside_a_member_is_damaged() {
    let gpu = library("gfx906", b"code");
    let with_index = |offset: u32| {
        let index = [&1_u32.to_be_bytes()[..], &offset.to_be_bytes(), b"k\0"].concat();
        archive(&[("", &index), ("a.o", &gpu)])
    };
    let first_part = with_index(0).len();
    let mut whole = with_index(first_part as u32);
    whole.extend(&archive(&[("b.o", &gpu)])[b"!<arch>\n".len()..]);
    let list = |bytes: &[u8]| Folder::with(&[]).pipe(bytes, "bundle list -");
    list(&whole).exits(0);
    for length in [first_part, 70] {
        list(&whole[..length]).refuses(1, "the archive lacks members that its index names");
    }
}

#[test]
fn every_reader_takes_a_wheel() {
    let object = code_object(MODERN);
    let large = vec![7; 9 << 20];
    let packed = wheel(&[
        ("pkg/__init__.py", b"import os\n"),
        ("pkg/k.hsaco", &object),
        ("/../large.so", &library("gfx1100", &large)),
    ]);
    let folder = Folder::with(&[("p.whl", &packed)]);
    assert!(folder.run("dump p.whl").exits(0).contains("2 kernels"));
    folder.run("check p.whl").exits(0);
    let run = folder.pipe(&packed, "bundle list - --emit json");
    let expected = ["<stdin>//../large.so", "<stdin>/pkg/k.hsaco"];
    assert_eq!(files_listed(&run, 0), expected);
    folder
        .run("bundle extract p.whl -o out --arch gfx1100")
        .exits(0);
    assert!(folder.read("out/large.so.0.hipv4-amdgcn-amd-amdhsa--gfx1100") == large);
    folder
        .run("patch p.whl --kernel * --set ieee_mode=0 --in-place")
        .refuses(1, "unpack it");
}

#[test]
fn damage_in_a_wheel_is_named() {
    let gpu = library("gfx906", b"code");
    let whole = wheel(&[("a.so", &gpu), ("b.so", &gpu)]);
    let directory = whole.windows(4).position(|magic| magic == b"PK\x01\x02");
    let (checksum, size) = (directory.unwrap() + 16, directory.unwrap() + 24);
    let mut corrupt = whole.clone();
    corrupt[checksum] ^= 1;
    let mut huge = whole.clone();
    huge[size..size + 4].copy_from_slice(&0xffff_fff0_u32.to_le_bytes());
    let folder = Folder::with(&[
        ("cut.whl", &whole[..whole.len() / 2]),
        ("corrupt.whl", &corrupt),
        ("huge.whl", &huge),
    ]);
    folder
        .run("bundle list cut.whl")
        .refuses(1, "cut.whl: the zip file is cut or corrupt");
    let run = folder.run("bundle list corrupt.whl --emit json");
    run.refuses(1, "corrupt.whl/a.so: the zip file is cut or corrupt");
    assert_eq!(files_listed(&run, 1), ["corrupt.whl/b.so"]);
    folder
        .run("bundle list huge.whl")
        .refuses(1, "the limit in a wheel");
}

#[test]
fn fuzz_seeds_of_wheels_are_read() {
    let packed = wheel(&[("a.so", &library("gfx906", b"code")), ("a.py", b"pass")]);
    let run = Folder::with(&[]).pipe(&packed, "bundle list - --emit json");
    assert_eq!(files_listed(&run, 0), ["<stdin>/a.so"]);
    offer_seeds("wheel", &[packed]);
}
