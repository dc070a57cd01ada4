//! New contents for the entries of each container, through the library.

use kdasm::ErrorKind;
use kdasm::bundle::{self, CreateOptions, Edit, Entry};
use object::{Object, ObjectSection};
use proptest::prelude::*;

use crate::bundles::{Method, archive, compressed, host_object, offload_binary, plain};
use crate::containers::{coff, dll, empty_object, entries};
use crate::kpack::kpack_with;
use crate::linking::Linked;
use crate::support::seeded;

pub const HOST: &str = "host-x86_64-unknown-linux-gnu-";
pub const GFX906: &str = "hipv4-amdgcn-amd-amdhsa--gfx906";
pub const GFX1100: &str = "hipv4-amdgcn-amd-amdhsa--gfx1100";
const PAGE: usize = 4096;

/// A bundle as clang lays it out.
pub fn aligned(gfx906: &[u8], gfx1100: &[u8]) -> Vec<u8> {
    let mut options = CreateOptions::default();
    options.alignment = PAGE;
    let entries = [(HOST, &[][..]), (GFX906, gfx906), (GFX1100, gfx1100)];
    bundle::create(&entries, &options).unwrap()
}

/// Bytes that do not compress.
pub fn noise(length: usize) -> Vec<u8> {
    let step = |state: &u64| {
        Some(
            state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1),
        )
    };
    let states = std::iter::successors(Some(length as u64), step);
    states
        .map(|state| (state >> 56) as u8)
        .take(length)
        .collect()
}

fn section_of(bundles: &[Vec<u8>]) -> (Vec<u8>, Vec<usize>) {
    let (mut section, mut starts) = (Vec::new(), Vec::new());
    for bundle in bundles {
        section.resize(section.len().next_multiple_of(PAGE), 0);
        starts.push(section.len());
        section.extend(bundle);
    }
    (section, starts)
}

/// A library with a wrapper for each bundle.
pub fn library(bundles: &[Vec<u8>]) -> Vec<u8> {
    library_with_wrappers_of(24, bundles)
}

fn library_with_wrappers_of(size: usize, bundles: &[Vec<u8>]) -> Vec<u8> {
    let (section, starts) = section_of(bundles);
    let record = [&b"FPIH\x01\0\0\0"[..], &vec![0; size - 8]].concat();
    let mut host = Linked::new(&host_object(&[
        (".hip_fatbin", &section),
        (".hipFatBinSegment", &record.repeat(bundles.len())),
    ]));
    let (first, records) = (
        host.start_of(".hip_fatbin"),
        host.start_of(".hipFatBinSegment"),
    );
    for (index, start) in starts.into_iter().enumerate() {
        host = host.with(
            records + size * index + 8,
            &((first + start) as u64).to_le_bytes(),
        );
    }
    host.0
}

fn section_named<'a>(file: &'a [u8], name: &str) -> &'a [u8] {
    let file = object::File::parse(file).unwrap();
    file.section_by_name(name).unwrap().data().unwrap()
}

/// Where the bundles of a [`library`] start, once its wrappers are seen to say the same.
#[track_caller]
fn starts(library: &[u8]) -> Vec<usize> {
    let records = section_named(library, ".hipFatBinSegment").chunks(24);
    let pointers =
        records.map(|record| u64::from_le_bytes(record[8..16].try_into().unwrap()) as usize);
    let starts: Vec<_> = bundle::read(library)
        .map(|bundle| bundle.unwrap().range().start)
        .collect();
    assert_eq!(pointers.collect::<Vec<_>>(), starts);
    starts
}

fn edits_of(file: &[u8], edit: impl Fn(&Entry) -> Option<Edit>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for bundle in bundle::read(file).flatten() {
        edits.extend(bundle.entries().flatten().filter_map(|entry| edit(&entry)));
    }
    edits
}

fn edited(file: &[u8], edit: impl Fn(&Entry) -> Option<Edit>) -> Result<Vec<u8>, kdasm::Error> {
    bundle::repack(file, &edits_of(file, edit))?.to_vec()
}

/// Replaces the gfx906 entry of bundle 0, in each member.
fn replaced(file: &[u8], contents: &[u8]) -> Result<Vec<u8>, kdasm::Error> {
    edited(file, |entry| {
        let is_wanted = entry.target() == "gfx906" && entry.bundle().index() == 0;
        is_wanted.then(|| Edit::replace(entry, contents))
    })
}

