//! The stack of texts being run, the spans that lead back through it, and the work done so far.

use super::{Evaluator, Stop};
use crate::diagnostic::{Fault, Finding, codes};
use crate::expand::Origin;
use crate::limits;
use crate::source::{Extent, Span, Trail, Via};

/// A diagnostic takes about as long as this many statements.
const STEPS_PER_FINDING: usize = 12;

pub(super) struct Frame {
    origin: Origin,
    /// How it was entered, and from where in the text of the frame before.
    entry: Option<(Via, Extent)>,
    /// Made on demand: most macro calls never need one.
    trail: Option<Trail>,
}

/// What the limits count.
#[derive(Default)]
pub(super) struct Usage {
    pub steps: usize,
    pub expanded_bytes: usize,
    pub records: usize,
}

impl Frame {
    pub fn main() -> Self {
        Self {
            origin: Origin::File(0),
            entry: None,
            trail: Some(Trail::default()),
        }
    }
}

impl Evaluator<'_> {
    /// Runs `text` from `start` as a macro's expansion, a repetition or an included file.
    pub(super) fn enter(
        &mut self,
        via: Via,
        site: Extent,
        origin: Origin,
        text: &[u8],
        start: usize,
    ) -> Result<(), Fault> {
        self.usage.expanded_bytes += text.len() - start;
        self.usage.steps += 1;
        if self.frames.len() > limits::NESTING.most {
            return Err(limits::NESTING.exceeded_at(site));
        }
        if self.usage.expanded_bytes > limits::EXPANDED_BYTES.most {
            return Err(limits::EXPANDED_BYTES.exceeded_at(site));
        }
        self.require_within_limits(site)?;
        let conditions = self.conditions.depth();
        self.frames.push(Frame {
            origin,
            entry: Some((via, site)),
            trail: None,
        });
        self.run(text, start);
        self.frames.pop();
        if self.stop == Some(Stop::ExitBody) {
            self.conditions.unwind_to(conditions);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn require_within_limits(&self, at: Extent) -> Result<(), Fault> {
        if self.usage.steps + self.symbols.steps() > limits::STEPS.most {
            Err(limits::STEPS.exceeded_at(at))
        } else if self.usage.records + self.symbols.len() > limits::RECORDS.most {
            Err(limits::RECORDS.exceeded_at(at))
        } else {
            Ok(())
        }
    }

    /// The macro calls and repetitions that are running.
    pub(super) fn body_depth(&self) -> usize {
        self.frames
            .iter()
            .filter(|frame| matches!(frame.entry, Some((Via::Macro | Via::Repetition, _))))
            .count()
    }

    pub(super) fn origin(&self) -> &Origin {
        &self.frames[self.frames.len() - 1].origin
    }

    #[inline(always)]
    pub(super) fn span(&mut self, extent: Extent) -> Span {
        self.span_in(self.frames.len() - 1, extent)
    }

    #[inline(always)]
    fn span_in(&mut self, frame: usize, extent: Extent) -> Span {
        let trail = self.frames[frame]
            .trail
            .unwrap_or_else(|| self.make_trail(frame));
        Span {
            written: self.frames[frame].origin.locate(extent),
            trail,
        }
    }

    fn make_trail(&mut self, frame: usize) -> Trail {
        let Some((via, site)) = self.frames[frame].entry else {
            return Trail::default();
        };
        let site = self.span_in(frame - 1, site);
        *self.frames[frame]
            .trail
            .insert(self.map.extend_trail(via, site))
    }

    #[expect(
        clippy::boxed_local,
        reason = "faults travel boxed, to keep results small"
    )]
    pub(super) fn report(&mut self, fault: Fault) {
        let finding = fault.relocate(|extent| self.span(extent));
        self.record(finding);
    }

    pub(super) fn record(&mut self, finding: Box<Finding>) {
        self.usage.steps += STEPS_PER_FINDING;
        if finding.code == codes::LIMIT.name {
            self.stop = Some(Stop::Abort);
        }
        self.findings.push(finding);
    }
}
