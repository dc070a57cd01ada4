//! A block of v2 metadata in any of its forms, read with its macro parameters still in it.

use crate::diagnostic::{Findings, codes};
use crate::metadata::{self, Node, Value, string_scalar};
use crate::migrate::expression::Expression;
use crate::migrate::names::KernelName;
use crate::migrate::print::{Comment, Document, Entry, Mapping, Scalar};
use crate::migrate::program::{Item, Program};
use crate::source::{Extent, Span};
use crate::spec::{Content, Key, Level, Release, Schema};
use crate::syntax::expression::Binary;
use crate::syntax::line::{is_blank, lines};
use crate::text::shown;

pub(super) struct Block<'a> {
    pub item: &'a Item,
    /// Under the keys of v3.
    pub document: Document,
    /// The name and the place of each of its kernels.
    pub kernels: Vec<(KernelName, Extent)>,
}

/// The YAML of a block, with its places in the program.
pub(in crate::migrate::plan) fn tree_of(
    program: &Program,
    item: &Item,
) -> Result<Node<'static>, (Option<Span>, String)> {
    let contents = item.contents();
    let yaml = metadata::without_comments(program.bytes(contents));
    match metadata::read_yaml(&yaml, Release::USUAL) {
        Ok(tree) => Ok(tree.to_static(&mut |at| at.shifted(contents.start()))),
        Err(mistake) => {
            let place = mistake
                .labels
                .first()
                .map(|(at, _)| at.shifted(contents.start()).into());
            Err((place, mistake.message))
        }
    }
}

impl<'a> Block<'a> {
    pub fn read(
        program: &Program,
        item: &'a Item,
        schema: Schema,
        findings: &mut Findings,
    ) -> Option<Self> {
        let written = match tree_of(program, item) {
            Ok(tree) => tree,
            Err((place, cause)) => {
                let message = format!("this metadata cannot be read as it is written: {cause}");
                let finding =
                    codes::CANNOT_MIGRATE.at(place.unwrap_or(item.word().into()), message);
                findings.push(finding.help("pass only single values into the block, or remove it"));
                return None;
            }
        };
        let modern = metadata::modernize(&written, schema);
        for key in &modern.left_out {
            let name = shown(key.as_text().unwrap_or_default());
            let message = format!("`{name}` has no counterpart with this value, and is left out");
            findings.push(codes::NO_COUNTERPART.at(key.at.into(), message));
        }
        let source = &program.text[..];
        let mut document = Document {
            top: mapping(source, &modern.tree, |key| key.is(Key::PRINTF.name)),
            comments: comments(source, item.contents(), &written),
            ..Document::default()
        };
        let mut kernels = Vec::new();
        let written_kernels = children(&written, Key::KERNELS, schema);
        for (map, written) in modern
            .tree
            .items_of(Key::KERNELS)
            .iter()
            .zip(written_kernels)
        {
            let written_arguments = children(written, Key::ARGS, schema);
            let mut arguments: Vec<_> = map
                .items_of(Key::ARGS)
                .iter()
                .map(|it| argument(source, it))
                .collect();
            place_arguments(&mut arguments, written_arguments, schema);
            refuse_passed_enumerations(written_arguments, schema, findings);
            document.kernels.push(Entry {
                keys: mapping(source, map, |key| !key.is(Key::ARGS.name)),
                arguments,
                remarks: Vec::new(),
            });
            let name = map.get(Key::NAME);
            let text = name.and_then(Node::as_text).unwrap_or_default();
            kernels.push((
                KernelName(text.to_vec()),
                name.map_or(item.word(), |name| name.at),
            ));
        }
        Some(Self {
            item,
            document,
            kernels,
        })
    }
}

fn child<'n, 'a>(map: &'n Node<'a>, key: &Key, schema: Schema) -> Option<&'n Node<'a>> {
    map.named(key.name_in(schema)?)
}

fn children<'n, 'a>(map: &'n Node<'a>, key: &Key, schema: Schema) -> &'n [Node<'a>] {
    child(map, key, schema).map_or(&[], Node::items)
}

fn has_parameter(node: &Node<'_>) -> bool {
    node.as_text().is_some_and(|text| text.contains(&b'\\'))
}

