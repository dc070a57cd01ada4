//! `dump --code`, with a stand-in for the toolchain that knows a few instructions of gfx900.

use std::fmt::Write;
use std::io;

use kdasm::{CodeObject, Decoder, Decoding, Encoder, Job, Lifted, Output, Reply};
use object::{Object, ObjectSection};

use crate::command::{Folder, code_object};
use crate::support::contents;

const TARGET: &str = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n";
const DESCRIPTOR: &str = "
    .rodata
    .p2align 6
    .amdhsa_kernel k
        .amdhsa_next_free_vgpr 1
        .amdhsa_next_free_sgpr 8
    .end_amdhsa_kernel
";

const UNKNOWN_SUM: &str =
    ".text at 0x0: what is added to this address is not known, so it stays a number";

/// The first word and the text of each. `#` is a literal, and `%` the low half of the first word.
const INSTRUCTIONS: [(u32, &str); 21] = [
    (0xbf80_0000, "s_nop 0"),
    (0xbf81_0000, "s_endpgm"),
    (0xbf82_0000, "s_branch %"),
    (0xbe80_1c00, "s_getpc_b64 s[0:1]"),
    (0xbe80_1d00, "s_setpc_b64 s[0:1]"),
    (0x8000_ff00, "s_add_u32 s0, s0, #"),
    (0x8000_0200, "s_add_u32 s0, s0, s2"),
    (0x8102_84ff, "s_add_i32 s2, #, 4"),
    (0x8201_ff01, "s_addc_u32 s1, s1, #"),
    (0x8201_8001, "s_addc_u32 s1, s1, 0"),
    (0x7e00_02ff, "v_mov_b32_e32 v0, #"),
    (0x7e00_0301, "v_mov_b32_e32 v0 /*v256*/, v1"),
    (0x8080_ff00, "s_sub_u32 s0, s0, #"),
    (0x8080_0200, "s_sub_u32 s0, s0, s2"),
    (0x8281_8001, "s_subb_u32 s1, s1, 0"),
    (0xbe82_3002, "s_abs_i32 s2, s2"),
    (0x8e02_8102, "s_lshl_b32 s2, s2, 1"),
    (0xbf85_0000, "s_cbranch_scc1 %"),
    (0xbe82_0100, "s_mov_b64 s[2:3], s[0:1]"),
    (0xc002_0080, "s_load_dword s2, s[0:1], #"),
    // It has a bit set that the text does not show.
    (0xbf81_0100, "s_endpgm"),
];

/// Whatever text it is to build, it gives this object.
struct StandIn<'a>(&'a [u8]);

impl Decoder for StandIn<'_> {
    fn name(&self) -> String {
        "objdump".into()
    }

    fn run(&self, job: &Decoding<'_>) -> io::Result<Vec<u8>> {
        let code = section(job.object, ".text");
        let mut words = code
            .as_chunks()
            .0
            .iter()
            .map(|word| u32::from_le_bytes(*word))
            .enumerate();
        let mut listing = String::new();
        while let Some((index, word)) = words.next() {
            let is_it = |(known, text): &&(u32, &str)| {
                *known == word || (text.contains('%') && *known == word & !0xffff)
            };
            let mut text = INSTRUCTIONS
                .iter()
                .find(is_it)
                .map_or(".long", |row| row.1)
                .to_owned();
            if text.contains('#') {
                text = text.replace('#', &format!("{:#x}", words.next().unwrap().1));
            }
            let text = text.replace('%', &(word & 0xffff).to_string());
            writeln!(listing, "\t{text} // {:012X}: {word:08X}", 4 * index).unwrap();
        }
        Ok(listing.into())
    }
}

impl Encoder for StandIn<'_> {
    fn name(&self) -> String {
        "mc".into()
    }

    fn version(&self) -> io::Result<u32> {
        Ok(22)
    }

    fn run(&self, job: &Job<'_>) -> io::Result<Reply> {
        if job.output == Output::Object {
            return Ok(Reply::new(true, self.0.to_vec(), Vec::new()));
        }
        let mut listing = String::new();
        for line in str::from_utf8(job.text).unwrap().lines() {
            match encoding(line.trim()) {
                Some(bytes) => writeln!(listing, "{line} ; encoding: [{bytes}]").unwrap(),
                None => writeln!(listing, "{line}").unwrap(),
            }
        }
        Ok(Reply::new(true, listing.into(), Vec::new()))
    }
}

