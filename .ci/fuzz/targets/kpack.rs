//! A kpack archive, or a library that refers to some.
#![no_main]

use kdasm::{ErrorKind, bundle};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    kdasm_fuzz::entries_lie_in_their_file(file);
    if bundle::kpack_reference(file).is_some() {
        let mut errors = bundle::read(file).filter_map(Result::err);
        let says_so = |kind| [ErrorKind::Elsewhere, ErrorKind::Damaged].contains(&kind);
        assert!(errors.any(|error| says_so(error.kind())));
    }
});
