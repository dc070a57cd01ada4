//! The shaders that llc 22 compiles for PAL, against what its comments say of them.

use std::fmt::Write;
use std::fs;

use kdasm::CodeObject;

use crate::tools::run;

const STAGES: [&str; 7] = ["ls", "hs", "es", "gs", "vs", "ps", "cs"];

/// What makes llc write registers alone, keys and registers, and keys alone.
const FORMS: [&str; 3] = [
    "!amdgpu.pal.metadata = !{!0}\n!0 = !{i32 11283, i32 0}",
    "",
    "!amdgpu.pal.metadata.msgpack = !{!0}\n!0 = !{!\"\\81\\AEamdpal.version\\92\\03\\00\"}",
];

/// Each stage has counts of its own, and the last has LDS.
fn shaders() -> String {
    let mut text = "@lds = addrspace(3) global [1024 x i32] poison\n".to_owned();
    for (index, stage) in STAGES.iter().enumerate() {
        let (vgpr, sgpr, words) = (20 * index + 9, index + 30, 8 * index + 8);
        let store = match *stage {
            "cs" => "store volatile i32 1, ptr addrspace(3) @lds",
            _ => "",
        };
        let _ = write!(
            text,
            "define amdgpu_{stage} void @{stage}(i32 %i) {{
               call void asm sideeffect \"\", \"~{{v{vgpr}}},~{{s{sgpr}}}\"()
               %stack = alloca [{words} x i32], addrspace(5)
               %slot = getelementptr i32, ptr addrspace(5) %stack, i32 %i
               store volatile i32 1, ptr addrspace(5) %slot
               {store}
               ret void
             }}\n"
        );
    }
    text
}

fn commented(assembly: &str, label: &str) -> Vec<u64> {
    let numbers = assembly.lines().filter_map(|line| line.strip_prefix(label));
    let number = |rest: &str| rest.split(' ').next().unwrap().parse().unwrap();
    numbers.map(number).collect()
}

#[test]
fn each_stage_has_the_figures_that_llc_gives() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for processor in ["gfx600", "gfx900", "gfx1030"] {
        for form in FORMS {
            fs::write(folder.join("s.ll"), shaders() + form).unwrap();
            let target = format!("-mtriple=amdgcn-amd-amdpal -mcpu={processor}");
            let assembly = run(folder, "llc-22", &format!("{target} s.ll -o -"));
            run(folder, "llc-22", &format!("{target} s.ll -filetype=obj"));
            let file = fs::read(folder.join("s.o")).unwrap();
            let object = CodeObject::parse(&file).unwrap();
            let shaders = object.shaders();
            assert!(shaders.iter().map(|shader| shader.stage()).eq(STAGES));

            let agrees = |label, read: fn(kdasm::Resources) -> u64| {
                let ours = Vec::from_iter(shaders.iter().map(|shader| read(shader.resources())));
                assert_eq!(
                    ours,
                    commented(&assembly, label),
                    "{label}{processor} {form}"
                );
            };
            agrees("; NumVGPRsForWavesPerEU: ", |used| used.vgprs.into());
            agrees("; NumSGPRsForWavesPerEU: ", |used| used.sgprs.into());
            agrees("; LDSByteSize: ", |used| used.lds_bytes);
            // The note has it rounded up.
            let scratch = commented(&assembly, "; ScratchSize: ").into_iter();
            let ours = shaders.iter().map(|it| it.resources().scratch_bytes);
            assert!(ours.eq(scratch.map(|bytes| bytes.next_multiple_of(16))));
            if processor == "gfx900" {
                agrees("; Occupancy: ", |used| used.occupancy.into());
            }

            let text = object.to_asm(&Default::default());
            assert!(text.contains("amdgpu_pal_metadata"));
            fs::write(folder.join("again.s"), text).unwrap();
            let target = target.replace("-mtriple", "-triple");
            let line = format!("{target} again.s -filetype=obj -o again.o");
            run(folder, "llvm-mc-22", &line);
            let again = fs::read(folder.join("again.o")).unwrap();
            let again = CodeObject::parse(&again).unwrap();
            assert_eq!(again.notes().last(), object.notes().last());
        }
    }
}
