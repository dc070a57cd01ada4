//! Properties of the assembler and the printer, on seeded random input.

use kdasm::{CodeObject, Launch, NoIncludes, Options, PrintOptions, Source, Target};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::command::{LEGACY, MODERN, code_object};
use crate::recorded::cases;
use crate::support::{contents, seeded, snapshot};

/// The start of a source, which says its target, and the same target as an id and a version.
const TARGETS: [(&str, &str, u8); 11] = [
    (".hsa_code_object_isa 7,0,0,\"AMD\",\"AMDGPU\"", "gfx700", 2),
    (".hsa_code_object_isa 9,0,1,\"AMD\",\"AMDGPU\"", "gfx900", 2),
    (
        ".hsa_code_object_isa 10,1,0,\"AMD\",\"AMDGPU\"",
        "gfx1010",
        2,
    ),
    (
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906+xnack\"",
        "gfx906:sramecc-",
        3,
    ),
    (".amdgcn_target \"amdgcn-amd-amdhsa--gfx600\"", "gfx600", 6),
    (".amdgcn_target \"amdgcn-amd-amdhsa--gfx802\"", "gfx802", 6),
    (
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a:xnack-\"\n.amdhsa_code_object_version 4",
        "gfx90a:xnack-",
        4,
    ),
    (
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n.amdhsa_code_object_version 5",
        "gfx942",
        5,
    ),
    (
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1030\"",
        "gfx1030",
        6,
    ),
    (
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx12-generic\"",
        "gfx12-generic",
        6,
    ),
    (
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1250\"",
        "gfx1250",
        6,
    ),
];

fn default_block(id: &str, version: u8) -> Launch {
    let target = Target::new(id, version).unwrap();
    if version == 2 {
        Launch::header(target)
    } else {
        Launch::descriptor(target)
    }
}

fn printed(object: &CodeObject<'_>, compact: bool) -> String {
    let mut options = PrintOptions::default();
    options.compact = compact;
    object.to_asm(&options)
}

/// An object whose one kernel is launched from `block`.
fn object_with(start: &str, name: &[u8], block: &[u8]) -> Vec<u8> {
    let octal = |bytes: &[u8]| {
        bytes
            .iter()
            .map(|byte| format!("\\{byte:03o}"))
            .collect::<String>()
    };
    let (name, bytes) = (octal(name), octal(block));
    let label = match block.len() {
        256 => format!(".amdgpu_hsa_kernel \"{name}\"\n\"{name}\""),
        _ => format!("\"{name}.kd\""),
    };
    code_object(&format!("{start}\n{label}: .ascii \"{bytes}\""))
}

