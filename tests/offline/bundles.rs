//! Bundles of every form, built by hand from the format's description, whole and damaged.

use std::io::Write;

use kdasm::bundle::{self, Content, CreateOptions};
use md5::{Digest, Md5};
use proptest::prelude::*;

use crate::support::{seeded, snapshot};

const HOST: &str = "host-x86_64-unknown-linux-gnu-";
const GFX906: &str = "hipv4-amdgcn-amd-amdhsa--gfx906:xnack-";
const GFX1100: &str = "hip-amdgcn-amd-amdhsa--gfx1100";

/// The last payload holds both magic strings, to mislead a reader that searches for them.
const ENTRIES: [(&str, &[u8]); 3] = [
    (HOST, b""),
    (GFX906, b"first"),
    (GFX1100, b"CCOB\x03\0\x01\0__CLANG_OFFLOAD_BUNDLE__"),
];

#[derive(Clone, Copy)]
pub enum Method {
    Zlib,
    Zstd,
}

pub fn numbers(numbers: &[usize], width: usize) -> Vec<u8> {
    numbers
        .iter()
        .flat_map(|number| (*number as u64).to_le_bytes().into_iter().take(width))
        .collect()
}

pub fn plain(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bundle = [
        b"__CLANG_OFFLOAD_BUNDLE__".to_vec(),
        numbers(&[entries.len()], 8),
    ]
    .concat();
    let mut offset = 32 + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    for (id, payload) in entries {
        bundle.extend(numbers(&[offset, payload.len(), id.len()], 8));
        bundle.extend(id.bytes());
        offset += payload.len();
    }
    bundle.extend(entries.iter().flat_map(|(_, payload)| *payload));
    bundle
}

pub fn compressed(bundle: &[u8], version: usize, method: Method) -> Vec<u8> {
    let stream = match method {
        Method::Zstd => zstd::encode_all(bundle, 3).unwrap(),
        Method::Zlib => {
            let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
            encoder.write_all(bundle).unwrap();
            encoder.finish().unwrap()
        }
    };
    let sizes = match version {
        1 => numbers(&[bundle.len()], 4),
        2 => numbers(&[24 + stream.len(), bundle.len()], 4),
        _ => numbers(&[32 + stream.len(), bundle.len()], 8),
    };
    [
        b"CCOB",
        &numbers(&[version, method as usize], 2)[..],
        &sizes,
        &Md5::digest(bundle)[..8],
        &stream,
    ]
    .concat()
}

fn text(leader: &str) -> Vec<u8> {
    let entry = |(id, payload): &(&str, &[u8])| {
        let marker =
            |edge| format!("\n{leader} __CLANG_OFFLOAD_BUNDLE____{edge}__ {id}\n").into_bytes();
        [marker("START"), payload.to_vec(), marker("END")].concat()
    };
    ENTRIES.iter().flat_map(entry).collect()
}

pub fn offload_binary(version: usize, producer: usize, arch: &str, image: &[u8]) -> Vec<u8> {
    let strings = format!("arch\0{arch}\0triple\0amdgcn-amd-amdhsa\0");
    let per_pair = version + 1;
    let text = 72 + 2 * 8 * per_pair;
    let (triple, image_offset) = (text + 6 + arch.len(), text + strings.len());
    let size = (image_offset + image.len()).next_multiple_of(8);
    let mut record = [
        b"\x10\xff\x10\xad".to_vec(),
        numbers(&[version], 4),
        numbers(&[size, 32, if version == 1 { 40 } else { 1 }], 8),
        numbers(&[2, producer, 0, 0], 2),
        numbers(&[72, 2, image_offset, image.len()], 8),
        numbers(&[text, text + 5, arch.len()][..per_pair], 8),
        numbers(&[triple, triple + 7, 17][..per_pair], 8),
        strings.into(),
        image.to_vec(),
    ]
    .concat();
    record.resize(size, 0);
    record
}

pub fn host_object(sections: &[(&str, &[u8])]) -> Vec<u8> {
    use object::{Architecture, BinaryFormat, Endianness, SectionKind};
    let mut object =
        object::write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    for (name, bytes) in sections {
        let section = object.add_section(Vec::new(), (*name).into(), SectionKind::ReadOnlyData);
        object.append_section_data(section, bytes, 16);
    }
    object.write().unwrap()
}