fn encoding(statement: &str) -> Option<String> {
    let is_open = |(_, text): &&(u32, &str)| {
        text.split_once(['#', '%'])
            .is_some_and(|(start, _)| statement.starts_with(start))
    };
    let exact = INSTRUCTIONS.iter().find(|(_, text)| *text == statement);
    let (word, text) = exact.or_else(|| INSTRUCTIONS.iter().find(is_open))?;
    let bytes = word.to_le_bytes().map(|byte| format!("{byte:#04x}"));
    Some(match text {
        _ if text.contains('#') => bytes.join(",") + ",A,A,A,A",
        _ if text.contains('%') => format!("A,A,{}", bytes[2..].join(",")),
        _ => bytes.join(","),
    })
}

fn section(elf: &[u8], name: &str) -> Vec<u8> {
    let file = object::File::parse(elf).unwrap();
    file.section_by_name(name).unwrap().data().unwrap().to_vec()
}

fn kernel(words: &str) -> Vec<u8> {
    code_object(&format!(
        "{TARGET}.globl k\n.p2align 8\nk: .long {words}\n{DESCRIPTOR}"
    ))
}

fn lifted_with(elf: &[u8], built: &[u8]) -> Lifted {
    let (object, tools) = (CodeObject::parse(elf).unwrap(), StandIn(built));
    kdasm::lift(&object, &Default::default(), Some((&tools, &tools))).unwrap()
}

fn messages(lifted: &Lifted) -> Vec<&str> {
    lifted
        .diagnostics
        .iter()
        .map(|found| &found.message[..])
        .collect()
}

#[track_caller]
fn assert_code(words: &str, lines: &[&str], warnings: &[&str]) {
    let elf = kernel(words);
    let lifted = lifted_with(&elf, &elf);
    let code = lifted.text.lines().skip_while(|line| *line != "k:").skip(1);
    let code = code.take_while(|line| !line.is_empty()).map(str::trim);
    let code: Vec<_> = code.filter(|line| !line.starts_with("; Warning")).collect();
    assert_eq!((&code[..], &messages(&lifted)[..]), (lines, warnings));
    assert_eq!(lifted.text.contains("; Warning"), !warnings.is_empty());
}

#[test]
fn branches_lead_to_labels() {
    assert_code(
        "0xbf820001, 0xbf810000, 0xbf82fffe",
        &[
            "s_branch .L1_8",
            ".L1_4:",
            "s_endpgm",
            ".L1_8:",
            "s_branch .L1_4",
        ],
        &[],
    );
}

#[test]
fn a_long_branch_counts_from_the_line_that_reads_the_counter() {
    assert_code(
        "0xbe801c00, 0x8000ff00, 20, 0x8201ff01, 0, 0xbe801d00, 0xbf810000",
        &[
            ".Lpc1_0:\ts_getpc_b64 s[0:1]",
            "s_add_u32 s0, s0, (.L1_18-.Lpc1_0-4)&0xffffffff",
            "s_addc_u32 s1, s1, (.L1_18-.Lpc1_0-4)>>32",
            "s_setpc_b64 s[0:1]",
            ".L1_18:",
            "s_endpgm",
        ],
        &[],
    );
}

#[test]
fn a_distance_can_come_through_a_register() {
    assert_code(
        "0xbe801c00, 0x810284ff, 16, 0x80000200, 0x82018001, 0xbe801d00, 0xbf810000",
        &[
            ".Lpc1_0:\ts_getpc_b64 s[0:1]",
            "s_add_i32 s2, .L1_18-.Lpc1_0-8, 4",
            "s_add_u32 s0, s0, s2",
            "s_addc_u32 s1, s1, 0",
            "s_setpc_b64 s[0:1]",
            ".L1_18:",
            "s_endpgm",
        ],
        &[],
    );
}

#[test]
fn a_distance_in_a_register_can_go_either_way() {
    assert_code(
        "0xbe801c00, 0x810284ff, 36, 0xbf850004, 0xbe823002, 0x80800200, 0x82818001, 0xbe801d00, \
         0x80000200, 0x82018001, 0xbe801d00, 0xbf810000",
        &[
            ".Lpc1_0:\ts_getpc_b64 s[0:1]",
            "s_add_i32 s2, .L1_2c-.Lpc1_0-8, 4",
            "s_cbranch_scc1 .L1_20",
            "s_abs_i32 s2, s2",
            "s_sub_u32 s0, s0, s2",
            "s_subb_u32 s1, s1, 0",
            "s_setpc_b64 s[0:1]",
            ".L1_20:",
            "s_add_u32 s0, s0, s2",
            "s_addc_u32 s1, s1, 0",
            "s_setpc_b64 s[0:1]",
            ".L1_2c:",
            "s_endpgm",
        ],
        &[],
    );
}

