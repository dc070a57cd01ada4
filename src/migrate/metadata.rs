//! Ports v2 metadata in any of its forms.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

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

/// Finds the header that an entry of the metadata describes.
struct Catalog<'a> {
    /// Each kernel that was assembled, with the index of its header.
    kernels: IndexMap<&'a [u8], (usize, Run<'a>), FxBuildHasher>,
    /// For a block that was not assembled, only the names as written are known.
    by_spelling: FxHashMap<Vec<u8>, usize>,
}

impl<'a> Catalog<'a> {
    /// The kernels that entry `index` of a block described, each time that the block was assembled.
    fn subjects(
        &self,
        expansions: &[&'a MetadataTrace],
        index: usize,
        written: &Node<'_>,
    ) -> Vec<Subject<'a>> {
        if expansions.is_empty() {
            let named = written
                .get(".name")
                .and_then(|name| self.by_spelling.get(name.as_text()?));
            let header = named.or(self
                .by_spelling
                .values()
                .next()
                .filter(|_| self.by_spelling.len() == 1));
            return header
                .map(|&header| Subject {
                    header,
                    run: None,
                    said: None,
                    step: usize::MAX,
                })
                .into_iter()
                .collect();
        }
        let subject = |block: &&'a MetadataTrace| {
            let said = kernels_in(&block.tree).get(index)?;
            let (header, run) = *self.kernels.get(said.get(".name")?.as_text()?)?;
            Some(Subject {
                header,
                run: Some(run),
                said: Some((block, said)),
                step: block.step,
            })
        };
        expansions.iter().filter_map(subject).collect()
    }
}

impl<'a> Port<'a> {
    fn catalog(&self, headers: &[Header<'a>]) -> Catalog<'a> {
        let mut catalog = Catalog {
            kernels: IndexMap::default(),
            by_spelling: FxHashMap::default(),
        };
        for (index, header) in headers.iter().enumerate() {
            catalog.kernels.extend(
                header
                    .fields
                    .runs
                    .iter()
                    .map(|run| (run.kernel.name(), (index, *run))),
            );
            catalog
                .by_spelling
                .entry(self.spelling_of(&header.name).into_bytes())
                .or_insert(index);
        }
        catalog
    }

    pub(super) fn port_metadata(&mut self, headers: &mut [Header<'a>]) {
        let (outline, catalog) = (self.outline, self.catalog(headers));
        let mut expansions: FxHashMap<usize, Vec<&'a MetadataTrace>> = FxHashMap::default();
        for block in &self.trace().metadata {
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

        let entries = self
            .trace()
            .metadata
            .iter()
            .flat_map(|block| kernels_in(&block.tree));
        let described: FxHashSet<&[u8]> = entries
            .filter_map(|entry| entry.get(".name")?.as_text())
            .collect();
        let mut generated = self.new_document();
        let host = blocks.iter_mut().rfind(|(_, expansions, document)| {
            expansions.len() == 1 && !document.kernels.is_empty()
        });
        let (document, step) = host
            .map_or((&mut generated, usize::MAX), |(_, expansions, document)| {
                (document, expansions[0].step)
            });
        for &(header, run) in catalog
            .kernels
            .values()
            .filter(|(_, run)| !described.contains(run.kernel.name()))
        {
            let subject = Subject {
                header,
                run: Some(run),
                said: None,
                step,
            };
            document.kernels.push(self.generate(subject, run, headers));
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
            .set("amdhsa.version", Scalar::Text(format!("[ 1, {minor} ]")));
        if let Some(target) = self.new.target_string().filter(|_| self.states_target) {
            document.top.set(
                "amdhsa.target",
                Scalar::Text(string_scalar(target.as_bytes())),
            );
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
        let fault = match metadata::read_yaml(&yaml, Release::LATEST) {
            Ok(written) => return Some(written.into_owned(&mut |at| at.shifted(contents.start()))),
            Err(fault) => fault,
        };
        let code = if is_assembled {
            codes::CANNOT_MIGRATE
        } else {
            codes::NOT_COMPARED
        };
        let place = fault
            .labels
            .first()
            .map(|(at, _)| Span::from(at.shifted(contents.start())));
        let message = format!(
            "this metadata cannot be read as it is written, so it is not ported: {}",
            fault.message
        );
        self.findings.push(code.about(message).also(place, ""));
        None
    }

    fn port_block(
        &mut self,
        item: &Item,
        expansions: &[&'a MetadataTrace],
        headers: &mut [Header<'a>],
        catalog: &Catalog<'a>,
    ) -> Option<Document> {
        let (Some(Action::Metadata(schema)), contents) = (item.action(), item.contents()) else {
            return None;
        };
        let written = self.read_block(contents, !expansions.is_empty())?;
        let (tree, homeless) = metadata::modernize(&written, schema);
        for key in homeless {
            let message = format!(
                "`{}` has no counterpart with this value, and is left out",
                shown(key.as_text().unwrap_or_default())
            );
            self.findings
                .push(codes::NO_COUNTERPART.at(key.at.into(), message));
        }
        let mut document = self.new_document();
        document.keep_comments(&self.outline.text, contents, &written);
        document
            .top
            .extend(&self.outline.text, &tree, |key| key == b"amdhsa.printf");
        let written_kernels =
            child(&written, Level::Top, schema, "amdhsa.kernels").map_or(&[][..], Node::items);
        for (index, (entry, written)) in kernels_in(&tree).iter().zip(written_kernels).enumerate() {
            let mut kernel = Mapping::default();
            kernel.extend(&self.outline.text, entry, |_| true);
            self.place_arguments(
                &mut kernel,
                child(written, Level::Kernel, schema, ".args"),
                schema,
            );
            self.complete(
                &mut kernel,
                entry.at,
                &catalog.subjects(expansions, index, entry),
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
            let row = |is_wanted: fn(&Key) -> bool| {
                Key::at(Level::Argument, schema)
                    .find(|(_, key)| is_wanted(key))
                    .and_then(|(name, _)| written.get(name))
            };
            let amount = |node: Option<&Node<'_>>| {
                node.and_then(Node::as_text).map_or(1.into(), |text| {
                    Amount::written(text, Extent::new(0, text.len()))
                })
            };
            let (size, alignment) = (
                amount(row(|key| key.modern == Some(".size"))),
                amount(row(|key| key.modern.is_none())),
            );
            let offset = match (end.literal, alignment.literal) {
                (Some(0), _) => 0.into(),
                (Some(end), Some(alignment)) => (end as u64)
                    .checked_next_multiple_of(alignment.max(1) as u64)
                    .unwrap_or(0)
                    .into(),
                _ => Amount::new(format!("alignto({}, {})", end.text, alignment.text)),
            };
            end = offset.combined("+", &size);
            argument.set(".offset", Scalar::Amount(offset));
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
                    .get(name)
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

/// The value, in an older form of metadata, of the key that v3 calls `modern`.
fn child<'n, 'a>(
    map: &'n Node<'a>,
    level: Level,
    schema: Schema,
    modern: &str,
) -> Option<&'n Node<'a>> {
    map.get(
        Key::at(level, schema)
            .find(|(_, key)| key.modern == Some(modern))?
            .0,
    )
}
