//! Assembles a source with a recorder, as often as it takes to know the sizes that it depends on.

use super::encoder::Encoder;
use super::passages::PassageId;
use super::recorder::Recorder;
use super::recording::{Piece, Recording};
use super::toolchain::Toolchain;
use crate::assemble::{CodeSizes, Outcome, Product, Request};
use crate::binary::Section;
use crate::diagnostic::{Diagnostics, Findings, Severity, codes};
use crate::limits;
use crate::model::Kernel;
use crate::source::{Loader, Source, SourceMap, Span};
use crate::target::{Options, Setup};

/// One assembly that came to its end.
pub(crate) struct Recorded<'a> {
    pub options: &'a Options,
    pub map: SourceMap,
    pub(super) recording: Recording,
    product: Product,
}

impl<'a> Recorded<'a> {
    /// The findings that come with it are no errors.
    pub fn of(
        source: &'a Source,
        options: &'a Options,
        loader: &'a dyn Loader,
        encoder: Option<&dyn Encoder>,
    ) -> Result<(Self, Findings), Diagnostics> {
        let request = Request::new(source, options, loader);
        let (mut recorded, mut findings) = Self::once(&request, None)?;
        if let Some(encoder) = encoder
            && needs_sizes(&findings)
        {
            (recorded, findings) = recorded.with_sizes(&request, encoder)?;
        }
        if findings.has_errors() {
            return Err(findings.resolve(&recorded.map));
        }
        Ok((recorded, findings))
    }

    fn once(
        request: &Request<'a>,
        sizes: Option<&CodeSizes>,
    ) -> Result<(Self, Findings), Diagnostics> {
        let mut attempt = request.clone();
        attempt.code_sizes = sizes;
        let (mut outcome, mut recorder) = attempt.clone().observe(Recorder::default);
        if recorder.recording.passages.lacks_counts {
            attempt.reads_operands = true;
            (outcome, recorder) = attempt.observe(Recorder::default);
        }
        let Outcome {
            map,
            mut findings,
            product,
        } = outcome;
        let Some(product) = product else {
            return Err(findings.resolve(&map));
        };
        // What kdasm alone would leave at zero, the toolchain fills in.
        findings.retain(|finding| {
            finding.code != codes::DEPENDS_ON_CODE.name || finding.severity == Severity::Error
        });
        // A feature that no header depends on may well decide how instructions are encoded.
        findings
            .retain(|finding| finding.code != codes::IGNORED.name || !finding.labels.is_empty());
        let recorded = Self {
            options: request.options,
            map,
            recording: recorder.recording,
            product,
        };
        Ok((recorded, findings))
    }

    /// Sizes can decide which instructions follow, so each run is measured in turn.
    /// It is done when a run has relied only on sizes that its own measurement confirms.
    fn with_sizes(
        mut self,
        request: &Request<'a>,
        encoder: &dyn Encoder,
    ) -> Result<(Self, Findings), Diagnostics> {
        let mut sizes = self.measure(encoder)?.sizes;
        for _ in 0..limits::MEASUREMENTS.most {
            let findings;
            (self, findings) = Self::once(request, Some(&sizes))?;
            let measurement = self.measure(encoder)?;
            if measurement.confirms_run && !needs_sizes(&findings) {
                return Ok((self, findings));
            }
            if measurement.sizes == sizes {
                // Nothing more can be learned. An instruction that is refused is the likely cause.
                let has_refusals = measurement.findings.has_errors();
                return Ok((
                    self,
                    if has_refusals {
                        measurement.findings
                    } else {
                        findings
                    },
                ));
            }
            sizes = measurement.sizes;
        }
        let finding = codes::LIMIT.about(limits::MEASUREMENTS.to_string());
        Ok((self, finding.into()))
    }

    fn measure(&self, encoder: &dyn Encoder) -> Result<Measurement, Diagnostics> {
        let toolchain = Toolchain {
            encoder,
            recorded: self,
        };
        let mut measurement = Measurement {
            sizes: CodeSizes::default(),
            confirms_run: true,
            findings: Findings::default(),
        };
        let measured = toolchain
            .measure(&mut measurement.findings)
            .map_err(|failure| Findings::from(failure).resolve(&self.map))?;
        for ((text, used), size) in self.instructions().zip(measured) {
            let text = self.recording.passages.expanded(text);
            measurement.sizes.push(text, size);
            measurement.confirms_run &= used.is_none() || used == size;
        }
        Ok(measurement)
    }

    /// Each with the size that the run took it for.
    pub(super) fn instructions(&self) -> impl Iterator<Item = (PassageId, Option<u8>)> {
        self.recording
            .pieces
            .iter()
            .filter_map(|piece| match *piece {
                Piece::Instruction { text, size, .. } => Some((text, size)),
                _ => None,
            })
    }

    /// Where the source first uses a name that is not defined by then.
    pub fn first_early_use(&self, name: &[u8]) -> Option<Span> {
        let passages = &self.recording.passages;
        Some(passages.span(*passages.early_uses.get(name)?))
    }

    pub fn setup(&self) -> &Setup {
        &self.product.object.setup
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.product.object.kernels
    }

    pub fn sections(&self) -> &[Section] {
        &self.product.image.sections
    }

    /// The target's features, and those of the options that only instructions depend on.
    pub fn features(&self) -> Vec<String> {
        let mut features = self.setup().target.llvm_features();
        features.extend(self.options.idle_features().map(str::to_owned));
        features
    }
}

struct Measurement {
    sizes: CodeSizes,
    /// Whether every size that the run relied on is right.
    confirms_run: bool,
    findings: Findings,
}

fn needs_sizes(findings: &Findings) -> bool {
    findings
        .iter()
        .any(|finding| finding.code == codes::DEPENDS_ON_CODE.name)
}
