//! Turns what a toolchain says of the flat text into findings about the source.

use bstr::ByteSlice;

use super::Recorded;
use super::encoder::Reply;
use super::flat::{Flat, Place};
use super::passages::PassageId;
use crate::diagnostic::{Finding, Findings, Severity, codes};
use crate::source::{Extent, Span};
use crate::syntax::statement::name_length;
use crate::text::{printable, shown};

/// LLVM says this, and then goes on with another processor.
const UNKNOWN_PROCESSOR: &str = "is not a recognized processor";
const UNKNOWN_FEATURE: &str = "is not a recognized feature";

/// One line such as `<stdin>:12:5: error: invalid operand`.
struct Message<'a> {
    /// The line and the column, both from 1.
    position: Option<(usize, usize)>,
    severity: Severity,
    text: &'a [u8],
}

impl<'a> Message<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        // The lines that quote the text start with a tab.
        if line.first().is_none_or(u8::is_ascii_whitespace) {
            return None;
        }
        let kinds = [
            ("error: ", Severity::Error),
            ("LLVM ERROR: ", Severity::Error),
            ("warning: ", Severity::Warning),
        ];
        kinds.into_iter().find_map(|(mark, severity)| {
            let (place, text) = line.split_once_str(mark)?;
            Some(Self {
                position: position_in(place),
                severity,
                text,
            })
        })
    }
}

fn position_in(place: &[u8]) -> Option<(usize, usize)> {
    let numbers = place.strip_prefix(b"<stdin>:")?.to_str().ok()?;
    let mut numbers = numbers.split(':').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

pub(crate) fn lacks_processor(reply: &Reply) -> bool {
    reply.messages.contains_str(UNKNOWN_PROCESSOR)
}

pub(super) struct Messages<'a> {
    pub recorded: &'a Recorded<'a>,
    pub flat: &'a Flat,
    /// What to call the toolchain.
    pub speaker: &'a str,
}

impl Messages<'_> {
    /// Reports at least one error if the reply is a refusal.
    pub fn report(&self, reply: &Reply, findings: &mut Findings) {
        if reply.messages.is_empty() && reply.is_success {
            return;
        }
        let lines: Vec<&[u8]> = self.flat.text().lines().collect();
        let mut has_error = false;
        for line in reply.messages.lines() {
            if line.contains_str(UNKNOWN_FEATURE) {
                let message = format!("{}: {}", self.speaker, printable(line));
                findings.push(codes::TOOLCHAIN.about(message).severity(Severity::Warning));
            } else if let Some(message) = Message::parse(line) {
                has_error |= message.severity == Severity::Error;
                findings.push(self.finding(&message, &lines).severity(message.severity));
            }
        }
        if !reply.is_success && !has_error {
            let first_line = reply
                .messages
                .lines()
                .next()
                .unwrap_or(b"it gave no reason");
            let message = format!("{} failed: {}", self.speaker, printable(first_line));
            findings.push(codes::TOOLCHAIN.about(message));
        }
    }

    fn finding(&self, message: &Message<'_>, lines: &[&[u8]]) -> Box<Finding> {
        let text = printable(message.text);
        let Some((number, column)) = message.position else {
            return self.without_position(message.text);
        };
        let line = lines
            .get(number.wrapping_sub(1))
            .copied()
            .unwrap_or_default();
        match self.flat.place_of(number) {
            Some(Place::Passage(id, start)) => {
                let offset = column.saturating_sub(start + 1);
                self.in_passage(text, id, &line[start.min(line.len())..], offset)
            }
            Some(Place::SizeCheck(last)) => {
                let message = format!(
                    "{} made the code up to here longer than it had said, \
                     and a value depends on that length",
                    self.speaker
                );
                codes::DEPENDS_ON_CODE
                    .at(self.recorded.recording.passages.span(last), message)
                    .help("put an `s_nop 0` after a branch over exactly 63 words, as LLVM does")
            }
            // It is about the end of the text, such as a `.cfi_startproc` that is still open.
            None if line.is_empty() => codes::TOOLCHAIN.about(format!("{}: {text}", self.speaker)),
            None => codes::TOOLCHAIN
                .about(format!(
                    "{}: {text}, in `{}`",
                    self.speaker,
                    shown(line.trim_ascii())
                ))
                .help("`kdasm asm --emit flat` shows the text that it was given"),
        }
    }

    /// Such a message mostly ends in the name of a symbol.
    fn without_position(&self, text: &[u8]) -> Box<Finding> {
        let last_word = text.split_str(" ").last().unwrap_or_default();
        let place = self
            .recorded
            .first_early_use(last_word.trim_with(|c| c == '\''));
        codes::INSTRUCTION.about(printable(text)).also(place, "")
    }

    /// `given` is the passage as the toolchain read it, and `offset` is where it points in that.
    fn in_passage(
        &self,
        message: String,
        id: PassageId,
        given: &[u8],
        offset: usize,
    ) -> Box<Finding> {
        let span = self.recorded.recording.passages.span(id);
        let rest = given.get(offset..).unwrap_or_default();
        if self.recorded.map.text(span.written) == given {
            let start = span.written.start() + offset.min(given.len());
            let written = Extent::new(start, start + operand_length(rest));
            return codes::INSTRUCTION.at(Span { written, ..span }, message);
        }
        let mut help = format!("this comes to `{}`", printable(given));
        if offset > 0 && !rest.is_empty() {
            let operand = shown(&rest[..operand_length(rest)]);
            help += &format!(", and the message is about `{operand}`");
        }
        codes::INSTRUCTION.at(span, message).help(help)
    }
}

/// The length of the name, register or number that `text` starts with.
fn operand_length(text: &[u8]) -> usize {
    let name = name_length(text);
    match text.get(name) {
        Some(b'[') => text.find_byte(b']').map_or(text.len(), |end| end + 1),
        _ => name.max(1).min(text.len()),
    }
}
