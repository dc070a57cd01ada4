//! Notes how each line is indented, and gathers statements into runs.

use super::blanks::written_margin;
use super::{DEEPEST_LEVEL, Indentation, Kind, Row, Run};
use crate::format::FormatOptions;
use crate::spec::{Action, descriptor, is_mnemonic};
use crate::syntax::outline::{Block, Item, Role};

#[derive(Default)]
pub(in crate::format) struct Reader {
    rows: Vec<Row>,
    runs: Vec<Run>,
    /// The last statement outside all blocks.
    last_outside: Option<usize>,
    /// Whether an indented directive that came next would belong to a kernel.
    is_in_kernel: bool,
    /// The outline's open blocks, innermost last.
    open: Vec<OpenBlock>,
}

struct OpenBlock {
    block: Block,
    opener: usize,
    last_statement: Option<usize>,
}

impl Reader {
    pub fn finish(self, options: &FormatOptions) -> Indentation {
        Indentation::decide(self.rows, &self.runs, options)
    }

    pub fn read_protected(&mut self, text: &[u8], item: &Item) {
        self.open.truncate(item.open_blocks);
        self.add_row(text, item, Kind::Protected, None);
    }

    #[inline]
    pub fn read(&mut self, text: &[u8], item: &Item) {
        self.open.truncate(item.open_blocks);
        let kind = kind(text, item);
        let number = self.rows.len();
        // These are placed by rule alone, also where a macro holds them outside any descriptor.
        let is_setting = text[item.code].starts_with(descriptor::PREFIX.as_bytes());
        let written = if is_setting || !self.shows_choices(item.depth) {
            None
        } else {
            written_margin(item.line.indentation(text))
        };
        self.add_row(text, item, kind, written);
        match kind {
            Kind::Closer => self.read_closer(text, item, written),
            Kind::Directive if is_setting => self.follow_directive_above(number, item.depth),
            Kind::Code | Kind::Directive => self.add_to_run(text, item, number),
            Kind::Label if item.depth == 0 => self.is_in_kernel = true,
            _ => {}
        }
    }

    /// Whether margins at this depth are the author's to choose. Those of fields never are.
    fn shows_choices(&self, depth: usize) -> bool {
        let Some(around) = self.open[..depth].last() else {
            return true;
        };
        let opener_shows_choice = self.rows[around.opener].run.is_some();
        opener_shows_choice && !around.block.has_fields() && depth < usize::from(DEEPEST_LEVEL)
    }

    #[inline]
    fn add_row(&mut self, text: &[u8], item: &Item, kind: Kind, written: Option<u16>) {
        let blocks_around = match kind {
            Kind::Label => item.open_blocks,
            Kind::Closer => item.depth + 1,
            _ => item.depth,
        };
        let opener = self.open[..blocks_around]
            .last()
            .map(|open| open.opener as u32);
        let opened = item.directive().and_then(Block::opened_by);
        if let Some(block) = opened {
            self.open.push(OpenBlock {
                block,
                opener: self.rows.len(),
                last_statement: None,
            });
        }
        self.rows.push(Row {
            kind,
            written,
            margin: 0,
            opener,
            run: None,
            starts_with_tab: text[item.line.start] == b'\t',
            has_fields: opened.is_some_and(Block::has_fields),
        });
    }

    fn read_closer(&mut self, text: &[u8], item: &Item, written: Option<u16>) {
        let OpenBlock { block, opener, .. } = self.open[item.depth];
        let row = self.rows[opener];
        if block == Block::Descriptor && row.kind == Kind::Directive {
            // `.amdhsa_kernel` is placed like any `.amdhsa_` line, so its closer speaks for it.
            self.rows[opener].written = written;
            self.rows[opener].starts_with_tab = text[item.line.start] == b'\t';
            self.add_to_run(text, item, opener);
        }
        if let Some(index) = self.rows[opener].run {
            let run = &mut self.runs[index as usize];
            run.directive_lines += 1;
            run.stray_closers += usize::from(self.rows[opener].written != written);
        }
    }

    fn last_statement(&mut self, depth: usize) -> &mut Option<usize> {
        match self.open[..depth].last_mut() {
            Some(around) => &mut around.last_statement,
            None => &mut self.last_outside,
        }
    }

    /// Gives a row whose own margin is no evidence the margin of the directive before it.
    fn follow_directive_above(&mut self, number: usize, depth: usize) {
        if let Some(above) = *self.last_statement(depth)
            && self.rows[above].kind == Kind::Directive
        {
            self.rows[number].run = self.rows[above].run;
        }
    }

    #[inline]
    fn add_to_run(&mut self, text: &[u8], item: &Item, number: usize) {
        let row = self.rows[number];
        let Some(written) = row.written else {
            return;
        };
        let index = self.run_for(number, item.depth, written);
        self.rows[number].run = Some(index);
        let run = &mut self.runs[index as usize];
        let is_code = row.kind == Kind::Code;
        if is_code {
            run.code_lines += 1;
            run.underscore_lines += usize::from(text[item.code].starts_with(b"_"));
        } else {
            run.directive_lines += 1;
        }
        if is_code && !run.has_instruction {
            run.has_instruction = item.directive().is_some() || is_mnemonic(&text[item.code]);
        }
        if item.depth == 0 {
            run.is_in_kernel |= is_code || self.is_in_kernel;
            self.is_in_kernel = is_code || (self.is_in_kernel && written > 0);
        }
    }

    /// The run of the statement above if it has this margin, or else a new one.
    #[inline]
    fn run_for(&mut self, number: usize, depth: usize, written: u16) -> u32 {
        let above = self.last_statement(depth).replace(number);
        if let Some(index) = above.and_then(|above| self.rows[above].run)
            && self.runs[index as usize].written == written
        {
            return index;
        }
        let opener = self.rows[number].opener;
        self.runs.push(Run {
            written,
            base: opener.and_then(|opener| self.rows[opener as usize].written),
            ..Run::default()
        });
        self.runs.len() as u32 - 1
    }
}

#[inline]
fn kind(text: &[u8], item: &Item) -> Kind {
    match item.role {
        _ if item.has_labels() => Kind::Label,
        _ if item.depth < item.open_blocks => Kind::Closer,
        Role::Call => Kind::Code,
        Role::Directive(directive) if matches!(directive.action, Action::Data(_)) => Kind::Code,
        Role::Empty if item.line.trailing(text).is_empty() => Kind::Blank,
        Role::Empty => Kind::Comment,
        _ => Kind::Directive,
    }
}
