//! The end of an assembly: its findings are completed, and its product is made.

use super::{Evaluation, Evaluator, Product, Stop};
use crate::diagnostic::{Findings, codes};

impl Evaluator<'_> {
    pub(super) fn finish(mut self) -> Evaluation {
        let mut references = if self.stop == Some(Stop::Abort) {
            Vec::new()
        } else {
            self.settle()
        };
        if let Some(findings) = self
            .findings_at_end
            .take()
            .filter(|_| self.stop != Some(Stop::Abort))
        {
            self.findings = findings;
        }
        if self.claims.processor.is_none() && self.stop != Some(Stop::Abort) {
            self.findings = self.without_processor();
        } else {
            self.check_target();
        }
        let product = (!self.findings.has_errors()).then(|| {
            references.extend(self.entry_references());
            let object = self.code_object();
            self.trace.ends_alternate = self.is_alternate;
            Product {
                object,
                image: self.image(references),
                trace: std::mem::take(&mut self.trace),
                has_instructions: self.has_instructions,
            }
        });
        Evaluation {
            map: self.map,
            findings: self.findings,
            product,
        }
    }

    /// Other findings may only come from the processor that stood in, unless they hid the real one.
    fn without_processor(&mut self) -> Findings {
        let mut findings = std::mem::take(&mut self.findings);
        findings.retain(|finding| {
            [
                codes::UNREADABLE_FILE.name,
                codes::TARGET_MISMATCH.name,
                codes::ENCODING.name,
                codes::NO_PROCESSOR.name,
            ]
            .contains(&finding.code)
        });
        if !findings.has_errors() {
            let finding = codes::NO_PROCESSOR
                .about("the file names no processor")
                .also(self.first_dialect_use, "");
            findings.push(finding.help("pass one with `--mcpu`, as in `--mcpu=gfx906`"));
        }
        findings
    }
}