#[test]
fn a_number_in_a_register_is_not_always_the_distance() {
    let scaled = "8, 0x8e028102, 0x80000200";
    let subtracted_with_its_sign = "-8, 0x80800200";
    let left_to_the_linker = "far@rel32, 0x80000200";
    for words in [scaled, subtracted_with_its_sign, left_to_the_linker] {
        let elf = kernel(&format!("0xbe801c00, 0x810284ff, {words}, 0xbe801d00"));
        let lifted = lifted_with(&elf, &elf);
        assert_eq!(messages(&lifted), [UNKNOWN_SUM], "{words}");
        assert!(!lifted.text.contains(".Lpc"), "{}", lifted.text);
    }
}

#[test]
fn an_old_long_branch_subtracts_to_go_back() {
    assert_code(
        "0xbe801c00, 0x8080ff00, 4, 0x82818001, 0xbe801d00",
        &[
            ".Lpc1_0:\ts_getpc_b64 s[0:1]",
            "s_sub_u32 s0, s0, 0-(k-.Lpc1_0-4)",
            "s_subb_u32 s1, s1, 0",
            "s_setpc_b64 s[0:1]",
        ],
        &[],
    );
}

#[test]
fn a_jump_by_a_table_of_distances_draws_a_warning() {
    let address = "0xbe801c00, 0x8000ff00, table@rel32@lo+4, 0x8201ff01, table@rel32@hi+12";
    let elf = kernel(&format!(
        "{address}, 0xc0020080, 0, 0x80000200, 0x82018001, 0xbe801d00"
    ));
    assert_eq!(
        messages(&lifted_with(&elf, &elf)),
        [".text at 0x24: this jump's address is computed, from distances that stay numbers"]
    );
}

#[test]
fn a_table_among_the_code_needs_a_symbol_or_draws_a_warning() {
    let warning = ".text at 0x0: this may be the address of data in a code section, \
                   whose words can be taken for branches";
    let (load, copy) = ("0xc0020080, 0", "0xbe820100, 0xbf800000");
    let variable = ".type table, @object\n.size table, 4\ntable:";
    let cases = [
        (load, "", &[warning][..]),
        (load, variable, &[]),
        (copy, "", &[]),
    ];
    for (user, symbol, warnings) in cases {
        // As a float, the last word is about -1.02.
        let elf = kernel(&format!(
            "0xbe801c00, 0x8000ff00, 28, 0x8201ff01, 0, {user}, 0xbf810000\n{symbol} .long 0xbf82fffe"
        ));
        assert_eq!(messages(&lifted_with(&elf, &elf)), warnings);
    }
}

#[test]
fn a_symbol_that_reads_as_a_register_is_no_operand() {
    assert_code(
        "0xbf810000\nv1: .long 0xbf82ffff",
        &["s_endpgm", "v1:", ".L1_4:", "s_branch .L1_4"],
        &[],
    );
}

#[test]
fn a_remark_on_a_high_register_stays_with_its_instruction() {
    assert_code("0x7e000301", &["v_mov_b32_e32 v0 /*v256*/, v1"], &[]);
}

#[test]
fn relocations_in_instructions_are_operands() {
    assert_code(
        "0xbe801c00, 0x8000ff00, x@rel32@lo+12, 0x8201ff01, x@rel32@hi+20, 0x7e0002ff, y@abs32@lo",
        &[
            ".Lpc1_0:\ts_getpc_b64 s[0:1]",
            "s_add_u32 s0, s0, x@rel32@lo+8+(.-.Lpc1_0)",
            "s_addc_u32 s1, s1, x@rel32@hi+8+(.-.Lpc1_0)",
            "v_mov_b32_e32 v0, y@abs32@lo",
        ],
        &[],
    );
}

#[test]
fn what_encodes_differently_is_data() {
    assert_code("0xbf810100", &[".long 0xbf810100 ; s_endpgm"], &[]);
}