fn without(file: &[u8], target: &str) -> Result<Vec<u8>, kdasm::Error> {
    edited(file, |entry| {
        (entry.target() == target).then(|| Edit::remove(entry))
    })
}

/// Each file that can grow, holding these payloads for gfx906 and gfx1100.
fn resizable(gfx906: &[u8], gfx1100: Option<&[u8]>) -> Vec<Vec<u8>> {
    let mut rows = vec![(HOST, &b""[..]), (GFX906, gfx906)];
    rows.extend(gfx1100.map(|payload| (GFX1100, payload)));
    let mut options = CreateOptions::default();
    options.alignment = 64;
    let binary = bundle::create(&rows, &options).unwrap();
    options.compress = true;
    let packed = bundle::create(&rows, &options).unwrap();
    let marked = |(id, payload): &(&str, &[u8])| {
        let marker = |edge| format!("\n# __CLANG_OFFLOAD_BUNDLE____{edge}__ {id}\n");
        [
            marker("START").as_bytes(),
            payload,
            marker("END").as_bytes(),
        ]
        .concat()
    };
    let text: Vec<u8> = rows.iter().flat_map(marked).collect();
    let image = |(id, payload): &(&str, &[u8])| offload_binary(1, 4, &id[25..], payload);
    let offloading: Vec<u8> = rows[1..].iter().flat_map(image).collect();
    let (section, _) = section_of(&[binary.clone(), packed.clone()]);

    let mut files = vec![binary.clone(), packed, text.clone(), offloading.clone()];
    files.push(compressed(&text, 2, Method::Zstd));
    files.push(compressed(&binary, 1, Method::Zlib));
    files.push(archive(&[("a", &binary), ("b", b"odd"), ("c", &text)]));
    files.push(host_object(&[
        (".hip_fatbin", &section),
        (".after", b"after"),
    ]));
    for host in [host_object, coff] {
        files.push(host(&[(".hip_fatbin", &binary), (".after", b"after")]));
        files.push(host(&[
            (".llvm.offloading", &offloading),
            (".after", b"after"),
        ]));
        let names: Vec<_> = rows
            .iter()
            .map(|(id, _)| format!("__CLANG_OFFLOAD_BUNDLE__{id}"))
            .collect();
        let mut sections: Vec<_> = names
            .iter()
            .zip(&rows)
            .map(|(name, row)| (name.as_str(), row.1))
            .collect();
        sections[0].1 = b"\0";
        sections.push((".after", b"after"));
        files.push(host(&sections));
    }
    files
}

/// The host's entry in a section bundle is the whole object, whose layout is free.
fn device_entries(file: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut found = entries(file);
    found.retain(|(name, _)| !name.ends_with(' '));
    found
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn an_edited_file_is_the_one_that_would_have_been_made(
        old in 1..700_usize,
        new in 1..9000_usize,
    ) {
        let (old, new, other) = (noise(old), noise(new), noise(333));
        let files = resizable(&old, Some(&other));
        let replace = |entry: &Entry| {
            (entry.target() == "gfx906").then(|| Edit::replace(entry, &new))
        };
        for (index, file) in files.iter().enumerate() {
            for (made, wanted) in [
                (edited(file, replace), &resizable(&new, Some(&other))[index]),
                (without(file, "gfx1100"), &resizable(&old, None)[index]),
            ] {
                let made = made.unwrap();
                prop_assert_eq!(device_entries(&made), device_entries(wanted), "file {}", index);
                if object::File::parse(&file[..]).is_ok() {
                    prop_assert_eq!(section_named(&made, ".after"), b"after");
                }
            }
        }
    }

    #[test]
    fn every_wrapper_follows_its_bundle(
        sizes in prop::array::uniform3(1..20_000_usize),
        grown in 0..3_usize,
        size in 1..60_000_usize,
    ) {
        let whole = library(&sizes.map(|size| aligned(&noise(size), &noise(9000))));
        let pruned = without(&whole, "gfx1100").unwrap();
        prop_assert_eq!(starts(&pruned), starts(&whole));

        let new = noise(size);
        let replace = |entry: &Entry| {
            let is_wanted = entry.target() == "gfx906" && entry.bundle().index() == grown;
            is_wanted.then(|| Edit::replace(entry, &new))
        };
        match edited(&pruned, replace) {
            Ok(made) => {
                let mut wanted = device_entries(&pruned);
                wanted[grown].1 = new;
                prop_assert!(device_entries(&made) == wanted);
                prop_assert_eq!((made.len(), starts(&made).len()), (whole.len(), 3));
            }
            Err(refusal) => prop_assert!(size > sizes[grown] + 3 * 9000, "{}", refusal),
        }
    }
}

