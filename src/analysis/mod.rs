//! All that an editor asks of a source, from one run that goes on past errors.

mod completion;
mod cursor;
mod definitions;
mod hover;
mod kernels;
mod names;
mod timeline;

pub use self::completion::Completion;
use self::definitions::Definitions;
pub use self::hover::Hover;
pub use self::kernels::KernelPlace;
use self::timeline::Timeline;
use crate::diagnostic::{Diagnostics, Label};
use crate::lint::{CheckOptions, Pass};
use crate::model::CodeObject;
use crate::source::{Loader, Source, SourceMap};
use crate::target::Options;

/// What [`analyze`] could make of a source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// The kernels and notes that have no errors. `None` if the target is unknown or a limit was passed.
    pub object: Option<CodeObject<'static>>,
    /// What [`check`](crate::check) says, each with its fix if it has one.
    pub diagnostics: Diagnostics,
    /// Each place that gave a symbol a value, in the order in which they first ran.
    pub symbols: Vec<SymbolDefinition>,
    /// Each place that defined a macro, in the same order.
    pub macros: Vec<MacroDefinition>,
    /// Each `.include` that ran, in the same order.
    pub includes: Vec<Include>,
    /// The kernels of `object`.
    pub kernels: Vec<KernelPlace>,
    defsyms: Vec<(String, i64)>,
    timeline: Timeline,
    functions: Vec<(usize, Vec<u8>)>,
    map: SourceMap,
}

/// A label or an assignment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SymbolDefinition {
    /// The symbol's name, with a macro's arguments filled in.
    pub name: Vec<u8>,
    /// The name as written.
    pub place: Label,
    /// The number that it was last given there. `None` for a label, or a value that had to wait.
    pub value: Option<i64>,
}

/// An `.include`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Include {
    /// The quoted name.
    pub place: Label,
    /// The file that it led to.
    pub file: Source,
}

/// A `.macro`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MacroDefinition {
    /// The macro's name.
    pub name: Vec<u8>,
    /// The name as written.
    pub place: Label,
    /// The names of its parameters.
    pub parameters: Vec<Vec<u8>>,
}

/// Assembles and checks a source, and returns the result together with its errors.
///
/// ```
/// use kdasm::{CheckOptions, NoIncludes, Options, Source};
///
/// let text = r#"
///     .amdgcn_target "amdgcn-amd-amdhsa--gfx900"
///     TILE = 4 * 16
///     .long 1 +
/// add:
///     v_mov_b32 v[TILE], 1
///     .rodata
///     .amdhsa_kernel add
///         .amdhsa_next_free_vgpr 4
///         .amdhsa_next_free_sgpr 8
///     .end_amdhsa_kernel
/// "#;
/// let source = Source::new("add.s", text);
/// let analysis = kdasm::analyze(&source, &Options::default(), &NoIncludes, &CheckOptions::default());
/// let codes: Vec<_> = analysis.diagnostics.iter().map(|diagnostic| diagnostic.code).collect();
/// assert_eq!(codes[..2], ["syntax", "vgpr-overflow"]);
/// assert_eq!(analysis.symbols[0].value, Some(64));
/// assert_eq!(analysis.object.unwrap().kernels()[0].name(), b"add");
/// ```
pub fn analyze(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
    check: &CheckOptions,
) -> Analysis {
    let (pass, definitions) = Pass::observe(source, options, loader, check, Definitions::default);
    let Definitions {
        symbols,
        macros,
        includes,
        timeline,
        functions,
        ..
    } = definitions;
    let map = &pass.map;
    let symbols = symbols
        .into_iter()
        .map(|((name, written), value)| SymbolDefinition {
            name,
            place: Label::new(map, written, String::new()),
            value,
        });
    let macros = macros
        .into_iter()
        .map(|((name, written), parameters)| MacroDefinition {
            name,
            place: Label::new(map, written, String::new()),
            parameters,
        });
    let includes = includes.into_iter().map(|((_, written), file)| Include {
        place: Label::new(map, written, String::new()),
        file,
    });
    let kernels = pass
        .object
        .as_ref()
        .map(|object| KernelPlace::all(object, map));
    Analysis {
        includes: includes.collect(),
        kernels: kernels.unwrap_or_default(),
        defsyms: options.defsyms.clone(),
        symbols: symbols.collect(),
        macros: macros.collect(),
        diagnostics: pass.findings.resolve(map),
        object: pass.object,
        timeline,
        functions,
        map: pass.map,
    }
}
