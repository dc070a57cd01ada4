//! Ports v2 metadata in any of its forms, and completes it from the headers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::amount::Amount;
use super::descriptor_text::saved_symbol;
use super::header::Header;
use super::metadata_text::{Document, Mapping, Scalar};
use super::outline::Item;
use super::{Port, Run};
use crate::diagnostic::codes;
use crate::edit::Edit;
use crate::eval::trace::MetadataTrace;
use crate::metadata::{self, Node, string_scalar};
use crate::model::DESCRIPTOR_SUFFIX;
use crate::model::metadata::kernels_in;
use crate::source::{Extent, Span};
use crate::spec::{Action, Field, Key, Level, Release, Schema, Version, header};
use crate::text::shown;

/// The limit written for a kernel whose metadata has none. It is clang's default for OpenCL.
const DEFAULT_WORKGROUP_SIZE: u64 = 256;

/// A key that v3 requires and a header can supply.
struct Supplied {
    key: &'static str,
    /// The field that must agree with it, if the runtime reads both.
    same_as: Option<&'static Field>,
    amount: fn(&Header<'_>) -> Amount,
    value: fn(&Run<'_>) -> u64,
}

macro_rules! same_as {
    ($key:literal, $field:expr) => {
        Supplied {
            key: $key,
            same_as: Some($field),
            amount: |header| header.fields.amount($field),
            value: |run| run.kernel.launch.value($field),
        }
    };
}

static SUPPLIED: [Supplied; 7] = [
    same_as!(".kernarg_segment_size", header::KERNARG_SEGMENT_BYTE_SIZE),
    same_as!(".group_segment_fixed_size", header::WORKGROUP_GROUP_SEGMENT_BYTE_SIZE),
    same_as!(".private_segment_fixed_size", header::WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE),
    Supplied {
        key: ".kernarg_segment_align",
        same_as: None,
        amount: |header| {
            Amount::from(1).combined("<<", &header.fields.amount(header::KERNARG_SEGMENT_ALIGNMENT))
        },
        value: |run| 1 << run.kernel.launch.value(header::KERNARG_SEGMENT_ALIGNMENT).min(31),
    },
    Supplied {
        key: ".wavefront_size",
        same_as: None,
        amount: |header| {
            Amount::from(64).combined(">>", &header.fields.amount(header::ENABLE_WAVEFRONT_SIZE32))
        },
        value: |run| run.kernel.launch.unit().wave_size(),
    },
    Supplied {
        key: ".sgpr_count",
        same_as: None,
        amount: |header| header.counts.sgprs.amount.clone(),
        value: |run| run.kernel.resources(None).sgprs.into(),
    },
    Supplied {
        key: ".vgpr_count",
        same_as: None,
        amount: |header| header.counts.vgprs.amount.clone(),
        value: |run| run.kernel.resources(None).vgprs.into(),
    },
];

/// The keys that must cover a header field.
pub(super) fn segment_sizes() -> impl Iterator<Item = (&'static str, &'static Field)> {
    SUPPLIED.iter().filter_map(|supplied| Some((supplied.key, supplied.same_as?)))
}

/// A kernel that one entry of the metadata describes, one time that its block was assembled.
#[derive(Clone, Copy)]
struct Subject<'a> {
    header: usize,
    /// `None` if the header or the block was not assembled.
    run: Option<Run<'a>>,
    /// The entry as it was expanded.
    said: Option<(&'a MetadataTrace, &'a Node<'static>)>,
    /// The step at which the block is assembled.
    step: usize,
}

impl<'a> Port<'a> {
    pub(super) fn port_metadata(&mut self, headers: &mut [Header<'a>]) {
        let outline = self.outline;
        let runs = headers
            .iter()
            .enumerate()
            .flat_map(|(index, header)| header.fields.runs.iter().map(move |run| (index, *run)));
        let kernels: Vec<(usize, Run<'a>)> = runs.collect();
        let by_name: FxHashMap<&[u8], (usize, Run<'a>)> =
            kernels.iter().map(|(index, run)| (run.kernel.name(), (*index, *run))).collect();
        let mut expansions: FxHashMap<usize, Vec<&'a MetadataTrace>> = FxHashMap::default();
        self.trace()
            .metadata
            .iter()
            .for_each(|block| expansions.entry(block.opening.written.start()).or_default().push(block));

        let is_legacy =
            |action| matches!(action, Action::Metadata(Schema::Runtime | Schema::CodeObject | Schema::V2));
        let mut blocks = Vec::new();
        for (_, item) in outline.with_action(is_legacy).filter(|(_, item)| item.body.is_some()) {
            let expansions = expansions.remove(&item.word().start()).unwrap_or_default();
            blocks.extend(
                self.read_block(item, &expansions, headers, &by_name)
                    .map(|document| (item, expansions, document)),
            );
        }

        let entries = self.trace().metadata.iter().flat_map(|block| kernels_in(&block.tree));
        let described: FxHashSet<&[u8]> = entries.filter_map(|entry| entry.get(".name")?.as_text()).collect();
        let mut generated = self.new_document();
        let host = blocks
            .iter_mut()
            .rfind(|(_, expansions, document)| expansions.len() == 1 && !document.kernels.is_empty());
        let (document, step) = host
            .map_or((&mut generated, usize::MAX), |(_, expansions, document)| (document, expansions[0].step));
        for &(header, run) in kernels.iter().filter(|(_, run)| !described.contains(run.kernel.name())) {
            document.kernels.push(self.generate(
                Subject { header, run: Some(run), said: None, step },
                run,
                headers,
            ));
        }

        for (item, expansions, document) in blocks {
            let is_alternate =
                expansions.first().map_or(self.trace().ends_alternate, |block| block.is_alternate);
            self.edits.push(outline.replace(item, &document.lines(is_alternate)));
        }
        self.append(&generated);
    }

    fn new_document(&self) -> Document {
        let minor =
            Version::find(self.new.target.version).and_then(|version| version.metadata_minor).unwrap_or(0);
        let mut document = Document::default();
        document.top.set("amdhsa.version", Scalar::Text(format!("[ 1, {minor} ]")));
        if let Some(target) = self.new.target_string().filter(|_| self.states_target) {
            document.top.set("amdhsa.target", Scalar::Text(string_scalar(target.as_bytes())));
        }
        document
    }

    /// Puts a new block where the assembly ends.
    fn append(&mut self, document: &Document) {
        let lines = document.lines(self.trace().ends_alternate);
        let (start, main) = &self.map().files()[0];
        match self.trace().end.and_then(|end| self.outline.item_at(end.written.start())) {
            _ if lines.is_empty() => {}
            Some(end) => {
                self.edits.push(self.outline.insert_before(end, &[vec![Vec::new()], lines].concat()))
            }
            None => {
                let gap: &[u8] =
                    if matches!(main.text().last(), Some(b'\n' | b'\r')) { b"\n" } else { b"\n\n" };
                self.edits.push(Edit::insert(
                    start + main.text().len(),
                    [gap, &lines.join(&b'\n'), b"\n"].concat(),
                ));
            }
        }
    }

    fn read_block(
        &mut self,
        item: &Item,
        expansions: &[&'a MetadataTrace],
        headers: &mut [Header<'a>],
        by_name: &FxHashMap<&[u8], (usize, Run<'a>)>,
    ) -> Option<Document> {
        let (Some(Action::Metadata(schema)), contents) = (item.action(), item.contents()) else {
            return None;
        };
        let yaml = metadata::without_comments(self.outline.bytes(contents));
        let written = match metadata::read_yaml(&yaml, Release::LATEST) {
            Ok(written) => written.into_owned(&mut |at| at.shifted(contents.start())),
            Err(fault) => {
                let mut finding = fault.relocate(|at| Span::from(at.shifted(contents.start())));
                let code = if expansions.is_empty() { codes::NOT_COMPARED } else { codes::CANNOT_MIGRATE };
                finding.message = format!(
                    "this metadata cannot be read as it is written, so it is not ported: {}",
                    finding.message
                );
                (finding.code, finding.severity) = (code.name, code.severity);
                self.findings.push(finding);
                return None;
            }
        };
        let (tree, homeless) = metadata::modernize(&written, schema);
        for key in homeless {
            let message = format!(
                "`{}` has no counterpart with this value, and is left out",
                shown(key.as_text().unwrap_or_default())
            );
            self.findings.push(codes::NO_COUNTERPART.at(key.at.into(), message));
        }
        let mut document = self.new_document();
        document.keep_comments(&self.outline.text, contents, &written);
        document.top.extend(&self.outline.text, &tree, |key| key == b"amdhsa.printf");
        let written_kernels =
            child(&written, Level::Top, schema, "amdhsa.kernels").map_or(&[][..], Node::items);
        for (index, (entry, written)) in kernels_in(&tree).iter().zip(written_kernels).enumerate() {
            let expanded =
                expansions.iter().filter_map(|block| Some((*block, kernels_in(&block.tree).get(index)?)));
            let subjects = expanded.filter_map(|(block, said)| {
                let (header, run) = *by_name.get(said.get(".name")?.as_text()?)?;
                Some(Subject { header, run: Some(run), said: Some((block, said)), step: block.step })
            });
            let mut subjects: Vec<Subject<'a>> = subjects.collect();
            if expansions.is_empty() {
                let is_named = |header: &Header<'_>| {
                    entry.get(".name").is_some_and(|name| name.is(&self.spelling_of(&header.name)))
                };
                let header = headers.iter().position(is_named).or((headers.len() == 1).then_some(0));
                subjects.extend(header.map(|header| Subject {
                    header,
                    run: None,
                    said: None,
                    step: usize::MAX,
                }));
            }
            let mut kernel = Mapping::default();
            kernel.extend(&self.outline.text, entry, |_| true);
            self.place_arguments(&mut kernel, child(written, Level::Kernel, schema, ".args"), schema);
            self.complete(&mut kernel, entry.at, &subjects, headers);
            document.kernels.push(kernel);
        }
        if expansions.is_empty() && !document.kernels.is_empty() {
            let message =
                "this metadata is not assembled under these options, so it is ported but not verified";
            self.findings.push(codes::NOT_COMPARED.at(item.word().into(), message));
        }
        Some(document)
    }

    /// Where a size is a macro's parameter, the offsets after it are expressions.
    fn place_arguments(&mut self, kernel: &mut Mapping, written: Option<&Node<'_>>, schema: Schema) {
        let mut end = Amount::from(0);
        for (argument, written) in kernel.arguments.iter_mut().zip(written.map_or(&[][..], Node::items)) {
            let row = |is_wanted: fn(&Key) -> bool| {
                Key::at(Level::Argument, schema)
                    .find(|(_, key)| is_wanted(key))
                    .and_then(|(name, _)| written.get(name))
            };
            let amount = |node: Option<&Node<'_>>| {
                node.and_then(Node::as_text)
                    .map_or(1.into(), |text| Amount::written(text, Extent::new(0, text.len())))
            };
            let (size, alignment) =
                (amount(row(|key| key.modern == Some(".size"))), amount(row(|key| key.modern.is_none())));
            let offset = match (end.literal, alignment.literal) {
                (Some(0), _) => 0.into(),
                (Some(end), Some(alignment)) => {
                    (end as u64).checked_next_multiple_of(alignment.max(1) as u64).unwrap_or(0).into()
                }
                _ => Amount::new(format!("alignto({}, {})", end.text, alignment.text)),
            };
            end = offset.combined("+", &size);
            argument.set(".offset", Scalar::Amount(offset));
            let is_enumeration = |key: &Key| {
                matches!(key.content, crate::spec::Content::Enumeration { free_from_v3: false, .. })
            };
            for (name, _) in Key::at(Level::Argument, schema).filter(|(_, key)| is_enumeration(key)) {
                if let Some(value) = written
                    .get(name)
                    .filter(|value| value.as_text().is_some_and(|text| text.contains(&b'\\')))
                {
                    let finding = codes::CANNOT_MIGRATE.at(value.at.into(), format!("`{name}` is spelled differently from v3 on, and here the macro's callers spell it"));
                    self.findings.push(finding.help("write the value out in the macro, and port again"));
                }
            }
        }
    }

    fn generate(&mut self, subject: Subject<'a>, run: Run<'a>, headers: &mut [Header<'a>]) -> Mapping {
        let name = run.kernel.name();
        let mut kernel = Mapping::default();
        kernel.set(".name", Scalar::Text(string_scalar(name)));
        kernel.set(".symbol", Scalar::Text(string_scalar(&[name, DESCRIPTOR_SUFFIX].concat())));
        kernel.remark = Some("Generated from the header. The arguments still need describing under .args.");
        self.complete(&mut kernel, run.trace.opening.written, &[subject], headers);
        let finding = codes::METADATA_GENERATED.at(
            run.trace.opening,
            format!("`{}` has no metadata, so the port writes it from this header", shown(name)),
        );
        self.findings.push(finding.help(format!(
            "its arguments need describing under `.args`, and `.max_flat_workgroup_size` is a guess of {DEFAULT_WORKGROUP_SIZE}"
        )));
        kernel
    }

    /// Adds the keys that v3 requires, and raises those that fall short of the header.
    fn complete(
        &mut self,
        kernel: &mut Mapping,
        at: Extent,
        subjects: &[Subject<'a>],
        headers: &mut [Header<'a>],
    ) {
        let start = Extent::new(at.start(), at.start());
        if subjects.is_empty() {
            self.findings.push(
                codes::METADATA_DISAGREES
                    .at(start.into(), "no header goes with this entry, so what it lacks is written as 0"),
            );
        }
        let subjects = &with_alternatives(subjects, headers);
        for supplied in &SUPPLIED {
            let falls_short =
                subjects.iter().filter(|subject| self.report_disagreement(supplied, subject)).count() > 0;
            let is_unset = kernel
                .amount(supplied.key)
                .is_none_or(|amount| amount.literal == Some(0) && supplied.same_as.is_none());
            if falls_short || is_unset {
                let name = kernel.text(".name").unwrap_or_default().to_owned();
                kernel.set(supplied.key, Scalar::Amount(self.supply(supplied, &name, subjects, headers)));
            }
        }
        if kernel.amount(".max_flat_workgroup_size").is_none_or(|amount| amount.literal == Some(0)) {
            let required = kernel.required_workgroup_size().filter(|size| size.literal != Some(0));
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
                ".max_flat_workgroup_size",
                Scalar::Amount(required.unwrap_or(DEFAULT_WORKGROUP_SIZE.into())),
            );
        }
    }

    /// Returns whether the metadata says less than the header.
    fn report_disagreement(&mut self, supplied: &Supplied, subject: &Subject<'a>) -> bool {
        let (Some(field), Some(run), Some((block, entry))) = (supplied.same_as, subject.run, subject.said)
        else {
            return false;
        };
        let in_header = (supplied.value)(&run);
        let Some((node, said)) = entry
            .get(supplied.key)
            .and_then(|node| Some((node, node.as_u64()?)))
            .filter(|(_, said)| *said != in_header)
        else {
            return false;
        };
        let outcome = if said < in_header {
            "the port raises the metadata to the header's value"
        } else {
            "the port keeps both; the header's is probably too low"
        };
        let message = format!("the metadata says {said}, but `{}` is {in_header}", field.name);
        let header_place = run.trace.entry(field).map_or(run.trace.opening, |entry| entry.span());
        self.findings.push(
            codes::METADATA_DISAGREES
                .at(block.span_of(node), message)
                .also(header_place, "the kernel is launched with this")
                .help(outcome),
        );
        said < in_header
    }

    /// An expression that, where the metadata is, has the value that it had in the header.
    fn supply(
        &mut self,
        supplied: &Supplied,
        kernel: &str,
        subjects: &[Subject<'a>],
        headers: &mut [Header<'a>],
    ) -> Amount {
        let amounts: Vec<Amount> =
            subjects.iter().map(|subject| (supplied.amount)(&headers[subject.header])).collect();
        let Some(amount) = amounts.first() else { return 0.into() };
        let runs = || subjects.iter().filter_map(|subject| Some((subject.run?, subject.step)));
        let is_unchanged = |(run, _): (Run<'_>, usize)| {
            let last_assigned =
                |name: &str| self.trace().last_assigned.get(name.as_bytes()).copied().unwrap_or(0);
            amount
                .symbols()
                .all(|name| last_assigned(name) <= run.trace.step && !name.starts_with(".amdgcn.next_free"))
        };
        let comes_later = runs().all(|(run, step)| run.trace.step < step);
        let is_one_expression = amounts.iter().all(|other| other == amount) && !amount.has_parameter();
        if is_one_expression && (amount.literal.is_some() || (comes_later && runs().all(is_unchanged))) {
            return amount.clone();
        }
        if comes_later && !kernel.contains(['"', '\'', ' ']) {
            for (subject, amount) in subjects.iter().zip(amounts) {
                let saved = &mut headers[subject.header].saved;
                saved.extend(
                    saved.iter().all(|(key, _)| *key != supplied.key).then_some((supplied.key, amount)),
                );
            }
            return Amount::new(saved_symbol(kernel, supplied.key));
        }
        let value = runs().map(|(run, _)| (supplied.value)(&run)).max().unwrap_or(0);
        let message = format!(
            "the metadata cannot use this header's symbols, so its `{}` is fixed at {value}",
            supplied.key
        );
        let finding = codes::VALUE_CHANGED.at(headers[subjects[0].header].item.word().into(), message);
        self.findings
            .push(finding.help("to keep the expression, move the metadata below the header and port again"));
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
        all.map(|header| Subject { header, run: None, said: None, ..*subject })
    });
    subjects.iter().copied().chain(alternatives).collect()
}

/// The value, in an older form of metadata, of the key that v3 calls `modern`.
fn child<'n, 'a>(map: &'n Node<'a>, level: Level, schema: Schema, modern: &str) -> Option<&'n Node<'a>> {
    map.get(Key::at(level, schema).find(|(_, key)| key.modern == Some(modern))?.0)
}
