//! Reads the structure of a YAML document.

use super::cursor::Cursor;
use super::objections;
use super::scalars::Context;
use crate::diagnostic::{Mistake, codes};
use crate::limits;
use crate::metadata::BLOCK_COMMENT_HELP;
use crate::metadata::node::{Node, Pair, Tag, Value};
use crate::source::Extent;
use crate::spec::{Behaviour, Release};
use crate::text::shown;

/// The first document in the text. Every scalar is text, and a missing value is nil.
pub(crate) fn read(yaml: &[u8], release: Release) -> Result<Node<'_>, Mistake> {
    Ok(read_with_objection(yaml, release)?.0)
}

/// The same, with the first thing in it that llvm-mc would refuse.
pub(crate) fn read_with_objection(
    yaml: &[u8],
    release: Release,
) -> Result<(Node<'_>, Option<Mistake>), Mistake> {
    let mut reader = Reader {
        cursor: Cursor::new(yaml),
        release,
        depth: 0,
        nodes: 0,
        key_order: Vec::new(),
        least_column: 0,
        printable_up_to: 0,
        objection: None,
    };
    let root = reader.document()?;
    reader.require_printable_up_to(reader.cursor.at);
    Ok((root, reader.objection))
}

/// What a node outside brackets belongs to, with that list's or map's column.
#[derive(Clone, Copy)]
enum Parent {
    Document,
    List(usize),
    Map(usize),
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    release: Release,
    depth: usize,
    nodes: usize,
    /// Room for finding repeated keys, kept from map to map.
    key_order: Vec<usize>,
    /// One more than the column of the innermost list or map that is outside brackets.
    least_column: usize,
    printable_up_to: usize,
    objection: Option<Mistake>,
}

