//! Sets header and descriptor fields in a code object, and changes no other byte.
//!
//! ```
//! use kdasm::{CodeObject, NoIncludes, Options, Source, patch};
//!
//! let text = r#"
//!     .amdgcn_target "amdgcn-amd-amdhsa--gfx906"
//!     .amdhsa_kernel add
//!         .amdhsa_next_free_vgpr 8
//!         .amdhsa_next_free_sgpr 8
//!         .amdhsa_group_segment_fixed_size 512
//!     .end_amdhsa_kernel"#;
//! let mut elf = kdasm::assemble(&Source::new("add.s", text), &Options::default(), &NoIncludes)?.to_elf();
//!
//! let doubled = "group_segment_fixed_size = 2 * group_segment_fixed_size".parse()?;
//! let plan = patch::plan(&CodeObject::parse(&elf)?, &[doubled])?;
//! assert_eq!((plan.changes()[0].old, plan.changes()[0].new), (512, 1024));
//!
//! plan.apply(&mut elf)?;
//! assert_eq!(CodeObject::parse(&elf)?.kernels()[0].launch().get("group_segment_fixed_size"), Some(1024));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::str::FromStr;

use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostics, Error, ErrorKind, Findings, Severity, codes};
use crate::lint;
use crate::model::{CodeObject, Kernel, Launch};
use crate::source::{Extent, SourceMap};
use crate::spec::{Kind, Shape};
use crate::syntax::expression::{self, Term};
use crate::syntax::operands::Operands;
use crate::text::shown;

/// `NAME=EXPRESSION`, in the assembler's syntax. A name in the expression is a field of the kernel.
#[derive(Clone, Debug)]
pub struct Assignment {
    field: String,
    expression: String,
    terms: Vec<Term>,
}

impl FromStr for Assignment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (field, expression) = text
            .split_once('=')
            .ok_or_else(|| ErrorKind::Invalid.about("expected NAME=EXPRESSION"))?;
        let (field, expression) = (field.trim().to_owned(), expression.trim().to_owned());
        let mut operands = Operands::default();
        operands
            .parse(
                Shape::Expression,
                expression.as_bytes(),
                Extent::new(0, expression.len()),
            )
            .map_err(|fault| ErrorKind::Invalid.about(fault.message))?;
        let terms: Vec<Term> = operands
            .list
            .iter()
            .flat_map(|operand| operands.terms(*operand))
            .copied()
            .collect();
        if terms.iter().any(|term| matches!(term, Term::Call(..))) {
            return Err(ErrorKind::Invalid
                .about("only numbers, fields and operators can be used here, not functions"));
        }
        Ok(Self {
            field,
            expression,
            terms,
        })
    }
}

impl Assignment {
    fn apply(&self, launch: &mut Launch) -> Result<(), Error> {
        let name = |at: Extent| String::from_utf8_lossy(&self.expression.as_bytes()[at]);
        for term in &self.terms {
            if let Term::Symbol(at) = term {
                launch.find(&name(*at))?;
            }
        }
        let value = expression::fold(&self.terms, &mut Vec::new(), |at| {
            Some(launch.get(&name(at))? as i64)
        });
        let value = value.ok_or_else(|| {
            ErrorKind::Invalid.about(format!("`{}` divides by zero", shown(&self.expression)))
        })?;
        launch.set(&self.field, value)
    }
}

/// One field whose value a patch changes, by name or as a consequence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The kernel's name.
    pub kernel: Vec<u8>,
    /// The field's name, without `.amdhsa_`.
    pub field: &'static str,
    /// The value before.
    pub old: i128,
    /// The value that reading the patched object gives. Register counts are rounded up to granules.
    pub new: i128,
}

/// What a patch would do to one code object.
#[derive(Clone, Debug)]
pub struct Plan {
    changes: Vec<Change>,
    blocks: Vec<(usize, Launch)>,
    diagnostics: Diagnostics,
}