#[test]
fn a_bare_bundle_comes_out_as_the_bundler_writes_it() {
    let file = aligned(b"old", b"other");
    assert!(replaced(&file, &noise(5000)).unwrap() == aligned(&noise(5000), b"other"));
}

#[test]
fn a_compressed_bundle_keeps_its_version_and_method() {
    for version in 1..=3 {
        for method in [Method::Zlib, Method::Zstd] {
            let file = compressed(&aligned(b"old", b"other"), version, method);
            let made = replaced(&file, b"newer").unwrap();
            assert_eq!(made[..8], file[..8]);
            assert_eq!(device_entries(&made)[0].1, b"newer");
        }
    }
}

#[test]
fn as_many_bytes_are_overwritten_where_they_lie() {
    let old = empty_object("gfx906");
    let mut new = old.clone();
    new[15] = 1;
    for file in [
        old.clone(),
        library(&[aligned(&old, b"other")]),
        host_object(&[(".rodata", &old)]),
        dll(&[(".llvm.offloading", &offload_binary(1, 4, "gfx906", &old))]),
        kpack_with(&[("lib.so#0", "gfx906", &old)], false, |_| {}),
    ] {
        let made = replaced(&file, &new).unwrap();
        let changed = file.iter().zip(&made).filter(|(old, new)| old != new);
        assert_eq!((changed.count(), made.len()), (1, file.len()));
    }
}

#[test]
fn what_cannot_be_repacked_is_refused() {
    let old = empty_object("gfx906");
    let image = offload_binary(1, 4, "gfx906", &old);
    let packed = [("lib.so#0", "gfx906", &old[..])];
    for (file, words) in [
        (host_object(&[(".rodata", &old)]), "an embedded code object"),
        (dll(&[(".llvm.offloading", &image)]), "linked from"),
        (kpack_with(&packed, false, |_| {}), "kpack archive is not"),
        (kpack_with(&packed, true, |_| {}), "kpack archive is not"),
    ] {
        for refusal in [replaced(&file, b"short"), without(&file, "gfx906")] {
            let refusal = refusal.unwrap_err();
            assert_eq!(refusal.kind(), ErrorKind::Unsupported);
            assert!(refusal.to_string().contains(words), "{refusal}");
        }
    }
    let refusal = without(&plain(&[(GFX906, b"only")]), "gfx906").unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "bundle 0: it would be left with no entry"
    );
}

#[test]
fn the_bytes_that_a_refusal_lacks_are_exact() {
    let bundle = aligned(&noise(5000), &noise(6000));
    for file in [
        library(std::slice::from_ref(&bundle)),
        dll(&[(".hip_fatbin", &bundle)]),
        host_object(&[(".rodata", &bundle)]),
    ] {
        let replace = |size| {
            edited(&file, |entry| {
                entry
                    .matches("gfx1100")
                    .then(|| Edit::replace(entry, &noise(size)))
            })
        };
        let refusal = replace(20_000).unwrap_err().to_string();
        let lacking: usize = refusal
            .split(' ')
            .find_map(|word| word.parse().ok())
            .unwrap();
        assert!(refusal.ends_with("about 5072 without gfx906"), "{refusal}");
        assert!(replace(20_001 - lacking).is_err());
        assert_eq!(replace(20_000 - lacking).unwrap().len(), file.len());
    }
}

#[test]
fn harder_compression_makes_room() {
    let words = noise(20_000)
        .into_iter()
        .map(|byte| format!("word{} ", byte % 40));
    let text: String = words.collect();
    let bundle = |payload: &[u8]| compressed(&aligned(payload, b"other"), 3, Method::Zstd);
    let file = library(&[bundle(text.as_bytes())]);
    let longer = [text.as_bytes(), &noise(500)].concat();
    assert!(bundle(&longer).len() > bundle(text.as_bytes()).len());
    assert!(device_entries(&replaced(&file, &longer).unwrap())[0].1 == longer);
}