fn mapping(source: &[u8], map: &Node<'_>, is_wanted: impl Fn(&Node<'_>) -> bool) -> Mapping {
    let mut mapping = Mapping::default();
    for (key, value) in map.pairs().iter().filter(|(key, _)| is_wanted(key)) {
        let scalar = match &value.value {
            Value::List(items) if items.is_empty() => continue,
            Value::List(items) => {
                Scalar::List(items.iter().map(|item| spell(source, item)).collect())
            }
            // A caller may pass a name such as `n`, which would read as a boolean.
            _ if key.is(Key::NAME.name) && has_parameter(value) => {
                Scalar::Text(tagged(spell(source, value)))
            }
            _ if key.is(Key::SYMBOL.name) && has_parameter(value) => Scalar::Text(
                String::from_utf8_lossy(value.as_text().unwrap_or_default()).into_owned(),
            ),
            _ => Scalar::Text(spell(source, value)),
        };
        let name = String::from_utf8_lossy(key.as_text().unwrap_or_default());
        mapping.keep(name.into_owned(), scalar, key.at.start());
    }
    mapping
}

fn argument(source: &[u8], map: &Node<'_>) -> Mapping {
    mapping(source, map, |_| true)
}

fn tagged(scalar: String) -> String {
    match scalar.starts_with('!') {
        true => scalar,
        false => format!("!str {scalar}"),
    }
}

/// A scalar that holds a macro parameter keeps its spelling, as its text is not final.
fn spell(source: &[u8], node: &Node<'_>) -> String {
    match &node.value {
        Value::Text(_) if has_parameter(node) => {
            String::from_utf8_lossy(&source[node.at]).into_owned()
        }
        Value::Text(text) => string_scalar(text),
        Value::Unsigned(number) => number.to_string(),
        Value::Bool(truth) => truth.to_string(),
        _ => string_scalar(b""),
    }
}

/// Where a size is a macro's parameter, the offsets after it are expressions.
fn place_arguments(arguments: &mut [Mapping], written: &[Node<'_>], schema: Schema) {
    let mut end = Expression::from(0);
    for (argument, written) in arguments.iter_mut().zip(written) {
        let number = |key| {
            let text = child(written, key, schema).and_then(Node::as_text);
            text.map_or(1.into(), Expression::read)
        };
        let offset = end.rounded_up_to(&number(Key::ARG_ALIGN));
        end = match number(Key::ARG_SIZE) {
            size if offset.number() == Some(0) => size,
            size => offset.combined(Binary::Add, &size),
        };
        argument.set(Key::ARG_OFFSET, Scalar::from_yaml(offset));
    }
}

fn refuse_passed_enumerations(arguments: &[Node<'_>], schema: Schema, findings: &mut Findings) {
    for (name, key) in Key::at(Level::Argument, schema) {
        if !matches!(
            key.content,
            Content::Enumeration {
                free_from_v3: false,
                ..
            }
        ) {
            continue;
        }
        let values = arguments.iter().filter_map(|argument| argument.named(name));
        for value in values.filter(|value| has_parameter(value)) {
            let message = format!(
                "`{name}` is spelled differently from v3 on, and here the macro's callers spell it"
            );
            let finding = codes::CANNOT_MIGRATE.at(value.at.into(), message);
            findings.push(finding.help("write the value out in the macro, and port again"));
        }
    }
}

/// Whatever starts like a comment and is inside no scalar.
fn comments(source: &[u8], contents: Extent, tree: &Node<'_>) -> Vec<Comment> {
    let mut scalars = Vec::new();
    collect_scalars(tree, &mut scalars);
    let is_in_scalar = |at: usize| {
        let earlier = &scalars[..scalars.partition_point(|scalar| scalar.start() <= at)];
        earlier.last().is_some_and(|scalar| scalar.contains(at))
    };
    let starts_comment =
        |at: &usize| source[*at] == b'#' && is_blank(source[at - 1]) && !is_in_scalar(*at);
    let mut comments = Vec::new();
    for line in lines(&source[..contents.end()], contents.start()) {
        let start = (line.code.start()..line.comment)
            .find(starts_comment)
            .unwrap_or(line.comment);
        if start < line.end {
            comments.push(Comment {
                start,
                follows_code: !line.code.is_empty(),
                text: source[start..line.end].trim_ascii_end().to_vec(),
            });
        }
    }
    comments
}

fn collect_scalars(node: &Node<'_>, scalars: &mut Vec<Extent>) {
    scalars.extend(node.as_text().map(|_| node.at));
    let pairs = node.pairs().iter().flat_map(|(key, value)| [key, value]);
    for child in node.items().iter().chain(pairs) {
        collect_scalars(child, scalars);
    }
}
