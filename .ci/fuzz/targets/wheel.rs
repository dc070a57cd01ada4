//! A wheel. Its reader belongs to the command, so it is compiled in here.
#![no_main]

#[path = "../../../src/cli/files/wheel.rs"]
mod wheel;

mod input {
    pub const HEAD_BYTES: u64 = 32;
}

/// Stands in for the command's, and maps nothing.
mod mapping {
    use std::fs::File;
    use std::io::{self, Read, Seek};

    pub enum Bytes {
        Read(Vec<u8>),
    }

    impl Bytes {
        pub fn map_own(mut file: &File) -> io::Result<Self> {
            let mut bytes = Vec::new();
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            Ok(Self::Read(bytes))
        }

        pub fn release_all(&self) {}
    }

    impl std::ops::Deref for Bytes {
        type Target = [u8];

        fn deref(&self) -> &[u8] {
            let Self::Read(bytes) = self;
            bytes
        }
    }
}

/// No deflate stream grows by more.
const MOST_GROWTH: usize = 1032;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let bytes = mapping::Bytes::Read(file.to_vec());
    if !wheel::is_wheel(file) {
        return;
    }
    let Ok(mut wheel) = wheel::Wheel::open(&bytes) else {
        return;
    };
    let mut total = 0;
    for member in wheel.members().unwrap_or_default() {
        assert!(member.stored_size <= file.len());
        if let Ok(Some(expanded)) = wheel.expand(&member, |_| true, |_, _| {}) {
            total += expanded.len();
        }
    }
    assert!(total <= MOST_GROWTH * file.len());
});