#[test]
fn the_padding_of_other_bundles_makes_room() {
    let small = || aligned(b"one", b"two");
    let file = library(&[small(), small(), small()]);
    let made = replaced(&file, &noise(14_000)).unwrap();
    assert_eq!(device_entries(&made)[1..], device_entries(&file)[1..]);
    assert_ne!(starts(&made), starts(&file));
}

#[test]
fn a_bundle_with_no_wrapper_stays_in_its_place() {
    let (section, _) = section_of(&[aligned(b"one", b"two"), aligned(b"one", &noise(50_000))]);
    let pruned = without(&dll(&[(".hip_fatbin", &section)]), "gfx1100").unwrap();
    let refusal = replaced(&pruned, &noise(20_000)).unwrap_err();
    assert!(refusal.to_string().contains("does not fit"), "{refusal}");
}

#[test]
fn a_file_with_a_stale_wrapper_is_not_edited() {
    let code = empty_object("gfx906");
    let file = Linked(library(&[aligned(&code, b"two")]));
    let (start, records) = (
        file.start_of(".hip_fatbin"),
        file.start_of(".hipFatBinSegment"),
    );
    // Inside the table, at an entry, and nowhere.
    for address in [start + 8, start + PAGE, 1 << 30] {
        let stale = file.clone().with(records + 8, &address.to_le_bytes()).0;
        let as_many = noise(code.len());
        for refusal in [without(&stale, "gfx906"), replaced(&stale, &as_many)] {
            assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Damaged);
        }
    }
}

#[test]
fn wrappers_that_a_sanitizer_has_padded_follow_their_bundles() {
    let bundles = [aligned(b"one", b"two"), aligned(b"three", &noise(50_000))];
    let pruned = without(&library_with_wrappers_of(64, &bundles), "gfx1100").unwrap();
    let made = replaced(&pruned, &noise(20_000)).unwrap();
    let second = bundle::read(&made).last().unwrap().unwrap().range().start;
    let pointer = &section_named(&made, ".hipFatBinSegment")[64 + 8..][..8];
    assert_eq!(pointer, (second as u64).to_le_bytes());
    assert_eq!(kdasm::check_host(&made, &Default::default()).worst(), None);
}

#[test]
fn edits_are_for_one_file_and_a_copy_is_read_back() {
    let file = library(&[aligned(b"one", b"two"), aligned(b"three", b"four")]);
    let edits = edits_of(&file, |entry| {
        (entry.bytes() == b"one").then(|| Edit::replace(entry, b"fifth"))
    });
    for other in [
        aligned(b"one", b"two"),
        library(&[aligned(b"other", b"two")]),
    ] {
        assert_eq!(
            bundle::repack(&other, &edits).unwrap_err().kind(),
            ErrorKind::Stale
        );
    }
    let twice = [edits.clone(), edits.clone()].concat();
    assert_eq!(
        bundle::repack(&file, &twice).unwrap_err().kind(),
        ErrorKind::Invalid
    );

    let plan = bundle::repack(&file, &edits).unwrap();
    let copy = plan.to_vec().unwrap();
    let find = |text: &[u8]| memchr::memmem::find(&copy, text).unwrap();
    for offset in [
        find(b"fifth"),
        find(b"four"),
        find(b"gfx1100"),
        find(b"FPIH") + 8,
    ] {
        let mut wrong = copy.clone();
        wrong[offset] ^= 1;
        assert!(plan.verify(&wrong, &|_| {}).is_err(), "{offset}");
    }
}

#[test]
fn a_damaged_file_is_refused_or_edited_soundly() {
    let mut files = resizable(b"old", Some(b"other"));
    files.push(library(&[plain(&[(GFX906, b"old"), (GFX1100, b"other")])]));
    files.retain(|file| file.len() < 1500);
    for file in files {
        for at in 0..file.len() {
            let mut changed = file.clone();
            changed[at] ^= 0xff;
            let Ok(pruning) = bundle::prune(&changed, &["gfx906"], &|_| {}) else {
                continue;
            };
            if let Ok(made) =
                bundle::repack(&changed, &pruning.edits).and_then(|plan| plan.to_vec())
            {
                assert!(
                    entries(&made)
                        .iter()
                        .all(|(name, _)| !name.ends_with(" gfx1100"))
                );
            }
        }
    }
}
