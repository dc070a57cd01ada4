//! `header.toml` and `descriptor.toml`: rows that must account for every bit exactly once.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;

use super::{Refusal, emit_rows, processors, releases, variant};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    size: u32,
    fields: Vec<Row>,
}

/// The other specs that a row can refer to.
pub struct Context<'a> {
    pub releases: &'a releases::Spec,
    pub processors: &'a processors::Spec,
    pub descriptor: &'a Spec,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
struct Row {
    at: u32,
    r#type: Option<String>,
    bits: Option<String>,
    width: u32,
    name: Option<String>,
    old_name: Option<String>,
    kind: Kind,
    default: Option<Preset>,
    then: BTreeMap<String, Preset>,
    on: String,
    since: Option<String>,
    until: Option<String>,
    last_version: Option<u32>,
    late: bool,
    checked: bool,
    required: bool,
    unit: Option<u32>,
    user_sgprs: u32,
    system_sgprs: u32,
    counterpart: Vec<String>,
    port: Option<String>,
    usual: Option<Preset>,
    doc: String,
}

#[derive(Deserialize, Default, Clone, Copy, PartialEq, Debug)]
#[serde(rename_all = "snake_case")]
enum Kind {
    #[default]
    Directive,
    Unnamed,
    Reserved,
    Overlay,
    Derived,
    Input,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Preset {
    Number(i64),
    FromTarget(String),
}

/// A row with its bits and processors worked out.
struct Placed<'a> {
    row: &'a Row,
    bits: Range<u32>,
    processors: u128,
}

impl Row {
    fn label(&self) -> String {
        self.name
            .clone()
            .unwrap_or_else(|| format!("reserved at {}", self.at))
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.name.iter().chain(&self.old_name)
    }

    fn owns_bits(&self) -> bool {
        !matches!(self.kind, Kind::Overlay | Kind::Input)
    }

    fn is_signed(&self) -> bool {
        self.r#type
            .as_deref()
            .is_some_and(|name| name.starts_with('i'))
    }

    fn bit_range(&self) -> Result<Range<u32>, Refusal> {
        let number = |text: &str| {
            text.parse::<u32>()
                .map_err(|_| format!("`{text}` is no number of bits"))
        };
        let (low, width) = match (self.r#type.as_deref(), self.bits.as_deref()) {
            (None, None) if self.kind == Kind::Input => (0, self.width),
            (Some(name), None) => match name.strip_suffix(" bytes") {
                Some(bytes) => (0, 8 * number(bytes)?),
                None => (0, number(name.trim_start_matches(['u', 'i']))?),
            },
            (None, Some(bits)) => {
                let (high, low) = bits.split_once(':').unwrap_or((bits, bits));
                let (high, low) = (number(high)?, number(low)?);
                if high < low || high > 31 {
                    return Err(format!("`{bits}` is no range of a 32-bit word"));
                }
                (low, high - low + 1)
            }
            _ => return Err("give either `type` or `bits`".to_owned()),
        };
        Ok(8 * self.at + low..8 * self.at + low + width)
    }

    fn preset(&self, preset: &Preset, width: u32) -> Result<String, Refusal> {
        match preset {
            Preset::FromTarget(name) => Ok(format!("Preset::{}", variant(name))),
            Preset::Number(number) => {
                let lowest: i128 = if self.is_signed() {
                    -(1 << (width - 1))
                } else {
                    0
                };
                if !(lowest..lowest + (1 << width.min(64))).contains(&i128::from(*number)) {
                    return Err(format!("the default {number} does not fit in {width} bits"));
                }
                Ok(format!("Preset::Number({number})"))
            }
        }
    }
}

impl Spec {
    pub fn emit(&self, context: &Context<'_>) -> Result<String, Refusal> {
        let place = |row| -> Result<Placed<'_>, Refusal> {
            Ok(Placed {
                row,
                bits: Row::bit_range(row)?,
                processors: context.processors.matching(&row.on)?,
            })
        };
        let placed: Vec<Placed<'_>> = (self.fields.iter())
            .map(|row| place(row).map_err(|reason| format!("`{}`: {reason}", row.label())))
            .collect::<Result<_, _>>()?;
        require_no_clashes(&placed)?;
        require_full_cover(&placed, self.size)?;

