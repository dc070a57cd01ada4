//! Fills in from the headers the metadata keys that v3 requires and v2 did not.

use super::amount::Amount;
use super::descriptor_text::saved_symbol;
use super::header::Header;
use super::metadata_text::{Mapping, Scalar};
use super::{Port, Run};
use crate::diagnostic::codes;
use crate::metadata::string_scalar;
use crate::model::{DESCRIPTOR_SUFFIX, KernelMetadata};
use crate::source::Extent;
use crate::spec::{Field, Key, header};
use crate::text::shown;

/// The limit written for a kernel whose metadata has none. It is clang's default for OpenCL.
const DEFAULT_WORKGROUP_SIZE: u64 = 256;

/// A key that v3 requires and a header can supply.
struct Supplied {
    key: &'static Key,
    /// The field that must agree with it, if the runtime reads both.
    same_as: Option<&'static Field>,
    amount: fn(&Header<'_>) -> Amount,
    value: fn(&Run<'_>) -> u64,
}

macro_rules! same_as {
    ($key:expr, $field:expr) => {
        Supplied {
            key: $key,
            same_as: Some($field),
            amount: |header| header.fields.amount($field),
            value: |run| run.kernel.launch.value($field),
        }
    };
}

static SUPPLIED: [Supplied; 7] = [
    same_as!(Key::KERNARG_SEGMENT_SIZE, header::KERNARG_SEGMENT_BYTE_SIZE),
    same_as!(
        Key::GROUP_SEGMENT_FIXED_SIZE,
        header::WORKGROUP_GROUP_SEGMENT_BYTE_SIZE
    ),
    same_as!(
        Key::PRIVATE_SEGMENT_FIXED_SIZE,
        header::WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE
    ),
    Supplied {
        key: Key::KERNARG_SEGMENT_ALIGN,
        same_as: None,
        amount: |header| {
            Amount::from(1).combined(
                "<<",
                &header.fields.amount(header::KERNARG_SEGMENT_ALIGNMENT),
            )
        },
        value: |run| {
            1 << run
                .kernel
                .launch
                .value(header::KERNARG_SEGMENT_ALIGNMENT)
                .min(31)
        },
    },
    Supplied {
        key: Key::WAVEFRONT_SIZE,
        same_as: None,
        amount: |header| {
            Amount::from(64).combined(">>", &header.fields.amount(header::ENABLE_WAVEFRONT_SIZE32))
        },
        value: |run| run.kernel.launch.unit().wave_size(),
    },
    Supplied {
        key: Key::SGPR_COUNT,
        same_as: None,
        amount: |header| header.counts.sgprs.amount.clone(),
        value: |run| run.kernel.resources(None).sgprs.into(),
    },
    Supplied {
        key: Key::VGPR_COUNT,
        same_as: None,
        amount: |header| header.counts.vgprs.amount.clone(),
        value: |run| run.kernel.resources(None).vgprs.into(),
    },
];

/// The keys that must cover a header field.
pub(super) fn segment_sizes() -> impl Iterator<Item = (&'static Key, &'static Field)> {
    SUPPLIED
        .iter()
        .filter_map(|supplied| Some((supplied.key, supplied.same_as?)))
}

/// A kernel that the metadata describes, one time that its block was assembled.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub header: usize,
    /// `None` if the header or the block was not assembled.
    pub run: Option<Run<'a>>,
    /// As it was expanded.
    pub metadata: Option<KernelMetadata<'a>>,
    /// The step at which the block is assembled.
    pub step: usize,
}

impl<'a> Port<'a> {
    pub(super) fn generate(
        &mut self,
        subject: Subject<'a>,
        run: Run<'a>,
        headers: &mut [Header<'a>],
    ) -> Mapping {
        let name = run.kernel.name();
        let mut kernel = Mapping::default();
        kernel.set(Key::NAME, Scalar::Text(string_scalar(name)));
        kernel.set(
            Key::SYMBOL,
            Scalar::Text(string_scalar(&[name, DESCRIPTOR_SUFFIX].concat())),
        );
        kernel.remark =
            Some("Generated from the header. The arguments still need describing under .args.");
        self.complete(&mut kernel, run.origin.opening.written, &[subject], headers);
        let finding = codes::METADATA_GENERATED.at(
            run.origin.opening,
            format!(
                "`{}` has no metadata, so the port writes it from this header",
                shown(name)
            ),
        );
        self.findings.push(finding.help(format!(
            "its arguments need describing under `.args`, and `.max_flat_workgroup_size` is a guess of {DEFAULT_WORKGROUP_SIZE}"
        )));
        kernel
    }

    /// Adds the keys that v3 requires, and raises those that fall short of the header.
    pub(super) fn complete(
        &mut self,
        kernel: &mut Mapping,
        at: Extent,
        subjects: &[Subject<'a>],
        headers: &mut [Header<'a>],
    ) {
        let start = Extent::new(at.start(), at.start());
        if subjects.is_empty() {
            self.findings.push(codes::METADATA_DISAGREES.at(
                start.into(),
                "no header goes with this entry, so what it lacks is written as 0",
            ));
        }
        let subjects = &with_alternatives(subjects, headers);
        for supplied in &SUPPLIED {
            let falls_short = subjects
                .iter()
                .filter(|subject| self.report_disagreement(supplied, subject))
                .count()
                > 0;
            let is_unset = kernel
                .amount(supplied.key)
                .is_none_or(|amount| amount.literal == Some(0) && supplied.same_as.is_none());
            if falls_short || is_unset {
                let name = kernel.text(Key::NAME).unwrap_or_default().to_owned();
                kernel.set(
                    supplied.key,
                    Scalar::Amount(self.supply(supplied, &name, subjects, headers)),
                );
            }
        }
        if kernel
            .amount(Key::MAX_FLAT_WORKGROUP_SIZE)
            .is_none_or(|amount| amount.literal == Some(0))
        {
            let required = kernel
                .required_workgroup_size()
                .filter(|size| size.literal != Some(0));
            if required.is_none() && kernel.remark.is_none() {
                let message = format!(
                    "this entry sets no work-group size, so `.max_flat_workgroup_size` is a guess of {DEFAULT_WORKGROUP_SIZE}"
                );
                self.findings.push(
                    codes::METADATA_GENERATED
                        .at(start.into(), message)
                        .help("set it to the largest size that you launch"),
                );
            }
            kernel.set(
                Key::MAX_FLAT_WORKGROUP_SIZE,
                Scalar::Amount(required.unwrap_or(DEFAULT_WORKGROUP_SIZE.into())),
            );
        }
    }

    /// Returns whether the metadata says less than the header.
    fn report_disagreement(&mut self, supplied: &Supplied, subject: &Subject<'a>) -> bool {
        let (Some(field), Some(run), Some(metadata)) =
            (supplied.same_as, subject.run, subject.metadata)
        else {
            return false;
        };
        let in_header = (supplied.value)(&run);
        let stated = metadata.map.stated(supplied.key);
        let Some(stated) = stated.filter(|stated| stated.value != in_header) else {
            return false;
        };
        let outcome = if stated.value < in_header {
            "the port raises the metadata to the header's value"
        } else {
            "the port keeps both; the header's is probably too low"
        };
        let message = format!(
            "the metadata says {}, but `{}` is {in_header}",
            stated.value, field.name
        );
        self.findings.push(
            codes::METADATA_DISAGREES
                .about(message)
                .also(stated.at, "")
                .also(run.origin.place(field), "the kernel is launched with this")
                .help(outcome),
        );
        stated.value < in_header
    }

    /// An expression that, where the metadata is, has the value that it had in the header.
    fn supply(
        &mut self,
        supplied: &Supplied,
        kernel: &str,
        subjects: &[Subject<'a>],
        headers: &mut [Header<'a>],
    ) -> Amount {
        let amounts: Vec<Amount> = subjects
            .iter()
            .map(|subject| (supplied.amount)(&headers[subject.header]))
            .collect();
        let Some(amount) = amounts.first() else {
            return 0.into();
        };
        let runs = || {
            subjects
                .iter()
                .filter_map(|subject| Some((subject.run?, subject.step)))
        };
        let is_unchanged = |(run, _): (Run<'_>, usize)| {
            let last_assigned = |name: &str| {
                self.trace()
                    .last_assigned
                    .get(name.as_bytes())
                    .copied()
                    .unwrap_or(0)
            };
            amount.symbols().all(|name| {
                last_assigned(name) <= run.origin.step && !name.starts_with(".amdgcn.next_free")
            })
        };
        let comes_later = runs().all(|(run, step)| run.origin.step < step);
        let is_one_expression =
            amounts.iter().all(|other| other == amount) && !amount.has_parameter();
        if is_one_expression
            && (amount.literal.is_some() || (comes_later && runs().all(is_unchanged)))
        {
            return amount.clone();
        }
        if comes_later && !kernel.contains(['"', '\'', ' ']) {
            for (subject, amount) in subjects.iter().zip(amounts) {
                let saved = &mut headers[subject.header].saved;
                saved.extend(
                    saved
                        .iter()
                        .all(|(key, _)| *key != supplied.key)
                        .then_some((supplied.key, amount)),
                );
            }
            return Amount::new(saved_symbol(kernel, supplied.key));
        }
        let value = runs()
            .map(|(run, _)| (supplied.value)(&run))
            .max()
            .unwrap_or(0);
        let message = format!(
            "the metadata cannot use this header's symbols, so its `{}` is fixed at {value}",
            supplied.key
        );
        let finding =
            codes::VALUE_CHANGED.at(headers[subjects[0].header].item.word().into(), message);
        self.findings.push(
            finding
                .help("to keep the expression, move the metadata below the header and port again"),
        );
        value.into()
    }
}

/// Adds the headers that other `--defsym` values would select for the same kernels.
fn with_alternatives<'a>(subjects: &[Subject<'a>], headers: &[Header<'a>]) -> Vec<Subject<'a>> {
    let alternatives = subjects.iter().flat_map(|subject| {
        let label = headers[subject.header].name.label();
        let is_alternative = move |index: &usize| {
            headers
                .get(*index)
                .is_some_and(|other| other.fields.runs.is_empty() && other.name.label() == label)
        };
        // Headers that share a label are neighbours.
        let earlier = (0..subject.header).rev().take_while(is_alternative);
        let all = earlier.chain((subject.header + 1..).take_while(is_alternative));
        all.map(|header| Subject {
            header,
            run: None,
            metadata: None,
            ..*subject
        })
    });
    subjects.iter().copied().chain(alternatives).collect()
}
