//! Assembly source, through every command that reads it.
#![no_main]

use kdasm::{NoIncludes, Source};
use kdasm_fuzz::{
    assemble, formatting_keeps_the_object, inspect, options, printing_keeps_the_bytes, show,
};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let names_target = bstr::ByteSlice::contains_str(text, "gfx");
    let options = options((!names_target).then_some("gfx803"));
    let assembly = assemble(text, &options).ok();
    formatting_keeps_the_object(text, &options, assembly.as_ref());
    if let Some(assembly) = assembly {
        inspect(assembly.object());
        printing_keeps_the_bytes(assembly.object());
        let source = Source::new("fuzz.s", text);
        show(&kdasm::fix(&source, &options, &NoIncludes, &Default::default()).diagnostics);
        let migration = kdasm::migrate(&source, &options, &NoIncludes, 4);
        show(&migration.map_or_else(|diagnostics| diagnostics, |migration| migration.diagnostics));
    }
});