/// The section as a linker lays it out.
pub fn fat_binary(bundles: &[Vec<u8>]) -> Vec<u8> {
    let padded = |bundle: &Vec<u8>| {
        [
            bundle.clone(),
            vec![0; bundle.len().next_multiple_of(256) - bundle.len()],
        ]
        .concat()
    };
    host_object(&[(
        ".hip_fatbin",
        &bundles.iter().flat_map(padded).collect::<Vec<_>>(),
    )])
}

pub fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = b"!<arch>\n".to_vec();
    for (name, bytes) in members {
        archive.extend(
            format!(
                "{:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
                format!("{name}/"),
                0,
                0,
                0,
                644,
                bytes.len()
            )
            .bytes(),
        );
        archive.extend(*bytes);
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    archive
}

type Owned = Vec<(String, Vec<u8>)>;

fn owned(entries: &[(&str, &[u8])]) -> Owned {
    entries
        .iter()
        .map(|(id, payload)| (id.to_string(), payload.to_vec()))
        .collect()
}

/// The whole entries, and the errors.
fn read(file: &[u8]) -> (Owned, Vec<String>) {
    let (mut entries, mut errors) = (Vec::new(), Vec::new());
    for bundle in bundle::read(file) {
        let Ok(bundle) = bundle.map_err(|error| errors.push(error.to_string())) else {
            continue;
        };
        for entry in bundle.entries() {
            let Ok(entry) = entry.map_err(|error| errors.push(error.to_string())) else {
                continue;
            };
            if let Some(offset) = entry.file_offset() {
                assert_eq!(&file[offset..][..entry.bytes().len()], entry.bytes());
            }
            entries.push((entry.id().to_owned(), entry.bytes().to_vec()));
        }
    }
    (entries, errors)
}

fn every_binary_form() -> Vec<Vec<u8>> {
    let bundle = plain(&ENTRIES);
    let of_version =
        |version| [Method::Zlib, Method::Zstd].map(|method| compressed(&bundle, version, method));
    (1..=3)
        .flat_map(of_version)
        .chain([bundle.clone(), compressed(&text("#"), 3, Method::Zstd)])
        .collect()
}

fn with_entry<T>(id: &str, payload: &[u8], ask: impl Fn(bundle::Entry) -> T) -> T {
    let file = plain(&[(id, payload)]);
    let bundle = bundle::read(&file).next().unwrap().unwrap();
    ask(bundle.entries().next().unwrap().unwrap())
}

#[test]
fn every_form_of_bundle_gives_the_same_entries() {
    for file in every_binary_form()
        .into_iter()
        .chain(["#", ";", "//"].map(text))
    {
        assert_eq!(read(&file), (owned(&ENTRIES), vec![]));
    }
}

#[test]
fn a_text_bundle_may_have_crlf_and_a_byte_order_mark() {
    let file = "\u{feff}".to_owned() + &String::from_utf8(text("#")).unwrap().replace('\n', "\r\n");
    assert_eq!(read(file.trim_end().as_bytes()), (owned(&ENTRIES), vec![]));
}

#[test]
fn forms_can_alternate_in_a_section_with_or_without_padding() {
    let forms = every_binary_form();
    for file in [
        fat_binary(&forms),
        host_object(&[(".hip_fatbin", &forms.concat())]),
    ] {
        assert_eq!(read(&file), (owned(&ENTRIES.repeat(forms.len())), vec![]));
        assert!(
            bundle::read(&file)
                .map(|bundle| bundle.unwrap().index())
                .eq(0..forms.len())
        );
    }
}

#[test]
fn each_member_of_an_archive_numbers_its_own_bundles() {
    let object = fat_binary(&[plain(&ENTRIES), plain(&ENTRIES)]);
    let file = archive(&[
        ("notes", b"odd"),
        ("a.o", &object),
        ("host.o", &host_object(&[])),
        ("b.o", &object),
    ]);
    assert_eq!(read(&file), (owned(&ENTRIES.repeat(4)), vec![]));
    let places: Vec<_> = bundle::read(&file)
        .flatten()
        .map(|bundle| (bundle.member().unwrap(), bundle.index()))
        .collect();
    assert_eq!(
        places,
        [(&b"a.o"[..], 0), (b"a.o", 1), (b"b.o", 0), (b"b.o", 1)]
    );
}

#[test]
fn the_host_entry_of_a_section_bundle_is_the_object_itself() {
    let name = |id| format!("__CLANG_OFFLOAD_BUNDLE__{id}");
    let file = host_object(&[(&name(GFX1100), b"BC\xc0\xde"), (&name(HOST), b"\0")]);
    assert_eq!(
        read(&file),
        (owned(&[(GFX1100, b"BC\xc0\xde"), (HOST, &file)]), vec![])
    );
}

