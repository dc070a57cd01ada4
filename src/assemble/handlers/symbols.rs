//! Labels, assignments, and the directives that describe symbols.

use super::sections::alignment;
use crate::assemble::builder::{Builder, Evaluated};
use crate::assemble::contents::{
    Definition, Destination, SectionKey, Symbol, SymbolId, Unresolved,
};
use crate::assemble::interrupt::Handled;
use crate::assemble::observer::Event;
use crate::binary::elf;
use crate::diagnostic::{Mistake, codes};
use crate::expand::{Operand, Parsed};
use crate::spec::{Alignment, Behaviour, Binding};
use crate::text::shown;

/// A type's two names, and its number.
const SYMBOL_TYPES: [(&str, &str, u8); 5] = [
    ("notype", "STT_NOTYPE", elf::STT_NOTYPE),
    ("object", "STT_OBJECT", elf::STT_OBJECT),
    ("function", "STT_FUNC", elf::STT_FUNC),
    ("common", "STT_COMMON", elf::STT_OBJECT),
    ("tls_object", "STT_TLS", elf::STT_TLS),
];

const DEFAULT_LDS_ALIGNMENT: u64 = 4;

/// What an assignment does to a symbol that may have a value already.
enum Reassignment {
    Refused,
    Replaces,
    /// The expressions that wait for the symbol keep the value that it has now.
    Supersedes,
}

/// Space that `.comm`, `.lcomm` or `.amdgpu_lds` asks for.
struct Allocation<'a> {
    name: Operand<'a>,
    id: SymbolId,
    size: u64,
}

pub(crate) fn label(builder: &mut Builder<'_>, name: Operand<'_>) -> Handled {
    let id = if name.spelling().iter().all(u8::is_ascii_digit) {
        builder.symbols.define_numbered(name.spelling())
    } else {
        builder.declare(name)?
    };
    builder.place_label(id, name.span());
    Ok(())
}

/// `.set`, or `name = value`.
pub(crate) fn set(builder: &mut Builder<'_>, name: Operand<'_>, value: Operand<'_>) -> Handled {
    let id = builder.declare(name)?;
    assign(builder, id, name, value)
}

/// `.equiv`
pub(crate) fn set_once(
    builder: &mut Builder<'_>,
    name: Operand<'_>,
    value: Operand<'_>,
) -> Handled {
    let id = builder.declare(name)?;
    if !builder.symbols[id].is_undefined() {
        builder.report_redefinition(id, name.span());
        return Ok(());
    }
    assign(builder, id, name, value)?;
    builder.symbols[id].is_fixed = true;
    Ok(())
}

fn assign(
    builder: &mut Builder<'_>,
    id: SymbolId,
    name: Operand<'_>,
    value: Operand<'_>,
) -> Handled {
    builder.use_symbol(id)?;
    let evaluated = builder
        .evaluate(value)
        .inspect_err(|_| poison(builder, id))?;
    let number = evaluated.number();
    builder.tell(Event::Assigning { id, value, number });
    let id = match reassignment(builder, id) {
        Reassignment::Replaces => id,
        Reassignment::Supersedes => builder.symbols.supersede(id),
        Reassignment::Refused => {
            builder.report_redefinition(id, name.span());
            return Ok(());
        }
    };
    let definition = match evaluated {
        Evaluated::Now(number) => Definition::Constant(number),
        Evaluated::Later(_, Unresolved::Poisoned) => Definition::Poisoned,
        Evaluated::Later(formula, _) => {
            builder.symbols[id].span = value.span();
            Definition::waiting_for(formula)
        }
    };
    builder.symbols.define(id, definition);
    builder.symbols[id].is_assigned = true;
    builder.tell(Event::Assigned { id, name });
    Ok(())
}

fn reassignment(builder: &Builder<'_>, id: SymbolId) -> Reassignment {
    let (symbol, setup) = (&builder.symbols[id], builder.setup());
    if symbol.is_fixed && setup.is_strict && setup.release.has(Behaviour::ConstantsAreFixed) {
        return Reassignment::Refused;
    }
    match symbol.definition {
        Definition::Label(_) | Definition::Common { .. } => Reassignment::Refused,
        _ if !symbol.is_awaited => Reassignment::Replaces,
        Definition::Waiting(_) => Reassignment::Supersedes,
        Definition::Constant(_) if setup.release.has(Behaviour::NextDefinitionBinds) => {
            Reassignment::Supersedes
        }
        _ => Reassignment::Replaces,
    }
}

/// After a faulty assignment the symbol's value is unknown, and its uses are not mistakes of their own.
pub(crate) fn poison(builder: &mut Builder<'_>, id: SymbolId) {
    let symbol = &builder.symbols[id];
    let is_stale = symbol.constant().is_some() && !symbol.is_predefined;
    if symbol.is_undefined() || is_stale {
        builder.symbols.define(id, Definition::Poisoned);
    }
}

