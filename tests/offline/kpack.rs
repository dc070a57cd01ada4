//! Kpack archives, built from the format's description, and the libraries that refer to them.

use kdasm::{ErrorKind, bundle};
use rmp::encode;
use serde_json::{Value, json};

use crate::bundles::{host_object, plain};
use crate::command::{Folder, MODERN, Run, code_object};
use crate::containers::{dll, entries, named};
use crate::many_binaries::wheel;
use crate::support::survives_damage;

const HEADER_BYTES: usize = 64;
const SEARCH_PATH: &str = "../.kpack/blas_@GFXARCH@.kpack";

/// The table's key, the target and the payload.
type Packed<'a> = (&'a str, &'a str, &'a [u8]);

fn message_pack(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    match value {
        Value::String(text) => encode::write_str(&mut bytes, text).unwrap(),
        Value::Array(items) => {
            encode::write_array_len(&mut bytes, items.len() as u32).unwrap();
            bytes.extend(items.iter().flat_map(message_pack));
        }
        Value::Object(pairs) => {
            encode::write_map_len(&mut bytes, pairs.len() as u32).unwrap();
            for (key, value) in pairs {
                bytes.extend([json!(key), value.clone()].iter().flat_map(message_pack));
            }
        }
        number => _ = encode::write_uint(&mut bytes, number.as_u64().unwrap()).unwrap(),
    }
    bytes
}

pub fn kpack_with(packed: &[Packed], is_compressed: bool, edit: impl Fn(&mut Value)) -> Vec<u8> {
    let mut table = json!({"toc": {}, "compression_scheme": "none"});
    let mut body = Vec::new();
    let mut blobs = Vec::new();
    if is_compressed {
        table["compression_scheme"] = json!("zstd-per-kernel");
        table["zstd_offset"] = json!(HEADER_BYTES);
        body.extend((packed.len() as u32).to_le_bytes());
    }
    for (ordinal, &(key, target, payload)) in packed.iter().enumerate() {
        table["toc"][key][target] = json!({"ordinal": ordinal, "original_size": payload.len()});
        if is_compressed {
            let frame = zstd::encode_all(payload, 1).unwrap();
            body.extend((frame.len() as u32).to_le_bytes());
            body.extend(frame);
        } else {
            blobs.push(json!({"offset": HEADER_BYTES + body.len(), "size": payload.len()}));
            body.extend(payload);
        }
    }
    table["blobs"] = json!(blobs);
    edit(&mut table);
    let mut header = b"KPAK\x01\0\0\0".to_vec();
    header.extend(((HEADER_BYTES + body.len()) as u64).to_le_bytes());
    header.resize(HEADER_BYTES, 0);
    [header, body, message_pack(&table)].concat()
}

fn kpack(packed: &[Packed]) -> Vec<u8> {
    kpack_with(packed, true, |_| {})
}

fn marker() -> Vec<u8> {
    message_pack(&json!({"kernel_name": "lib/liba.so", "kpack_search_paths": [SEARCH_PATH]}))
}

fn wrappers(magic: &[u8], count: u8) -> Vec<u8> {
    let wrapper = |index| [magic, &[1], &[0; 11], &[index], &[0; 7]].concat();
    (0..count).flat_map(wrapper).collect()
}

fn library(bundle_count: u8) -> Vec<u8> {
    host_object(&[
        (".hipFatBinSegment", &wrappers(b"HIPK", bundle_count)),
        (".rocm_kpack_ref", &marker()),
    ])
}

/// What is left of the fat binary's first page stays in a DLL.
fn windows_library() -> Vec<u8> {
    dll(&[
        (".hip_fatbin", b"__CLANG_OFFLOAD_BUNDLE__\x02"),
        (".hipFatBinSegment", &wrappers(b"HIPK", 2)),
        (".kpackrf", &marker()),
    ])
}

