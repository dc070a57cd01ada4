//! PAL shaders, in each of the three forms of their note.

use kdasm::CodeObject;

use crate::command::{Folder, code_object};
use crate::support::{contents, snapshot};

const TARGET: &str = ".amdgcn_target \"amdgcn-amd-amdpal--gfx1030\"\n";

/// A compute shader with 1024 bytes of LDS, and a pixel shader. Both have 32 lanes.
const REGISTERS: &str = ".amd_amdgpu_pal_metadata 0x2e00,0x8000, 0x2e12,0xe0af0000, 0x2e13,0x10001, \
    0xa1b6,0x8000, 0x10000026,100, 0x10000027,4, 0x1000002d,1, 0x1000002e,8, 0x1000004a,48\n";

const KEYS_AND_REGISTERS: &str = "\
.amdgpu_pal_metadata
amdpal.pipelines:
  - .hardware_stages:
      .cs: { .entry_point: cs, .scratch_memory_size: 48, .sgpr_count: 8, .vgpr_count: 4 }
      .ps: { .entry_point: ps, .sgpr_count: 1, .vgpr_count: 100 }
    .registers: { 0x2e00: 0x8000, 0x2e12: 0xe0af0000, 0x2e13: 0x10001, 0xa1b6: 0x8000 }
.end_amdgpu_pal_metadata
";

const KEYS: &str = "\
.amdgpu_pal_metadata
amdpal.version: [3, 0]
amdpal.pipelines:
  - .hardware_stages:
      .cs:
        .entry_point: _amdgpu_cs_main
        .entry_point_symbol: blur
        .lds_size: 32768
        .sgpr_count: 8
        .threadgroup_dimensions: [8, 8, 1]
        .vgpr_count: 4
        .wavefront_size: 32
        .wgp_mode: true
      .ps: { .entry_point: shade, .sgpr_count: 1, .vgpr_count: 100 }
    .shader_functions:
      helper: { .sgpr_count: 32, .stack_frame_size_in_bytes: 16, .vgpr_count: 1 }
.end_amdgpu_pal_metadata
";

fn pipeline(note: &str) -> Vec<u8> {
    code_object(&format!("{TARGET}{note}"))
}

#[test]
fn every_form_gives_the_stages() {
    let files = [REGISTERS, KEYS_AND_REGISTERS, KEYS].map(pipeline);
    let tables = files.map(|file| Folder::with(&[]).pipe(&file, "dump -").exits(0));
    assert_eq!(tables[0], tables[1]);
    snapshot("pal_stages", &tables[1..].join("\n"));
}

#[test]
fn shaders_are_chosen_gated_and_compared_as_kernels_are() {
    let folder = Folder::with(&[
        ("old", &pipeline(KEYS)),
        ("new", &pipeline(&KEYS.replace("100", "120"))),
    ]);
    for choice in ["--kernel sha*", "--where vgprs>64"] {
        let dumped = folder
            .run(&format!("dump old {choice} --emit json"))
            .json(0);
        let shaders = dumped["objects"][0]["shaders"].as_array().unwrap();
        assert_eq!(shaders.len(), 1);
        assert_eq!([&shaders[0]["name"], &shaders[0]["stage"]], ["shade", "ps"]);
        assert_eq!(shaders[0]["resources"]["vgprs"], 100);
    }
    folder.run("dump old --fail-if vgprs>100").exits(0);
    folder.run("dump new --fail-if vgprs>100").exits(1);
    let changes = folder.run("diff old new --fail-if new.vgprs>old.vgprs");
    assert!(changes.exits(1).contains("shade"));
}

/// As LLVM's code generator writes it for PAL 3: with no `.registers`.
#[test]
fn a_note_that_no_block_gives_exactly_is_printed_both_ways() {
    let payload = r#"\201\260amdpal.pipelines\221\201\244.api\246Vulkan"#;
    let note = format!(".section .note\n.long 7, 32, 32\n.ascii \"AMDGPU\\0\\0{payload}\"\n");
    let file = pipeline(&note);
    let object = CodeObject::parse(&file).unwrap();
    let text = object.to_asm(&Default::default());
    assert!(text.contains(".if 0\n\t.amdgpu_pal_metadata\n"), "{text}");
    let again = code_object(&format!("{TARGET}{text}"));
    assert_eq!(
        contents(&CodeObject::parse(&again).unwrap()),
        contents(&object)
    );

    let edited = code_object(&format!("{TARGET}{}", text.replace(".if 0", ".if 1")));
    let edited = CodeObject::parse(&edited).unwrap();
    let text = edited.to_asm(&Default::default());
    assert!(text.contains("Vulkan") && !text.contains(".if"), "{text}");
}

#[test]
fn a_shader_is_not_patched() {
    let folder = Folder::with(&[("s.o", &code_object(&format!("{TARGET}{KEYS}")))]);
    folder
        .run("patch s.o --kernel blur --set .vgpr_count=8 --dry-run")
        .refuses(1, "a PAL shader has no header or descriptor");
}
