//! Where a patched note goes in a linked code object. `tests/live/patch.rs` has a real linker's files.

use kdasm::CodeObject;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Endianness, Object, ObjectSection, elf};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

use crate::command::code_object;
use crate::linking::{E_PHENTSIZE, E_PHOFF, Linked, SH_ADDR, SH_OFFSET};
use crate::patch_metadata::{V2, V5, patched};
use crate::support::seeded;

const SEGMENT_BYTES: usize = 56;
const KINDS: [elf::ProgramType; 4] = [elf::PT_PHDR, elf::PT_LOAD, elf::PT_GNU_STACK, elf::PT_NOTE];

/// As lld has it: the program headers, the notes, and at once another loaded section.
fn linked(source: &str) -> Vec<u8> {
    let mut linked = Linked::new(&code_object(source));
    let table = linked.0.len();
    linked.0.resize(table + KINDS.len() * SEGMENT_BYTES, 0);
    let mut starts = Vec::new();
    for name in [".note", ".strtab"] {
        let (start, contents) = (linked.0.len(), section(&linked.0, name));
        linked.0.extend(contents);
        linked = linked.with_section_field(name, SH_OFFSET, start as u32);
        linked = linked.with_section_field(name, SH_ADDR, start as u32);
        starts.push(start);
    }
    let ranges = [
        table..starts[0],
        0..linked.0.len(),
        0..0,
        starts[0]..starts[1],
    ];
    for (index, (kind, range)) in KINDS.into_iter().zip(ranges).enumerate() {
        let words = [
            kind.0 as usize,
            range.start,
            range.start,
            range.start,
            range.len(),
            range.len(),
            4,
        ];
        let header = words.map(|word| (word as u64).to_le_bytes());
        linked = linked.with(table + index * SEGMENT_BYTES, header.as_flattened());
    }
    let linked = linked.with(E_PHOFF, &table.to_le_bytes());
    linked
        .with(E_PHENTSIZE, &[SEGMENT_BYTES as u8, 0, KINDS.len() as u8])
        .0
}

fn parse(bytes: &[u8]) -> ElfFile64<'_> {
    ElfFile64::parse(bytes).unwrap()
}

fn section(bytes: &[u8], name: &str) -> Vec<u8> {
    parse(bytes)
        .section_by_name(name)
        .unwrap()
        .data()
        .unwrap()
        .to_vec()
}

fn segments(bytes: &[u8]) -> Vec<(elf::ProgramType, &[u8])> {
    let endian = Endianness::Little;
    let headers = parse(bytes).elf_program_headers().iter();
    headers
        .map(|header| (header.p_type(endian), header.data(endian, bytes).unwrap()))
        .collect()
}

/// Gives the argument a type name of this length, and checks all that must hold wherever the note goes.
#[track_caller]
fn with_name_of(length: usize, file: &[u8], source: &str) -> Vec<u8> {
    let assignment = format!(".args[0].type_name={}", "t".repeat(length));
    let found = patched(file, &[&assignment]).unwrap();
    let wanted = section(
        &patched(&code_object(source), &[&assignment]).unwrap(),
        ".note",
    );
    assert!(section(&found, ".note") == wanted);
    assert!(segments(&found).contains(&(elf::PT_NOTE, &wanted)));
    for (old, new) in parse(file).sections().zip(parse(&found).sections()) {
        if old.name() != Ok(".note") {
            assert_eq!((old.address(), old.data()), (new.address(), new.data()));
        }
    }
    found
}

fn kinds(bytes: &[u8]) -> Vec<elf::ProgramType> {
    segments(bytes).into_iter().map(|(kind, _)| kind).collect()
}

fn note_address(bytes: &[u8]) -> u64 {
    parse(bytes).section_by_name(".note").unwrap().address()
}

#[test]
fn a_note_that_grows_a_little_takes_the_room_of_spare_program_headers() {
    for source in [V2, V5] {
        let file = linked(source);
        for (length, left) in [
            (1, &[elf::PT_PHDR, elf::PT_LOAD, elf::PT_NOTE][..]),
            (60, &[elf::PT_LOAD, elf::PT_NOTE]),
        ] {
            let found = with_name_of(length, &file, source);
            assert_eq!((found.len(), &kinds(&found)[..]), (file.len(), left));
            let offset = parse(&found)
                .section_by_name(".note")
                .unwrap()
                .file_range()
                .unwrap()
                .0;
            assert_eq!(note_address(&found), offset);
        }
    }
}

#[test]
fn a_note_that_grows_more_moves_to_the_end_and_stays_there() {
    for source in [V2, V5] {
        let file = linked(source);
        let moved = with_name_of(500, &file, source);
        assert_eq!((note_address(&moved), kinds(&moved)), (0, KINDS.to_vec()));
        assert_eq!(with_name_of(900, &moved, source).len(), moved.len() + 400);
    }
}

#[test]
fn a_note_that_shrinks_leaves_room_to_grow_into() {
    let source = V5.replace(
        ".size: 8",
        &format!(".size: 8, .type_name: {}", "t".repeat(500)),
    );
    let file = linked(&source);
    let shrunk = with_name_of(1, &file, &source);
    assert_eq!(shrunk.len(), file.len());
    assert!(with_name_of(500, &shrunk, &source) == file);
}

#[test]
fn metadata_that_only_the_segments_have_is_not_left_behind() {
    let elf = code_object(V5);
    let old_place = Linked::new(&elf).start_of(".note") as u32;
    let file = Linked(linked(V5)).with_section_field(".note", SH_OFFSET, old_place);
    let refusal = patched(&file.0, &["group_segment_fixed_size=64"]).unwrap_err();
    assert!(
        refusal
            .to_string()
            .contains("segments lead to other metadata"),
        "{refusal}"
    );
}

#[test]
fn a_damaged_object_is_refused_or_patched() {
    let files = [linked(V2), linked(V5), code_object(V5)];
    let damage = proptest::collection::vec((any::<Index>(), any::<u8>()), 1..6);
    let cases = (0..files.len(), damage, 1..300_usize);
    TestRunner::new(seeded(1000))
        .run(&cases, |(file, damage, length)| {
            let mut file = files[file].clone();
            for (place, byte) in damage {
                *place.get_mut(&mut file) = byte;
            }
            let assignment = format!(".vec_type_hint={}", "t".repeat(length));
            if let Ok(found) = patched(&file, &[&assignment]) {
                prop_assert!(CodeObject::parse(&found).is_ok());
            }
            Ok(())
        })
        .unwrap();
}
