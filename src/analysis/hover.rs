//! What an editor shows for the thing under the cursor.

use std::fmt::Write;
use std::ops::Range;

use super::cursor::Cursor;
use super::{Analysis, KernelPlace};
use crate::explain::{Explanation, TopicKind, explanations};
use crate::model::code_use::Run;
use crate::model::{InitialRegister, Kernel};
use crate::source::{Extent, Source};
use crate::spec::launch::Place;
use crate::syntax::expression::fold;
use crate::syntax::operands::Operands;
use crate::syntax::outline::{Block, Role};
use crate::syntax::registers::{Register, mentions};
use crate::text::{listed, printable};

/// The result of [`Analysis::hover`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hover {
    /// The bytes of the source that it is about.
    pub range: Range<usize>,
    /// What there is to say, in Markdown.
    pub markdown: String,
}

impl Analysis {
    /// Explains the field, directive, key, macro, symbol or register at an offset of `source`.
    pub fn hover(&self, source: &Source, offset: usize) -> Option<Hover> {
        let cursor = Cursor::at(source, offset)?;
        let of_word = self
            .about_macro(&cursor)
            .or_else(|| about_topic(&cursor))
            .or_else(|| self.about_symbol(&cursor))
            .or_else(|| self.about_named_register(&cursor));
        let (at, markdown) = match (of_word, self.about_registers(&cursor)) {
            (Some(word), Some((_, registers))) => (cursor.word, format!("{word}\n\n{registers}")),
            (Some(word), None) => (cursor.word, word),
            (None, registers) => registers?,
        };
        let range = at.start()..at.end();
        Some(Hover { range, markdown })
    }

    fn about_macro(&self, cursor: &Cursor<'_>) -> Option<String> {
        let called = self.macros_at(cursor).last()?;
        let signature = [&called.name[..], b" ", &called.parameters.join(&b", "[..])].concat();
        Some(format!("macro {}", code(signature.trim_ascii_end())))
    }

    fn about_symbol(&self, cursor: &Cursor<'_>) -> Option<String> {
        if !cursor.is_on_symbol() {
            return None;
        }
        let name = code(cursor.name());
        if let Some(value) = self.value_of(cursor.name(), cursor) {
            return Some(format!("{name} = {value} ({value:#x})"));
        }
        let last = self.settings_seen(cursor.name(), cursor).pop()?;
        let kernel = self
            .kernels
            .iter()
            .find(|kernel| kernel.name == cursor.name());
        Some(match (kernel, last.value) {
            (Some(kernel), _) => format!("kernel {name}: {}", kernel.summary()),
            (None, Some(value)) => format!("{name} has several values; the last is {value}"),
            (None, None) => format!("{name} is a label, or has no fixed value here"),
        })
    }

    fn about_named_register(&self, cursor: &Cursor<'_>) -> Option<String> {
        let kernel = self.kernel_of(self.kernel_at(cursor)?)?;
        let is_named = |register: &InitialRegister| match register.preset.place {
            Place::Named(name) => name.as_bytes() == cursor.name(),
            _ => false,
        };
        let mut initial = kernel.launch.initial_registers();
        initial.retain(is_named);
        let holds = self.holdings(kernel, &initial, 0..0);
        (!initial.is_empty()).then(|| format!("{}, {holds}.", at_launch_of(kernel)))
    }

    fn about_registers(&self, cursor: &Cursor<'_>) -> Option<(Extent, String)> {
        let (at, run) = self.registers_at(cursor)?;
        let Some(kernel) = self.kernel_at(cursor).and_then(|at| self.kernel_of(at)) else {
            return Some((at, format!("`{run}`")));
        };
        let mut initial = kernel.launch.initial_registers();
        initial.retain(|set| {
            set.numbers_in(run.file)
                .any(|number| run.numbers.contains(&number))
        });
        let holds = match initial[..] {
            [] => format!("`{run}` is not set"),
            _ => self.holdings(kernel, &initial, run.numbers),
        };
        Some((at, format!("{}, {holds}.", at_launch_of(kernel))))
    }

