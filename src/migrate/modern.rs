//! Descriptors and metadata of v3 and later, which need only what newer releases read differently.

use super::Port;
use super::outline::Item;
use crate::diagnostic::codes;
use crate::edit::Edit;
use crate::metadata::{self, Document, Node, Value};
use crate::model::Argument;
use crate::spec::{Action, Behaviour, Content, KEYS, Key, Kind, Schema, Version, descriptor};
use crate::syntax::line::lines;

/// The first version whose hidden arguments are not where v2 has them.
const MOVED_HIDDEN_ARGUMENTS: u8 = 5;

impl Port<'_> {
    pub(super) fn port_modern_blocks(&mut self) {
        let outline = self.outline;
        for (_, item) in outline.with_action(|action| matches!(action, Action::Descriptor)) {
            self.pin_defaults(item);
        }
        for (_, item) in
            outline.with_action(|action| matches!(action, Action::Metadata(Schema::Modern)))
        {
            self.update_metadata(item);
        }
        self.refuse_moved_arguments();
    }

    /// Writes out each value that the block left to a default which has changed since.
    fn pin_defaults(&mut self, item: &Item) {
        let (old, new, text) = (self.old(), &self.new, &self.outline.text[..]);
        let runs = self.runs_at(item.word());
        let (Some(run), Some(body)) = (runs.first(), &item.body) else {
            return;
        };
        let unwritten = descriptor::FIELDS
            .iter()
            .filter(|field| field.kind == Kind::Directive && run.origin.setting(field).is_none());
        let changed = unwritten.filter(|field| {
            old.target.default_of(field, old.release) != new.target.default_of(field, new.release)
                || (field.defaults.len() > 1 && old.target.wave32 != new.target.wave32)
        });
        let last_line = lines(&text[..body.text.end()], body.text.start())
            .filter(|line| !line.code.is_empty())
            .last();
        let indentation = String::from_utf8_lossy(last_line.unwrap_or(item.line).indentation(text));
        let pinned = changed.filter(|field| field.is_on(new.target.processor));
        let pinned: String = pinned
            .map(|field| {
                format!(
                    "{indentation}{}{} {}\n",
                    descriptor::PREFIX,
                    field.name,
                    run.kernel.launch.value(field)
                )
            })
            .collect();
        self.edits
            .extend((!pinned.is_empty()).then(|| Edit::insert(body.closing.start, pinned)));
    }

    fn update_metadata(&mut self, item: &Item) {
        let contents = item.contents();
        let yaml = metadata::without_comments(self.outline.bytes(contents));
        let release = Behaviour::YamlWordBooleans.releases().last;
        let Some(tree) = Document::parse(Schema::Modern, &yaml, release).into_tree() else {
            return;
        };
        let mut edits = Vec::new();
        spell_out_booleans(&tree, &yaml, &mut edits);
        let minor = tree.items_of(Key::VERSION).get(1);
        let wanted = Version::metadata_minor_of(self.new.target.version).map(u64::from);
        let is_reached = self
            .metadata_origins()
            .iter()
            .any(|block| block.opening.written.start() == item.word().start());
        if let (Some(minor), Some(wanted), true) = (
            minor,
            wanted,
            is_reached && self.old().target.version < self.new.target.version,
        ) {
            edits.extend(
                (minor.as_u64() != Some(wanted))
                    .then(|| Edit::replace(minor.at, wanted.to_string())),
            );
        }
        self.edits.extend(edits.into_iter().map(|edit| Edit {
            written: edit.written.shifted(contents.start()),
            ..edit
        }));
    }

    fn refuse_moved_arguments(&mut self) {
        let (from, to) = (self.old().target.version, self.new.target.version);
        if from >= MOVED_HIDDEN_ARGUMENTS || to < MOVED_HIDDEN_ARGUMENTS {
            return;
        }
        let is_moved = |argument: &Argument<'_>| {
            argument.is_hidden() && argument.map.text(Key::ARG_VALUE_KIND) != Some(b"hidden_none")
        };
        for kernel in self.view.metadata.kernels() {
            let Some(hidden) = kernel.arguments().find(is_moved) else {
                continue;
            };
            let message =
                format!("code object v{to} has its hidden arguments at other offsets than v{from}");
            let finding = codes::CANNOT_MIGRATE
                .about(message)
                .also(hidden.map.place(Key::ARG_VALUE_KIND), "")
                .help("port with `--to 4`, which keeps them in place, or remove them if the code reads none");
            self.findings.push(finding);
        }
    }
}

/// Makes a word such as `n` or `yes` mean to every release what its key needs it to mean.
fn spell_out_booleans(node: &Node<'_>, yaml: &[u8], edits: &mut Vec<Edit>) {
    node.items()
        .iter()
        .for_each(|item| spell_out_booleans(item, yaml, edits));
    for (key, value) in node.pairs() {
        let Value::Bool(truth) = value.value else {
            spell_out_booleans(value, yaml, edits);
            continue;
        };
        let is_string = KEYS.iter().any(|row| {
            matches!(row.content, Content::String) && row.modern.is_some_and(|name| key.is(name))
        });
        match &yaml[value.at] {
            [b'!', ..] => {}
            _ if is_string => edits.push(Edit::insert(value.at.start(), "!str ")),
            b"true" | b"false" => {}
            _ => edits.push(Edit::replace(value.at, truth.to_string())),
        }
    }
}