impl<'a> Reader<'a> {
    fn document(&mut self) -> Result<Node<'a>, Mistake> {
        self.cursor.skip_trivia();
        while self.cursor.column() == 0 && self.cursor.peek() == Some(b'%') {
            self.cursor.skip_line();
            self.cursor.skip_trivia();
        }
        if self.cursor.is_at_marker() && self.cursor.peek() == Some(b'-') {
            if self.cursor.column() > 0 {
                return Err(self.misplaced());
            }
            self.cursor.at += 3;
        }
        let root = self.block_node(Parent::Document)?;
        self.cursor.skip_trivia();
        // llvm-mc does not look past the bracket that closes the document.
        let is_bracketed = self.cursor.text.get(root.at.start()) == Some(&b'{');
        if is_bracketed || self.cursor.is_at_document_end() {
            Ok(root)
        } else {
            Err(self.misplaced())
        }
    }

    /// The node after a `:`, a `-` or the start of the document.
    fn block_node(&mut self, parent: Parent) -> Result<Node<'a>, Mistake> {
        let before = self.cursor;
        let (column, least_column) = match parent {
            Parent::Document => (0, 0),
            Parent::List(column) | Parent::Map(column) => (column, column + 1),
        };
        self.least_column = least_column;
        self.cursor.skip_trivia();
        let start = self.cursor;
        let is_level_with_parent = start.column() < least_column;
        let is_in_map = matches!(parent, Parent::Map(_));
        let follows_key = is_in_map && start.is_on_line_of(before.at);
        if start.is_at_document_end() || start.column() < column {
            return self.nothing(before);
        }
        if start.is_at(b'-') {
            let is_next_item = is_level_with_parent && !is_in_map;
            return if is_next_item {
                self.nothing(before)
            } else {
                self.nested(Self::block_list)
            };
        }
        if is_level_with_parent && !matches!(start.peek(), Some(b'[' | b'{')) && self.is_at_key() {
            return self.nothing(before);
        }
        let node = self.inline_node(Context::Block { least_column })?;
        self.cursor.skip_blanks();
        if !self.cursor.is_at(b':') {
            return Ok(node);
        }
        if !self.cursor.is_on_line_of(node.at.start()) {
            return Err(self.run_on(&node, "indent it like the other keys of its map"));
        }
        if follows_key {
            let mistake = self.cursor.mistake("this line has a second `:`");
            return Err(
                mistake.help("put the value in double quotes, or start a new line for the key")
            );
        }
        self.nested(|reader| reader.block_map(node, start.column()))
    }

    fn is_at_key(&mut self) -> bool {
        self.looking_ahead(|reader| {
            let on_this_line = Context::Block {
                least_column: usize::MAX,
            };
            let key = reader.inline_node(on_this_line);
            reader.cursor.skip_blanks();
            key.is_ok() && reader.cursor.is_at(b':')
        })
    }

    /// Runs `read`, and then puts the cursor back.
    fn looking_ahead<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.cursor;
        let answer = read(self);
        self.cursor = start;
        answer
    }

    fn block_list(&mut self) -> Result<Node<'a>, Mistake> {
        let (start, column) = (self.cursor.at, self.cursor.column());
        let mut items = Vec::new();
        loop {
            self.cursor.at += 1;
            items.push(self.block_node(Parent::List(column))?);
            self.cursor.skip_trivia();
            if !self.is_in_block_at(column)? || !self.cursor.is_at(b'-') {
                return Ok(list(start, items));
            }
        }
    }

    /// Starts at the `:` after the first key.
    fn block_map(&mut self, mut key: Node<'a>, column: usize) -> Result<Node<'a>, Mistake> {
        let start = key.at;
        let mut pairs = Vec::new();
        loop {
            self.cursor.at += 1;
            let value = self.block_node(Parent::Map(column))?;
            let at = start.through(value.at);
            pairs.push((key, value));
            self.cursor.skip_trivia();
            if !self.is_in_block_at(column)? {
                return self.map(pairs, at);
            }
            let line = self.cursor;
            if line.is_at(b'-') {
                return Err(self.misplaced());
            }
            key = self.inline_node(Context::Block {
                least_column: usize::MAX,
            })?;
            self.cursor.skip_blanks();
            if !self.cursor.is_at(b':') {
                self.cursor = line;
                return Err(self.explain(
                    line.mistake("this line is not `key: value`")
                        .help("a `:` needs a space after it"),
                ));
            }
        }
    }

    /// Whether the token here is in the block that starts at this column.
    fn is_in_block_at(&self, column: usize) -> Result<bool, Mistake> {
        if self.cursor.is_at_document_end() {
            return Ok(false);
        }
        if self.cursor.column() > column {
            Err(self.misplaced())
        } else {
            Ok(self.cursor.column() == column)
        }
    }

    /// A scalar, or brackets with all that they hold.
    fn inline_node(&mut self, context: Context) -> Result<Node<'a>, Mistake> {
        let start = self.cursor.at;
        let tag = self.properties();
        let first = self.cursor;
        let (cursor, release) = (&mut self.cursor, self.release);
        let text = match (cursor.peek(), context) {
            (Some(b'['), _) => return self.nested(Self::flow_list),
            (Some(b'{'), _) => return self.nested(Self::flow_map),
            (Some(quote @ (b'"' | b'\'')), _) => cursor.quoted(quote, release)?,
            (Some(b'|' | b'>'), Context::Block { least_column }) => {
                cursor.block_scalar(least_column, release)?.into()
            }
            // A tag or an anchor alone stands for nothing.
            (Some(b',' | b']' | b'}'), Context::Flow) if first.at > start => {
                return self.nothing(first);
            }
            (Some(b'*'), _) => {
                return Err(cursor
                    .mistake("metadata cannot hold aliases")
                    .help("repeat the value"));
            }
            (Some(byte @ (b',' | b']' | b'}' | b'%' | b'@' | b'`' | b'|' | b'>')), _) => {
                let mistake = cursor.mistake(format!(
                    "a key or value cannot start with `{}`",
                    char::from(byte)
                ));
                return Err(mistake.help("if it is a string, put it in double quotes"));
            }
            (Some(b'?'), _) if cursor.has_gap(1) => {
                return Err(cursor
                    .mistake("kdasm does not read keys that start with `? `")
                    .help("write `key: value`"));
            }
            _ => cursor.plain(context, release)?,
        };
        if self.cursor.at == start {
            return Err(self.cursor.mistake("a key or value is missing here"));
        }
        self.look_for_objections(first);
        self.count()?;
        Ok(Node {
            value: Value::Text(text),
            at: Extent::new(start, self.cursor.at),
            tag,
        })
    }

    /// For the scalar that has just been read, from `first` on.
    fn look_for_objections(&mut self, first: Cursor<'a>) {
        match first.peek() {
            Some(b'"') => {
                self.require_printable_up_to(first.at);
                self.printable_up_to = self.printable_up_to.max(self.cursor.at);
            }
            Some(b'\'' | b'|' | b'>') => {}
            _ if self.objection.is_some() => {}
            _ => {
                let mut after = self.cursor;
                after.skip_space();
                let within = first.at..after.at;
                self.objection =
                    objections::tab_in_indentation(first.text, within, self.least_column);
            }
        }
    }

    fn require_printable_up_to(&mut self, end: usize) {
        if self.objection.is_none() && self.printable_up_to < end {
            self.objection = objections::unprintable(self.cursor.text, self.printable_up_to..end);
            self.printable_up_to = end;
        }
    }

    /// Passes a tag and an anchor, which nothing can refer to.
    fn properties(&mut self) -> Tag {
        let mut tag = Tag::None;
        while let Some(b'!' | b'&') = self.cursor.peek() {
            tag = match self.cursor.skip_word() {
                [b'&', ..] | b"!!str" | b"!" => tag,
                b"!nil" => Tag::Nil,
                b"!bool" => Tag::Bool,
                b"!int" => Tag::Integer,
                b"!float" => Tag::Float,
                _ => Tag::String,
            };
            self.cursor.skip_blanks();
        }
        tag
    }

    fn flow_list(&mut self) -> Result<Node<'a>, Mistake> {
        let opening = self.cursor;
        let mut items = Vec::new();
        self.cursor.at += 1;
        self.cursor.skip_commas();
        while !self.is_at_closing(opening, b']')? {
            items.push(self.flow_item()?);
            self.cursor.skip_trivia();
            if !matches!(self.cursor.peek(), Some(b',' | b']' | b'}'))
                && !self.cursor.is_at_document_end()
            {
                let mistake = self.cursor.mistake("a `,` or `]` is missing before this");
                return Err(mistake.also(
                    Extent::new(opening.at, opening.at + 1),
                    "the list starts here",
                ));
            }
            self.cursor.skip_commas();
        }
        self.cursor.at += 1;
        Ok(Node::new(
            Value::List(items),
            Extent::new(opening.at, self.cursor.at),
        ))
    }

    fn flow_map(&mut self) -> Result<Node<'a>, Mistake> {
        let opening = self.cursor;
        let mut pairs = Vec::new();
        self.cursor.at += 1;
        self.cursor.skip_commas();
        while !self.is_at_closing(opening, b'}')? {
            let key = self.inline_node(Context::Flow)?;
            let value = self.flow_value()?.unwrap_or_else(|| nil(key.at.end()));
            pairs.push((key, value));
            self.cursor.skip_commas();
        }
        self.cursor.at += 1;
        self.map(pairs, Extent::new(opening.at, self.cursor.at))
    }

    /// Whether the bracket here closes `opening`. One of the other kind, or the end, is a mistake.
    fn is_at_closing(&self, opening: Cursor, closing: u8) -> Result<bool, Mistake> {
        let bracket = Extent::new(opening.at, opening.at + 1);
        match self.cursor.peek() {
            Some(byte) if byte == closing => Ok(true),
            Some(b']' | b'}') => {
                let message = format!("expected `{}`", char::from(closing));
                Err(self.cursor.mistake(message).also(bracket, "to close this"))
            }
            _ if self.cursor.is_at_document_end() => {
                Err(codes::YAML_SYNTAX.at(bracket, "this bracket is never closed"))
            }
            _ => Ok(false),
        }
    }

    /// An item of a list inside brackets, where `key: value` is a map of one pair.
    fn flow_item(&mut self) -> Result<Node<'a>, Mistake> {
        let node = self.flow_node()?;
        let Some(value) = self.nested(Self::flow_value)? else {
            return Ok(node);
        };
        let at = node.at.through(value.at);
        self.map(vec![(node, value)], at)
    }

    /// The value after a `:`, if one is next.
    fn flow_value(&mut self) -> Result<Option<Node<'a>>, Mistake> {
        self.cursor.skip_trivia();
        if self.cursor.peek() != Some(b':') {
            return Ok(None);
        }
        self.cursor.at += 1;
        let value = self.flow_node()?;
        self.cursor.skip_trivia();
        match self.cursor.peek() {
            Some(b':') => Err(self.run_on(&value, "put a `,` before it")),
            _ => Ok(Some(value)),
        }
    }

    fn flow_node(&mut self) -> Result<Node<'a>, Mistake> {
        let before = self.cursor;
        self.cursor.skip_trivia();
        match self.cursor.peek() {
            None | Some(b',' | b']' | b'}') => self.nothing(before),
            _ if self.cursor.is_at(b'-') => self.nested(Self::dashed_flow_list),
            _ => self.inline_node(Context::Flow),
        }
    }

    fn dashed_flow_list(&mut self) -> Result<Node<'a>, Mistake> {
        let start = self.cursor.at;
        let mut items = Vec::new();
        while self.cursor.is_at(b'-') {
            self.cursor.at += 1;
            items.push(self.flow_item()?);
            self.cursor.skip_trivia();
        }
        Ok(list(start, items))
    }

    /// Refuses keys that are not scalars, and resolves repeated ones.
    fn map(&mut self, mut pairs: Vec<Pair<'a>>, at: Extent) -> Result<Node<'a>, Mistake> {
        if let Some((key, _)) = pairs.iter().find(|(key, _)| key.as_text().is_none()) {
            let mistake = codes::YAML_SYNTAX.at(key.at, "this stands where a key is needed");
            return Err(mistake.help("an item of a list needs `- ` before it"));
        }
        let name = |index: usize| pairs[index].0.as_text().map(|name| (name.len(), name));
        self.key_order.clear();
        self.key_order.extend(0..pairs.len());
        self.key_order.sort_by_key(|&index| name(index));
        let repeats = self
            .key_order
            .windows(2)
            .filter(|pair| name(pair[0]) == name(pair[1]));
        let repeats: Vec<(usize, usize)> = repeats.map(|pair| (pair[0], pair[1])).collect();
        if let Some(&(first, second)) = repeats.first()
            && self.release.has(Behaviour::YamlUniqueKeys)
        {
            let key = &pairs[second].0;
            let message = format!(
                "`{}` is given twice",
                shown(key.as_text().unwrap_or_default())
            );
            return Err(codes::METADATA_SCHEMA
                .at(key.at, message)
                .also(pairs[first].0.at, "first here"));
        }
        for (replaced, _) in repeats {
            pairs[replaced].0.value = Value::Nil;
        }
        pairs.retain(|(key, _)| key.as_text().is_some());
        Ok(Node::new(Value::Map(pairs), at))
    }

    fn nothing(&mut self, before: Cursor<'a>) -> Result<Node<'a>, Mistake> {
        self.cursor = before;
        self.count().map(|()| nil(before.at))
    }

    fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Mistake>,
    ) -> Result<T, Mistake> {
        if self.depth == limits::METADATA_NESTING.most {
            return Err(limits::METADATA_NESTING.exceeded_at(nil(self.cursor.at).at));
        }
        self.count()?;
        self.depth += 1;
        let read = read(self);
        self.depth -= 1;
        read
    }

    fn count(&mut self) -> Result<(), Mistake> {
        self.nodes += 1;
        match self.nodes > limits::METADATA_NODES.most {
            true => Err(limits::METADATA_NODES.exceeded_at(nil(self.cursor.at).at)),
            false => Ok(()),
        }
    }

    /// A `:` is next, so the end of the value was meant as a key.
    fn run_on(&self, value: &Node, help: &str) -> Mistake {
        let written = &self.cursor.text[value.at];
        let key = written
            .iter()
            .rposition(u8::is_ascii_whitespace)
            .map_or(0, |gap| gap + 1);
        let at = Extent::new(value.at.start() + key, value.at.end());
        let message = format!(
            "the key `{}` reads as part of the value before it",
            shown(&written[key..])
        );
        let mistake = codes::YAML_SYNTAX.at(at, message).help(help);
        match written.windows(2).any(|pair| pair == b"/*") {
            true => mistake.help(BLOCK_COMMENT_HELP),
            false => self.explain(mistake),
        }
    }

    fn misplaced(&self) -> Mistake {
        let cursor = self.cursor;
        if cursor.column() > cursor.indentation().len() {
            return cursor.mistake("this follows a complete value");
        }
        self.explain(cursor.mistake("this line's indentation matches no list or map that is open"))
    }

    /// Adds the likely cause of a mistake in this line's layout.
    fn explain(&self, mistake: Mistake) -> Mistake {
        match self.cursor {
            cursor if cursor.rest().starts_with(b"/*") => cursor.mistake(mistake.message),
            cursor if cursor.is_at_marker() => {
                cursor.mistake("`---` and `...` must not be indented")
            }
            cursor if cursor.indentation().contains(&b'\t') => {
                mistake.help("this line is indented with a tab, which counts as one space")
            }
            _ => mistake,
        }
    }
}

fn nil(at: usize) -> Node<'static> {
    Node::new(Value::Nil, Extent::new(at, at))
}

fn list(start: usize, items: Vec<Node<'_>>) -> Node<'_> {
    let at = Extent::new(start, items.last().map_or(start, |last| last.at.end()));
    Node::new(Value::List(items), at)
}
