//! Ports v2 metadata in any of its forms.

use rustc_hash::{FxHashMap, FxHashSet};

use super::amount::Amount;
use super::completion::Subject;
use super::header::Header;
use super::metadata_text::{Document, Mapping, Scalar};
use super::outline::Item;
use super::{Port, Run};
use crate::diagnostic::codes;
use crate::edit::Edit;
use crate::eval::trace::MetadataTrace;
use crate::metadata::{self, Node, string_scalar};
use crate::model::metadata::kernels_in;
use crate::source::{Extent, Span};
use crate::spec::{Action, Content, Key, Level, Release, Schema, Version};
use crate::text::shown;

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
            let is_enumeration =
                |key: &Key| matches!(key.content, Content::Enumeration { free_from_v3: false, .. });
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
}

/// The value, in an older form of metadata, of the key that v3 calls `modern`.
fn child<'n, 'a>(map: &'n Node<'a>, level: Level, schema: Schema, modern: &str) -> Option<&'n Node<'a>> {
    map.get(Key::at(level, schema).find(|(_, key)| key.modern == Some(modern))?.0)
}
