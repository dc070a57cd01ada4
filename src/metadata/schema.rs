//! Gives the scalars of a block their types, and checks it against `grammar/metadata.toml`.

use super::node::{Node, Tag, Value};
use super::{BLOCK_COMMENT_HELP, pal, scalar, yaml};
use crate::diagnostic::{Mistake, codes};
use crate::limits;
use crate::source::Extent;
use crate::spec::{Choice, Content, Key, Level, Release, Schema};
use crate::text::{closest, listed, shown};

/// Types the tree in place and returns its mistakes.
///
/// In v2 a scalar's key decides its type, and unknown keys are mistakes. From v3 on its text
/// decides, and unknown keys are kept.
pub(super) fn conform(
    root: &mut Node,
    schema: Schema,
    yaml: &[u8],
    release: Release,
) -> Vec<Mistake> {
    let mut checker = Checker {
        schema,
        yaml,
        release,
        mistakes: Vec::new(),
    };
    if schema != Schema::V2 {
        checker.infer(root);
    }
    match schema {
        Schema::Pal => checker.mistakes.extend(pal::number_registers(root).err()),
        _ => checker.check(root, "the metadata", Content::Map(Level::Top)),
    }
    checker
        .mistakes
        .sort_by_key(|mistake| mistake.labels.first().map(|(at, _)| at.start()));
    checker.mistakes
}

struct Checker<'y> {
    schema: Schema,
    yaml: &'y [u8],
    release: Release,
    mistakes: Vec<Mistake>,
}

