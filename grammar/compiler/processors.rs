//! `processors.toml`, and the `on` conditions by which other specs refer to it.

use serde::Deserialize;

use super::words::V2Support;
use super::{Refusal, emit_rows, optional_word, releases, require_distinct, variant};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    max_workgroup_size: u64,
    trap_sgprs: u64,
    max_wave_scratch_bytes: u64,
    #[serde(deserialize_with = "super::named_rows")]
    generations: Vec<Generation>,
    #[serde(deserialize_with = "super::named_rows")]
    features: Vec<Feature>,
    #[serde(deserialize_with = "super::named_rows")]
    processors: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Generation {
    number: u32,
    #[serde(default)]
    rdna: bool,
    simds: u64,
    barriers: u64,
    vgpr_granule: u64,
    subarch: Option<String>,
    lds_block: u64,
    sgpr_file: Option<u64>,
    sgpr_block: Option<u64>,
    occupancy_sgpr_block: Option<u64>,
    #[serde(default)]
    sgpr_steps: Vec<u64>,
    sgpr_waves: Option<u64>,
    flat_scratch_sgprs: Option<u64>,
    xnack_sgprs: Option<u64>,
    #[serde(default)]
    sgprs_include_extras: bool,
    #[serde(default)]
    pads_user_sgprs: bool,
    #[serde(default)]
    prints_xnack_mask: bool,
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
    vgpr_granule: Option<u64>,
    simds: Option<u64>,
    waves: u32,
    lds_kib: u32,
    unit_lds_kib: Option<u32>,
    lds_block: Option<u64>,
    subarch: Option<String>,
    #[serde(default)]
    features: Vec<String>,
    v2: Option<V2Support>,
    xnack_stepping: Option<u32>,
    old_stepping: Option<u32>,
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
        // This takes in the processors that are not known yet.
        if condition.is_empty() {
            return Ok(u128::MAX);
        }
        let mut set = 0;
        for (index, row) in self.processors.iter().enumerate() {
            let mut holds = true;
            for word in condition.split_whitespace() {
                holds &= self.meets(row, word)?;
            }
            set |= u128::from(holds) << index;
        }
        if set == 0 {
            return Err(format!("no processor is `{condition}`"));
        }
        Ok(set)
    }

    /// The processors that meet one of the conditions, or all if there is none.
    pub fn matching_any(&self, conditions: &[String]) -> Result<u128, Refusal> {
        if conditions.is_empty() {
            return self.matching("");
        }
        let mut set = 0;
        for condition in conditions {
            set |= self.matching(condition)?;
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
        Ok((first..=last).contains(&self.generation_number(row)))
    }

    /// A processor without a version counts as the first generation.
    fn generation_number(&self, row: &Row) -> u32 {
        match (row.isa[0], self.generations.first()) {
            (0, Some(first)) => first.number,
            (major, _) => major,
        }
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
        if self.processors.len() >= u128::BITS as usize {
            return Err("a set of processors holds at most 127".to_owned());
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
        require_distinct("generation", self.generations.iter().map(|row| row.number))?;
        let generations = emit_rows(
            &self.generations,
            |row| format!("number = {}", row.number),
            |_, row| row.emit(),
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
            "pub(crate) const MAX_WORKGROUP_SIZE: u64 = {};\n\
             pub(crate) const TRAP_SGPRS: u64 = {};\n\
             pub(crate) const MAX_WAVE_SCRATCH_BYTES: u64 = {};\n\
             static GENERATIONS: [Generation; {}] = [\n{generations}];\n\
             pub(crate) static PROCESSORS: &[Processor] = &[\n{rows}];\n\
             const FEATURES: &[(&str, &str)] = &{docs:?};\n\
             #[derive(Clone, Copy)]\n#[allow(dead_code, reason = \"some only serve `on` conditions\")]\n\
             pub(crate) enum Feature {{ {} }}\n",
            self.max_workgroup_size,
            self.trap_sgprs,
            self.max_wave_scratch_bytes,
            self.generations.len(),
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
        require_distinct("feature", &row.features)?;
        let number = self.generation_number(row);
        let Some(generation_index) = self.generations.iter().position(|row| row.number == number)
        else {
            return Err(format!("no generation has the number {number}"));
        };
        let generation = &self.generations[generation_index];
        let vgpr_granule = row.vgpr_granule.unwrap_or(generation.vgpr_granule);
        let simds = row.simds.unwrap_or(generation.simds);
        let lds_block = row.lds_block.unwrap_or(generation.lds_block);
        let unit_lds_bytes = row.unit_lds_kib.unwrap_or(row.lds_kib) * 1024;
        let [major, minor, stepping] = row.isa;
        let subarch = row.subarch.clone();
        let subarch = subarch.unwrap_or(format!("{major}.{minor}{stepping:x}"));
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
            old_stepping,
            members,
            ..
        } = row;
        Ok(format!(
            "Processor {{ index: {index}, name: {name:?}, aliases: &{aliases:?}, isa: {isa:?}, mach: {mach}, \
             sgprs: {sgprs}, vgprs: {vgprs}, vgpr_block: {vgpr_block}, waves: {waves}, lds_bytes: {}, \
             generation: &GENERATIONS[{generation_index}], vgpr_granule: {vgpr_granule}, simds: {simds}, \
             lds_block: {lds_block}, unit_lds_bytes: {unit_lds_bytes}, subarch: {subarch:?}, \
             features: {features}, v2: {}, xnack_stepping: {xnack_stepping:?}, \
             old_stepping: {old_stepping:?}, releases: {}, members: &{members:?} }}",
            row.lds_kib * 1024,
            optional_word("V2Support", row.v2),
            releases.range(row.since.as_deref(), row.until.as_deref())?,
        ))
    }
}

impl Generation {
    fn emit(&self) -> Result<String, Refusal> {
        let Self {
            number,
            rdna,
            simds,
            barriers,
            vgpr_granule: _,
            subarch,
            lds_block: _,
            sgpr_file,
            sgpr_block,
            occupancy_sgpr_block,
            sgpr_steps,
            sgpr_waves,
            flat_scratch_sgprs,
            xnack_sgprs,
            sgprs_include_extras,
            pads_user_sgprs,
            prints_xnack_mask,
        } = self;
        if *rdna == sgpr_block.is_some() {
            return Err("give either `rdna` or `sgpr_block`".to_owned());
        }
        if !sgpr_steps.is_sorted() {
            return Err("`sgpr_steps` must rise".to_owned());
        }
        if sgpr_steps.len() as u64 >= sgpr_waves.unwrap_or(1) {
            return Err("`sgpr_waves` must be more than there are `sgpr_steps`".to_owned());
        }
        let occupancy_sgpr_block = occupancy_sgpr_block.or(*sgpr_block);
        Ok(format!(
            "Generation {{ number: {number}, is_rdna: {rdna}, simds: {simds}, barriers: {barriers}, \
             subarch: {subarch:?}, sgpr_file: {sgpr_file:?}, occupancy_sgpr_block: {occupancy_sgpr_block:?}, \
             sgpr_block: {sgpr_block:?}, sgpr_steps: &{sgpr_steps:?}, sgpr_waves: {sgpr_waves:?}, \
             flat_scratch_sgprs: {flat_scratch_sgprs:?}, xnack_sgprs: {xnack_sgprs:?}, \
             sgprs_include_extras: {sgprs_include_extras}, pads_user_sgprs: {pads_user_sgprs}, \
             prints_xnack_mask: {prints_xnack_mask} }}"
        ))
    }
}
