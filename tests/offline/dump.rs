//! `kdasm dump` and `kdasm bundle`, on fat binaries made from source.

use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::Value;

use crate::bundles::{archive, fat_binary, plain};
use crate::command::{Folder, LEGACY, MODERN, code_object};
use crate::support::{seeded, snapshot};

/// Two bundles, the first with a host entry, two code objects and bitcode.
pub fn library() -> Vec<u8> {
    let (modern, legacy) = (code_object(MODERN), code_object(LEGACY));
    let gfx906 = ("hipv4-amdgcn-amd-amdhsa--gfx906", &modern[..]);
    let first = [
        ("host-x86_64-unknown-linux", &b""[..]),
        gfx906,
        ("hip-amdgcn-amd-amdhsa-gfx803", &legacy),
        ("hip-amdgcn-amd-amdhsa--gfx1100", b"BC\xc0\xde"),
    ];
    fat_binary(&[plain(&first), plain(&[gfx906])])
}

fn folder() -> Folder {
    Folder::with(&[
        ("lib.so", &library()),
        ("k.co", &code_object(MODERN)),
        ("k.s", MODERN.as_bytes()),
    ])
}

pub fn kernel_names(document: &Value) -> Vec<&str> {
    let kernels = document["objects"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|object| object["kernels"].as_array().unwrap());
    kernels
        .map(|kernel| kernel["name"].as_str().unwrap())
        .collect()
}

#[test]
fn tables_demangle_sort_and_filter() {
    let folder = folder();
    let lines = [
        "dump lib.so",
        "dump lib.so --sort spills",
        "dump k.co --kernel scale<float> --no-demangle",
        "bundle list -",
    ];
    let transcript =
        lines.map(|line| format!("$ kdasm {line}\n{}", folder.pipe(&library(), line).exits(0)));
    snapshot("cli_dump_tables", &transcript.join("\n"));
}

