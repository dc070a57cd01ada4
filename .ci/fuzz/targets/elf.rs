//! A code object.
#![no_main]

use kdasm_fuzz::{inspect, printing_keeps_the_bytes};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(object) = kdasm::CodeObject::parse(bytes) {
        inspect(&object);
        printing_keeps_the_bytes(&object);
    }
});
