//! Writes out what a descriptor of v3 or later left to a default that has changed since.
//!
//! The defaults differ between generations, and a block can hold no `.if`. So a block gets a copy
//! for each range of generations that the port is made for, and an `.error` for the others.

use std::collections::BTreeMap;

use super::Plan;
use super::directives::id_named_by;
use super::survey::Survey;
use crate::diagnostic::codes;
use crate::edit::Edit;
use crate::migrate::expression::Expression;
use crate::migrate::names::GENERATION;
use crate::migrate::print::{self, Line};
use crate::migrate::program::Item;
use crate::migrate::target::setups_on;
use crate::model::registers::{granules, vgpr_granule};
use crate::source::Extent;
use crate::spec::{Action, Field, Kind, PROCESSORS, Processor, Test, descriptor};
use crate::syntax::expression::Binary;
use crate::syntax::line::lines;
use crate::syntax::statement::Statement;
use crate::target::Setup;

const HALVED_COMMENT: &str = "// Halved, as the original's release counted these for 32 lanes:";
const OTHER_GENERATION: &str =
    "this descriptor is ported for other generations, whose defaults differ";

/// What a block needs on one generation.
#[derive(PartialEq)]
struct Needs {
    values: Vec<(&'static Field, u64)>,
    /// Early releases gave a kernel 64 lanes by default, but counted its VGPRs as for 32.
    halves_vgprs: bool,
}

/// Generations in a row that need the same.
struct Range {
    first: u32,
    needs: Needs,
    /// Whether the options or the source name one of them.
    is_wanted: bool,
}

struct Block<'a> {
    survey: &'a Survey<'a>,
    item: &'a Item,
    /// The name of each directive, without the prefix, and its operands.
    written: Vec<(&'a [u8], Extent)>,
    indentation: String,
}

/// `model` is the number of an original of v3 or later.
pub(super) fn pin(survey: &Survey<'_>, item: &Item, model: usize, plan: &mut Plan) {
    let block = Block::read(survey, item);
    let ranges = block.ranges(model);
    let wanted: Vec<usize> = (0..ranges.len())
        .filter(|index| ranges[*index].is_wanted || ranges.len() == 1)
        .collect();
    if wanted.iter().any(|index| ranges[*index].needs.halves_vgprs) {
        let message = "this kernel has 64 lanes but VGPRs counted for 32, \
            so it gets half of them, and the port keeps that";
        let help = "if it is built with `-mattr=-wavefrontsize32`, port it with that too; \
            if it is meant for 32 lanes, write `.amdhsa_wavefront_size32 1` first";
        let finding = codes::VALUE_CHANGED.at(item.word().into(), message);
        plan.findings.push(finding.help(help));
    }
    match wanted[..] {
        [only] => {
            plan.edits.extend(block.guard(&ranges, only));
            plan.edits.extend(block.edits(&ranges[only].needs));
        }
        [] if ranges.is_empty() => {}
        _ => plan.edits.push(block.copies(&ranges)),
    }
}

impl<'a> Block<'a> {
    fn read(survey: &'a Survey<'a>, item: &'a Item) -> Self {
        let (text, contents) = (&survey.program.text[..], item.contents());
        let (mut written, mut last) = (Vec::new(), item.line);
        for line in lines(&text[..contents.end()], contents.start()) {
            if let Statement::Command { word, operands } = Statement::read(text, line.code)
                && let Some(name) = text[word].strip_prefix(descriptor::PREFIX.as_bytes())
            {
                written.push((name, operands));
                last = line;
            }
        }
        Self {
            survey,
            item,
            written,
            indentation: String::from_utf8_lossy(last.indentation(text)).into_owned(),
        }
    }

    fn operands_of(&self, field: &Field) -> Option<Extent> {
        let mut all = self.written.iter();
        all.find(|(name, _)| *name == field.name.as_bytes())
            .map(|(_, operands)| *operands)
    }

    /// Those of the generations that can assemble the block, in order.
    fn ranges(&self, model: usize) -> Vec<Range> {
        let survey = self.survey;
        let mut generations: BTreeMap<u32, (Needs, bool)> = BTreeMap::new();
        let mut add = |old: &Setup, new: &Setup, is_wanted| {
            let processor = new.target.processor;
            if self.suits(processor) {
                let entry = generations.entry(processor.isa[0]);
                entry.or_insert_with(|| (self.needs(old, new), is_wanted));
            }
        };
        let runs = survey.reaching(self.item).iter().copied();
        for index in runs.chain([model]) {
            let old = survey.originals[index].run.setup();
            add(old, &survey.ported[index], true);
        }
        if !survey.is_processor_fixed_at(self.item) {
            let named = survey.naming_in_sight(self.item);
            let named = named.filter_map(|item| Some(id_named_by(survey, item)?.processor));
            let listed = survey.ported.iter().map(|setup| setup.target.processor);
            let wanted = named.chain(listed).map(|processor| (processor, true));
            let others = PROCESSORS.iter().map(|processor| (processor, false));
            for (processor, is_wanted) in wanted.chain(others) {
                let [old, new] = setups_on(processor, &survey.originals[model], survey.version());
                add(&old, &new, is_wanted);
            }
        }
        let mut ranges: Vec<Range> = Vec::new();
        for (first, (needs, is_wanted)) in generations {
            match ranges.last_mut() {
                Some(last) if last.needs == needs => last.is_wanted |= is_wanted,
                _ => ranges.push(Range {
                    first,
                    needs,
                    is_wanted,
                }),
            }
        }
        ranges
    }

