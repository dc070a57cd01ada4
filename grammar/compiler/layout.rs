//! `header.toml` and `descriptor.toml`: rows that must account for every bit exactly once.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;

use super::words::{Input, Kind, Port, Preset, StatedAs};
use super::{Refusal, emit_rows, metadata, optional_word, processors, releases};

const C_TYPES: &[&str] = &["u8", "u16", "u32", "u64", "i32", "i64"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    size: u32,
    #[serde(deserialize_with = "super::named_rows")]
    fields: Vec<Row>,
}

/// The other specs that a row can refer to.
pub struct Context<'a> {
    pub releases: &'a releases::Spec,
    pub processors: &'a processors::Spec,
    pub metadata: &'a metadata::Spec,
    pub header: &'a Spec,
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
    kind: Option<Kind>,
    default: Option<toml::Value>,
    then: BTreeMap<String, toml::Value>,
    on: String,
    since: Option<String>,
    until: Option<String>,
    last_version: Option<u32>,
    late: bool,
    #[serde(default)]
    hint: bool,
    checked: bool,
    required: bool,
    unit: Option<u32>,
    user_sgprs: u32,
    system_sgprs: u32,
    counterpart: Vec<String>,
    key: Option<String>,
    stated_as: Option<StatedAs>,
    gives: Option<Input>,
    granules: Option<String>,
    port: Option<Port>,
    usual: Option<toml::Value>,
    doc: String,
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

    fn kind(&self) -> Kind {
        self.kind.unwrap_or(Kind::Directive)
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.name.iter().chain(&self.old_name)
    }

    fn owns_bits(&self) -> bool {
        !matches!(self.kind(), Kind::Overlay | Kind::Input)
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
            (None, None) if self.kind() == Kind::Input => (0, self.width),
            (Some(name), None) => match name.strip_suffix(" bytes") {
                Some(bytes) => (0, 8 * number(bytes)?),
                None if C_TYPES.contains(&name) => (0, number(&name[1..])?),
                None => return Err(format!("no type is called `{name}`")),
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

    fn check_columns(&self) -> Result<(), Refusal> {
        if self.kind() != Kind::Reserved && (self.name.is_none() || self.doc.is_empty()) {
            return Err("needs a name and a doc".to_owned());
        }
        let is_input = self.kind() == Kind::Input;
        if self.gives.is_some() != is_input || self.granules.is_some() != is_input {
            return Err(
                "an input needs `gives` and `granules`, and no other row has them".to_owned(),
            );
        }
        Ok(())
    }

    /// A number, or the word for something that the target decides.
    fn preset(&self, value: &toml::Value, width: u32) -> Result<Preset, Refusal> {
        let Some(number) = value.as_integer() else {
            return Preset::deserialize(value.clone()).map_err(|error| error.message().to_owned());
        };
        let lowest: i128 = if self.is_signed() {
            -(1 << (width - 1))
        } else {
            0
        };
        if !(lowest..lowest + (1 << width.min(64))).contains(&i128::from(number)) {
            return Err(format!("the default {number} does not fit in {width} bits"));
        }
        Ok(Preset::Number(number))
    }

    fn emit_defaults(&self, width: u32, releases: &releases::Spec) -> Result<String, Refusal> {
        let mut by_release = BTreeMap::from([(0, Preset::Number(0))]);
        if let Some(value) = &self.default {
            by_release.insert(0, self.preset(value, width)?);
        }
        for (release, value) in &self.then {
            by_release.insert(releases.index(release)?, self.preset(value, width)?);
        }
        let emit = |(since, preset)| format!("(Release({since}), Preset::{preset:?}), ");
        Ok(by_release.into_iter().map(emit).collect())
    }

    fn emit_counterparts(&self, descriptor: &Spec) -> Result<String, Refusal> {
        let mut rust = String::new();
        for name in &self.counterpart {
            let Some(index) = descriptor.index_of(name) else {
                return Err(format!("its counterpart `{name}` is no descriptor row"));
            };
            rust += &format!("&super::descriptor::FIELDS[{index}], ");
        }
        Ok(rust)
    }
}

impl Spec {
    fn index_of(&self, name: &str) -> Option<usize> {
        self.fields
            .iter()
            .position(|row| row.name.as_deref() == Some(name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.index_of(name).is_some()
    }

    pub fn takes_sgprs(&self, name: &str) -> bool {
        let row = self.index_of(name).map(|index| &self.fields[index]);
        row.is_some_and(|row| row.user_sgprs + row.system_sgprs > 0)
    }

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
            |index, field| self.emit_row(index, field, context),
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

    fn emit_row(
        &self,
        index: usize,
        field: &Placed<'_>,
        context: &Context<'_>,
    ) -> Result<String, Refusal> {
        let Placed {
            row,
            bits,
            processors,
        } = field;
        let width = bits.end - bits.start;
        row.check_columns()?;
        let usual = match &row.usual {
            Some(usual) => format!("Some(Preset::{:?})", row.preset(usual, width)?),
            None => "None".to_owned(),
        };
        let keyed = self.keyed_row(row, context);
        let key = match &keyed.key {
            Some(name) => format!("Some({})", context.metadata.kernel_key(name)?),
            None => "None".to_owned(),
        };
        let Row {
            old_name,
            on,
            last_version,
            late,
            hint,
            checked,
            required,
            unit,
            user_sgprs,
            system_sgprs,
            doc,
            ..
        } = row;
        Ok(format!(
            "Field {{ index: {index}, name: {:?}, old_name: {old_name:?}, kind: Kind::{:?}, \
             first_bit: {}, width: {width}, signed: {}, defaults: &[{}], condition: {on:?}, \
             processors: ProcessorSet({processors:#x}), releases: {}, last_version: {last_version:?}, \
             late: {late}, hint: {hint}, checked: {checked}, required: {required}, unit: {unit:?}, \
             user_sgprs: {user_sgprs}, system_sgprs: {system_sgprs}, counterparts: &[{}], \
             key: {key}, stated_as: StatedAs::{:?}, gives: {}, granules: {:?}, port: Port::{:?}, \
             usual: {usual}, doc: {doc:?} }}",
            row.name.as_deref().unwrap_or("reserved"),
            row.kind(),
            bits.start,
            row.is_signed(),
            row.emit_defaults(width, context.releases)?,
            context
                .releases
                .range(row.since.as_deref(), row.until.as_deref())?,
            row.emit_counterparts(context.descriptor)?,
            keyed.stated_as.unwrap_or(StatedAs::Itself),
            optional_word("Input", row.gives),
            self.granules_of(row)?,
            row.port.unwrap_or(Port::Warn),
        ))
    }

    /// A descriptor's row has the key of the header field whose counterpart it is.
    fn keyed_row<'a>(&self, row: &'a Row, context: &Context<'a>) -> &'a Row {
        if row.key.is_some() || std::ptr::eq(self, context.header) {
            return row;
        }
        let origins = context.header.fields.iter();
        origins
            .filter(|origin| origin.counterpart.contains(&row.label()))
            .find(|origin| origin.key.is_some())
            .unwrap_or(row)
    }

    fn granules_of(&self, row: &Row) -> Result<Option<usize>, Refusal> {
        let Some(name) = &row.granules else {
            return Ok(None);
        };
        match self.index_of(name) {
            Some(index) if self.fields[index].kind() == Kind::Derived => Ok(Some(index)),
            _ => Err(format!("its granules `{name}` are no derived row")),
        }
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