#[test]
fn offload_binaries_get_ids() {
    let records = [
        offload_binary(1, 3, "gfx1100", b"llvm 19"),
        offload_binary(1, 4, "gfx1100", b"llvm 22"),
        offload_binary(2, 1, "gfx90a:xnack+", b"later"),
    ]
    .concat();
    let openmp = "openmp-amdgcn-amd-amdhsa--gfx90a:xnack+";
    for file in [host_object(&[(".llvm.offloading", &records)]), records] {
        assert_eq!(
            read(&file),
            (
                owned(&[
                    (GFX1100, b"llvm 19"),
                    (GFX1100, b"llvm 22"),
                    (openmp, b"later")
                ]),
                vec![]
            )
        );
    }
}

#[test]
fn requests_match_by_processor_features_and_family() {
    for (target, matching, others) in [
        (
            "-gfx906",
            "gfx906 gfx906:xnack+ gfx906:xnack-:sramecc+ hip hipv4",
            "gfx90 gfx9 gfx900 gfx9-generic host",
        ),
        (
            "-gfx906:xnack+",
            "gfx906 gfx906:xnack+ gfx906:sramecc-:xnack+",
            "gfx906:xnack-",
        ),
        (
            "-gfx803",
            "fiji hip-amdgcn-amd-amdhsa-gfx803 hipv4-amdgcn-amd-amdhsa-unknown-gfx803",
            "openmp-amdgcn-amd-amdhsa--gfx803",
        ),
        (
            "-gfx11-generic",
            "gfx11-generic gfx1100 gfx1151",
            "gfx1030 gfx1200 gfx11",
        ),
        (
            "-gfx9-4-generic:xnack-",
            "gfx942 gfx950:xnack-",
            "gfx942:xnack+ gfx9-generic",
        ),
        ("gfx9-4-generic", "gfx942", "gfx900"),
        ("gfx906:xnack-", "gfx906", "gfx906:xnack+"),
        ("unknown-amdgcnspirv", "amdgcnspirv", "gfx906"),
        (
            "-gfx9999:xnack+",
            "gfx9999 gfx9999:xnack+",
            "gfx9999:xnack- gfx999",
        ),
    ] {
        let id = format!("hipv4-amdgcn-amd-amdhsa-{target}");
        for (requests, expected) in [(matching, true), (others, false)] {
            for request in requests.split(' ') {
                assert_eq!(
                    with_entry(&id, b"", |entry| entry.matches(request)),
                    expected,
                    "{request} of {id}"
                );
            }
        }
    }
    for id in [
        HOST,
        "host-x86_64-unknown-linux",
        "host-x86_64-unknown-linux--",
    ] {
        assert!(with_entry(id, b"", |entry| entry.matches("host")
            && !entry.matches("gfx906")
            && entry.target().is_empty()));
    }
}

#[test]
fn contents_are_labelled() {
    for (payload, content) in [
        (&b""[..], Content::Empty),
        (
            b"\x7fELF\x02\x01\x01\x40\x02\0\0\0\0\0\0\0\x03\0\xe0\0",
            Content::CodeObject,
        ),
        (&host_object(&[]), Content::Elf),
        (b"BC\xc0\xde", Content::Bitcode),
        (b"\x03\x02\x23\x07", Content::Spirv),
        (b"\t.text\n", Content::Text),
        (b"\0", Content::Data),
    ] {
        assert_eq!(
            with_entry(GFX906, payload, |entry| entry.content()),
            content
        );
    }
}

#[test]
fn create_normalises_ids() {
    for (given, written) in [
        ("host-x86_64-unknown-linux-gnu", HOST),
        (HOST, HOST),
        ("hip-amdgcn-amd-amdhsa-gfx1100", GFX1100),
        ("hip-amdgcn-amd-amdhsa-unknown-gfx1100", GFX1100),
        (
            "hip-amdgcn-amd-amdhsa--fiji",
            "hip-amdgcn-amd-amdhsa--gfx803",
        ),
        (
            "hip-amdgcn-amd-amdpal--gfx906",
            "hip-amdgcn-amd-amdpal-unknown-gfx906",
        ),
        (
            "hip-spirv64-amd-amdhsa-unknown-amdgcnspirv",
            "hip-spirv64-amd-amdhsa--amdgcnspirv",
        ),
    ] {
        assert_eq!(
            bundle::create(&[(given, b"code")], &CreateOptions::default()).unwrap(),
            plain(&[(written, b"code")])
        );
    }
}

