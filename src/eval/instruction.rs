//! Instructions, which are read only for the registers they name, and the symbols that count those.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::symbols::{Definition, SymbolId};
use super::{Evaluator, Purpose};
use crate::diagnostic::Fault;
use crate::model::origin::{Highest, RegisterUse};
use crate::model::registers::total_vgprs;
use crate::source::Extent;
use crate::spec::{Behaviour, Dialect, Feature, Meaning, PREDEFINED, RegisterFile};
use crate::syntax::token::{Token, tokens};

#[derive(Default)]
pub(super) struct Counters {
    symbols: Vec<(SymbolId, RegisterFile, Dialect)>,
    /// By register file, since the last `.amdgpu_hsa_kernel`. `.set` does not reset these.
    in_kernel: [u64; 3],
}

/// The file of `v7`, `s3`, `a2` or `v5.h` and its number, or of the `v` in `v[0:1]`.
fn register(name: &[u8]) -> Option<(RegisterFile, Option<u64>)> {
    let (file, number) = match name {
        [b'v', number @ .., b'.', b'l' | b'h'] | [b'v', number @ ..] => {
            (RegisterFile::Vector, number)
        }
        [b's', number @ ..] => (RegisterFile::Scalar, number),
        [b'a', b'c', b'c', number @ ..] | [b'a', number @ ..] => {
            (RegisterFile::Accumulation, number)
        }
        _ => return None,
    };
    match number {
        [] => Some((file, None)),
        [b'0'..=b'9', ..] => Some((
            file,
            Some(
                std::str::from_utf8(number)
                    .ok()?
                    .parse::<u32>()
                    .ok()?
                    .into(),
            ),
        )),
        _ => None,
    }
}

