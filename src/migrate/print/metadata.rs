//! An `.amdgpu_metadata` block, with the comments and macro parameters of the old one.

use indexmap::IndexMap;

use super::Line;
use super::wrapper::{Parameters, Site};
use crate::migrate::expression::Expression;
use crate::spec::Key;

#[derive(Clone, Default)]
pub(in crate::migrate) struct Document {
    pub top: Mapping,
    pub kernels: Vec<Entry>,
    /// In the order of the old block.
    pub comments: Vec<Comment>,
}

/// The description of one kernel.
#[derive(Clone, Default)]
pub(in crate::migrate) struct Entry {
    pub keys: Mapping,
    pub arguments: Vec<Mapping>,
    /// Comments for whoever refines it, each to stand before a key.
    pub remarks: Vec<(&'static Key, &'static str)>,
}

/// With the place of each key that the old block had.
#[derive(Clone, Default)]
pub(in crate::migrate) struct Mapping(IndexMap<String, (Scalar, Option<usize>)>);

#[derive(Clone)]
pub(in crate::migrate) enum Scalar {
    /// As YAML spells it.
    Text(String),
    Number(Expression),
    List(Vec<String>),
}

#[derive(Clone)]
pub(in crate::migrate) struct Comment {
    pub start: usize,
    pub follows_code: bool,
    pub text: Vec<u8>,
}

/// A line of the new block, and where in the old one its first key was.
type PlacedLine = (String, Option<usize>);

impl Scalar {
    /// A number that comes from the old YAML. A parameter there was given plain numbers only,
    /// where one in a header may be given any expression.
    pub fn from_yaml(value: Expression) -> Self {
        match value.is_lone_parameter() {
            true => Self::Text(value.to_string()),
            false => Self::Number(value),
        }
    }
}

impl Mapping {
    pub fn keep(&mut self, key: String, scalar: Scalar, place: usize) {
        self.0.insert(key, (scalar, Some(place)));
    }

    pub fn set(&mut self, key: &Key, scalar: Scalar) {
        let place = self.0.get(key.name).and_then(|(_, place)| *place);
        self.0.insert(key.name.to_owned(), (scalar, place));
    }

    pub fn get(&self, key: &Key) -> Option<&Scalar> {
        self.0.get(key.name).map(|(scalar, _)| scalar)
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn places(&self) -> impl Iterator<Item = usize> {
        self.0.values().filter_map(|(_, place)| *place)
    }

    pub fn number(&self, key: &Key) -> Option<Expression> {
        match self.get(key)? {
            Scalar::Text(text) => Some(Expression::read(text.as_bytes())),
            Scalar::Number(value) => Some(value.clone()),
            Scalar::List(_) => None,
        }
    }

    /// `key: value` for each key.
    fn pairs(&self, parameters: &mut Parameters<'_>) -> Vec<PlacedLine> {
        let pair = |(key, (scalar, place)): (&String, &(Scalar, Option<usize>))| {
            let value = match scalar {
                Scalar::Text(text) => text.clone(),
                Scalar::List(items) => format!("[ {} ]", items.join(", ")),
                Scalar::Number(value) => parameters.spell(key, value),
            };
            (format!("{key}: {value}"), *place)
        };
        self.0.iter().map(pair).collect()
    }
}

impl Entry {
    fn lines(&self, parameters: &mut Parameters<'_>) -> Vec<PlacedLine> {
        let mut lines = Vec::new();
        for (key, (pair, place)) in self.keys.0.keys().zip(self.keys.pairs(parameters)) {
            lines.extend(self.remarks_on(key));
            let indent = if lines.is_empty() { "  - " } else { "    " };
            lines.push((format!("{indent}{pair}"), place));
        }
        lines.extend(self.remarks_on(Key::ARGS.name));
        if !self.arguments.is_empty() {
            lines.push((format!("    {}:", Key::ARGS), None));
        }
        for argument in &self.arguments {
            let (pairs, places): (Vec<_>, Vec<_>) = argument.pairs(parameters).into_iter().unzip();
            let line = format!("      - {{ {} }}", pairs.join(", "));
            lines.push((line, places.into_iter().flatten().min()));
        }
        lines
    }

    fn remarks_on(&self, key: &str) -> impl Iterator<Item = PlacedLine> {
        let remarks = self.remarks.iter().filter(move |(it, _)| it.name == key);
        remarks.map(|(_, remark)| (format!("    # {remark}"), None))
    }
}

impl From<Vec<Entry>> for Document {
    fn from(kernels: Vec<Entry>) -> Self {
        Self {
            kernels,
            ..Self::default()
        }
    }
}

impl Document {
    /// Takes the comments that stood among the keys of its kernels.
    pub fn take_own_comments(&mut self, all: &mut Vec<Comment>) {
        let mappings = self
            .kernels
            .iter()
            .flat_map(|it| it.arguments.iter().chain([&it.keys]));
        let places: Vec<usize> = mappings.flat_map(Mapping::places).collect();
        if let (Some(first), Some(last)) = (places.iter().min(), places.iter().max()) {
            let own = all.extract_if(.., |comment| (*first..*last).contains(&comment.start));
            self.comments.extend(own);
        }
    }

    /// A block that describes nothing leaves only its comments.
    pub fn print(&self, site: &Site<'_>) -> Vec<Line> {
        if self.kernels.is_empty() && self.top.get(Key::PRINTF).is_none() {
            return self.comments.iter().map(|it| it.text.clone()).collect();
        }
        let mut parameters = Parameters::new(site);
        // No `---` or `...`: they are optional, and cannot be indented with the rest.
        let mut lines = vec![".amdgpu_metadata".into()];
        lines.extend(self.with_comments(self.yaml(&mut parameters)));
        lines.push(".end_amdgpu_metadata".into());
        parameters.wrap(lines)
    }

    fn yaml(&self, parameters: &mut Parameters<'_>) -> Vec<PlacedLine> {
        let mut lines = self.top.pairs(parameters);
        let empty_list = if self.kernels.is_empty() { " []" } else { "" };
        lines.push((format!("{}:{empty_list}", Key::KERNELS), None));
        for kernel in &self.kernels {
            lines.extend(kernel.lines(parameters));
        }
        lines
    }

    /// A comment that followed a key follows it still. One on a line of its own precedes the next key.
    fn with_comments(&self, lines: Vec<PlacedLine>) -> Vec<Line> {
        let places = lines.iter().enumerate();
        let mut by_place: Vec<(usize, usize)> = places
            .filter_map(|(index, (_, place))| Some(((*place)?, index)))
            .collect();
        by_place.sort_unstable();
        let mut lines: Vec<Line> = lines.into_iter().map(|(line, _)| line.into()).collect();
        // The last is for the comments after everything.
        let mut above: Vec<Vec<Line>> = vec![Vec::new(); lines.len() + 1];
        for comment in &self.comments {
            let next = by_place.partition_point(|(place, _)| *place < comment.start);
            if let (true, Some((_, index))) = (comment.follows_code, by_place[..next].last()) {
                lines[*index].extend([b" ", &comment.text[..]].concat());
                continue;
            }
            let index = by_place.get(next).map_or(lines.len(), |(_, index)| *index);
            let line = lines.get(index).map_or(&[][..], Vec::as_slice);
            let indentation = &line[..line.len() - line.trim_ascii_start().len()];
            above[index].push([indentation, &comment.text].concat());
        }
        for (group, line) in above.iter_mut().zip(lines) {
            group.push(line);
        }
        above.concat()
    }
}
