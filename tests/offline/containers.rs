//! Windows files, and code that a host file holds as plain data.

use std::sync::Mutex;

use kdasm::ErrorKind;
use kdasm::bundle::{self, CreateOptions};
use object::{Architecture, BinaryFormat, Endianness, SectionKind};

use crate::bundles::{archive, host_object, plain};
use crate::command::{Folder, MODERN, code_object};
use crate::support::survives_damage;

const GFX906: &str = "hipv4-amdgcn-amd-amdhsa--gfx906";

/// A code object with no kernel, which is small.
pub fn empty_object(target: &str) -> Vec<u8> {
    code_object(&format!(".amdgcn_target \"amdgcn-amd-amdhsa--{target}\"\n"))
}

fn compressed(payload: &[u8]) -> Vec<u8> {
    let mut options = CreateOptions::default();
    options.compress = true;
    bundle::create(&[(GFX906, payload)], &options).unwrap()
}

pub fn coff(sections: &[(&str, &[u8])]) -> Vec<u8> {
    let mut object =
        object::write::Object::new(BinaryFormat::Coff, Architecture::X86_64, Endianness::Little);
    for (name, bytes) in sections {
        let section = object.add_section(Vec::new(), (*name).into(), SectionKind::ReadOnlyData);
        object.append_section_data(section, bytes, 16);
    }
    object.write().unwrap()
}

/// As a linker does, it cuts each name to 8 bytes and pads each section.
pub fn dll(sections: &[(&str, &[u8])]) -> Vec<u8> {
    const ALIGNMENT: usize = 512;
    const OPTIONAL_HEADER_BYTES: u8 = 112;
    let mut file = b"MZ".to_vec();
    file.resize(60, 0);
    file.extend(b"\x40\0\0\0PE\0\0\x64\x86");
    file.extend([sections.len() as u8, 0]);
    file.extend([0; 12]);
    file.extend([OPTIONAL_HEADER_BYTES, 0, 0x22, 0x20, 0x0b, 0x02]);
    file.extend([0; OPTIONAL_HEADER_BYTES as usize - 2]);
    let mut offset = ALIGNMENT;
    for (name, bytes) in sections {
        let padded = bytes.len().next_multiple_of(ALIGNMENT);
        file.extend(name.bytes().chain([0; 8]).take(8));
        let words = [bytes.len(), offset, padded, offset, 0, 0, 0, 0x4000_0040];
        file.extend(words.map(|word| (word as u32).to_le_bytes()).as_flattened());
        offset += padded;
    }
    for (_, bytes) in sections {
        file.resize(file.len().next_multiple_of(ALIGNMENT), 0);
        file.extend(*bytes);
    }
    file.resize(offset, 0);
    file
}

/// Each entry as `FORMAT BUNDLE TARGET` with its payload, which must be where it is said to be.
pub fn entries(file: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut found = Vec::new();
    for bundle in bundle::read(file) {
        let bundle = bundle.unwrap();
        for entry in bundle.entries() {
            let entry = entry.unwrap();
            if let Some(offset) = entry.file_offset() {
                assert!(file[offset..].starts_with(entry.bytes()));
            }
            let name = format!("{} {} {}", bundle.format(), bundle.index(), entry.target());
            found.push((name, entry.bytes().to_vec()));
        }
    }
    found
}

pub fn named(name: &str, payload: &[u8]) -> (String, Vec<u8>) {
    (name.to_owned(), payload.to_vec())
}

fn two_bundles() -> Vec<u8> {
    [plain(&[(GFX906, b"one")]), vec![0; 7], compressed(b"two")].concat()
}

