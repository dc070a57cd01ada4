//! The assembler: runs the statements of a source, and gathers sections, symbols, kernels and notes.
//!
//! It is one [`Evaluator`], whose methods are spread over the files by the directives they serve.

mod attributes;
mod block;
mod conditionals;
mod data;
mod descriptor;
mod dispatch;
mod expressions;
mod finish;
mod frames;
mod functions;
mod header;
mod image;
mod instruction;
mod macros;
mod notes;
mod object;
mod pending;
mod section_directives;
mod sections;
mod symbols;
mod target;
pub(crate) mod trace;
mod value;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::binary::Image;
use crate::diagnostic::{Diagnostics, Findings, codes};
use crate::expand::Conditions;
use crate::model::CodeObject;
use crate::model::origin::{MetadataOrigin, Setting};
use crate::source::{Loader, Source, SourceMap, Span};
use crate::syntax::operands::Operands;
use crate::target::{Claims, Options, Setup};
use trace::Trace;

/// Assembles the directives of a source, to the same bytes as llvm-mc.
///
/// ```
/// use kdasm::{NoIncludes, Options, Source};
///
/// let text = r#"
///     .hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
///     .amdgpu_hsa_kernel add
/// add:
///     .amd_kernel_code_t
///         kernarg_segment_byte_size = 3 * 8
///     .end_amd_kernel_code_t
/// "#;
/// let assembly = kdasm::assemble(&Source::new("add.s", text), &Options::default(), &NoIncludes)?;
/// let kernel = &assembly.object().kernels()[0];
/// assert_eq!(kernel.launch().get("kernarg_segment_byte_size"), Some(24));
/// # Ok::<(), kdasm::Diagnostics>(())
/// ```
pub fn assemble(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
) -> Result<Assembly, Diagnostics> {
    let Evaluation {
        map,
        findings,
        product,
    } = evaluate(source, options, loader, Purpose::Assemble);
    let diagnostics = findings.resolve(&map);
    match product {
        Some(product) => Ok(Assembly {
            product,
            diagnostics,
        }),
        None => Err(diagnostics),
    }
}

/// A source that assembled.
pub struct Assembly {
    product: Product,
    diagnostics: Diagnostics,
}

impl Assembly {
    /// The warnings and notes.
    pub fn diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }

    /// The kernels and notes.
    pub fn object(&self) -> &CodeObject<'static> {
        &self.product.object
    }

    /// Whether the source has instructions, which [`to_elf`](Self::to_elf) leaves out.
    pub fn has_instructions(&self) -> bool {
        self.product.has_instructions
    }

    /// A relocatable object. It is complete only if the source has no instructions.
    pub fn to_elf(&self) -> Vec<u8> {
        self.product.image.to_bytes()
    }
}

impl std::fmt::Debug for Assembly {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Assembly")
            .field("object", self.object())
            .finish_non_exhaustive()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Assemble,
    /// Also keeps a [`Trace`].
    Check,
    /// Keeps a trace with the instructions in it, and takes both dialects at once, because a
    /// shared include may be ported already.
    Migrate,
    /// Keeps the same trace of a port, with no such leniency.
    Verify,
}

pub(crate) struct Evaluation {
    pub map: SourceMap,
    pub findings: Findings,
    /// `None` if there is an error.
    pub product: Option<Product>,
}

pub(crate) struct Product {
    pub object: CodeObject<'static>,
    pub trace: Trace,
    image: Image,
    has_instructions: bool,
}

pub(crate) fn evaluate(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
    purpose: Purpose,
) -> Evaluation {
    let claims = options
        .claims()
        .map_err(|error| codes::BAD_OPTION.about(error.to_string()));
    match claims.and_then(|claims| crate::syntax::require_text(source, 0).map(|()| claims)) {
        Ok(claims) => evaluate_claiming(source, options, loader, purpose, claims),
        Err(finding) => Evaluation {
            map: SourceMap::of(source),
            findings: finding.into(),
            product: None,
        },
    }
}