        let rows = emit_rows(
            &placed,
            |field| field.row.label(),
            |index, field| emit_row(index, field, context),
        )?;
        let mut constants: BTreeMap<String, usize> = BTreeMap::new();
        for (index, row) in self.fields.iter().enumerate() {
            if let Some(name) = &row.name {
                constants.entry(name.to_uppercase()).or_insert(index);
            }
        }
        let constants: Vec<String> = (constants.iter())
            .map(|(name, index)| {
                format!(
                    "#[allow(dead_code)]\npub(crate) const {name}: &Field = &FIELDS[{index}];\n"
                )
            })
            .collect();
        Ok(format!(
            "pub(crate) const SIZE: usize = {};\npub(crate) const COUNT: usize = {};\n\
             pub(crate) static FIELDS: [Field; COUNT] = [\n{rows}];\n{}",
            self.size,
            placed.len(),
            constants.concat(),
        ))
    }
}

fn require_no_clashes(placed: &[Placed<'_>]) -> Result<(), Refusal> {
    for (index, later) in placed.iter().enumerate() {
        for earlier in placed[..index]
            .iter()
            .filter(|earlier| earlier.processors & later.processors != 0)
        {
            let (first, second) = (earlier.row.label(), later.row.label());
            if let Some(name) = later
                .row
                .names()
                .find(|name| earlier.row.names().any(|other| other == *name))
            {
                return Err(format!(
                    "`{second}`: the name `{name}` already belongs to `{first}`"
                ));
            }
            let overlaps =
                earlier.bits.start < later.bits.end && later.bits.start < earlier.bits.end;
            if overlaps && earlier.row.owns_bits() && later.row.owns_bits() {
                return Err(format!("`{second}`: overlaps `{first}`"));
            }
        }
    }
    Ok(())
}

fn require_full_cover(placed: &[Placed<'_>], size: u32) -> Result<(), Refusal> {
    let mut owners: Vec<&Placed<'_>> = placed
        .iter()
        .filter(|field| field.row.owns_bits())
        .collect();
    owners.sort_by_key(|field| field.bits.start);
    let (mut covered, mut last) = (0, String::new());
    for field in owners {
        last = field.row.label();
        if field.bits.start > covered {
            return Err(format!(
                "`{last}`: no row owns the {} bits before it",
                field.bits.start - covered
            ));
        }
        covered = covered.max(field.bits.end);
    }
    if covered != 8 * size {
        return Err(format!(
            "`{last}`: the rows end at bit {covered}, but {size} bytes are {} bits",
            8 * size
        ));
    }
    Ok(())
}

fn emit_row(index: usize, field: &Placed<'_>, context: &Context<'_>) -> Result<String, Refusal> {
    let Placed {
        row,
        bits,
        processors,
    } = field;
    let width = bits.end - bits.start;
    if row.kind != Kind::Reserved && (row.name.is_none() || row.doc.is_empty()) {
        return Err("needs a name and a doc".to_owned());
    }
    let mut defaults = vec![(
        0,
        row.preset(row.default.as_ref().unwrap_or(&Preset::Number(0)), width)?,
    )];
    for (release, preset) in &row.then {
        defaults.push((context.releases.index(release)?, row.preset(preset, width)?));
    }
    defaults.sort();
    let defaults: Vec<String> = defaults
        .iter()
        .map(|(since, preset)| format!("(Release({since}), {preset})"))
        .collect();
    let counterparts = row.counterpart.iter().map(|name| {
        let index = context
            .descriptor
            .fields
            .iter()
            .position(|other| other.name.as_ref() == Some(name));
        let index =
            index.ok_or_else(|| format!("its counterpart `{name}` is no descriptor row"))?;
        Ok(format!("&super::descriptor::FIELDS[{index}]"))
    });
    let usual = row
        .usual
        .as_ref()
        .map(|preset| row.preset(preset, width))
        .transpose()?;
    let Row {
        old_name,
        kind,
        on,
        last_version,
        late,
        checked,
        required,
        unit,
        user_sgprs,
        system_sgprs,
        doc,
        ..
    } = row;
    Ok(format!(
        "Field {{ index: {index}, name: {:?}, old_name: {old_name:?}, kind: Kind::{kind:?}, first_bit: {}, \
         width: {width}, signed: {}, defaults: &[{}], condition: {on:?}, processors: {processors:#x}, releases: {}, \
         last_version: {last_version:?}, late: {late}, checked: {checked}, required: {required}, unit: {unit:?}, \
         user_sgprs: {user_sgprs}, system_sgprs: {system_sgprs}, counterparts: &[{}], port: Port::{}, usual: {}, \
         doc: {doc:?} }}",
        row.name.as_deref().unwrap_or("reserved"),
        bits.start,
        row.is_signed(),
        defaults.join(", "),
        context
            .releases
            .range(row.since.as_deref(), row.until.as_deref())?,
        counterparts
            .collect::<Result<Vec<String>, Refusal>>()?
            .join(", "),
        variant(row.port.as_deref().unwrap_or("warn")),
        usual.map_or_else(|| "None".to_owned(), |preset| format!("Some({preset})")),
    ))
}
