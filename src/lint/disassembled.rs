//! Shows the rules the instructions of a binary.

use crate::diagnostic::{Finding, Severity, codes};
use crate::disassemble::{Decoder, Disassembly, undecoded_use};
use crate::model::CodeObject;
use crate::model::view::ObjectView;
use crate::text::shown;

type Report<'a> = &'a mut dyn FnMut(Box<Finding>);

/// Calls `examine` with a view that has as much of the code as can be had.
pub(super) fn with_code(
    object: &CodeObject<'_>,
    decoder: Option<&dyn Decoder>,
    report: Report<'_>,
    examine: impl FnOnce(&ObjectView<'_>, Report<'_>),
) {
    let mut view = ObjectView::of_notes(object);
    // No rule reads the code of an unknown processor.
    let decoder = decoder.filter(|_| object.target().is_known());
    let decoded = decoder.and_then(|decoder| match Disassembly::of(object, decoder) {
        Ok(disassembly) => Some((decoder, disassembly)),
        Err(error) => {
            report(unchecked(format!(
                "the instructions are not checked: {error}"
            )));
            None
        }
    });
    let Some((decoder, disassembly)) = decoded else {
        view.code = undecoded_use(object);
        return examine(&view, report);
    };
    let uses = disassembly.uses();
    for (kernel, address) in uses.cut_short {
        report(unchecked(format!(
            "kernel `{}` is checked only up to {address:#x}, where {} finds no instruction",
            shown(kernel.name()),
            decoder.name()
        )));
    }
    view.code = uses.by_block;
    examine(&view, &mut |finding| report(quoting(finding, &disassembly)));
}

fn unchecked(message: String) -> Box<Finding> {
    codes::TOOLCHAIN.about(message).severity(Severity::Warning)
}

/// The disassembly is no file that a label could point into, so the message quotes it.
fn quoting(mut finding: Box<Finding>, disassembly: &Disassembly<'_>) -> Box<Finding> {
    let labels = std::mem::take(&mut finding.labels);
    let first = labels.first();
    if let Some((text, address)) = first.and_then(|(place, _)| disassembly.instruction_at(*place)) {
        finding.message += &format!(", in `{}` at {address:#x}", shown(text));
    }
    finding
}
