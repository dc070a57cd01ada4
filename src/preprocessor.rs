//! Source that goes through the C preprocessor, as a `.S` file does. The caller runs the preprocessor.
//!
//! ```
//! use kdasm::{NoIncludes, Options, Source, preprocessor};
//!
//! let written = Source::new("k.S", "#define WIDE 1\n#if WIDE\n.long 1 +\n#endif\n");
//! assert_eq!(preprocessor::first_line(&written), Some(1));
//!
//! let output = b"# 3 \"k.S\"\n.long 1 +\n";
//! let source = preprocessor::read_output(&written, output, b"", &NoIncludes);
//! let mut options = Options::default();
//! options.mcpu = Some("gfx900".into());
//! let errors = kdasm::assemble(&source, &options, &NoIncludes).unwrap_err();
//! assert!(errors.to_string().starts_with("k.S:3:"));
//! ```

use std::path::Path;

use bstr::ByteSlice;

use crate::lint::ALLOW_MARKER;
use crate::source::{Extent, Loader, Source, Stretch, Warning};
use crate::syntax::{literal, preprocessor};
use crate::text::printable;

/// What line markers call the text that came through standard input.
const STANDARD_INPUT: &str = "<stdin>";

/// The number of the first line that the preprocessor would act on, such as `#if`.
pub fn first_line(source: &Source) -> Option<usize> {
    let offset = preprocessor::first_effect(source)?;
    Some(source.line_at(offset).0)
}

/// Takes what `clang -E` wrote for `written`. Diagnostics about the result point into the files
/// that its line markers name, which `loader` supplies.
///
/// `messages` is clang's standard error. Assembling the result repeats its warnings.
pub fn read_output(
    written: &Source,
    output: &[u8],
    messages: &[u8],
    loader: &dyn Loader,
) -> Source {
    let mut text = Vec::with_capacity(output.len());
    let mut stretches = vec![Stretch {
        line: 1,
        file: written.clone(),
        line_in_file: 1,
    }];
    for (number, line) in std::iter::zip(1.., output.lines()) {
        if let Some((line_in_file, name)) = line_marker(line) {
            if let Some(file) = file_called(&name.to_path_lossy(), written, loader) {
                stretches.push(Stretch {
                    line: number + 1,
                    file,
                    line_in_file,
                });
            }
        } else {
            text.extend(line);
            if let Some(comment) = stretches
                .last()
                .and_then(|last| allow_comment(last, number))
            {
                text.extend(b" ; ");
                text.extend(comment);
            }
        }
        text.push(b'\n');
    }
    // A warning's line may have left nothing in the output, so an empty one is added to stand for it.
    let mut line = output.lines().count();
    let mut warnings = Vec::new();
    for (name, line_in_file, message) in messages.lines().filter_map(warning) {
        let mut at = None;
        if let Some(file) = file_called(&name.to_path_lossy(), written, loader) {
            at = Some(Extent::new(text.len(), text.len()));
            text.push(b'\n');
            line += 1;
            stretches.push(Stretch {
                line,
                file,
                line_in_file,
            });
        }
        let message = printable(message);
        warnings.push(Warning { at, message });
    }
    Source::preprocessed(written.path().to_owned(), text, stretches, warnings)
}

/// Reads `file:12:2: warning: message`, without its column.
fn warning(line: &[u8]) -> Option<(&[u8], usize, &[u8])> {
    let (place, message) = line.split_once_str(": warning: ")?;
    let (place, _) = place.rsplit_once_str(":")?;
    let (name, digits) = place.rsplit_once_str(":")?;
    let number: u32 = digits.to_str().ok()?.parse().ok()?;
    Some((name, number as usize, message))
}

/// Reads `# 12 "file" 1`.
fn line_marker(line: &[u8]) -> Option<(usize, Vec<u8>)> {
    let (digits, rest) = line.strip_prefix(b"# ")?.split_once_str(" ")?;
    let number: u32 = digits.to_str().ok()?.parse().ok()?;
    let name = &rest[..=rest.rfind_byte(b'"')?];
    Some((number as usize, literal::string(name).ok()?))
}

/// `None` for a name such as `<built-in>`.
fn file_called(name: &Path, written: &Source, loader: &dyn Loader) -> Option<Source> {
    if name == written.path() || name == STANDARD_INPUT {
        return Some(written.clone());
    }
    loader.load(name).ok()
}

/// The preprocessor drops comments, and `check` needs this one.
fn allow_comment(stretch: &Stretch, line: usize) -> Option<&[u8]> {
    let file = &stretch.file;
    let written = &file.text()[file.line(stretch.line_in_file + (line - stretch.line))];
    Some(&written[written.find(ALLOW_MARKER)?..])
}
