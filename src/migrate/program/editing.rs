//! Edits of whole statements, indented like the text around them.

use std::borrow::Cow;

use super::{Item, Program};
use crate::edit::Edit;
use crate::source::Extent;
use crate::spec::{Action, Message};

impl Program {
    pub fn indentation(&self, item: &Item) -> Cow<'_, str> {
        String::from_utf8_lossy(item.line.indentation(&self.text))
    }

    /// Puts `lines` in the place of a statement or block. Comments around it stay.
    pub fn replace(&self, item: &Item, lines: &[impl AsRef<[u8]>]) -> Edit {
        if lines.is_empty() {
            return self.remove(item);
        }
        Edit::replace(item.whole(), self.indented(item, lines).trim_ascii())
    }

    /// A statement that has a comment becomes part of it, so that the comment keeps its subject.
    pub fn remove(&self, item: &Item) -> Edit {
        if let Some(lines) = self.with_own_conditional(item).or(self.own_lines(item)) {
            return Edit::replace(lines, "");
        }
        let comment = item.line.trailing(&self.text);
        let is_one_line = !comment.contains(&b'\n') && item.body.is_none();
        if is_one_line && !comment.is_empty() {
            return Edit::replace(item.code, [b"// ", self.bytes(item.code)].concat());
        }
        Edit::replace(item.whole(), "")
    }

    /// Its lines, unless they have a label or a comment too.
    pub fn own_lines(&self, item: &Item) -> Option<Extent> {
        let last_line = item.body.map_or(item.line, |body| body.closing);
        let is_alone = item.code == item.line.code
            && item.line.leading(&self.text).is_empty()
            && last_line.trailing(&self.text).is_empty();
        is_alone.then(|| item.line.extent().through(last_line.extent()))
    }

    /// The lines from `.if` to `.endif`, if those hold nothing but this item.
    fn with_own_conditional(&self, item: &Item) -> Option<Extent> {
        let opener = self.before(item)?;
        if !matches!(opener.action(), Some(Action::If(_))) {
            return None;
        }
        let above = self.own_lines(opener)?;
        let own = self.own_lines(item)?;
        let below = self.own_lines(self.partner(opener)?)?;
        let are_adjacent = above.end() == own.start() && own.end() == below.start();
        are_adjacent.then(|| above.through(below))
    }

    /// Puts `lines` before the line of a statement.
    pub fn insert_before(&self, item: &Item, lines: &[impl AsRef<[u8]>]) -> Edit {
        Edit::insert(item.line.start, self.indented(item, lines))
    }

    /// Puts `lines` where the assembly of the source ends, after a blank line.
    pub fn append(&self, lines: &[Vec<u8>]) -> Edit {
        let lines = [&[Vec::new()], lines].concat();
        let last = self.items[self.files[0].clone()].last();
        if let Some(end) = last.filter(|item| matches!(item.action(), Some(Action::End))) {
            return self.insert_before(end, &lines);
        }
        let text = self.map.files()[0].1.text();
        let mut added = lines.join(&b'\n');
        added.push(b'\n');
        if !matches!(text.last(), Some(b'\n' | b'\r')) {
            added.insert(0, b'\n');
        }
        Edit::insert(text.len(), added)
    }

    /// Whether every assembly that succeeds gets to where [`append`](Self::append) writes.
    pub fn always_reaches_its_end(&self) -> bool {
        let is_harmless = |end: &Item| {
            let follows_error = self.before(end).is_some_and(|previous| {
                matches!(previous.action(), Some(Action::Message(Message::Error)))
            });
            follows_error || (end.is_in_source_file() && end.parent.is_none())
        };
        let mut ends = self.with_action(|action| matches!(action, Action::End));
        ends.all(is_harmless)
    }

    fn indented(&self, item: &Item, lines: &[impl AsRef<[u8]>]) -> Vec<u8> {
        let mut indentation = self.indentation(item);
        let is_yaml = |line: &[u8]| line.trim_ascii_start().starts_with(b".amdgpu_metadata");
        if lines.iter().any(|line| is_yaml(line.as_ref())) {
            // YAML takes no tabs.
            indentation = indentation.replace('\t', "    ").into();
        }
        let mut text = Vec::new();
        for line in lines.iter().map(AsRef::as_ref) {
            if !line.is_empty() {
                text.extend(indentation.as_bytes());
            }
            text.extend(line);
            text.push(b'\n');
        }
        text
    }
}