const THREE: [Packed; 3] = [
    ("lib/liba.so#0", "gfx906", b"one"),
    ("lib/liba.so#0", "gfx90a:xnack-", b"two"),
    ("lib/liba.so#7", "gfx906", b"three"),
];

#[test]
fn an_archive_has_a_bundle_for_each_name() {
    for is_compressed in [false, true] {
        let expected = [
            named("kpack 0 gfx906", b"one"),
            named("kpack 0 gfx90a:xnack-", b"two"),
            named("kpack 7 gfx906", b"three"),
        ];
        let file = kpack_with(&THREE, is_compressed, |_| {});
        assert_eq!(entries(&file), expected);
        let first = bundle::read(&file).next().unwrap().unwrap();
        assert_eq!(first.member(), Some(&b"lib/liba.so"[..]));
        let entry = first.entries().next().unwrap().unwrap();
        assert_eq!(
            entry.file_offset(),
            (!is_compressed).then_some(HEADER_BYTES)
        );
    }
}

#[test]
fn damage_is_named() {
    let errors = |file: &[u8]| {
        let errors_of = |bundle: Result<bundle::Bundle, _>| match bundle {
            Ok(bundle) => bundle.entries().filter_map(Result::err).collect(),
            Err(error) => vec![error],
        };
        Vec::from_iter(bundle::read(file).flat_map(errors_of))
    };
    let entry = "/toc/lib~1liba.so#7/gfx906";
    let (ordinal, size) = (format!("{entry}/ordinal"), format!("{entry}/original_size"));
    for (is_compressed, place, value, words) in [
        (
            true,
            &*ordinal,
            json!(3),
            "bundle 7: entry `gfx906`: no payload",
        ),
        (true, &*size, json!(4), "the table gives it 4 bytes"),
        (true, &*size, json!(u64::MAX), "more than 1610612736 bytes"),
        (true, "/compression_scheme", json!("lz4"), "is `lz4`"),
        (true, "/zstd_offset", json!(0), "more than 1048576"),
        (true, "/toc", json!([]), "the kpack table is cut or corrupt"),
        (false, "/blobs/2/size", json!(999), "it has 999 bytes"),
    ] {
        let edit = |table: &mut Value| *table.pointer_mut(place).unwrap() = value.clone();
        let errors = errors(&kpack_with(&THREE, is_compressed, edit));
        assert_eq!(errors.len(), 1, "{errors:?}");
        assert!(errors[0].to_string().contains(words), "{}", errors[0]);
    }
    let share = |table: &mut Value| table["toc"]["b#0"] = table["toc"]["a#0"].clone();
    let shared = kpack_with(&[("a#0", "gfx906", &[0; 999])], false, share);
    assert!(errors(&shared)[0].to_string().contains("overlaps"));
    let mut later = kpack(&THREE);
    later[4] = 2;
    assert_eq!(errors(&later)[0].kind(), ErrorKind::Unsupported);
}

#[test]
fn a_library_says_where_its_code_is() {
    for file in [library(2), windows_library()] {
        let reference = bundle::kpack_reference(&file).unwrap();
        assert_eq!(reference.library, b"lib/liba.so");
        assert_eq!(reference.search_paths, [SEARCH_PATH]);
        assert_eq!(reference.bundles, [0, 1]);
        let found: Vec<_> = bundle::read(&file).collect();
        assert!(matches!(&found[..], [Err(error)] if error.kind() == ErrorKind::Elsewhere));
    }
    let only_marked = host_object(&[
        (
            ".hip_fatbin",
            &plain(&[("hip-amdgcn-amd-amdhsa--gfx906", b"own")]),
        ),
        (".hipFatBinSegment", &wrappers(b"FPIH", 1)),
        (".rocm_kpack_ref", &marker()),
    ]);
    assert_eq!(entries(&only_marked), [named("plain 0 gfx906", b"own")]);
}

