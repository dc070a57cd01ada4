//! Ports one file to code object v4, for the tests of `migrate`.

use kdasm::{Diagnostic, Diagnostics, NoIncludes, Options, Source};

pub const GFX803: &str = ".hsa_code_object_isa 8, 0, 3, \"AMD\", \"AMDGPU\"\n";

/// The port, and what was said about it.
pub fn migrated(text: &str, options: &Options) -> Result<(String, String), Diagnostics> {
    let migration = kdasm::migrate(&Source::new("k.s", text), options, &NoIncludes, 4)?;
    let ported = String::from_utf8(migration.rewrites[0].after.text().to_vec()).unwrap();
    Ok((ported, migration.diagnostics.to_string()))
}

/// The first diagnostic, once it is seen to refuse the port at `line`.
#[track_caller]
pub fn refusal_at(text: &str, options: &Options, line: &str) -> Diagnostic {
    let Err(refusal) = migrated(text, options) else {
        panic!("this is ported:\n{text}");
    };
    let first = refusal.iter().next().unwrap();
    let (number, _) = first.labels[0].position();
    assert_eq!(text.lines().nth(number - 1), Some(line), "{refusal}");
    first.clone()
}