impl Evaluator<'_> {
    pub(super) fn predefine_symbols(&mut self) {
        let target = self.setup.target;
        for row in PREDEFINED {
            let is_released = !self.setup.is_strict || row.releases.contains(self.setup.release);
            let names = [(row.legacy, Dialect::Legacy), (row.modern, Dialect::Modern)];
            for (name, dialect) in names
                .into_iter()
                .filter_map(|(name, dialect)| Some((name?, dialect)))
            {
                if !is_released || (dialect != target.dialect() && self.purpose != Purpose::Migrate)
                {
                    continue;
                }
                let id = self.symbols.intern(name.as_bytes());
                let definition = match row.meaning {
                    Meaning::Isa(part) => Definition::Constant(target.processor.isa[part].into()),
                    Meaning::Constant(number) => Definition::Constant(number),
                    Meaning::Count(file) => {
                        self.counters.symbols.push((id, file, dialect));
                        if self.scans_registers {
                            Definition::Constant(0)
                        } else {
                            Definition::Uncounted
                        }
                    }
                };
                self.symbols.define(id, definition);
                self.symbols[id].is_predefined = true;
                self.symbols[id].is_fixed =
                    !matches!((row.meaning, dialect), (Meaning::Count(_), Dialect::Modern));
            }
        }
        for (name, value) in &self.options.defsyms {
            let id = self.symbols.intern(name.replace('\0', "").as_bytes());
            self.symbols.define(id, Definition::Constant(*value));
            self.symbols[id].is_fixed = true;
        }
    }

    pub(super) fn instruction(
        &mut self,
        text: &[u8],
        word: Extent,
        operands: Extent,
    ) -> Result<(), Fault> {
        self.has_instructions = true;
        self.sections.skip_instruction();
        if !self.scans_registers {
            return Ok(());
        }
        self.usage.steps += 1 + text[operands].len() / 8;
        self.fingerprint(text, Extent::new(word.start(), operands.end()));
        let mut tokens = tokens(text, operands).peekable();
        let mut follows_operand = false;
        while let Some((token, at)) = tokens.next() {
            let is_modifier = std::mem::replace(&mut follows_operand, token.ends_operand())
                && &text[at] == b"a16";
            match register(&text[at]).filter(|_| token == Token::Name && !is_modifier) {
                Some((file, Some(number))) => self.name_register(file, number + 1, at),
                Some((file, None)) => {
                    let Some((_, opening)) =
                        tokens.next_if(|(token, _)| *token == Token::OpenBracket)
                    else {
                        continue;
                    };
                    let (mut depth, mut last_start) = (1, opening.end());
                    let closing = tokens.find(|(token, at)| {
                        depth += token.nesting();
                        last_start = if (depth, *token) == (1, Token::Colon) {
                            at.end()
                        } else {
                            last_start
                        };
                        depth == 0
                    });
                    let end =
                        closing.map_or(Extent::new(operands.end(), operands.end()), |(_, at)| at);
                    let last = self.parse_number(text, Extent::new(last_start, end.start()))?;
                    self.name_register(
                        file,
                        last.saturating_add(1).clamp(0, u32::MAX.into()) as u64,
                        at.through(end),
                    );
                }
                None if token == Token::Name && self.is_tracing() => {
                    self.name_special_register(&text[at], at)
                }
                None => {}
            }
        }
        Ok(())
    }

    fn name_register(&mut self, file: RegisterFile, count: u64, at: Extent) {
        let processor = self.setup.target.processor;
        if file == RegisterFile::Accumulation && !processor.has(Feature::Agprs) {
            return;
        }
        let is_higher_in_kernel = count > self.counters.in_kernel[file as usize];
        self.counters.in_kernel[file as usize] = self.counters.in_kernel[file as usize].max(count);
        for index in 0..self.counters.symbols.len() {
            let (id, counted, dialect) = self.counters.symbols[index];
            let value = match (dialect, &self.symbols[id].definition) {
                (Dialect::Modern, Definition::Constant(old))
                    if counted == file && count as i64 > *old =>
                {
                    count
                }
                (Dialect::Legacy, _)
                    if is_higher_in_kernel
                        && (counted == RegisterFile::Scalar) == (file == RegisterFile::Scalar) =>
                {
                    self.kernel_count(counted)
                }
                _ => continue,
            };
            self.symbols.define(id, Definition::Constant(value as i64));
        }
        let slot: fn(&mut RegisterUse) -> &mut Option<Highest> = match file {
            RegisterFile::Vector => |usage| &mut usage.vgprs,
            RegisterFile::Scalar => |usage| &mut usage.sgprs,
            RegisterFile::Accumulation => |usage| &mut usage.agprs,
        };
        let Some(region) = self.sections.current_mut().region else {
            return;
        };
        if slot(&mut self.regions[region].usage).is_none_or(|highest| count > highest.count) {
            let at = self.span(at);
            *slot(&mut self.regions[region].usage) = Some(Highest { count, at });
        }
    }

    fn kernel_count(&self, file: RegisterFile) -> u64 {
        let count = |file: RegisterFile| self.counters.in_kernel[file as usize];
        let (vgprs, agprs) = (
            count(RegisterFile::Vector),
            count(RegisterFile::Accumulation),
        );
        match file {
            RegisterFile::Vector if self.setup.release.has(Behaviour::AgprsFollowVgprs) => {
                total_vgprs(self.setup.target.processor, agprs, vgprs)
            }
            RegisterFile::Vector => vgprs.max(agprs),
            _ => count(file),
        }
    }

    fn name_special_register(&mut self, name: &[u8], at: Extent) {
        let slot: fn(&mut RegisterUse) -> &mut Option<_> = match name
            .strip_suffix(b"_lo")
            .or(name.strip_suffix(b"_hi"))
            .unwrap_or(name)
        {
            b"vcc" => |usage| &mut usage.vcc,
            b"flat_scratch" => |usage| &mut usage.flat_scratch,
            b"xnack_mask" => |usage| &mut usage.xnack_mask,
            _ => return,
        };
        let Some(region) = self.sections.current_mut().region else {
            return;
        };
        if slot(&mut self.regions[region].usage).is_none() {
            let at = self.span(at);
            *slot(&mut self.regions[region].usage) = Some(at);
        }
    }

    pub(super) fn reset_kernel_counters(&mut self) {
        self.counters.in_kernel = [0; 3];
        for &(id, _, dialect) in &self.counters.symbols {
            if dialect == Dialect::Legacy && self.scans_registers {
                self.symbols.define(id, Definition::Constant(0));
            }
        }
    }

    /// Lets `migrate` see whether a line of code still reads the same, with its symbols' values.
    pub(super) fn fingerprint(&mut self, text: &[u8], statement: Extent) {
        if !matches!(self.purpose, Purpose::Migrate | Purpose::Verify) {
            return;
        }
        let mut hasher = FxHasher::default();
        for (token, at) in tokens(text, statement) {
            match self.symbols.constant(&text[at], true) {
                Some(value) => value.hash(&mut hasher),
                // A port's own macro calls change the `\@` in the names of labels.
                None if token == Token::Name && register(&text[at]).is_none() => {
                    text[at]
                        .iter()
                        .filter(|byte| !byte.is_ascii_digit())
                        .for_each(|byte| hasher.write_u8(*byte));
                }
                None => text[at].hash(&mut hasher),
            }
        }
        self.usage.records += usize::from(self.trace.code.len().is_multiple_of(8));
        self.trace
            .code
            .push((hasher.finish(), self.origin().locate(statement)));
    }
}
