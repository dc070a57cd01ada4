//! Instructions, which are read only for the registers they name, and the symbols that count those.

use crate::assemble::builder::Builder;
use crate::assemble::code_sizes::{CodeSizes, SizeReader};
use crate::assemble::contents::{Definition, SymbolId};
use crate::assemble::interrupt::Handled;
use crate::assemble::observer::Event;
use crate::expand::{Operand, Text};
use crate::model::registers::total_vgprs;
use crate::source::Extent;
use crate::spec::{Behaviour, Dialect, Feature, Meaning, PREDEFINED, Predefined, RegisterFile};
use crate::syntax::operands::Operands;
use crate::syntax::registers::{Mention, Register, mentions};
use crate::target::Setup;

pub(crate) struct Instructions<'a> {
    /// Reading operands is most of the work in real kernels, so it is done only on demand.
    reads_operands: bool,
    sizes: Option<SizeReader<'a>>,
    counters: Vec<Counter>,
    /// By register file, since the last `.amdgpu_hsa_kernel`. `.set` does not reset these.
    in_kernel: [u64; 3],
    buffer: Operands,
}

/// A predefined symbol that follows the registers of one file.
#[derive(Clone, Copy)]
struct Counter {
    id: SymbolId,
    file: RegisterFile,
    dialect: Dialect,
}

impl<'a> Instructions<'a> {
    /// Defines the symbols that exist before the first line, the register counts among them.
    pub fn new(
        builder: &mut Builder<'_>,
        reads_operands: bool,
        sizes: Option<&'a CodeSizes>,
    ) -> Self {
        let mut instructions = Self {
            reads_operands,
            sizes: sizes.map(SizeReader::new),
            counters: Vec::new(),
            in_kernel: [0; 3],
            buffer: Operands::default(),
        };
        let Setup {
            release, is_strict, ..
        } = *builder.setup();
        let dialect = builder.setup().target.dialect();
        for row in PREDEFINED {
            if is_strict && !row.releases.contains(release) {
                continue;
            }
            let name = match dialect {
                Dialect::Legacy => row.legacy,
                Dialect::Modern => row.modern,
            };
            if let Some(name) = name {
                instructions.predefine(builder, row, name, dialect);
            }
        }
        instructions
    }

    fn predefine(
        &mut self,
        builder: &mut Builder<'_>,
        row: &Predefined,
        name: &str,
        dialect: Dialect,
    ) {
        let target = builder.setup().target;
        let id = builder.symbols.intern(name.as_bytes());
        let definition = match row.meaning {
            Meaning::Isa(part) => Definition::Constant(target.processor.isa[part as usize].into()),
            Meaning::Constant(number) => Definition::Constant(number),
            Meaning::Count(_) if self.reads_operands => Definition::Constant(0),
            Meaning::Count(_) => Definition::Uncounted,
        };
        builder.symbols.define(id, definition);
        let symbol = &mut builder.symbols[id];
        symbol.is_predefined = true;
        symbol.is_fixed = true;
        if let Meaning::Count(file) = row.meaning {
            // Source resets the modern counts itself, between kernels.
            symbol.is_fixed = dialect == Dialect::Legacy;
            self.counters.push(Counter { id, file, dialect });
        }
    }

    pub fn instruction(
        &mut self,
        builder: &mut Builder<'_>,
        text: &Text<'_>,
        mnemonic: Extent,
        operands: Extent,
    ) -> Handled {
        let whole = mnemonic.and_any(operands);
        let size = self
            .sizes
            .as_mut()
            .and_then(|sizes| sizes.next(&text[whole]));
        builder.tell(Event::Instruction {
            text,
            mnemonic,
            operands,
            size,
        });
        builder.has_instructions = true;
        match size {
            Some(size) => builder.emit(&[0], size.into(), whole)?,
            None => builder.sections.skip_instruction(),
        }
        if !self.reads_operands {
            return Ok(());
        }
        builder.log.budget.spend_steps(1);
        builder.log.budget.spend_scanning(operands);
        for Mention { register, at } in mentions(text.bytes, operands) {
            let at = Operand::name(text, at);
            match register {
                Register::Numbered(file, number) => {
                    self.count(builder, file, u64::from(number) + 1, at)
                }
                Register::Range { file, last, .. } => {
                    let last =
                        builder.number(Operand::expression(text, last, &mut self.buffer)?)?;
                    let count = last.saturating_add(1).clamp(0, u32::MAX.into());
                    self.count(builder, file, count as u64, at);
                }
                Register::Special(register) => {
                    builder.tell(Event::SpecialRegister { register, at })
                }
            }
        }
        Ok(())
    }

    /// Notes that the operand `at` needs `count` registers of `file`.
    fn count(
        &mut self,
        builder: &mut Builder<'_>,
        file: RegisterFile,
        count: u64,
        at: Operand<'_>,
    ) {
        let processor = builder.setup().target.processor;
        if file == RegisterFile::Accumulation && !processor.has(Feature::Agprs) {
            return;
        }
        let is_highest_in_kernel = count > self.in_kernel[file as usize];
        if is_highest_in_kernel {
            self.in_kernel[file as usize] = count;
        }
        let is_scalar = |file: RegisterFile| file == RegisterFile::Scalar;
        for counter in &self.counters {
            let is_below = || {
                builder.symbols[counter.id]
                    .constant()
                    .is_some_and(|old| old < count as i64)
            };
            let value = match counter.dialect {
                Dialect::Modern if counter.file == file && is_below() => count,
                Dialect::Legacy
                    if is_highest_in_kernel && is_scalar(counter.file) == is_scalar(file) =>
                {
                    self.count_in_kernel(builder.setup(), counter.file)
                }
                _ => continue,
            };
            builder
                .symbols
                .define(counter.id, Definition::Constant(value as i64));
        }
        builder.tell(Event::Register { file, count, at });
    }

    /// The legacy VGPR count takes the AGPRs in.
    fn count_in_kernel(&self, setup: &Setup, file: RegisterFile) -> u64 {
        let count = self.in_kernel[file as usize];
        let agprs = self.in_kernel[RegisterFile::Accumulation as usize];
        match file {
            RegisterFile::Vector if setup.release.has(Behaviour::AgprsFollowVgprs) => {
                total_vgprs(setup.target.processor, agprs, count)
            }
            RegisterFile::Vector => count.max(agprs),
            _ => count,
        }
    }

    /// `.amdgpu_hsa_kernel` resets the legacy counts.
    pub fn start_kernel(&mut self, builder: &mut Builder<'_>) {
        if !self.reads_operands {
            return;
        }
        self.in_kernel = [0; 3];
        for counter in &self.counters {
            if counter.dialect == Dialect::Legacy {
                builder.symbols.define(counter.id, Definition::Constant(0));
            }
        }
    }
}