fn assert_reassembles(object: &CodeObject<'_>) {
    for compact in [false, true] {
        let text = printed(object, compact);
        let again = kdasm::assemble(
            &Source::new("k.s", &*text),
            &Options::default(),
            &NoIncludes,
        );
        let again = again.unwrap_or_else(|errors| panic!("{errors}{text}"));
        assert_eq!(contents(again.object()), contents(object), "{text}");
        assert_eq!(
            again.object().target().to_string(),
            object.target().to_string(),
            "{text}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn headers_print_and_parse_to_the_same_bytes(
        (start, id, _) in select(&TARGETS[..3]),
        entries in vec((any::<Index>(), any::<i64>()), 0..40),
    ) {
        // The wave size and the gfx10 fields refuse some values; the others are cut to fit.
        let is_free = |name: &&str| {
            !["wavefront_size", "wgp", "mem_ordered", "fwd"]
                .iter()
                .any(|part| name.contains(part))
        };
        let names: Vec<_> = default_block(id, 2)
            .fields()
            .map(|(name, _)| name)
            .filter(is_free)
            .collect();
        let lines: String = entries
            .iter()
            .map(|(name, value)| format!("{} = {value}\n", name.get(&names)))
            .collect();
        let text = format!("{start}\nk: .amd_kernel_code_t\n{lines}.end_amd_kernel_code_t");
        let assembly =
            kdasm::assemble(&Source::new("k.s", text), &Options::default(), &NoIncludes).unwrap();
        prop_assert!(!printed(assembly.object(), false).contains("As data"));
        assert_reassembles(assembly.object());
    }

    #[test]
    fn fields_encode_decode_and_encode_to_the_same_bytes(
        (start, id, version) in select(&TARGETS),
        entries in vec((any::<Index>(), prop_oneof![0..4i64, 0..260i64, any::<i64>()]), 0..20),
    ) {
        let mut block = default_block(id, version);
        let is_stored = |name: &&str| {
            !["next_free", "reserve_", "entry_byte"]
                .iter()
                .any(|part| name.contains(part))
        };
        let names: Vec<_> = block
            .fields()
            .map(|(name, _)| name)
            .filter(is_stored)
            .collect();
        for (name, value) in entries {
            let (name, before) = (name.get(&names), block.encode().to_vec());
            match block.set(name, value) {
                Ok(()) if (0..128).contains(&value) => {
                    prop_assert_eq!(block.get(name), Some(value.into()))
                }
                Ok(()) => {}
                Err(_) => prop_assert_eq!(block.encode(), before),
            }
        }
        let decoded = Launch::decode(block.encode(), Target::new(id, version).unwrap()).unwrap();
        let mut again = default_block(id, version);
        for name in names {
            again.set(name, decoded.get(name).unwrap() as i64).unwrap();
        }
        prop_assert_eq!(again.encode(), block.encode());
        assert_reassembles(&CodeObject::parse(&object_with(start, b"k", block.encode())).unwrap());
    }

    #[test]
    fn any_block_under_any_name_is_dumped_exactly(
        (start, id, version) in select(&TARGETS),
        name in vec(1..=255u8, 2..6),
        flips in prop_oneof![vec(any::<Index>(), 0..4), vec(any::<Index>(), 500..501)],
    ) {
        let mut block = default_block(id, version).encode().to_vec();
        for bit in flips
            .iter()
            .map(|flip| flip.index(8 * block.len()))
            .collect::<Vec<_>>()
        {
            // The linker fills in a descriptor's entry offset.
            if version == 2 || !(16..24).contains(&(bit / 8)) {
                block[bit / 8] ^= 1 << (bit % 8);
            }
        }
        let elf = object_with(start, &name, &block);
        let object = CodeObject::parse(&elf).unwrap();
        prop_assert_eq!(
            (
                object.kernels()[0].name(),
                object.kernels()[0].launch().encode()
            ),
            (&name[..], &block[..])
        );
        assert_reassembles(&object);
    }
}

#[test]
fn damaged_source_never_panics() {
    let cases = cases();
    let edits = vec((any::<Index>(), any::<Index>(), 0..12usize), 1..6);
    proptest!(seeded(1500), |(case in any::<Index>(), edits in edits)| {
        let case = case.get(&cases);
        let mut text = case.text.as_bytes().to_vec();
        for (to, from, length) in edits {
            let piece: Vec<u8> = text[from.index(text.len())..].iter().copied().take(length).collect();
            let at = to.index(text.len());
            text.splice(at..=at, piece);
        }
        match kdasm::assemble(&Source::new("k.s", text), &case.options(), &NoIncludes) {
            Ok(assembly) => prop_assert!(!assembly.to_elf().is_empty() && !printed(assembly.object(), true).is_empty()),
            Err(errors) => prop_assert!(errors.to_string().contains("error[")),
        }
    });
}

#[test]
fn the_printer_writes_directives_or_data() {
    let mut reserved = default_block("gfx1030", 6).encode().to_vec();
    (reserved[12], reserved[48]) = (1, 0x41);
    let objects = [
        (code_object(LEGACY), false),
        (code_object(MODERN), true),
        (object_with(TARGETS[8].0, b"k", &reserved), true),
    ];
    let texts = objects.map(|(elf, compact)| printed(&CodeObject::parse(&elf).unwrap(), compact));
    snapshot("printer", &texts.join("\n"));
}
