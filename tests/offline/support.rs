//! What the test modules share.

use proptest::test_runner::{Config, RngSeed};

/// Compares `text` with `snapshots/NAME.snap`. insta normalises line breaks, so test those apart.
#[track_caller]
pub fn snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// Makes a property test try the same inputs on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// The options that only name a processor.
pub fn for_processor(name: &str) -> kdasm::Options {
    let mut options = kdasm::Options::default();
    options.mcpu = Some(name.to_owned());
    options
}

/// The kernels, the notes and the target, in a form to compare.
pub fn contents(object: &kdasm::CodeObject<'_>) -> Vec<String> {
    let target = object.target();
    let kernels = object.kernels().iter().map(|kernel| {
        format!(
            "{}: {:02x?}",
            kernel.name().escape_ascii(),
            kernel.launch().encode()
        )
    });
    let notes = object.notes().iter().map(|note| {
        format!(
            "{} {}: {}",
            note.owner().escape_ascii(),
            note.kind(),
            note.payload().escape_ascii()
        )
    });
    let identity = format!(
        "{} {} v{}",
        object.triple(),
        target.processor(),
        target.code_object_version()
    );
    kernels.chain(notes).chain([identity]).collect()
}

/// Saves the files as seeds of a fuzz target, if `.ci/fuzz/run` asks for that.
pub fn offer_seeds(target: &str, files: &[Vec<u8>]) {
    let Some(corpus) = std::env::var_os("KDASM_FUZZ_CORPUS") else {
        return;
    };
    let folder = std::path::Path::new(&corpus).join(target);
    std::fs::create_dir_all(&folder).unwrap();
    for (index, file) in files.iter().enumerate() {
        std::fs::write(folder.join(format!("seed-{index}")), file).unwrap();
    }
}

/// Reads each file cut at every length, and with each byte changed. What is found must lie in it.
pub fn survives_damage(fuzz_target: &str, files: &[Vec<u8>]) {
    offer_seeds(fuzz_target, files);
    let read = |file: &[u8]| {
        for bundle in kdasm::bundle::read(file).flatten() {
            assert!(file.get(bundle.range()).is_some());
            for entry in bundle.entries().flatten() {
                let offset = entry.file_offset();
                assert!(offset.is_none_or(|offset| file[offset..].starts_with(entry.bytes())));
            }
        }
    };
    for file in files {
        for at in 0..file.len() {
            read(&file[..at]);
            let mut changed = file.clone();
            changed[at] ^= 0xff;
            read(&changed);
        }
    }
}
