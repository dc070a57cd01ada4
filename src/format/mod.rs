//! The formatter. It reads source as written and changes only blanks.
//!
//! It reads a file twice. The [`survey`] finds out what the author chose: the [`indentation`], the
//! [`tables`] and the other [`habits`], and which lines are [`protected`]. Then [`spacing`] rewrites
//! each statement, and the [`page`] aligns it with its neighbours.
//!
//! Each rule either leaves something as written or gives it the usual layout, and the usual layout
//! never takes away the evidence that a rule went by. That is why formatted text stays as it is.

mod habits;
mod indentation;
mod macros;
mod options;
mod page;
mod protected;
mod rename;
mod spacing;
mod survey;
mod tables;

pub use self::options::{FormatOptions, Indent};
use self::page::Page;
use self::spacing::Spacer;
use self::survey::Survey;
use crate::diagnostic::{Diagnostics, Findings};
use crate::source::{Source, SourceMap};
use crate::syntax::outline::Outline;
use crate::syntax::require_text;

/// The source, tidied. It needs no target, symbols or includes.
///
/// Columns and indentation that the author plainly chose are kept. A statement that does not parse
/// is only indented, so the only errors are a file that is not text and one that is too large.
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
    if options.rename {
        return Ok(lay_out(&rename::header_fields(source), options));
    }
    Ok(lay_out(source, options))
}

fn lay_out(source: &Source, options: &FormatOptions) -> Vec<u8> {
    let text = source.text();
    let survey = Survey::of(source, options);
    let mut spacer = Spacer::new(text, &survey.macros, survey.habits);
    let mut page = Page::new(source, survey.habits);
    for (number, item) in Outline::new(text, source.text_start()).enumerate() {
        match survey.indentation.blanks(number) {
            None => page.copy(&item.line),
            Some(margin) if item.line.code.is_empty() => page.add_comment(&item.line, margin),
            Some(margin) => {
                let spaced = spacer.respace(&item, survey.is_in_table[number]);
                page.add_statement(&item.line, margin, spaced);
            }
        }
    }
    page.finish()
}
