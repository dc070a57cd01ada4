//! Chooses kernels by their figures and fields.

use std::fmt;
use std::str::FromStr;

use super::Profile;
use super::figure::{self, Figure};
use super::formula::Formula;
use crate::diagnostic::{Error, ErrorKind};
use crate::spec::{Field, descriptor, header};
use crate::text::{closest, listed, shown};

/// An expression of the assembler over a kernel's figures and fields. Make one with [`str::parse`].
///
/// ```
/// use kdasm::query::{Condition, Profile, Undecided};
/// use kdasm::{NoIncludes, Options, Source};
///
/// let source = Source::new("k.s", r#"
///     .amdgcn_target "amdgcn-amd-amdhsa--gfx906"
///     .amdhsa_kernel k
///         .amdhsa_next_free_vgpr 128
///         .amdhsa_next_free_sgpr 8
///     .end_amdhsa_kernel"#);
/// let assembly = kdasm::assemble(&source, &Options::default(), &NoIncludes)?;
/// let kernel = &Profile::all(assembly.object())[0];
///
/// let is_hungry: Condition = "occupancy < 4 && ieee_mode".parse()?;
/// assert_eq!(is_hungry.holds_for(kernel), Ok(true));
///
/// let is_long: Condition = "code_size > 4096".parse()?;
/// assert_eq!(is_long.holds_for(kernel), Err(Undecided::NoValue("code_size".into())));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Condition(Formula<Quantity>);

/// Why a condition is neither true nor false of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Undecided {
    /// It depends on this name, such as a field that the kernel's processor lacks.
    NoValue(String),
    /// It divides by zero.
    DivisionByZero,
}

/// What a name in a condition stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Quantity {
    Figure(&'static Figure),
    Field {
        in_header: Option<&'static Field>,
        in_descriptor: Option<&'static Field>,
    },
}

impl Condition {
    /// Whether the expression is other than 0 for this kernel.
    pub fn holds_for(&self, kernel: &Profile) -> Result<bool, Undecided> {
        let processor = kernel.target().processor;
        self.0.holds(processor, |quantity| quantity.of(kernel))
    }
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Formula::parse(text, Quantity::named).map(Self)
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.text.fmt(f)
    }
}

impl fmt::Display for Undecided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoValue(name) => write!(f, "`{name}` has no value"),
            Self::DivisionByZero => f.write_str("it divides by zero"),
        }
    }
}

impl Quantity {
    pub fn named(name: &str) -> Result<Self, Error> {
        if let Some(figure) = figure::ALL.iter().find(|figure| figure.name == name) {
            return Ok(Self::Figure(figure));
        }
        let bare = name.strip_prefix(descriptor::PREFIX).unwrap_or(name);
        let in_header = header::find(bare.as_bytes());
        let in_descriptor = descriptor::find(bare.as_bytes());
        if in_header.is_none() && in_descriptor.is_none() {
            return Err(unknown_name(bare));
        }
        Ok(Self::Field {
            in_header,
            in_descriptor,
        })
    }

    pub fn of(&self, kernel: &Profile) -> Option<i64> {
        let (in_header, in_descriptor) = match *self {
            Self::Figure(figure) => {
                return (figure.read)(kernel).map(|value| value.try_into().unwrap_or(i64::MAX));
            }
            Self::Field {
                in_header,
                in_descriptor,
            } => (in_header, in_descriptor),
        };
        let launch = kernel.launch.as_ref()?;
        let field = match in_header {
            Some(field) if launch.is_header() => field,
            _ => descriptor::on(in_descriptor?, kernel.target().processor)?,
        };
        if launch.is_header() && in_header.is_none() {
            return launch.counterpart_value(field).map(|value| value as i64);
        }
        let is_known = launch.has(field) && !launch.is_unknown(field);
        is_known.then(|| field.number(launch.value(field)) as i64)
    }
}

fn unknown_name(name: &str) -> Error {
    let figures = || figure::ALL.iter().map(|figure| figure.name);
    let fields = header::FIELDS.iter().chain(&descriptor::FIELDS);
    let names = figures().chain(fields.flat_map(Field::names));
    let hint = match closest(name.as_bytes(), names) {
        Some(likely) => format!("did you mean `{likely}`?"),
        None => format!("the figures are {}", listed(figures())),
    };
    let name = shown(name);
    ErrorKind::NotFound.about(format!("no figure or field is called `{name}`; {hint}"))
}