/// Applies `change` to each symbol that the directive names.
pub(crate) fn describe_each(
    builder: &mut Builder<'_>,
    names: Parsed<'_>,
    change: impl Fn(&mut Symbol),
) -> Handled {
    for name in names.iter() {
        let id = builder.declare(name)?;
        change(&mut builder.symbols[id]);
    }
    Ok(())
}

/// `.type`
pub(crate) fn set_type(builder: &mut Builder<'_>, name: Operand<'_>, kind: Operand<'_>) -> Handled {
    let number = type_number(kind)?;
    let id = builder.declare(name)?;
    let symbol = &mut builder.symbols[id];
    // The more specific type wins, in either order, and the numbers rise with it.
    symbol.kind = symbol.kind.max(number);
    Ok(())
}

fn type_number(kind: Operand<'_>) -> Result<u8, Mistake> {
    let spelling = kind.contents();
    for (word, constant, number) in SYMBOL_TYPES {
        if spelling == word.as_bytes() || spelling == constant.as_bytes() {
            return Ok(number);
        }
    }
    let likely = kind
        .text
        .log
        .closest(spelling, SYMBOL_TYPES.map(|(word, ..)| word));
    let message = format!("no symbol type is called `{}`", shown(spelling));
    Err(codes::SYNTAX.at(kind.at, message).suggest(likely))
}

/// `.size`
pub(crate) fn set_size(builder: &mut Builder<'_>, name: Operand<'_>, size: Operand<'_>) -> Handled {
    let id = builder.declare(name)?;
    match builder.evaluate(size)? {
        Evaluated::Now(bytes) => builder.symbols[id].set_size(bytes as u64),
        Evaluated::Later(formula, _) => builder.defer(size, formula, Destination::SizeOf(id)),
    }
    Ok(())
}

/// `.amdgpu_lds`
pub(crate) fn lds(builder: &mut Builder<'_>, operands: Parsed<'_>) -> Handled {
    let allocation = Allocation::read(builder, operands, builder.setup().most_lds_bytes())?;
    let alignment = match operands.optional(2) {
        Some(bytes) => alignment(builder, bytes, Alignment::Bytes)?,
        None => DEFAULT_LDS_ALIGNMENT,
    };
    allocation.leave_to_linker(builder, elf::SHN_AMDGPU_LDS, alignment);
    Ok(())
}

/// `.comm`, and `.lcomm` if `is_local`.
pub(crate) fn common(builder: &mut Builder<'_>, operands: Parsed<'_>, is_local: bool) -> Handled {
    let allocation = Allocation::read(builder, operands, i64::MAX as u64)?;
    let alignment = match operands.optional(2) {
        Some(exponent) => alignment(builder, exponent, Alignment::Exponent)?,
        None => 1,
    };
    let Allocation { name, id, size } = allocation;
    if !is_local && builder.symbols[id].binding != Some(Binding::Local) {
        allocation.leave_to_linker(builder, elf::SHN_COMMON, alignment);
        return Ok(());
    }
    builder.symbols[id].kind = elf::STT_OBJECT;
    builder.symbols[id].size = size;
    let at = operands.call.word;
    let bss = builder.open_section(SectionKey::named(b".bss"), None, at)?;
    builder.in_section(bss, |builder| {
        builder.align(alignment, &[0], None, at)?;
        builder.place_label(id, name.span());
        builder.emit(&[0], size, at)
    })?;
    Ok(())
}

impl<'a> Allocation<'a> {
    fn read(builder: &mut Builder<'_>, operands: Parsed<'a>, most: u64) -> Handled<Self> {
        let name = operands.get(0);
        let id = builder.declare(name)?;
        let size = builder.number(operands.get(1))?;
        if size as u64 > most {
            let message = format!("the size is {size}, but must be from 0 to {most}");
            return Err(codes::OUT_OF_RANGE.at(operands.get(1).at, message).into());
        }
        Ok(Self {
            name,
            id,
            size: size as u64,
        })
    }

    /// The same declaration may come twice.
    fn leave_to_linker(&self, builder: &mut Builder<'_>, section: u16, alignment: u64) {
        let symbol = &mut builder.symbols[self.id];
        match symbol.definition {
            Definition::Common {
                alignment: known, ..
            } if known == alignment && symbol.size == self.size => {}
            Definition::Undefined | Definition::Poisoned => {
                symbol.kind = elf::STT_OBJECT;
                symbol.size = self.size;
                symbol.span = self.name.span();
                symbol.binding.get_or_insert(Binding::Global);
                builder
                    .symbols
                    .define(self.id, Definition::Common { section, alignment });
            }
            _ => builder.report_redefinition(self.id, self.name.span()),
        }
    }
}
