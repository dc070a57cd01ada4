//! What must hold for any input, beyond not panicking.

use bstr::{BStr, BString};
use kdasm::bundle::{self, Census, Sighting};
use kdasm::{
    Assembly, CodeObject, Diagnostics, FormatOptions, Kernel, NoIncludes, Options, PrintOptions,
    Source,
};

const ENTRY_OFFSET: std::ops::Range<usize> = 16..24;

pub fn options(mcpu: Option<&str>) -> Options {
    let mut options = Options::default();
    options.mcpu = mcpu.map(str::to_owned);
    options
}

pub fn assemble(text: &[u8], options: &Options) -> Result<Assembly, Diagnostics> {
    let result = kdasm::assemble(&Source::new("fuzz.s", text), options, &NoIncludes);
    show(
        result
            .as_ref()
            .map_or_else(|diagnostics| diagnostics, Assembly::diagnostics),
    );
    result
}

/// Every label lies in its file, and no message can command a terminal.
pub fn show(diagnostics: &Diagnostics) {
    for diagnostic in diagnostics.iter() {
        assert!(
            !diagnostic.to_string().contains(char::is_control),
            "{diagnostic:?}"
        );
        for label in diagnostic.labels.iter().chain(&diagnostic.trail) {
            assert!(
                label.source.text().get(label.range.clone()).is_some(),
                "{diagnostic:?}"
            );
        }
    }
}

/// Reads all that a report of the object would.
pub fn inspect(object: &CodeObject<'_>) {
    show(&kdasm::check_object(object, &Default::default()));
    let metadata = object.metadata();
    for kernel in object.kernels() {
        let described = metadata.kernel(kernel);
        serde_json::to_writer(std::io::sink(), &(described, kernel.resources(described))).unwrap();
        kernel.launch().fields().for_each(drop);
    }
    for shader in object.shaders() {
        let resources = shader.resources();
        assert!(resources.occupancy <= resources.max_occupancy);
    }
}

/// The printed object assembles, with the options that its first line gives, to the same headers, descriptors and notes.
pub fn printing_keeps_the_bytes(object: &CodeObject<'_>) {
    for compact in [false, true] {
        let mut print = PrintOptions::default();
        print.compact = compact;
        let text = object.to_asm(&print);
        let again = assemble(text.as_bytes(), &stated_options(&text))
            .unwrap_or_else(|errors| panic!("{errors}\n{text}"));
        assert_eq!(parts(object), parts(again.object()), "\n{text}");
    }
}

fn stated_options(printed: &str) -> Options {
    let words = || printed.lines().take(1).flat_map(str::split_whitespace);
    let value = |name| words().find_map(|word| word.strip_prefix(name));
    let mut options = options(value("-mcpu="));
    options.triple = value("-triple=").map(str::to_owned);
    options.mattr.extend(value("-mattr=").map(str::to_owned));
    options.code_object_version =
        value("--amdhsa-code-object-version=").map(|number| number.parse().unwrap());
    options
}

/// Not the kernels' names or order, which source cannot always give, nor what the linker fills in.
fn parts(object: &CodeObject<'_>) -> Vec<BString> {
    let block = |kernel: &Kernel| {
        let mut bytes = BString::from(kernel.launch().encode());
        if !kernel.launch().is_header() {
            bytes[ENTRY_OFFSET].fill(0);
        }
        bytes
    };
    let mut parts: Vec<BString> = object.kernels().iter().map(block).collect();
    parts.sort();
    let notes = object.notes().iter();
    parts.extend(notes.map(|note| {
        [note.owner(), &note.kind().to_le_bytes(), note.payload()]
            .concat()
            .into()
    }));
    parts
}

/// Formatting is stable, and gives a source with the same object.
pub fn formatting_keeps_the_object(text: &[u8], options: &Options, assembly: Option<&Assembly>) {
    let mut rename = FormatOptions::default();
    rename.rename = true;
    let format = |text: &[u8]| kdasm::format(&Source::new("fuzz.s", text), &rename);
    let Ok(once) = format(text) else { return };
    // Zero bytes in a comment can make the start of the result look like UTF-16.
    let Ok(twice) = format(&once) else {
        return assert!(text.contains(&0));
    };
    assert_eq!(BStr::new(&once), BStr::new(&twice));
    if let Some(assembly) = assembly {
        let again = assemble(&once, options)
            .unwrap_or_else(|errors| panic!("{errors}\n{}", BStr::new(&once)));
        assert!(
            again.to_elf() == assembly.to_elf(),
            "the object changed:\n{}",
            BStr::new(&once)
        );
    }
}

/// Each entry is where it is said to be, no message commands a terminal, and a census counts them all.
pub fn entries_lie_in_their_file(file: &[u8]) {
    let gpus = ["gfx906".parse().unwrap()];
    let name = std::path::Path::new("fuzz");
    let is_harmless = |error: &kdasm::Error| assert!(!error.to_string().contains(char::is_control));
    let mut census = Census::default();
    for bundle in bundle::read(file) {
        let Ok(bundle) = bundle.inspect_err(is_harmless) else {
            continue;
        };
        assert!(file.get(bundle.range()).is_some());
        for entry in bundle.entries() {
            let Ok(entry) = entry.inspect_err(is_harmless) else {
                continue;
            };
            let offset = entry.file_offset();
            assert!(offset.is_none_or(|offset| file[offset..].starts_with(entry.bytes())));
            census.add(Sighting::new(&entry, name, name, &gpus));
        }
    }
    let verdict = census.verdict(&gpus[0]).unwrap();
    assert!(verdict.missing.len() <= census.bundle_count());
    kdasm::json::census(&census, &[verdict], true);
}
