//! A bundle, or a host file with bundles in it.
#![no_main]

use kdasm::bundle::{self, CreateOptions};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    for bundle in bundle::read(file).flatten() {
        assert!(file.get(bundle.range()).is_some());
        let mut whole = Vec::new();
        for entry in bundle.entries().flatten() {
            let _ = (
                entry.content(),
                entry.matches("gfx906:xnack-"),
                entry.target(),
            );
            assert!(
                entry
                    .file_offset()
                    .is_none_or(|offset| file[offset..].starts_with(entry.bytes()))
            );
            whole.push((entry.id(), entry.bytes()));
        }
        if let Ok(created) = bundle::create(&whole, &CreateOptions::default()) {
            let again = bundle::read(&created).next().unwrap().unwrap();
            assert!(
                again
                    .entries()
                    .map(|entry| entry.unwrap().bytes())
                    .eq(whole.iter().map(|(_, bytes)| *bytes))
            );
        }
    }
});
