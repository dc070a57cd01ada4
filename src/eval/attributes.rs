//! Labels, assignments, and the directives that describe symbols.

use super::dispatch::Call;
use super::expressions::Eventually;
use super::pending::Use;
use super::symbols::{Definition, Symbol, SymbolId, Waiting};
use super::trace::Region;
use super::value::Unresolved;
use super::{Evaluator, Purpose};
use crate::binary::elf;
use crate::diagnostic::{Fault, codes};
use crate::model::origin::RegisterUse;
use crate::source::Extent;
use crate::spec::{Action, Alignment, Behaviour, Binding, Shape};
use crate::syntax::literal;
use crate::syntax::operands::Form;
use crate::text::shown;

const SYMBOL_TYPES: [(&str, &str, u8); 5] = [
    ("notype", "STT_NOTYPE", elf::STT_NOTYPE),
    ("object", "STT_OBJECT", elf::STT_OBJECT),
    ("function", "STT_FUNC", elf::STT_FUNC),
    ("common", "STT_COMMON", elf::STT_OBJECT),
    ("tls_object", "STT_TLS", 6),
];

impl Evaluator<'_> {
    pub(super) fn label(&mut self, text: &[u8], name: Extent) -> Result<(), Fault> {
        let is_numbered = text[name].iter().all(u8::is_ascii_digit);
        let id = if is_numbered {
            self.symbols.define_numbered(&text[name])
        } else {
            self.declared_symbol(text, name)?
        };
        self.place_label(id, name);
        Ok(())
    }

    pub(super) fn place_label(&mut self, id: SymbolId, name: Extent) {
        let is_free = match self.symbols[id] {
            Symbol {
                definition: Definition::Constant(_),
                is_fixed,
                is_predefined,
                ..
            } => !is_fixed && !is_predefined,
            ref symbol => matches!(
                symbol.definition,
                Definition::Undefined | Definition::Poisoned
            ),
        };
        if !is_free {
            return self.redefinition(id, name);
        }
        let location = self.sections.here();
        self.symbols.define(id, Definition::Label(location));
        self.symbols[id].span = self.span(name);
        if self.is_tracing() {
            self.regions.push(Region {
                label: id,
                location,
                usage: RegisterUse::default(),
            });
            self.sections.current_mut().region = Some(self.regions.len() - 1);
        }
    }

    fn redefinition(&mut self, id: SymbolId, name: Extent) {
        let first = Some(self.symbols[id].span).filter(|span| !span.written.is_empty());
        let message = format!("`{}` is already defined", shown(self.symbols.name(id)));
        let finding = codes::REDEFINED.at(self.span(name), message);
        self.record(match first {
            Some(first) if first.written == finding.labels[0].0.written => {
                finding.help("this line runs more than once; put `\\@` in a label that a macro defines")
            }
            None if self.symbols[id].is_fixed => finding.help(format!(
                "in {}, a symbol from `--defsym`, `.equiv` or the assembler cannot be assigned; use another name",
                Behaviour::ConstantsAreFixed.releases()
            )),
            _ => finding.also(first, "first defined here"),
        });
    }

    pub(super) fn assignment(
        &mut self,
        text: &[u8],
        name: Extent,
        value: Extent,
    ) -> Result<(), Fault> {
        if &text[name] == b"." {
            self.operands.parse(Shape::Expression, text, value)?;
            return self.pad_to_origin(text, value);
        }
        let id = self.declared_symbol(text, name)?;
        self.usage.steps += text[value].len() / 8;
        self.operands
            .parse(Shape::Expression, text, value)
            .inspect_err(|_| self.poison(id))?;
        self.assign(text, id, name, 0)
    }

    pub(super) fn set(&mut self, call: Call<'_>, is_once: bool) -> Result<(), Fault> {
        let name = self.operands.list[0].at;
        let id = self.declared_symbol(call.text, name)?;
        if is_once && !matches!(self.symbols[id].definition, Definition::Undefined) {
            self.redefinition(id, name);
            return Ok(());
        }
        self.assign(call.text, id, name, 1)?;
        self.symbols[id].is_fixed |= is_once;
        Ok(())
    }

    fn assign(
        &mut self,
        text: &[u8],
        mut id: SymbolId,
        name: Extent,
        operand: usize,
    ) -> Result<(), Fault> {
        self.notice_use(id, name);
        let value = self
            .eventually(text, operand)
            .inspect_err(|_| self.poison(id))?;
        let Symbol {
            definition,
            is_awaited,
            is_fixed,
            ..
        } = &self.symbols[id];
        let is_final = *is_fixed
            && self.setup.is_strict
            && self.setup.release.has(Behaviour::ConstantsAreFixed);
        let keeps_old_value = match definition {
            _ if is_final => None,
            Definition::Label(_) | Definition::Common { .. } => None,
            Definition::Waiting(_) => Some(*is_awaited),
            Definition::Constant(_) => {
                Some(*is_awaited && self.setup.release.has(Behaviour::NextDefinitionBinds))
            }
            Definition::Undefined | Definition::Uncounted | Definition::Poisoned => Some(false),
        };
        match keeps_old_value {
            None => {
                self.redefinition(id, name);
                return Ok(());
            }
            Some(true) => id = self.symbols.supersede(id),
            Some(false) => {}
        }
        let definition = match value {
            Eventually::Now(number) => Definition::Constant(number),
            Eventually::Later(_, Unresolved::Poisoned) => Definition::Poisoned,
            Eventually::Later(formula, _) => {
                self.symbols[id].span = self.span(self.operands.list[operand].at);
                Definition::Waiting(Box::new(Waiting {
                    formula,
                    ..Waiting::default()
                }))
            }
        };
        self.symbols.define(id, definition);
        self.symbols[id].is_assigned = true;
        if self.purpose == Purpose::Migrate {
            self.trace
                .last_assigned
                .insert(text[name].into(), self.usage.steps);
        }
        Ok(())
    }

    fn poison(&mut self, id: SymbolId) {
        if matches!(self.symbols[id].definition, Definition::Undefined) {
            self.symbols.define(id, Definition::Poisoned);
        }
    }

    /// After a `.set` that does not parse, uses of its symbol are not mistakes of their own.
    pub(super) fn poison_assigned(&mut self, call: Call<'_>) {
        let name = self
            .operands
            .list
            .first()
            .filter(|operand| operand.form == Form::Name)
            .map(|operand| operand.at);
        if let (Action::Set | Action::SetOnce, Some(name)) = (call.directive.action, name) {
            let id = self.symbols.intern(&call.text[name]);
            self.poison(id);
        }
    }

    pub(super) fn each_symbol(
        &mut self,
        call: Call<'_>,
        change: impl Fn(&mut Symbol),
    ) -> Result<(), Fault> {
        for index in 0..self.operands.list.len() {
            let id = self.declared_symbol(call.text, self.operands.list[index].at)?;
            change(&mut self.symbols[id]);
        }
        Ok(())
    }

    pub(super) fn kernel_symbol(&mut self, call: Call<'_>) -> Result<(), Fault> {
        self.reset_kernel_counters();
        self.each_symbol(call, |symbol| symbol.kind = elf::STT_AMDGPU_HSA_KERNEL)
    }

    pub(super) fn hsa_variable(&mut self, call: Call<'_>, binding: Binding) -> Result<(), Fault> {
        self.each_symbol(call, |symbol| {
            (symbol.kind, symbol.binding) = (elf::STT_OBJECT, Some(binding))
        })
    }

    pub(super) fn symbol_type(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let [name, kind] = self.operands.list[..] else {
            return Ok(());
        };
        let spelling = literal::contents(&call.text[kind.at]);
        let known = SYMBOL_TYPES.iter().find(|(word, constant, _)| {
            spelling == word.as_bytes() || spelling == constant.as_bytes()
        });
        let (.., number) = known.ok_or_else(|| {
            let likely = self.closest(spelling, SYMBOL_TYPES.iter().map(|(word, ..)| *word));
            codes::SYNTAX
                .at(
                    kind.at,
                    format!("no symbol type is called `{}`", shown(spelling)),
                )
                .suggest(likely)
        })?;
        let id = self.declared_symbol(call.text, name.at)?;
        // The more specific type wins, in either order, and the numbers rise with it.
        self.symbols[id].kind = self.symbols[id].kind.max(*number);
        self.symbols[id].is_function |= *number == elf::STT_FUNC;
        Ok(())
    }

    pub(super) fn symbol_size(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let id = self.declared_symbol(call.text, self.operands.list[0].at)?;
        match self.eventually(call.text, 1)? {
            Eventually::Now(size) => self.symbols[id].size = size as u64,
            Eventually::Later(formula, _) => {
                self.defer(formula, self.operands.list[1].at, Use::Size(id))
            }
        }
        Ok(())
    }

    pub(super) fn lds(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let (id, size) = self.allocation(call, self.setup.most_lds_bytes())?;
        let alignment = self.alignment(call.text, 2, Alignment::Bytes)?.unwrap_or(4);
        self.declare_common(id, size, elf::SHN_AMDGPU_LDS, alignment);
        Ok(())
    }

    pub(super) fn common(&mut self, call: Call<'_>, is_local: bool) -> Result<(), Fault> {
        let (id, size) = self.allocation(call, i64::MAX as u64)?;
        let alignment = self
            .alignment(call.text, 2, Alignment::Exponent)?
            .unwrap_or(1);
        if !is_local && self.symbols[id].binding != Some(Binding::Local) {
            self.declare_common(id, size, elf::SHN_COMMON, alignment);
            return Ok(());
        }
        (self.symbols[id].kind, self.symbols[id].size) = (elf::STT_OBJECT, size);
        self.in_section(b".bss", None, call.word, |this| {
            this.sections
                .align(alignment, &[0], None)
                .map_err(|limit| limit.exceeded_at(call.word))?;
            this.place_label(id, this.operands.list[0].at);
            this.emit_repeated(&[0], size, call.word)
        })
    }

    fn allocation(&mut self, call: Call<'_>, most: u64) -> Result<(SymbolId, u64), Fault> {
        let id = self.declared_symbol(call.text, self.operands.list[0].at)?;
        let size = self.number(call.text, 1)?;
        if size as u64 > most {
            return Err(codes::OUT_OF_RANGE.at(
                self.operands.list[1].at,
                format!("the size is {size}, but must be from 0 to {most}"),
            ));
        }
        Ok((id, size as u64))
    }

    fn declare_common(&mut self, id: SymbolId, size: u64, section: u16, alignment: u64) {
        let name = self.operands.list[0].at;
        match self.symbols[id].definition {
            Definition::Common {
                alignment: known, ..
            } if (known, self.symbols[id].size) == (alignment, size) => {}
            Definition::Undefined | Definition::Poisoned => {
                self.symbols
                    .define(id, Definition::Common { section, alignment });
                let span = self.span(name);
                let symbol = &mut self.symbols[id];
                (symbol.kind, symbol.size, symbol.span) = (elf::STT_OBJECT, size, span);
                symbol.binding.get_or_insert(Binding::Global);
            }
            _ => self.redefinition(id, name),
        }
    }
}