#[test]
fn json_is_in_file_order_and_has_the_shape_of_asm() {
    let folder = folder();
    let dumped = folder.run("dump lib.so --emit json").json(0);
    assert_eq!(
        kernel_names(&dumped),
        ["add", "_Z5scaleIfEvPT_", "copy", "add", "_Z5scaleIfEvPT_"]
    );
    let assembled = folder.run("asm k.s --emit json").json(0);
    let keys = |object: &Value| {
        object
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    assert_eq!(keys(&dumped["objects"][0]), keys(&assembled["objects"][0]));
    let [dumped, assembled] =
        [&dumped, &assembled].map(|document| &document["objects"][0]["kernels"][1]);
    assert_eq!(
        (&dumped["resources"], &dumped["metadata"]),
        (&assembled["resources"], &assembled["metadata"])
    );
    assert_eq!(
        library()[dumped["offset"].as_u64().unwrap() as usize..][..4],
        512u32.to_le_bytes()
    );
}

#[test]
fn a_filter_that_matches_nothing_says_what_there_is() {
    let folder = folder();
    folder
        .run("dump lib.so --arch gfx90a")
        .refuses(1, "it has gfx1100, gfx803, gfx906");
    folder
        .run("dump k.co --arch gfx90a")
        .refuses(1, "it has gfx906");
    folder
        .run("dump lib.so --arch gfx1100")
        .refuses(1, "no entry is a code object (bitcode)");
    folder
        .run("dump lib.so --kernel mul*")
        .refuses(1, "no kernel matches `mul*`");
    folder
        .pipe(&fat_binary(&[]), "dump -")
        .refuses(1, "no device code");
    folder
        .run("bundle extract lib.so -o out --arch gfx90a")
        .exits(1);
    assert!(!folder.path("out").exists());
}

#[test]
fn dumped_directives_assemble_to_the_same_kernels() {
    let folder = folder();
    let blocks = |elf: &[u8]| {
        let object = kdasm::CodeObject::parse(elf).unwrap();
        object
            .kernels()
            .iter()
            .map(|kernel| kernel.launch().encode().to_vec())
            .collect::<Vec<_>>()
    };
    let one = folder.run("dump lib.so --arch fiji --emit asm").exits(0);
    assert_eq!(blocks(&code_object(&one)), blocks(&code_object(LEGACY)));

    let all = folder.run("dump lib.so --emit asm").exits(0);
    let paths = folder
        .pipe(all.as_bytes(), "bundle extract - -o text")
        .exits(0);
    assert_eq!(paths.lines().count(), 3);
    for (path, source) in paths.lines().zip([MODERN, LEGACY, MODERN]) {
        assert_eq!(
            blocks(&code_object(&String::from_utf8(folder.read(path)).unwrap())),
            blocks(&code_object(source))
        );
    }
}

#[test]
fn a_corrupt_code_object_is_named_and_the_others_are_shown() {
    let whole = code_object(MODERN);
    let file = plain(&[
        ("hip-amdgcn-amd-amdhsa--gfx900", &whole[..100]),
        ("hip-amdgcn-amd-amdhsa--gfx906", &whole),
    ]);
    let run = folder().pipe(&file, "dump - --emit json");
    run.refuses(1, "bundle 0: entry `hip-amdgcn-amd-amdhsa--gfx900`");
    assert_eq!(kernel_names(&run.json(1)).len(), 2);
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn an_error_in_a_corrupt_library_has_an_offset_in_it(changes in vec(any::<(Index, u8)>(), 1..20)) {
        static WHOLE: LazyLock<Vec<u8>> = LazyLock::new(library);
        let mut file = WHOLE.clone();
        changes.iter().for_each(|(place, byte)| *place.get_mut(&mut file) = *byte);
        for bundle in kdasm::bundle::read(&file).flatten() {
            for error in bundle.entries().filter_map(|entry| entry.and_then(|entry| entry.code_object()).err()) {
                prop_assert!(error.offset().is_some_and(|offset| offset <= file.len()), "{error}");
            }
        }
    }
}

#[test]
fn listed_uris_point_at_the_payloads() {
    let folder = Folder::with(&[("a#b.so", &library())]);
    let entry = &folder
        .run("bundle list a#b.so --arch gfx803 --emit json")
        .json(0)["entries"][0];
    let (offset, size) = (
        entry["offset"].as_u64().unwrap() as usize,
        entry["size"].as_u64().unwrap() as usize,
    );
    assert_eq!(library()[offset..][..size], code_object(LEGACY));
    assert!(
        entry["uri"]
            .as_str()
            .unwrap()
            .ends_with(&format!("/a%23b.so#offset={offset}&size={size}"))
    );
}

#[test]
fn extract_stays_in_its_folder_and_loses_no_entry() {
    let long = "x".repeat(1000);
    let hostile = plain(&[("../../up", b"1"), ("/abs\n", b"2"), (&long, b"3")]);
    let folder = Folder::with(&[(
        "lib.a",
        &archive(&[("a.o", &hostile), ("a.o", &plain(&[("../../up", b"4")]))]),
    )]);
    let paths = folder.run("bundle extract lib.a -o out").exits(0);
    assert_eq!(
        paths
            .lines()
            .flat_map(|path| folder.read(path))
            .collect::<Vec<_>>(),
        b"1234"
    );
    assert_eq!(folder.list("."), ["lib.a", "out"]);
    assert_eq!(
        folder.list("out")[..3],
        ["a.o.0..._.._up", "a.o.0..._.._up~2", "a.o.0._abs_"]
    );
}

#[test]
fn a_created_bundle_can_be_extracted() {
    let folder = folder();
    folder
        .run("bundle create -o b --compress --align 4096 hip-amdgcn-amd-amdhsa-gfx906=k.co")
        .exits(0);
    assert_eq!(
        folder
            .run("bundle extract b -o out --arch-name=gfx906")
            .exits(0),
        "out/b.0.hip-amdgcn-amd-amdhsa--gfx906\n"
    );
    assert_eq!(
        folder.read("out/b.0.hip-amdgcn-amd-amdhsa--gfx906"),
        folder.read("k.co")
    );
    folder
        .run("bundle create -o b hip-amdgcn-amd-amdhsa--gfx90a=k.co")
        .refuses(0, "k.co is for gfx906");
}
