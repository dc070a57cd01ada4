//! Writes an `.amdgpu_metadata` block, with the comments and macro parameters of the old one.
//!
//! YAML cannot hold an expression. Where one is needed, the block becomes the body of a macro, and
//! `.altmacro` passes the value in.

use indexmap::{IndexMap, IndexSet};

use super::amount::Amount;
use crate::metadata::{Node, Value, string_scalar};
use crate::source::Extent;
use crate::spec::Key;
use crate::syntax::line::is_blank;

const MACRO: &str = "kernel_metadata";

#[derive(Default)]
pub(super) struct Document {
    pub top: Mapping,
    pub kernels: Vec<Mapping>,
    comments: Vec<Comment>,
}

#[derive(Default)]
pub(super) struct Mapping {
    /// With the place of each key that the old block had.
    values: IndexMap<String, (Scalar, Option<usize>)>,
    pub arguments: Vec<Mapping>,
    pub remark: Option<&'static str>,
}

pub(super) enum Scalar {
    /// As YAML spells it.
    Text(String),
    Amount(Amount),
    List(Vec<String>),
}

struct Comment {
    start: usize,
    follows_code: bool,
    text: Vec<u8>,
}

/// A line of the new block, and where in the old one its first key was.
type Line = (String, Option<usize>);

/// A scalar that holds a macro parameter keeps its spelling, as its text is not final.
fn spell(source: &[u8], node: &Node<'_>) -> String {
    match &node.value {
        Value::Text(text) if text.ends_with(b".kd") && text.contains(&b'\\') => {
            String::from_utf8_lossy(text).into_owned()
        }
        Value::Text(text) if text.contains(&b'\\') && source[node.at].contains(&b'\\') => {
            String::from_utf8_lossy(&source[node.at]).into_owned()
        }
        Value::Text(text) => string_scalar(text),
        Value::Unsigned(number) => number.to_string(),
        Value::Bool(truth) => truth.to_string(),
        _ => string_scalar(b""),
    }
}

impl Mapping {
    /// Takes over the wanted keys of a tree that has the keys of v3.
    pub fn extend(&mut self, source: &[u8], map: &Node<'_>, is_wanted: impl Fn(&[u8]) -> bool) {
        for (key, value) in map.pairs() {
            let Some(name) = key.as_text().filter(|name| is_wanted(name)) else {
                continue;
            };
            let scalar = match &value.value {
                Value::List(arguments) if key.is(Key::ARGS.name) => {
                    self.arguments = arguments
                        .iter()
                        .map(|argument| Self::of_argument(source, argument))
                        .collect();
                    continue;
                }
                Value::List(items) if items.is_empty() => continue,
                Value::List(items) => {
                    Scalar::List(items.iter().map(|item| spell(source, item)).collect())
                }
                _ => Scalar::Text(spell(source, value)),
            };
            self.values.insert(
                String::from_utf8_lossy(name).into_owned(),
                (scalar, Some(key.at.start())),
            );
        }
    }

    fn of_argument(source: &[u8], map: &Node<'_>) -> Self {
        let mut argument = Self::default();
        argument.extend(source, map, |_| true);
        // A caller may pass a name such as `n`, which would read as a boolean.
        let written = map.get(Key::ARG_NAME).and_then(Node::as_text);
        let has_parameter = written.is_some_and(|name| name.contains(&b'\\'));
        if has_parameter
            && let Some((Scalar::Text(name), _)) = argument.values.get_mut(Key::ARG_NAME.name)
        {
            name.insert_str(0, "!str ");
        }
        argument
    }

    pub fn set(&mut self, key: &Key, scalar: Scalar) {
        let place = self.values.get(key.name).and_then(|(_, place)| *place);
        self.values.insert(key.name.to_owned(), (scalar, place));
    }

    pub fn text(&self, key: &Key) -> Option<&str> {
        match &self.values.get(key.name)?.0 {
            Scalar::Text(text) | Scalar::Amount(Amount { text, .. }) => Some(text),
            Scalar::List(_) => None,
        }
    }

    pub fn amount(&self, key: &Key) -> Option<Amount> {
        self.text(key).map(|text| Amount::new(text.to_owned()))
    }

    pub fn required_workgroup_size(&self) -> Option<Amount> {
        let Scalar::List(sizes) = &self.values.get(Key::REQD_WORKGROUP_SIZE.name)?.0 else {
            return None;
        };
        let factors = sizes
            .iter()
            .map(|size| Amount::new(size.clone()))
            .filter(|size| size.literal != Some(1));
        Some(
            factors
                .reduce(|product, size| product.combined("*", &size))
                .unwrap_or(1.into()),
        )
    }

    /// `key: value` for each key. An expression joins `parameters`.
    fn pairs(&self, parameters: &mut Parameters) -> Vec<Line> {
        let pair = |(key, (scalar, place)): (&String, &(Scalar, Option<usize>))| {
            let value = match scalar {
                Scalar::Text(text) => text.clone(),
                Scalar::List(items) => format!("[ {} ]", items.join(", ")),
                Scalar::Amount(Amount {
                    literal: Some(number),
                    ..
                }) => number.to_string(),
                Scalar::Amount(amount) => format!("\\{}", parameters.name_for(key, amount)),
            };
            (format!("{key}: {value}"), *place)
        };
        self.values.iter().map(pair).collect()
    }
}

/// The expressions that the block needs, by the name of the parameter that brings each in.
#[derive(Default)]
struct Parameters {
    expressions: IndexSet<String>,
    names: Vec<String>,
    uses: IndexMap<String, usize>,
}

