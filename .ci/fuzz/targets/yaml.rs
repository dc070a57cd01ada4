//! The text of a metadata block, in each of its forms.
#![no_main]

use kdasm_fuzz::{
    assemble, formatting_keeps_the_object, inspect, options, printing_keeps_the_bytes,
};

const DIRECTIVES: [&str; 5] = [
    "amdgpu_metadata",
    "amdgpu_pal_metadata",
    "amd_amdgpu_hsa_metadata",
    "amdgpu_code_object_metadata",
    "amdgpu_runtime_metadata",
];

libfuzzer_sys::fuzz_target!(|yaml: &[u8]| {
    for directive in DIRECTIVES {
        let mut options = options(Some("gfx900"));
        options.triple = directive
            .contains("_pal_")
            .then(|| "amdgcn--amdpal".to_owned());
        let text = [
            format!(".{directive}\n").as_bytes(),
            yaml,
            format!("\n .end_{directive}\n").as_bytes(),
        ]
        .concat();
        if let Ok(assembly) = assemble(&text, &options) {
            inspect(assembly.object());
            printing_keeps_the_bytes(assembly.object());
            formatting_keeps_the_object(&text, &options, Some(&assembly));
        }
    }
});
