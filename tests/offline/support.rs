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
