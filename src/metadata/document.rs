//! A block of metadata, read once and then asked for what the assembler needs of it.

use bstr::ByteSlice;

use super::node::Node;
use super::{modernize, msgpack, schema, v2, yaml};
use crate::diagnostic::Mistake;
use crate::spec::{Behaviour, Key, Release, Schema, VERSIONS};

/// The YAML of a block as one release reads it. Its places are offsets in that YAML.
pub(crate) struct Document<'y> {
    schema: Schema,
    yaml: &'y [u8],
    release: Release,
    /// Typed and checked. `None` if the syntax is wrong, or if llvm-mc does not read this form.
    root: Option<Node<'y>>,
    mistakes: Vec<Mistake>,
    objection: Option<Mistake>,
}

impl<'y> Document<'y> {
    /// Reads and checks text that has been through [`without_comments`](super::without_comments).
    pub fn parse(schema: Schema, yaml: &'y [u8], release: Release) -> Self {
        let mut document = Self {
            schema,
            yaml,
            release,
            root: None,
            mistakes: Vec::new(),
            objection: yaml::lone_quote(yaml),
        };
        if is_copied(schema) {
            return document;
        }
        match yaml::read_with_objection(yaml, release) {
            Ok((mut root, objection)) => {
                document.objection = objection.or(document.objection);
                document.mistakes = schema::conform(&mut root, schema, yaml, release);
                document.root = Some(root);
            }
            Err(mistake) => {
                document.objection = None;
                document.mistakes.push(mistake);
            }
        }
        document
    }

    /// The first thing that llvm-mc refuses although the block's meaning is plain.
    pub fn take_objection(&mut self) -> Option<Mistake> {
        self.objection.take()
    }

    /// The first code object version whose metadata has this `amdhsa.version`.
    pub fn version(&self) -> Option<u8> {
        if self.schema != Schema::Modern {
            return None;
        }
        let numbers = self.root.as_ref()?.get(Key::VERSION)?.items();
        let minor = u8::try_from(numbers.get(1)?.as_u64()?).ok()?;
        let mut versions = VERSIONS.iter();
        let version = versions.find(|version| version.metadata_minor == Some(minor))?;
        Some(version.number)
    }

    /// Releases disagree on whether words such as `n` are booleans. If this one refuses the block
    /// and one of the other kind takes it, the block becomes what that one reads.
    ///
    /// Returns the mistakes that are gone. A block without mistakes is not read again.
    pub fn accept_other_booleans(&mut self) -> Vec<Mistake> {
        if self.schema != Schema::Modern || self.mistakes.is_empty() {
            return Vec::new();
        }
        let last_with_words = Behaviour::YamlWordBooleans.releases().last;
        let release = if self.release <= last_with_words {
            Release::USUAL
        } else {
            last_with_words
        };
        // Two trees at once would double the memory that a large block takes.
        self.root = None;
        let other = Self::parse(self.schema, self.yaml, release);
        if !other.mistakes.is_empty() {
            return Vec::new();
        }
        std::mem::replace(self, other).mistakes
    }

    /// The payload of the block's note, or all of its mistakes.
    pub fn into_payload(mut self) -> Result<Vec<u8>, Vec<Mistake>> {
        self.payload()
    }

    /// The payload, and what [`into_tree`](Self::into_tree) gives.
    pub fn into_payload_and_tree(mut self) -> Result<(Vec<u8>, Option<Node<'y>>), Vec<Mistake>> {
        if self.schema == Schema::V2 {
            let tree = self.modernized();
            return Ok((self.payload()?, tree));
        }
        let payload = self.payload()?;
        Ok((payload, self.into_tree()))
    }

    /// The block with the key names of v3, whatever mistakes it has apart from its syntax.
    pub fn into_tree(mut self) -> Option<Node<'y>> {
        if is_copied(self.schema) {
            self.root = yaml::read(self.yaml, self.release).ok();
        }
        match self.schema {
            Schema::Modern | Schema::Pal => self.root,
            Schema::Runtime | Schema::CodeObject | Schema::V2 => self.modernized(),
        }
    }

    fn modernized(&self) -> Option<Node<'static>> {
        Some(modernize(self.root.as_ref()?, self.schema).tree)
    }

    /// Writing uses up the tree of v2, and sorts the keys of the others.
    fn payload(&mut self) -> Result<Vec<u8>, Vec<Mistake>> {
        if !self.mistakes.is_empty() {
            return Err(std::mem::take(&mut self.mistakes));
        }
        let Some(mut root) = self.root.take() else {
            return Ok(self.yaml.replace("\r\n", "\n").replace("\r", "\n"));
        };
        if self.schema == Schema::V2 {
            let kept = v2::normalise(root, self.release);
            return Ok(yaml::write(&kept, yaml::Style::note(self.release)));
        }
        let payload = msgpack::write(&mut root, self.release);
        self.root = Some(root);
        Ok(payload)
    }
}

/// llvm-mc copies the two oldest forms into their note unread.
pub(crate) fn is_copied(schema: Schema) -> bool {
    matches!(schema, Schema::Runtime | Schema::CodeObject)
}
