//! Ports v2 metadata in any of its forms.

use rustc_hash::FxHashMap;

use super::amount::Amount;
use super::completion::Subject;
use super::header::Header;
use super::metadata_text::{Document, Mapping, Scalar};
use super::outline::Item;
use super::{Port, Run};
use crate::diagnostic::codes;
use crate::edit::Edit;
use crate::metadata::{self, Node, string_scalar};
use crate::model::origin::MetadataOrigin;
use crate::model::view::ObjectView;
use crate::source::{Extent, Span};
use crate::spec::{Action, Content, Key, Level, Release, Schema, Version};
use crate::text::shown;

/// Finds the header that goes with a kernel's metadata.
struct Catalog<'a> {
    view: &'a ObjectView<'a>,
    /// The index of each header, by the place of its directive.
    by_place: FxHashMap<usize, usize>,
    /// For a block that was not assembled, only the names as written are known.
    by_spelling: FxHashMap<Vec<u8>, usize>,
}

impl<'a> Catalog<'a> {
    /// What kernel `index` of a block described, each time that the block was assembled.
    fn subjects(
        &self,
        expansions: &[&'a MetadataOrigin],
        index: usize,
        written: &Node<'_>,
    ) -> Vec<Subject<'a>> {
        if expansions.is_empty() {
            return Vec::from_iter(self.unassembled_subject(written));
        }
        let subject = |block: &&'a MetadataOrigin| {
            let metadata = block.root().kernel(index)?;
            let run = Run::of(self.view.kernel_for(metadata)?)?;
            Some(Subject {
                header: *self.by_place.get(&run.origin.opening.written.start())?,
                run: Some(run),
                metadata: Some(metadata),
                step: block.step,
            })
        };
        expansions.iter().filter_map(subject).collect()
    }

    /// The header whose label is spelled like the kernel's name, or else the only one.
    fn unassembled_subject(&self, written: &Node<'_>) -> Option<Subject<'a>> {
        let name = written.get(Key::NAME).and_then(Node::as_text);
        let header = match name.and_then(|name| self.by_spelling.get(name)) {
            Some(header) => header,
            None if self.by_spelling.len() == 1 => self.by_spelling.values().next()?,
            None => return None,
        };
        Some(Subject {
            header: *header,
            run: None,
            metadata: None,
            step: usize::MAX,
        })
    }
}