#[test]
fn gfx7_keeps_only_the_borrowed_text_that_it_encodes_alike() {
    // A scalar load, a VOP3 whose second word looks like a branch, and an odd `s_endpgm`.
    let words = "k: .long 0xc0400100, 0xd2820000, 0xbf820000, 0xbf810100, 0xbf82fffb, 0xbf810000";
    let elf = code_object(&[&TARGET.replace("gfx900", "gfx700"), words, DESCRIPTOR].concat());
    let lifted = lifted_with(&elf, &elf);
    let start = "k:\n\t.long 0xc0400100\n\t.long 0xd2820000, 0xbf820000\n\t; Warning";
    let end = "\t.long 0xbf810100\n\ts_branch k\n\ts_endpgm\n";
    assert!(
        lifted.text.contains(start) && lifted.text.contains(end),
        "{}",
        lifted.text
    );
}

#[test]
fn what_an_edit_would_break_draws_a_warning() {
    assert_code(
        "0xbf820001, 0x7e0002ff, 7, 0xbf820100",
        &["s_branch 1", "v_mov_b32_e32 v0, 0x7", "s_branch 256"],
        &[".text at 0x0, and 1 more: this branch leads to no instruction"],
    );
    assert_code(
        "0xbe801c00, 0x80000200, 0xbe801d00",
        &[
            "s_getpc_b64 s[0:1]",
            "s_add_u32 s0, s0, s2",
            "s_setpc_b64 s[0:1]",
        ],
        &[UNKNOWN_SUM],
    );
    assert_code(
        "0xbf810000, 0xffffffff",
        &["s_endpgm", ".long 0xffffffff"],
        &[
            ".text at 0x4: these bytes do not decode; they may hide a distance, or be one instruction with what follows",
        ],
    );
}

#[test]
fn source_that_builds_to_other_bytes_draws_a_warning() {
    let (elf, other) = (
        kernel("0xbf800000, 0xbf810000"),
        kernel("0xbf800000, 0xbf810001"),
    );
    assert_eq!(
        messages(&lifted_with(&elf, &other)),
        [".text at 0x4: the source builds to other bytes"]
    );
}

#[test]
fn source_that_builds_to_other_notes_or_symbols_draws_a_warning() {
    let elf = kernel("0xbf810000\n.globl other\nother:");
    let built =
        kernel("0xbf810000\n.pushsection .note, \"a\", @note\n.long 4, 0, 1\n.asciz \"ABC\"");
    assert_eq!(
        messages(&lifted_with(&elf, &built)),
        [
            "the source builds to other notes",
            "the source does not give the symbol `other` as it was"
        ]
    );
}

#[test]
fn a_loaded_section_that_source_cannot_give_is_named() {
    let mut elf = kernel("0xbf810000\n.data\n.long 1");
    let file = object::read::elf::ElfFile64::<object::LittleEndian>::parse(&elf[..]).unwrap();
    let table = file.elf_header().e_shoff.get(object::LittleEndian) as usize;
    let header = table + 64 * file.section_by_name(".data").unwrap().index().0;
    // SHT_PREINIT_ARRAY
    elf[header + 4] = 16;
    assert_eq!(
        messages(&lifted_with(&elf, &elf)),
        ["the source leaves out .data"]
    );
}

fn address_of(elf: &[u8], name: &str) -> u64 {
    use object::ObjectSymbol;
    let file = object::File::parse(elf).unwrap();
    file.symbol_by_name(name).unwrap().address()
}

/// The source of an object with no toolchain, with some words more after a label.
fn grown(elf: &[u8], label: &str, words: usize) -> String {
    let object = CodeObject::parse(elf).unwrap();
    let text = kdasm::lift(&object, &Default::default(), None)
        .unwrap()
        .text;
    text.replace(
        &format!("\n{label}:"),
        &format!("\n{label}: .fill {words}, 4, 7"),
    )
}

#[test]
fn functions_stay_aligned_when_code_grows() {
    let elf = kernel(
        "0xbf810000\n.p2align 7\n.type padded, @function\npadded: .fill 32, 4, 7\n\
         .globl shader\n.type shader, @function\nshader: .long 7",
    );
    let again = code_object(&grown(&elf, "k", 1));
    assert_eq!(address_of(&again, "padded"), 128);
    let again = code_object(&grown(&elf, "padded", 1));
    assert_eq!(address_of(&again, "shader"), 512);
}