/// Starts over whenever the file says something that changes the meaning of what came before.
/// Each claim is made once, so that happens a few times at most, and mostly in the first lines.
pub(crate) fn evaluate_claiming(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
    purpose: Purpose,
    mut claims: Claims,
) -> Evaluation {
    let mut scans_registers = purpose != Purpose::Assemble;
    loop {
        let mut evaluator =
            Evaluator::new(source, options, loader, purpose, claims, scans_registers);
        evaluator.run(source.text(), source.text_start());
        if evaluator.stop != Some(Stop::Restart) {
            return evaluator.finish();
        }
        (claims, scans_registers) = (evaluator.claims, evaluator.scans_registers);
    }
}

struct Evaluator<'a> {
    options: &'a Options,
    loader: &'a dyn Loader,
    purpose: Purpose,
    claims: Claims,
    setup: Setup,
    /// Reading operands is most of the work in real kernels, so it waits until a count is wanted.
    scans_registers: bool,

    map: SourceMap,
    frames: Vec<frames::Frame>,
    conditions: Conditions,
    macros: FxHashMap<Box<[u8]>, Rc<macros::Macro>>,
    includes: FxHashMap<(usize, Vec<u8>), Source>,
    macro_calls: usize,
    is_alternate: bool,
    stop: Option<Stop>,
    usage: frames::Usage,

    operands: Operands,
    stack: Vec<i64>,
    symbols: symbols::Symbols,
    sections: sections::Sections,
    counters: instruction::Counters,
    blocks: Vec<block::Block>,
    default_header: Option<crate::model::Launch>,
    entries: Vec<Setting>,
    metadata_origins: Vec<MetadataOrigin>,
    pending: Vec<pending::Pending>,
    pal: Option<notes::Pal>,
    has_instructions: bool,

    findings: Findings,
    /// The findings as they were at an `.end` after which the run went on to look for a target.
    findings_at_end: Option<Findings>,
    /// The first directive that belongs to one dialect, and the first that names the processor.
    first_dialect_use: Option<Span>,
    first_target_use: Option<Span>,
    /// After these mistakes, more of their kind and unknown names are only consequences.
    has_wrong_dialect: bool,
    has_missing_text: bool,
    trace: Trace,
    regions: Vec<trace::Region>,
}

/// Why the statements that follow are not run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    /// `.exitm`, which the innermost body clears.
    ExitBody,
    End,
    Restart,
    /// A limit was passed.
    Abort,
}

impl<'a> Evaluator<'a> {
    fn new(
        source: &Source,
        options: &'a Options,
        loader: &'a dyn Loader,
        purpose: Purpose,
        claims: Claims,
        scans_registers: bool,
    ) -> Self {
        let mut setup = claims.setup();
        // A release that cannot write this version gets one error for that, not one for each line.
        setup.is_strict &= purpose != Purpose::Migrate && target::writes_version(&setup);
        let mut evaluator = Self {
            options,
            loader,
            purpose,
            claims,
            setup,
            scans_registers,
            map: SourceMap::of(source),
            frames: vec![frames::Frame::main()],
            conditions: Conditions::default(),
            macros: FxHashMap::default(),
            includes: FxHashMap::default(),
            macro_calls: 0,
            is_alternate: false,
            stop: None,
            usage: frames::Usage::default(),
            operands: Operands::default(),
            stack: Vec::new(),
            symbols: symbols::Symbols::default(),
            sections: sections::Sections::new(),
            counters: instruction::Counters::default(),
            blocks: Vec::new(),
            default_header: None,
            entries: Vec::new(),
            metadata_origins: Vec::new(),
            pending: Vec::new(),
            pal: None,
            has_instructions: false,
            findings: Findings::default(),
            findings_at_end: None,
            first_dialect_use: None,
            first_target_use: None,
            has_wrong_dialect: false,
            has_missing_text: false,
            trace: Trace::default(),
            regions: Vec::new(),
        };
        evaluator.predefine_symbols();
        evaluator
    }

    fn is_tracing(&self) -> bool {
        self.purpose != Purpose::Assemble
    }
}