/// Plans the assignments for every kernel of `object`; choose some with [`CodeObject::retain_kernels`].
///
/// Each assignment sees the results of those before it. A value that does not fit is refused.
pub fn plan(object: &CodeObject, assignments: &[Assignment]) -> Result<Plan, Error> {
    let (mut patched, mut changes, mut blocks) = (object.clone(), Vec::new(), Vec::new());
    for kernel in &mut patched.kernels {
        let unparsed =
            || ErrorKind::Unsupported.about("only a code object that was parsed can be patched");
        let offset = kernel.file_offset().ok_or_else(unparsed)?;
        let mut launch = kernel.launch().clone();
        let applied = assignments
            .iter()
            .try_for_each(|assignment| assignment.apply(&mut launch));
        applied.map_err(|error| error.within(format_args!("kernel `{}`", shown(kernel.name()))))?;
        if launch.encode() != kernel.launch().encode() {
            // Only the bytes are kept, so what is reported is read back from them.
            let launch = Launch::decode(launch.encode(), object.target())?;
            changes.extend(differences(kernel, &launch));
            blocks.push((offset, launch.clone()));
            kernel.launch = launch;
        }
    }
    Ok(Plan {
        changes,
        blocks,
        diagnostics: warnings(object, &patched),
    })
}

impl Plan {
    /// The changes, kernel by kernel. Empty if every field has its new value already.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Warnings about the patched kernels, such as metadata that no longer agrees with them.
    pub fn diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }

    /// Each header or descriptor that changes, with its offset in the code object, in ascending order.
    pub fn writes(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.blocks
            .iter()
            .map(|(offset, launch)| (*offset, launch.encode()))
    }

    /// Writes the changes into the bytes that the code object was parsed from.
    pub fn apply(&self, code_object: &mut [u8]) -> Result<(), Error> {
        if self
            .writes()
            .any(|(offset, block)| offset + block.len() > code_object.len())
        {
            return Err(ErrorKind::Stale.at(
                code_object.len(),
                "these are not the bytes that the patch was planned for",
            ));
        }
        self.writes().for_each(|(offset, block)| {
            code_object[offset..][..block.len()].copy_from_slice(block)
        });
        Ok(())
    }
}

fn differences(kernel: &Kernel, patched: &Launch) -> impl Iterator<Item = Change> {
    let fields = patched
        .rows()
        .iter()
        .filter(|field| patched.has(field) && field.kind != Kind::Overlay);
    fields.filter_map(|field| {
        let [old, new] = [kernel.launch(), patched].map(|launch| field.number(launch.value(field)));
        (old != new).then(|| Change {
            kernel: kernel.name().to_vec(),
            field: field.name,
            old,
            new,
        })
    })
}

/// What `check` would say of the patched object and not of the original. The patch was asked for,
/// so none of it is an error.
fn warnings(original: &CodeObject, patched: &CodeObject) -> Diagnostics {
    let (mut known, mut findings) = (FxHashSet::default(), Findings::default());
    lint::examine(original, |found| _ = known.insert(found.message));
    lint::examine(patched, |found| {
        if !known.contains(&found.message) {
            findings.push(found.severity(Severity::Warning));
        }
    });
    // `check` takes spare registers for a compiler's choice, so it does not report them.
    let metadata = patched.metadata();
    for (before, after) in original.kernels().iter().zip(patched.kernels()) {
        let allocations =
            |launch: &Launch| [Some(launch.allocated_vgprs()), launch.allocated_sgprs()];
        let counts = allocations(before.launch())
            .into_iter()
            .zip(allocations(after.launch()));
        for ((old, new), (file, key)) in
            counts.zip([("VGPRs", ".vgpr_count"), ("SGPRs", ".sgpr_count")])
        {
            let said = metadata
                .kernel(after)
                .and_then(|metadata| metadata.number(key));
            if let (Some(old), Some(new), Some(said)) = (old, new, said)
                && said <= old
                && old < new
            {
                let name = shown(after.name());
                let message = format!(
                    "kernel `{name}` now allocates {new} {file}, but its metadata still says {said}"
                );
                findings.push(codes::METADATA_DISAGREES.about(message));
            }
        }
    }
    findings.resolve(&SourceMap::default())
}