impl Parameters {
    fn name_for(&mut self, key: &str, amount: &Amount) -> &str {
        let (index, is_new) = self.expressions.insert_full(amount.operand());
        if is_new {
            let uses = self
                .uses
                .entry(key.to_owned())
                .and_modify(|uses| *uses += 1)
                .or_insert(1);
            self.names
                .push(format!("{}_{uses}", key.trim_start_matches('.')));
        }
        &self.names[index]
    }
}

impl Document {
    /// Finds the comments of the old block: whatever starts like one and is inside no scalar.
    pub fn keep_comments(&mut self, source: &[u8], contents: Extent, tree: &Node<'_>) {
        let mut scalars = Vec::new();
        collect_scalars(tree, &mut scalars);
        for line in crate::syntax::line::lines(&source[..contents.end()], contents.start()) {
            let is_in_scalar = |at: usize| {
                scalars[..scalars.partition_point(|scalar: &Extent| scalar.start() <= at)]
                    .last()
                    .is_some_and(|scalar| scalar.contains(at))
            };
            let hash = (line.code.start()..line.comment)
                .find(|&at| source[at] == b'#' && is_blank(source[at - 1]) && !is_in_scalar(at));
            let at = Extent::new(hash.unwrap_or(line.comment), line.end);
            self.comments.extend((!at.is_empty()).then(|| Comment {
                start: at.start(),
                follows_code: !line.code.is_empty(),
                text: source[at].trim_ascii_end().to_vec(),
            }));
        }
    }

    /// A block that describes nothing leaves only its comments.
    pub fn lines(&self, is_alternate: bool) -> Vec<Vec<u8>> {
        if self.kernels.is_empty() && !self.top.values.contains_key(Key::PRINTF.name) {
            return self
                .comments
                .iter()
                .map(|comment| comment.text.clone())
                .collect();
        }
        let mut parameters = Parameters::default();
        // No `---` or `...`: they are optional, and cannot be indented with the rest.
        let mut lines = vec![b".amdgpu_metadata".to_vec()];
        lines.extend(self.with_comments(self.yaml(&mut parameters)));
        lines.push(b".end_amdgpu_metadata".to_vec());
        if parameters.names.is_empty() {
            return lines;
        }
        let arguments: Vec<String> = parameters
            .expressions
            .iter()
            .map(|expression| format!("%{expression}"))
            .collect();
        let call = format!("{MACRO} {}", arguments.join(", "));
        let call = if is_alternate {
            vec![call]
        } else {
            vec![".altmacro".to_owned(), call, ".noaltmacro".to_owned()]
        };
        lines.insert(
            0,
            format!(".macro {MACRO} {}", parameters.names.join(", ")).into_bytes(),
        );
        lines.extend(
            [".endm".to_owned()]
                .into_iter()
                .chain(call)
                .chain([format!(".purgem {MACRO}")])
                .map(String::into_bytes),
        );
        lines
    }

    fn yaml(&self, parameters: &mut Parameters) -> Vec<Line> {
        let mut lines = self.top.pairs(parameters);
        let empty_list = if self.kernels.is_empty() { " []" } else { "" };
        lines.push((format!("{}:{empty_list}", Key::KERNELS), None));
        for kernel in &self.kernels {
            let indents = std::iter::once("  - ").chain(std::iter::repeat("    "));
            lines.extend(
                kernel
                    .pairs(parameters)
                    .into_iter()
                    .zip(indents)
                    .map(|((pair, place), indent)| (format!("{indent}{pair}"), place)),
            );
            lines.extend(
                kernel
                    .remark
                    .map(|remark| (format!("    # {remark}"), None)),
            );
            if !kernel.arguments.is_empty() {
                lines.push((format!("    {}:", Key::ARGS), None));
            }
            for argument in &kernel.arguments {
                let (pairs, places): (Vec<String>, Vec<Option<usize>>) =
                    argument.pairs(parameters).into_iter().unzip();
                lines.push((
                    format!("      - {{ {} }}", pairs.join(", ")),
                    places.into_iter().flatten().min(),
                ));
            }
        }
        lines
    }

    /// A comment that followed a key follows it still. One on a line of its own precedes the next key.
    fn with_comments(&self, lines: Vec<Line>) -> Vec<Vec<u8>> {
        let mut by_place: Vec<(usize, usize)> = lines
            .iter()
            .enumerate()
            .filter_map(|(index, (_, place))| Some(((*place)?, index)))
            .collect();
        by_place.sort_unstable();
        let mut groups: Vec<Vec<Vec<u8>>> = lines
            .into_iter()
            .map(|(line, _)| vec![line.into_bytes()])
            .collect();
        for Comment {
            start,
            follows_code,
            text,
        } in &self.comments
        {
            let next = by_place.partition_point(|(place, _)| place < start);
            let previous = if *follows_code {
                by_place[..next].last()
            } else {
                None
            };
            let index = previous
                .or(by_place.get(next))
                .map_or(groups.len() - 1, |(_, index)| *index);
            let group = &mut groups[index];
            let Some(mut line) = group.pop() else {
                continue;
            };
            if previous.is_some() || next == by_place.len() {
                line.extend([b" ", &text[..]].concat());
            } else {
                group.push(
                    [
                        &line[..line.len() - line.trim_ascii_start().len()],
                        &text[..],
                    ]
                    .concat(),
                );
            }
            group.push(line);
        }
        groups.concat()
    }
}

fn collect_scalars(node: &Node<'_>, scalars: &mut Vec<Extent>) {
    scalars.extend(node.as_text().map(|_| node.at));
    let children = node
        .items()
        .iter()
        .chain(node.pairs().iter().flat_map(|(key, value)| [key, value]));
    children.for_each(|child| collect_scalars(child, scalars));
}