    /// Whether a processor has the block's directives, and no condition keeps it out.
    fn suits(&self, processor: &Processor) -> bool {
        let program = self.survey.program;
        let has = |(name, _): &(&[u8], Extent)| {
            let all = descriptor::FIELDS.iter();
            let mut rows = all
                .filter(|field| field.name.as_bytes() == *name)
                .peekable();
            rows.peek().is_none() || rows.any(|field| field.is_on(processor))
        };
        let holds = |test: &Item| {
            let generation = |name: &str| (name == GENERATION).then_some(processor.isa[0].into());
            let value = Expression::read(program.bytes(test.operands())).value(&generation)?;
            match test.action()? {
                Action::If(Test::Sign(sign)) => Some(sign.holds_for(value)),
                Action::ElseIf => Some(value != 0),
                _ => None,
            }
        };
        let may_be_taken = |branch: &Item| {
            let opener = program.opener_of(branch);
            holds(branch) != Some(false) && opener.and_then(holds) != Some(true)
        };
        self.written.iter().all(has) && program.branches_around(self.item).all(may_be_taken)
    }

    fn needs(&self, old: &Setup, new: &Setup) -> Needs {
        let before = |field| old.target.default_of(field, old.release);
        let has_changed = |field: &&'static Field| {
            before(field) != new.target.default_of(field, new.release)
                || (field.defaults.len() > 1 && old.target.wave32 != new.target.wave32)
        };
        let is_left_out = |field: &&Field| {
            field.kind == Kind::Directive
                && field.is_on(new.target.processor)
                && self.operands_of(field).is_none()
        };
        let changed = descriptor::FIELDS.iter().filter(has_changed);
        let values: Vec<_> = changed
            .filter(is_left_out)
            .map(|field| (field, before(field)))
            .collect();
        let granule = vgpr_granule(new.target.processor, false);
        let is_one_granule = |count: i64| granules(count as u64, granule) == 0;
        let count = self.vgprs().and_then(|(_, count)| count.number());
        Needs {
            halves_vgprs: old.target.wave32
                && values.contains(&(descriptor::WAVEFRONT_SIZE32, 0))
                && !count.is_some_and(is_one_granule),
            values,
        }
    }

    fn vgprs(&self) -> Option<(Extent, Expression)> {
        let at = self.operands_of(descriptor::NEXT_FREE_VGPR)?;
        Some((at, Expression::read(self.survey.program.bytes(at))))
    }

    /// In the order of the text.
    fn edits(&self, needs: &Needs) -> Vec<Edit> {
        let (text, indentation) = (&self.survey.program.text, &self.indentation);
        let mut edits = Vec::new();
        if needs.halves_vgprs
            && let Some((at, count)) = self.vgprs()
        {
            let line = memchr::memrchr(b'\n', &text[..at.start()]).map_or(0, |end| end + 1);
            let half = count.plus(1).with(Binary::Divide, 2);
            edits.push(Edit::insert(
                line,
                format!("{indentation}{HALVED_COMMENT}\n"),
            ));
            edits.push(Edit::replace(at, half.to_string()));
        }
        let directive = |(field, value): &(&Field, u64)| {
            format!("{indentation}{} {value}\n", descriptor::directive(field))
        };
        let pinned: String = needs.values.iter().map(directive).collect();
        if let (Some(body), false) = (self.item.body, pinned.is_empty()) {
            edits.push(Edit::insert(body.closing.start, pinned));
        }
        edits
    }

    /// Stops the assembly outside one range, unless the port of another source does so already.
    fn guard(&self, ranges: &[Range], index: usize) -> Option<Edit> {
        let program = self.survey.program;
        let below = (index > 0).then(|| format!("{GENERATION} < {}", ranges[index].first));
        let above = ranges.get(index + 1);
        let above = above.map(|next| format!("{GENERATION} >= {}", next.first));
        let conditions: Vec<String> = below.into_iter().chain(above).collect();
        let lines = print::stop(
            &format!(".if {}", conditions.join(" || ")),
            OTHER_GENERATION,
        );
        let earlier = program.before(self.item).and_then(|it| program.partner(it));
        let is_there = earlier.is_some_and(|test| program.bytes(test.code) == lines[0]);
        (!conditions.is_empty() && !is_there).then(|| program.insert_before(self.item, &lines))
    }

    fn copies(&self, ranges: &[Range]) -> Edit {
        let program = self.survey.program;
        let mut parts: Vec<Line> = Vec::new();
        for (index, range) in ranges.iter().enumerate() {
            let next = ranges.get(index + 1).map(|next| next.first);
            parts.push(print::generation_branch(index, next));
            parts.push(match range.is_wanted {
                true => self.copy(&range.needs),
                false => print::error(OTHER_GENERATION),
            });
        }
        parts.push(".endif".into());
        let separator = format!("\n{}", program.indentation(self.item));
        Edit::replace(self.item.whole(), parts.join(separator.as_bytes()))
    }

    fn copy(&self, needs: &Needs) -> Line {
        let (text, whole) = (&self.survey.program.text, self.item.whole());
        let (mut copy, mut copied) = (Vec::new(), whole.start());
        for edit in self.edits(needs) {
            copy.extend(&text[copied..edit.written.start().max(copied)]);
            copy.extend(edit.replacement);
            copied = edit.written.end().max(copied);
        }
        copy.extend(&text[copied..whole.end()]);
        // The whole edit gets the line ends of its file.
        copy.retain(|byte| *byte != b'\r');
        copy
    }
}