/// Two bundles of one library, for two processors, and the code of another library.
fn archives() -> [Vec<u8>; 2] {
    let object = code_object(MODERN);
    [
        kpack(&[
            ("lib/liba.so#0", "gfx906", &object),
            ("lib/liba.so#1", "gfx906", &object),
            ("lib/libb.so#0", "gfx906", &object),
        ]),
        kpack(&[("lib/liba.so#0", "gfx1100", b"code")]),
    ]
}

fn installation() -> Folder {
    let [old, new] = archives();
    Folder::with(&[
        ("rocm/lib/liba.so", &library(2)),
        ("rocm/.kpack/blas_gfx906.kpack", &old),
        ("rocm/.kpack/blas_gfx1100.kpack", &new),
        ("rocm/.kpack/blas_gfx942.kpack", b"not an archive"),
        ("alone/lib/liba.so", &library(2)),
    ])
}

#[test]
fn commands_follow_a_library_to_its_archives() {
    let folder = installation();
    let count = |line: &str, key: &str| folder.run(line).json(0)[key].as_array().unwrap().len();
    assert_eq!(count("dump rocm/lib/liba.so --emit json", "objects"), 2);
    assert_eq!(count("bundle list rocm/lib --emit json", "entries"), 3);
    assert_eq!(count("bundle list rocm --emit json", "entries"), 4);
    folder.run("check rocm/lib").exits(0);
    folder
        .run("bundle extract rocm/lib -o out --arch gfx1100")
        .exits(0);
    assert_eq!(folder.read("out/lib_liba.so.0.gfx1100"), b"code");
    folder
        .run("patch rocm/lib/liba.so --kernel * --set ieee_mode=0 --dry-run")
        .refuses(1, SEARCH_PATH);
}

#[test]
fn the_archives_of_a_library_make_up_its_bundles() {
    let folder = installation();
    for path in ["rocm", "rocm/lib/liba.so", "rocm/.kpack"] {
        let run = folder.run(&format!("bundle targets {path} --require gfx906:xnack-"));
        run.exits(0);
    }
    let run = folder.run("bundle targets rocm/lib --require gfx1100");
    run.refuses(1, "no code for gfx1100 in 1 of 2 bundles");
    run.refuses(1, "rocm/lib/liba.so: bundle 1 of lib/liba.so");
}

#[test]
fn missing_archives_are_an_error() {
    let folder = installation();
    let line = "bundle targets alone --require gfx906";
    let run = folder.run(line);
    run.refuses(1, &format!("none at {SEARCH_PATH} has `lib/liba.so`"));
    assert!(!run.stderr.contains("no device code"));
    let with = |archive: &str| -> Run {
        let mut command = folder.command(line);
        let path = format!("rocm/.kpack/{archive}");
        command
            .env("ROCM_KPACK_PATH", path)
            .output()
            .unwrap()
            .into()
    };
    with("blas_gfx906.kpack").exits(0);
    with("blas_gfx1100.kpack").refuses(1, "has bundle 1 of `lib/liba.so`");
}

#[test]
fn the_archives_of_a_wheel_can_be_in_another() {
    let [old, new] = archives();
    let folder = Folder::with(&[
        ("host.whl", &wheel(&[("r/lib/liba.so", &library(2))])),
        ("old.whl", &wheel(&[("r/.kpack/blas_gfx906.kpack", &old)])),
        ("new.whl", &wheel(&[("r/.kpack/blas_gfx1100.kpack", &new)])),
    ]);
    folder.run("bundle targets . --require gfx906").exits(0);
    folder
        .run("bundle targets host.whl --require gfx906")
        .refuses(1, "also name the wheels");
}

#[test]
fn fuzz_seeds_of_kpack_survive_damage() {
    let stored = kpack_with(&THREE, false, |_| {});
    survives_damage(
        "kpack",
        &[stored, kpack(&THREE), library(2), windows_library()],
    );
}