impl Checker<'_> {
    fn is_v2(&self) -> bool {
        self.schema == Schema::V2
    }

    /// Stops one past the number that is shown, so that the reader learns that there are more.
    fn report(&mut self, mistake: impl FnOnce(&Self) -> Mistake) {
        if self.mistakes.len() <= limits::DIAGNOSTICS.most {
            self.mistakes.push(mistake(self));
        }
    }

    fn infer(&mut self, node: &mut Node) {
        match &mut node.value {
            Value::Nil => node.value = Value::List(Vec::new()),
            Value::Text(_) if node.tag == Tag::None => self.infer_untagged(node),
            Value::Text(text) if node.tag != Tag::String => match scalar::tagged(node.tag, text) {
                Some(value) => node.value = value,
                None => self.report(|_| {
                    codes::METADATA_SCHEMA.at(
                        node.at,
                        format!("`{}` is not of its tag's type", shown(&text)),
                    )
                }),
            },
            Value::List(items) => items.iter_mut().for_each(|item| self.infer(item)),
            Value::Map(pairs) => {
                for (key, value) in pairs {
                    self.infer_untagged(key);
                    self.infer(value);
                }
            }
            _ => {}
        }
    }

    fn infer_untagged(&self, node: &mut Node) {
        if let Some(value) = node
            .as_text()
            .and_then(|text| scalar::infer(text, self.release))
        {
            node.value = value;
        }
    }

    fn check(&mut self, node: &mut Node, name: &str, content: Content) {
        if matches!(content, Content::Integer { .. } | Content::Bool) {
            self.infer_untagged(node);
        }
        let is_v2 = self.is_v2();
        let is_null = matches!(node.value, Value::Nil) || node.as_text().is_some_and(yaml::is_null);
        match (content, item_content(content), &mut node.value) {
            (Content::String, _, Value::Text(_)) | (Content::Bool, _, Value::Bool(_)) => {}
            (Content::Integer { most }, _, Value::Unsigned(number))
                if !is_v2 || *number <= most => {}
            (Content::Integer { .. }, _, Value::Negative(_)) if !is_v2 => {}
            (
                Content::Enumeration {
                    choices,
                    free_in_v2,
                    free_from_v3,
                },
                _,
                Value::Text(text),
            ) => {
                let is_free = if is_v2 { free_in_v2 } else { free_from_v3 };
                if !is_free
                    && !self
                        .spellings(choices)
                        .any(|known| known.as_bytes() == &**text)
                {
                    self.report(|checker| checker.unknown_choice(node, name, choices));
                }
            }
            (
                Content::Integers {
                    length: Some(length),
                },
                _,
                Value::List(items),
            ) if !is_v2 && items.len() != length => {
                let message = format!("`{name}` must have {length} numbers, not {}", items.len());
                self.report(|_| codes::METADATA_SCHEMA.at(node.at, message));
            }
            (_, Some(content), Value::List(items)) => {
                items
                    .iter_mut()
                    .for_each(|item| self.check(item, name, content));
            }
            (Content::Map(level), _, Value::Map(_) | Value::Nil) => self.check_map(node, level),
            (_, Some(_), _) if is_v2 && is_null => node.value = Value::List(Vec::new()),
            _ => self.report(|checker| checker.wrong_type(node, name, content)),
        }
    }

    fn check_map(&mut self, map: &mut Node, level: Level) {
        let schema = self.schema;
        let is_v2 = self.is_v2();
        let is_required = |key: &Key| key.is_required_in(schema);
        let mut missing = Key::at(level, schema)
            .filter(|(_, key)| is_required(key))
            .count();
        let mut unknown = Vec::new();
        if let Value::Map(pairs) = &mut map.value {
            for (key, value) in pairs {
                match Key::at(level, schema).find(|(name, _)| key.is(name)) {
                    Some((_, row)) if !is_v2 && !row.is_checked_by(self.release) => {}
                    Some((name, row)) => {
                        missing -= usize::from(is_required(row));
                        self.check(value, name, row.content);
                    }
                    None if key.as_text().is_some() => unknown.push(key.clone()),
                    None => {}
                }
            }
        }
        if missing > 0 || (is_v2 && !unknown.is_empty()) {
            let absent = Key::at(level, schema).filter(|(name, _)| map.named(name).is_none());
            let required = absent
                .filter(|(_, key)| is_required(key))
                .map(|(name, _)| name)
                .collect();
            self.report_keys(map, level, required, &unknown);
        }
    }

    /// A misspelt key is one mistake, not an unknown key and a missing one.
    fn report_keys(&mut self, map: &Node, level: Level, mut missing: Vec<&str>, unknown: &[Node]) {
        for key in unknown {
            if self.mistakes.len() > limits::DIAGNOSTICS.most {
                return;
            }
            let typed = key.as_text().unwrap_or_default();
            let absent = Key::at(level, self.schema)
                .map(|(name, _)| name)
                .filter(|name| map.named(name).is_none());
            let likely = closest(typed, absent);
            // From v3 on, compilers write keys that the schema lacks, and some resemble one that it has.
            let is_slip = |name: &&str| is_slip_for(typed, name) && missing.contains(name);
            if self.is_v2() || likely.filter(is_slip).is_some() {
                missing.retain(|name| Some(*name) != likely);
                let known =
                    || listed(Key::at(level, self.schema).map(|(name, _)| format!("`{name}`")));
                let message = format!("`{}` is not a key of {}", shown(typed), describe(level));
                let mistake = codes::METADATA_SCHEMA
                    .at(key.at, message)
                    .help(format!("its keys are {}", known()));
                self.mistakes.push(mistake.suggest(likely));
            }
        }
        if !missing.is_empty() {
            self.report(|checker| checker.missing_keys(map, level, &missing));
        }
    }

    fn missing_keys(&self, map: &Node, level: Level, missing: &[&str]) -> Mistake {
        let name = Key::NAME
            .name_in(self.schema)
            .and_then(|key| map.named(key)?.as_text());
        let owner = match (level, name) {
            (Level::Kernel, Some(name)) => format!("kernel `{}`", shown(name)),
            (Level::Argument, Some(name)) => format!("argument `{}`", shown(name)),
            _ => describe(level),
        };
        let keys = listed(missing.iter().map(|name| format!("`{name}`")));
        let help = if missing.len() == 1 {
            "add it: it has no default"
        } else {
            "add them: they have no default"
        };
        codes::METADATA_SCHEMA
            .at(self.first_line(map.at), format!("{owner} lacks {keys}"))
            .help(help)
    }

    fn spellings(&self, choices: &'static [Choice]) -> impl Iterator<Item = &'static str> + use<> {
        let is_v2 = self.is_v2();
        choices
            .iter()
            .filter_map(move |choice| if is_v2 { choice.v2 } else { choice.modern })
    }

    fn unknown_choice(&self, node: &Node, name: &str, choices: &'static [Choice]) -> Mistake {
        let typed = node.as_text().unwrap_or_default();
        let known = listed(self.spellings(choices).map(|choice| format!("`{choice}`")));
        codes::METADATA_SCHEMA
            .at(
                node.at,
                format!("`{}` is not a value of `{name}`", shown(typed)),
            )
            .help(format!("its values are {known}"))
            .suggest(closest(typed, self.spellings(choices)))
    }

    fn wrong_type(&self, node: &Node, name: &str, content: Content) -> Mistake {
        let at = self.first_line(node.at);
        let written = &self.yaml[at];
        let wanted = match content {
            Content::String | Content::Enumeration { .. } => "a string".to_owned(),
            Content::Bool => "`true` or `false`".to_owned(),
            Content::Integer { most } if self.is_v2() => format!("an integer from 0 to {most}"),
            Content::Integer { .. } => "an integer".to_owned(),
            Content::Map(_) => "a map".to_owned(),
            Content::Strings | Content::Integers { .. } | Content::Maps(_) => "a list".to_owned(),
        };
        let reads_as = |kind: &str| format!("`{}` reads as {kind}", shown(written));
        let found = match node.value {
            _ if written.is_empty() => "it has no value".to_owned(),
            Value::List(_) => "it is a list".to_owned(),
            Value::Map(_) => "it is a map".to_owned(),
            Value::Nil => reads_as("nil"),
            Value::Bool(_) => reads_as("a boolean"),
            Value::Unsigned(_) | Value::Negative(_) if self.is_v2() => {
                format!("it is `{}`", shown(written))
            }
            Value::Unsigned(_) | Value::Negative(_) => reads_as("an integer"),
            Value::Float(_) => reads_as("a float"),
            Value::Text(_) => reads_as("a string"),
        };
        let subject = match content {
            Content::Map(level) => describe(level),
            _ => format!("`{name}`"),
        };
        let mistake =
            codes::METADATA_SCHEMA.at(at, format!("{subject} must be {wanted}, but {found}"));
        match (content, &node.value) {
            (_, Value::Text(text)) if text.windows(2).any(|pair| pair == b"/*") => {
                mistake.help(BLOCK_COMMENT_HELP)
            }
            (
                Content::String,
                Value::Bool(_) | Value::Unsigned(_) | Value::Negative(_) | Value::Float(_),
            ) => mistake.help(format!(
                "write `!str {}`; quotes alone make no difference",
                shown(written)
            )),
            (Content::Integer { .. }, Value::Text(_)) => mistake.help(
                "symbols and expressions are not evaluated in metadata; \
                 put the block in a macro and pass the value as `%symbol` under `.altmacro`",
            ),
            _ => mistake,
        }
    }

    fn first_line(&self, at: Extent) -> Extent {
        memchr::memchr2(b'\n', b'\r', &self.yaml[at])
            .map_or(at, |length| Extent::new(at.start(), at.start() + length))
    }
}

/// Whether a key that the schema lacks is so near to `name` that it was meant for it.
pub(crate) fn is_slip_for(typed: &[u8], name: &str) -> bool {
    strsim::osa_distance(name, &shown(typed)) <= 2
}

/// What the items hold, if this is a list.
pub(super) fn item_content(content: Content) -> Option<Content> {
    match content {
        Content::Strings => Some(Content::String),
        Content::Integers { .. } => Some(Content::Integer {
            most: u32::MAX.into(),
        }),
        Content::Maps(level) => Some(Content::Map(level)),
        _ => None,
    }
}

fn describe(level: Level) -> String {
    match (level, level.v2_key()) {
        (_, Some(key)) => format!("`{key}`"),
        (Level::Kernel, _) => "a kernel".to_owned(),
        (Level::Argument, _) => "an argument".to_owned(),
        _ => "the metadata".to_owned(),
    }
}