    /// The numbered registers of the operand around the cursor.
    fn registers_at(&self, cursor: &Cursor<'_>) -> Option<(Extent, Run)> {
        let item = cursor.item.filter(|item| matches!(item.role, Role::Call))?;
        let text = cursor.text();
        let mention =
            mentions(text, item.code).find(|mention| mention.at.contains(cursor.offset))?;
        let number = |at: Extent| {
            let mut parsed = Operands::default();
            let terms = parsed.expression(text, at)?;
            let value = fold(terms, &mut Vec::new(), |name| {
                self.value_of(&text[name], cursor)
            });
            u32::try_from(value?).ok()
        };
        let (file, first, last) = match mention.register {
            Register::Numbered(file, number) => (file, number, number),
            Register::Range { file, first, last } => (file, number(first)?, number(last)?),
            Register::Special(_) => return None,
        };
        let numbers = first..last.checked_add(1)?;
        Some((mention.at, Run { file, numbers }))
    }

    /// `wanted` picks the arguments to name, if some are preloaded.
    fn holdings(&self, kernel: &Kernel, initial: &[InitialRegister], wanted: Range<u32>) -> String {
        listed(initial.iter().map(|register| {
            let mut text = format!("`{register}` holds {}", register.holds());
            if let Some((high, low)) = register.bits() {
                let _ = write!(text, " in bits {high}:{low}");
            }
            let mut sgprs = register.sgprs();
            sgprs.start = sgprs.start.max(wanted.start);
            sgprs.end = sgprs.end.min(wanted.end);
            let arguments = self.arguments_in(kernel, sgprs);
            if !arguments.is_empty() {
                let _ = write!(text, " (here {})", arguments.join(", "));
            }
            text
        }))
    }

    fn arguments_in(&self, kernel: &Kernel, sgprs: Range<u32>) -> Vec<String> {
        let Some(object) = self.object.as_ref().filter(|_| kernel.launch.preloads()) else {
            return Vec::new();
        };
        let metadata = object.metadata();
        let arguments = metadata
            .kernel(kernel)
            .into_iter()
            .flat_map(|it| it.arguments());
        let mut names = Vec::new();
        for (index, argument) in arguments.enumerate() {
            let mut preloaded = kernel.launch.preloaded_sgprs(argument);
            if preloaded.any(|number| sgprs.contains(&number)) {
                names.push(argument.name().map_or(format!("argument {index}"), code));
            }
        }
        names
    }

    fn kernel_of(&self, place: &KernelPlace) -> Option<&Kernel> {
        self.object.as_ref()?.kernels.get(place.index)
    }
}

fn at_launch_of(kernel: &Kernel) -> String {
    match kernel.name() {
        [] => "At launch".to_owned(),
        name => format!("At the launch of {}", code(name)),
    }
}

/// What `explain` says of the word, if that kind of thing can stand there.
fn about_topic(cursor: &Cursor<'_>) -> Option<String> {
    let block = cursor.block.map(|block| block.kind);
    let is_first = cursor.starts_statement();
    let can_stand_here = |topic: &Explanation| match topic.kind {
        TopicKind::HeaderField => block == Some(Block::Header) && is_first,
        TopicKind::DescriptorField => block == Some(Block::Descriptor) && is_first,
        TopicKind::MetadataKey => {
            block == Some(Block::Metadata) && cursor.text().get(cursor.word.end()) == Some(&b':')
        }
        TopicKind::Directive => {
            block != Some(Block::Metadata) && is_first && cursor.name().starts_with(b".")
        }
        TopicKind::PredefinedSymbol => cursor.name().starts_with(b"."),
        TopicKind::Processor => cursor.name().starts_with(b"gfx"),
        _ => false,
    };
    let mut topics = explanations(str::from_utf8(cursor.name()).ok()?).ok()?;
    topics.retain(can_stand_here);
    let texts: Vec<String> = topics.iter().map(in_markdown).collect();
    (!texts.is_empty()).then(|| texts.join("\n---\n\n"))
}

fn in_markdown(topic: &Explanation) -> String {
    let mut text = format!("`{}`, {}\n\n{}\n\n", topic.title, topic.kind, topic.summary);
    for (label, fact) in &topic.facts {
        let _ = writeln!(text, "- {label}: {fact}");
    }
    text
}

/// Text from the source, as a code span that it cannot break out of.
fn code(text: &[u8]) -> String {
    format!("`{}`", printable(text).replace('`', "'"))
}