#[test]
fn the_entry_for_preloaded_arguments_cannot_be_pushed_on() {
    let fields = ".amdhsa_accum_offset 4\n.amdhsa_user_sgpr_kernarg_preload_length 1\n.end_";
    let elf = code_object(&format!(
        "{}.globl k\nk: .long 0xbf82003f\n.p2align 8\nsecond: .long 0xbf810000\n{}",
        TARGET.replace("gfx900", "gfx942"),
        DESCRIPTOR.replace(".end_", fields)
    ));
    assert_eq!(
        address_of(&code_object(&grown(&elf, "k", 63)), "second"),
        256
    );
    Folder::with(&[("k.s", grown(&elf, "k", 64).as_bytes())])
        .run("asm k.s -o k.o")
        .refuses(1, "this offset is behind the current one");
}

const VARIED: &str = r#"
    .type f, @function
f:  .long 0xbe801c00, 0x8000ff00, table@rel32@lo+4
    .size f, .-f
    .p2align 8
    .globl k
k:  .long 0xbf810000
    .byte 1, 2, 3
    .data
    .weak "odd name"
    .hidden table
    .type table, @object
table: .quad f, outside+8, "odd name"-.
    .size table, 24
    .set inside, table+3
"odd name": .asciz "some text"
    .bss
zeros: .zero 100
    .comm shared, 16, 3
    .amdgpu_lds tile, 64, 16
    .globl answer
    .set answer, 42
"#;

fn symbols_and_relocations(elf: &[u8]) -> Vec<String> {
    use object::ObjectSymbol;
    let file = object::File::parse(elf).unwrap();
    let named = file
        .symbols()
        .filter(|symbol| symbol.kind() != object::SymbolKind::Section);
    let describe = |symbol: object::Symbol| {
        format!(
            "{:?}",
            (
                symbol.name(),
                symbol.address(),
                symbol.size(),
                symbol.flags()
            )
        )
    };
    let mut facts: Vec<String> = named.map(describe).collect();
    for section in file.sections() {
        for (offset, relocation) in section.relocations() {
            facts.push(format!(
                "{:?}",
                (
                    section.name(),
                    offset,
                    relocation.flags(),
                    relocation.addend()
                )
            ));
        }
    }
    facts.sort();
    facts
}

#[test]
fn with_no_toolchain_the_code_is_data_that_assembles_again() {
    let elf = code_object(&[TARGET, VARIED, DESCRIPTOR].concat());
    let folder = Folder::with(&[("k.o", &elf)]);
    let run = folder.run("dump k.o --emit asm --code --toolchain .");
    assert!(
        run.stderr.contains("the code is printed as `.long`"),
        "{}",
        run.stderr
    );
    let again = code_object(&run.exits(0));
    for name in [".text", ".rodata", ".data"] {
        assert_eq!(section(&again, name), section(&elf, name), "{name}");
    }
    assert_eq!(
        symbols_and_relocations(&again),
        symbols_and_relocations(&elf)
    );
    folder
        .run("dump k.o --code")
        .refuses(2, "--code needs --emit asm");
}

#[test]
fn headers_stay_aligned_when_code_grows() {
    let header = |name| {
        format!(
            ".p2align 8\n.amdgpu_hsa_kernel {name}\n{name}:\n\
             .amd_kernel_code_t\n.end_amd_kernel_code_t\n.long 0xbf810000\n"
        )
    };
    let isa = ".hsa_code_object_isa 9,0,0,\"AMD\",\"AMDGPU\"\n";
    let elf = code_object(&[isa, &header("a"), &header("b")].concat());
    let text = lifted_with(&elf, &elf).text;
    let grown = code_object(&text.replace("s_endpgm", ".long 0xbf800000, 0xbf810000"));
    let [before, after] = [&elf, &grown].map(|elf| CodeObject::parse(elf).unwrap());
    assert_eq!(contents(&after), contents(&before));
    assert_eq!(
        after.code().kernel(&after.kernels()[1]).unwrap().entry(),
        768
    );
}

#[test]
fn damage_is_survived() {
    let elf = code_object(&[TARGET, VARIED, DESCRIPTOR].concat());
    let mut printed = 0;
    for at in 0..elf.len() {
        let mut changed = elf.clone();
        changed[at] ^= 0xff;
        if let Ok(object) = CodeObject::parse(&changed) {
            printed += usize::from(kdasm::lift(&object, &Default::default(), None).is_ok());
        }
    }
    assert!(printed > elf.len() / 2);
}