#[test]
fn windows_files_are_read_as_elf_files_are() {
    let section = two_bundles();
    let sections = [(".text", &b"\xc3"[..]), (".hip_fatbin", &section)];
    let library = archive(&[("a.obj", &coff(&sections)), ("import.dll", b"\0\0\xff\xff")]);
    for file in [coff(&sections), dll(&sections), library] {
        assert!(bundle::is_binary(&file[..32]));
        let expected = [
            named("plain 0 gfx906", b"one"),
            named("compressed 1 gfx906", b"two"),
        ];
        assert_eq!(entries(&file), expected);
    }
    let section_bundle = coff(&[(&format!("__CLANG_OFFLOAD_BUNDLE__{GFX906}"), b"code")]);
    assert_eq!(
        entries(&section_bundle),
        [named("sections 0 gfx906", b"code")]
    );
}

#[test]
fn a_dll_is_patched_in_place() {
    let whole = dll(&[(".hip_fatbin", &plain(&[(GFX906, &code_object(MODERN))]))]);
    let folder = Folder::with(&[("a.dll", &whole), ("cut.dll", &whole[..700])]);
    let patch = "patch a.dll --kernel * --set ieee_mode=0 --in-place";
    folder.run(patch).exits(0);
    let dumped = folder.run("dump a.dll --emit json").json(0);
    assert_eq!(dumped["objects"][0]["kernels"][0]["fields"]["ieee_mode"], 0);
    assert_eq!(folder.read("a.dll").len(), whole.len());
    folder.run("dump cut.dll").refuses(1, "cut or corrupt");
}

#[test]
fn source_is_not_taken_for_a_binary() {
    for start in ["MZ = 1\n", "KPAK_SIZE = 4\n", "d\u{86}"] {
        assert!(!bundle::is_binary(start.as_bytes()), "{start}");
    }
}

#[test]
fn embedded_code_is_found_at_any_offset() {
    let (old, new) = (empty_object("gfx803"), empty_object("gfx1100"));
    let data = [&b"odd"[..], &old, b"\x7fELF", &two_bundles(), &new].concat();
    let own = plain(&[(GFX906, &old)]);
    let sections = [
        (".rodata", &data[..]),
        (".hip_fatbin", &own),
        (".debug_info", &old),
    ];
    for file in [host_object(&sections), dll(&sections)] {
        let expected = [
            named("plain 0 gfx906", &old),
            named("plain 1 gfx906", b"one"),
            named("compressed 2 gfx906", b"two"),
            named("embedded 3 gfx803", &old),
            named("embedded 3 gfx1100", &new),
        ];
        assert_eq!(entries(&file), expected);
    }
}

#[test]
fn a_magic_alone_is_not_code() {
    let header = &empty_object("gfx906")[..64];
    let data = [
        b"__CLANG_OFFLOAD_BUNDLE__\x02\0\0\0\0\0\0\0CCOB\x03\0\x01\0",
        header,
    ]
    .concat();
    assert_eq!(entries(&host_object(&[(".rodata", &data)])), []);
}

#[test]
fn a_long_section_is_released_as_it_is_searched() {
    let object = empty_object("gfx906");
    for start in (4 << 20) - 4..=4 << 20 {
        let data = [vec![0; start], object.clone()].concat();
        let file = host_object(&[(".data", &data)]);
        let released = Mutex::new(0);
        let release = |range: std::ops::Range<usize>| *released.lock().unwrap() += range.len();
        let bundles: Vec<_> = bundle::read_and_release(&file, &release).collect();
        assert_eq!(bundles[0].as_ref().unwrap().entries().len(), 1);
        assert_eq!(*released.lock().unwrap(), data.len());
    }
}

#[test]
fn too_many_embedded_bundles_are_refused() {
    let data = plain(&[("a", b"")]).repeat(100_001);
    let file = host_object(&[(".rodata", &data)]);
    let refusal = bundle::read(&file).find_map(Result::err).unwrap();
    assert_eq!(refusal.kind(), ErrorKind::Limit);
}

#[test]
fn fuzz_seeds_of_hosts_survive_damage() {
    let data = [empty_object("gfx906"), two_bundles()].concat();
    let sections = [(".rodata", &data[..]), (".hip_fatbin", &two_bundles())];
    survives_damage(
        "host",
        &[host_object(&sections), coff(&sections), dll(&sections)],
    );
}