#[test]
fn create_refuses_ids_that_no_loader_could_use() {
    let refusal = |ids: &[&str]| {
        let entries: Vec<_> = ids.iter().map(|id| (id, b"")).collect();
        format!(
            "{}\n",
            bundle::create(&entries, &CreateOptions::default()).unwrap_err()
        )
    };
    let refusals = [
        refusal(&["gfx906"]),
        refusal(&["hip-amdgcn-amd-amdhsa--gfx9006"]),
        refusal(&["hip-amdgcn-amd-amdhsa--gfx1100:xnack+"]),
        refusal(&[GFX1100, "hipv4-amdgcn-amd-amdhsa-unknown-gfx1100"]),
        refusal(&[GFX906, "hipv4-amdgcn-amd-amdhsa--gfx906"]),
    ];
    snapshot("bundle_refused_ids", &refusals.concat());
}

#[test]
fn damage_is_placed_and_whole_entries_survive() {
    let changed = |mut file: Vec<u8>, offset: usize, bytes: &[u8]| {
        file[offset..][..bytes.len()].copy_from_slice(bytes);
        file
    };
    let cut = |file: Vec<u8>, lost: usize| file[..file.len() - lost].to_vec();
    let (whole, huge) = (plain(&ENTRIES), u64::MAX.to_le_bytes());
    let packed = compressed(&whole, 3, Method::Zstd);
    let second_size = 32 + 24 + HOST.len() + 8;
    let library = fat_binary(&[whole.clone(), packed.clone()]);
    let among_whole = |damaged: Vec<u8>| fat_binary(&[damaged, plain(&ENTRIES[1..2])]);
    let cases = [
        ("empty", vec![]),
        ("source", b".text".to_vec()),
        ("cut payload", cut(whole.clone(), 1)),
        ("cut table", whole[..100].to_vec()),
        ("huge count", changed(whole.clone(), 24, &huge)),
        (
            "huge size",
            among_whole(changed(whole.clone(), second_size, &huge)),
        ),
        ("overlap", changed(whole.clone(), second_size, &[6])),
        ("broken magic", among_whole(changed(whole.clone(), 2, b"?"))),
        (
            "wrong hash",
            among_whole(changed(packed.clone(), 24, &huge)),
        ),
        ("bomb", among_whole(changed(packed.clone(), 16, &huge))),
        ("understated size", changed(packed.clone(), 16, &[9])),
        ("later version", changed(packed.clone(), 4, &[4])),
        (
            "cut when compressed",
            compressed(&cut(whole.clone(), 1), 2, Method::Zlib),
        ),
        ("cut stream", cut(compressed(&whole, 1, Method::Zlib), 9)),
        ("cut text", cut(text("#"), 50)),
        (
            "cut offload binary",
            cut(
                [1, 2]
                    .map(|version| offload_binary(version, 4, "gfx906", b"an image"))
                    .concat(),
                9,
            ),
        ),
        ("cut host", cut(library.clone(), 10)),
        (
            "cut archive",
            cut(archive(&[("a.o", &library), ("b.o", &library)]), 300),
        ),
        ("thin archive", b"!<thin>\n".to_vec()),
    ];
    let describe = |(name, file): &(&str, Vec<u8>)| {
        let (entries, errors) = read(file);
        format!(
            "{name}: {} whole\n    {}\n",
            entries.len(),
            errors.join("\n    ")
        )
    };
    snapshot(
        "bundle_damage",
        &cases.iter().map(describe).collect::<String>(),
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn what_is_created_reads_back(payloads: [Vec<u8>; 3], power in 0..13, compress: bool) {
        let ids = ENTRIES.iter().map(|(id, _)| *id);
        let entries: Vec<_> = ids.zip(payloads.iter().map(Vec::as_slice)).collect();
        let mut options = CreateOptions::default();
        (options.alignment, options.compress) = (1usize << power, compress);
        let created = bundle::create(&entries, &options).unwrap();
        prop_assert_eq!(read(&created), (owned(&entries), vec![]));
    }

    #[test]
    fn a_cut_library_gives_an_error_and_its_first_entries(place: prop::sample::Index) {
        let forms = every_binary_form();
        let file = fat_binary(&forms);
        let (entries, errors) = read(&file[..place.index(file.len())]);
        prop_assert!(!errors.is_empty());
        prop_assert!(owned(&ENTRIES.repeat(forms.len())).starts_with(&entries));
    }
}