impl<'a> Port<'a> {
    fn catalog(&self, headers: &[Header<'a>]) -> Catalog<'a> {
        let mut catalog = Catalog {
            view: self.view,
            by_place: FxHashMap::default(),
            by_spelling: FxHashMap::default(),
        };
        for (index, header) in headers.iter().enumerate() {
            catalog.by_place.insert(header.item.word().start(), index);
            let spelling = self.spelling_of(&header.name).into_bytes();
            catalog.by_spelling.entry(spelling).or_insert(index);
        }
        catalog
    }

    pub(super) fn port_metadata(&mut self, headers: &mut [Header<'a>]) {
        let (outline, catalog) = (self.outline, self.catalog(headers));
        let mut expansions: FxHashMap<usize, Vec<&'a MetadataOrigin>> = FxHashMap::default();
        for block in self.metadata_origins() {
            expansions
                .entry(block.opening.written.start())
                .or_default()
                .push(block);
        }

        let is_legacy = |action| {
            matches!(
                action,
                Action::Metadata(Schema::Runtime | Schema::CodeObject | Schema::V2)
            )
        };
        let mut blocks = Vec::new();
        for (_, item) in outline
            .with_action(is_legacy)
            .filter(|(_, item)| item.body.is_some())
        {
            let expansions = expansions.remove(&item.word().start()).unwrap_or_default();
            if let Some(document) = self.port_block(item, &expansions, headers, &catalog) {
                blocks.push((item, expansions, document));
            }
        }

        let mut generated = self.new_document();
        let host = blocks.iter_mut().rfind(|(_, expansions, document)| {
            expansions.len() == 1 && !document.kernels.is_empty()
        });
        let (document, step) = host
            .map_or((&mut generated, usize::MAX), |(_, expansions, document)| {
                (document, expansions[0].step)
            });
        for header in 0..headers.len() {
            let runs = headers[header].fields.runs.clone();
            for run in runs.into_iter().filter(|run| !run.has_metadata) {
                let subject = Subject {
                    header,
                    run: Some(run),
                    metadata: None,
                    step,
                };
                document.kernels.push(self.generate(subject, run, headers));
            }
        }

        for (item, expansions, document) in blocks {
            let is_alternate = expansions
                .first()
                .map_or(self.trace().ends_alternate, |block| block.is_alternate);
            self.edits
                .push(outline.replace(item, &document.lines(is_alternate)));
        }
        self.append(&generated);
    }

    fn new_document(&self) -> Document {
        let minor = Version::metadata_minor_of(self.new.target.version).unwrap_or(0);
        let mut document = Document::default();
        document
            .top
            .set(Key::VERSION, Scalar::Text(format!("[ 1, {minor} ]")));
        if self.states_target
            && let Some(target) = self.new.target_string()
        {
            document
                .top
                .set(Key::TARGET, Scalar::Text(string_scalar(target.as_bytes())));
        }
        document
    }

    /// Puts a new block where the assembly ends.
    fn append(&mut self, document: &Document) {
        let lines = document.lines(self.trace().ends_alternate);
        let (start, main) = &self.map().files()[0];
        match self
            .trace()
            .end
            .and_then(|end| self.outline.item_at(end.written.start()))
        {
            _ if lines.is_empty() => {}
            Some(end) => self.edits.push(
                self.outline
                    .insert_before(end, &[vec![Vec::new()], lines].concat()),
            ),
            None => {
                let gap: &[u8] = if matches!(main.text().last(), Some(b'\n' | b'\r')) {
                    b"\n"
                } else {
                    b"\n\n"
                };
                self.edits.push(Edit::insert(
                    start + main.text().len(),
                    [gap, &lines.join(&b'\n'), b"\n"].concat(),
                ));
            }
        }
    }

    /// The block's YAML with its macro parameters still in it.
    fn read_block(&mut self, contents: Extent, is_assembled: bool) -> Option<Node<'static>> {
        let yaml = metadata::without_comments(self.outline.bytes(contents));
        let mistake = match metadata::read_yaml(&yaml, Release::LATEST) {
            Ok(written) => return Some(written.to_static(&mut |at| at.shifted(contents.start()))),
            Err(mistake) => mistake,
        };
        let code = if is_assembled {
            codes::CANNOT_MIGRATE
        } else {
            codes::NOT_COMPARED
        };
        let place = mistake
            .labels
            .first()
            .map(|(at, _)| Span::from(at.shifted(contents.start())));
        let message = format!(
            "this metadata cannot be read as it is written, so it is not ported: {}",
            mistake.message
        );
        self.findings.push(code.about(message).also(place, ""));
        None
    }

    fn port_block(
        &mut self,
        item: &Item,
        expansions: &[&'a MetadataOrigin],
        headers: &mut [Header<'a>],
        catalog: &Catalog<'a>,
    ) -> Option<Document> {
        let (Some(Action::Metadata(schema)), contents) = (item.action(), item.contents()) else {
            return None;
        };
        let written = self.read_block(contents, !expansions.is_empty())?;
        let modern = metadata::modernize(&written, schema);
        let tree = modern.tree;
        for key in modern.left_out {
            let message = format!(
                "`{}` has no counterpart with this value, and is left out",
                shown(key.as_text().unwrap_or_default())
            );
            self.findings
                .push(codes::NO_COUNTERPART.at(key.at.into(), message));
        }
        let mut document = self.new_document();
        document.keep_comments(&self.outline.text, contents, &written);
        document.top.extend(&self.outline.text, &tree, |name| {
            name == Key::PRINTF.name.as_bytes()
        });
        let written_kernels = child(&written, Key::KERNELS, schema).map_or(&[][..], Node::items);
        for (index, (map, written)) in tree
            .items_of(Key::KERNELS)
            .iter()
            .zip(written_kernels)
            .enumerate()
        {
            let mut kernel = Mapping::default();
            kernel.extend(&self.outline.text, map, |_| true);
            self.place_arguments(&mut kernel, child(written, Key::ARGS, schema), schema);
            self.complete(
                &mut kernel,
                map.at,
                &catalog.subjects(expansions, index, map),
                headers,
            );
            document.kernels.push(kernel);
        }
        if expansions.is_empty() && !document.kernels.is_empty() {
            let message = "this metadata is not assembled under these options, so it is ported but not verified";
            self.findings
                .push(codes::NOT_COMPARED.at(item.word().into(), message));
        }
        Some(document)
    }

    /// Where a size is a macro's parameter, the offsets after it are expressions.
    fn place_arguments(
        &mut self,
        kernel: &mut Mapping,
        written: Option<&Node<'_>>,
        schema: Schema,
    ) {
        let mut end = Amount::from(0);
        for (argument, written) in kernel
            .arguments
            .iter_mut()
            .zip(written.map_or(&[][..], Node::items))
        {
            let amount = |node: Option<&Node<'_>>| {
                node.and_then(Node::as_text).map_or(1.into(), |text| {
                    Amount::written(text, Extent::new(0, text.len()))
                })
            };
            let size = amount(child(written, Key::ARG_SIZE, schema));
            let alignment = amount(child(written, Key::ARG_ALIGN, schema));
            let offset = match (end.literal, alignment.literal) {
                (Some(0), _) => 0.into(),
                (Some(end), Some(alignment)) => (end as u64)
                    .checked_next_multiple_of(alignment.max(1) as u64)
                    .unwrap_or(0)
                    .into(),
                _ => Amount::new(format!("alignto({}, {})", end.text, alignment.text)),
            };
            end = offset.combined("+", &size);
            argument.set(Key::ARG_OFFSET, Scalar::Amount(offset));
            let is_enumeration = |key: &Key| {
                matches!(
                    key.content,
                    Content::Enumeration {
                        free_from_v3: false,
                        ..
                    }
                )
            };
            for (name, _) in Key::at(Level::Argument, schema).filter(|(_, key)| is_enumeration(key))
            {
                if let Some(value) = written
                    .named(name)
                    .filter(|value| value.as_text().is_some_and(|text| text.contains(&b'\\')))
                {
                    let finding = codes::CANNOT_MIGRATE.at(value.at.into(), format!("`{name}` is spelled differently from v3 on, and here the macro's callers spell it"));
                    self.findings
                        .push(finding.help("write the value out in the macro, and port again"));
                }
            }
        }
    }
}

/// The value of a key in an older form of metadata.
fn child<'n, 'a>(map: &'n Node<'a>, key: &Key, schema: Schema) -> Option<&'n Node<'a>> {
    map.named(key.name_in(schema)?)
}
