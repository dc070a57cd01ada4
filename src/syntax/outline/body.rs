//! Finds the end of a block without reading the statements in it.

use super::Block;
use crate::source::Extent;
use crate::spec::Directive;
use crate::syntax::line::{Line, lines};
use crate::syntax::statement::name_length;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Body {
    /// The whole lines between the opening and the closing directive.
    pub text: Extent,
    pub closing: Line,
}

impl Body {
    /// The body of `opener` that starts at `start`, if it is closed. Macros and repetitions nest.
    ///
    /// Not for conditionals, whose end can come from an expansion.
    pub fn find(text: &[u8], start: usize, opener: &Directive) -> Option<Self> {
        let closing = match Block::opened_by(opener) {
            Some(block) if block.is_template() => template_end(text, start, block)?,
            _ => Self::closing_line(text, start, opener.closer.as_bytes())?,
        };
        Some(Self {
            text: Extent::new(start, closing.start),
            closing,
        })
    }

    /// The first line from `start` on whose first word is `closer`.
    pub fn closing_line(text: &[u8], start: usize, closer: &[u8]) -> Option<Line> {
        // Looking for the bytes is much quicker than cutting lines.
        memchr::memmem::find(text.get(start..)?, closer)?;
        let (line, _) = dotted_lines(text, start).find(|(_, word)| *word == closer)?;
        Some(line)
    }

    /// Whether the end of a header or descriptor comes before the start of another.
    pub fn is_closed(text: &[u8], start: usize, opener: &Directive) -> bool {
        for (_, word) in dotted_lines(text, start) {
            if word == opener.closer.as_bytes() {
                return true;
            }
            if word == opener.name.as_bytes() {
                return false;
            }
        }
        false
    }
}

/// The lines that start with a dot, each with its first word. A label hides the word after it.
fn dotted_lines(text: &[u8], start: usize) -> impl Iterator<Item = (Line, &[u8])> {
    lines(text, start)
        .filter(|line| text[line.code].starts_with(b"."))
        .map(|line| {
            let code = &text[line.code];
            (line, &code[..name_length(code)])
        })
}

/// As in llvm-mc, only blocks of the same kind nest, and only a lower-case directive counts.
fn template_end(text: &[u8], start: usize, block: Block) -> Option<Line> {
    let mut depth = 0usize;
    for (line, word) in dotted_lines(text, start) {
        let Some(directive) = Directive::find(word) else {
            continue;
        };
        if word.iter().any(u8::is_ascii_uppercase) {
            continue;
        }
        if Block::opened_by(directive) == Some(block) {
            depth += 1;
        } else if Block::closed_by(directive) == Some(block) {
            if depth == 0 {
                return Some(line);
            }
            depth -= 1;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn directive(name: &str) -> &'static Directive {
        Directive::find(name.as_bytes()).unwrap()
    }

    #[test]
    fn a_body_ends_where_llvm_mc_ends_it() {
        for (opener, body, closer) in [
            (".macro", ".macro inner\n.endmacro\n", ".endm"),
            (".macro", ".rept 2\n.ENDM\nlabel: .endm\n", " .endmacro"),
            (".irp", ".rep 2\n.endr\n.macro m\n.REPT 2\n", ".endr"),
            (".rept", "/*\n.endr\n*/\n.endrx\n", ".endr // done"),
            (".amdhsa_kernel", ".amdhsa_kernel\n", ".end_amdhsa_kernel"),
        ] {
            let text = format!("{body}{closer}\n{closer}\n");
            let found = Body::find(text.as_bytes(), 0, directive(opener)).unwrap();
            assert_eq!(found.text, Extent::new(0, body.len()), "{text}");
            assert!(Body::find(body.as_bytes(), 0, directive(opener)).is_none());
        }
    }

    #[test]
    fn the_end_of_a_later_block_closes_nothing() {
        let is_closed =
            |text: &str| Body::is_closed(text.as_bytes(), 0, directive(".amdhsa_kernel"));
        assert!(is_closed("s_nop 0\n.end_amdhsa_kernel\n"));
        assert!(!is_closed(".amdhsa_kernel b\n.end_amdhsa_kernel\n"));
        assert!(!is_closed("s_nop 0\n"));
    }
}
