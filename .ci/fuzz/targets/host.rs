//! An ELF, COFF or PE file, with device code in its own section or among its data.
#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| kdasm_fuzz::entries_lie_in_their_file(file));
