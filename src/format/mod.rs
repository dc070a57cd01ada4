//! The formatter. It reads source as written, one line at a time, and changes only blanks.
//!
//! [`protected`] finds the lines to copy, [`levels`] gives each statement its level, [`spacing`]
//! rewrites the statement, and [`page`] aligns neighbouring lines.

mod levels;
mod macros;
mod page;
mod protected;
mod spacing;

use self::levels::level;
use self::macros::Macros;
use self::page::Page;
use self::protected::Protected;
use self::spacing::Spacer;
use crate::diagnostic::{Diagnostics, Findings};
use crate::source::{Source, SourceMap};
use crate::syntax::outline::Outline;
use crate::syntax::require_text;

/// What [`format()`] changes apart from the layout.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FormatOptions {
    /// Gives header fields their current names in place of those from before 2016.
    pub rename: bool,
}

/// The source in the canonical layout. It needs no target, symbols or includes.
///
/// A statement that does not parse is only indented, so the only errors are a file that is not
/// text and one that is too large.
///
/// ```
/// let source = kdasm::Source::new("k.s", ".if N>1\nx=N*4\nsize=x+8\n.endif\n");
/// let text = kdasm::format(&source, &Default::default())?;
/// assert_eq!(text, b".if N > 1\n    x    = N * 4\n    size = x + 8\n.endif\n");
/// # Ok::<(), kdasm::Diagnostics>(())
/// ```
pub fn format(source: &Source, options: &FormatOptions) -> Result<Vec<u8>, Diagnostics> {
    require_text(source, 0)
        .map_err(|finding| Findings::from(finding).resolve(&SourceMap::of(source)))?;
    let text = source.text();
    let macros = Macros::defined_in(source);
    let mut protected = Protected::default();
    let mut spacer = Spacer::new(text, &macros, options);
    let mut page = Page::new(source);
    for item in Outline::new(text, source.text_start()) {
        let level = level(&item);
        if protected.covers(text, &item) {
            page.copy(&item.line);
        } else if item.line.code.is_empty() {
            page.add_comment(&item.line, level);
        } else {
            page.add_statement(&item.line, level, spacer.respace(&item));
        }
    }
    Ok(page.finish())
}
