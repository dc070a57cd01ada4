//! `processors.toml`, and the `on` conditions by which other specs refer to it.

use serde::Deserialize;

use super::{Refusal, emit_rows, optional_variant, releases, require_distinct, variant};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    features: Vec<Feature>,
    processors: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Feature {
    name: String,
    doc: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: String,
    isa: [u32; 3],
    mach: u8,
    sgprs: u32,
    vgprs: u32,
    vgpr_block: u32,
    waves: u32,
    lds_kib: u32,
    #[serde(default)]
    features: Vec<String>,
    v2: Option<String>,
    xnack_stepping: Option<u32>,
    since: Option<String>,
    until: Option<String>,
    #[serde(default)]
    aliases: Vec<String>,
    #[serde(default)]
    members: Vec<String>,
}

impl Spec {
    /// One bit for each processor that meets every word of a condition such as `gfx10+ !cu_only`.
    pub fn matching(&self, condition: &str) -> Result<u128, Refusal> {
        let mut set = 0;
        for (index, row) in self.processors.iter().enumerate() {
            let mut holds = true;
            for word in condition.split_whitespace() {
                holds &= self.meets(row, word)?;
            }
            set |= u128::from(holds) << index;
        }
        Ok(set)
    }

    fn meets(&self, row: &Row, word: &str) -> Result<bool, Refusal> {
        if let Some(negated) = word.strip_prefix('!') {
            return Ok(!self.meets(row, negated)?);
        }
        let Some(generations) = word.strip_prefix("gfx") else {
            self.feature_bit(word)?;
            return Ok(row.features.iter().any(|feature| feature == word));
        };
        let number = |text: &str| {
            text.parse::<u32>()
                .map_err(|_| format!("`{word}` is no range of generations"))
        };
        let (first, last) = match (generations.strip_suffix('+'), generations.split_once('-')) {
            (Some(first), _) => (number(first)?, u32::MAX),
            (None, Some((first, last))) => (number(first)?, number(last)?),
            (None, None) => (number(generations)?, number(generations)?),
        };
        Ok((first..=last).contains(&self.generation(row)))
    }

    fn generation(&self, row: &Row) -> u32 {
        self.processors
            .first()
            .map_or(0, |first| first.isa[0])
            .max(row.isa[0])
    }

    fn feature_bit(&self, name: &str) -> Result<u32, Refusal> {
        let index = self
            .features
            .iter()
            .position(|feature| feature.name == name);
        index
            .map(|index| 1 << index)
            .ok_or_else(|| format!("no feature is called `{name}`"))
    }

    pub fn emit(&self, releases: &releases::Spec) -> Result<String, Refusal> {
        if self.processors.len() > u128::BITS as usize {
            return Err("a set of processors holds at most 128".to_owned());
        }
        require_distinct(
            "name",
            self.processors
                .iter()
                .flat_map(|row| row.aliases.iter().chain([&row.name])),
        )?;
        require_distinct(
            "mach",
            self.processors.iter().map(|row| format!("{:#x}", row.mach)),
        )?;
        let rows = emit_rows(
            &self.processors,
            |row| row.name.clone(),
            |index, row| self.emit_row(index, row, releases),
        )?;
        let variants: Vec<String> = self
            .features
            .iter()
            .map(|feature| variant(&feature.name))
            .collect();
        let docs: Vec<(&str, &str)> = self
            .features
            .iter()
            .map(|row| (&*row.name, &*row.doc))
            .collect();
        Ok(format!(
            "pub(crate) static PROCESSORS: &[Processor] = &[\n{rows}];\n\
             const FEATURES: &[(&str, &str)] = &{docs:?};\n\
             #[derive(Clone, Copy)]\n#[allow(dead_code, reason = \"some only serve `on` conditions\")]\n\
             pub(crate) enum Feature {{ {} }}\n",
            variants.join(", "),
        ))
    }

    fn emit_row(
        &self,
        index: usize,
        row: &Row,
        releases: &releases::Spec,
    ) -> Result<String, Refusal> {
        if let Some(name) = row
            .members
            .iter()
            .find(|name| self.processors.iter().all(|other| other.name != **name))
        {
            return Err(format!("its member `{name}` is no processor"));
        }
        let features = row
            .features
            .iter()
            .map(|name| self.feature_bit(name))
            .sum::<Result<u32, _>>()?;
        let Row {
            name,
            aliases,
            isa,
            mach,
            sgprs,
            vgprs,
            vgpr_block,
            waves,
            xnack_stepping,
            members,
            ..
        } = row;
        Ok(format!(
            "Processor {{ index: {index}, name: {name:?}, aliases: &{aliases:?}, isa: {isa:?}, mach: {mach}, \
             sgprs: {sgprs}, vgprs: {vgprs}, vgpr_block: {vgpr_block}, waves: {waves}, lds_bytes: {}, \
             features: {features}, v2: {}, xnack_stepping: {xnack_stepping:?}, releases: {}, members: &{members:?} }}",
            row.lds_kib * 1024,
            optional_variant("V2Support", row.v2.as_deref()),
            releases.range(row.since.as_deref(), row.until.as_deref())?,
        ))
    }
}
