//! `releases.toml`: the releases, the code object versions and the behaviours that changed.

use serde::Deserialize;

use super::{Refusal, emit_rows, require_distinct, variant};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    releases: Vec<String>,
    usual: String,
    #[serde(deserialize_with = "super::named_rows")]
    versions: Vec<Version>,
    #[serde(deserialize_with = "super::named_rows")]
    behaviours: Vec<Behaviour>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Version {
    number: u8,
    since: Option<String>,
    until: Option<String>,
    default_since: String,
    usual: String,
    metadata: Option<u8>,
    #[serde(default)]
    brings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Behaviour {
    name: String,
    since: Option<String>,
    until: Option<String>,
    doc: String,
}

impl Spec {
    pub fn index(&self, name: &str) -> Result<usize, Refusal> {
        self.releases
            .iter()
            .position(|known| known == name)
            .ok_or_else(|| format!("no release is called {name}"))
    }

    /// The `Releases` value for a row's `since` and `until`.
    pub fn range(&self, since: Option<&str>, until: Option<&str>) -> Result<String, Refusal> {
        let first = since.map_or(Ok(0), |name| self.index(name))?;
        let last = until.map_or(Ok(self.releases.len().saturating_sub(1)), |name| {
            self.index(name)
        })?;
        if first > last {
            return Err("`since` comes after `until`".to_owned());
        }
        Ok(format!(
            "Releases {{ first: Release({first}), last: Release({last}) }}"
        ))
    }

    pub fn emit(&self) -> Result<String, Refusal> {
        require_distinct("release", &self.releases)?;
        require_distinct("behaviour", self.behaviours.iter().map(|row| &row.name))?;
        let versions = emit_rows(
            &self.versions,
            |row| format!("v{}", row.number),
            |_, row| {
                Ok(format!(
                    "Version {{ number: {}, releases: {}, default_since: Release({}), \
                     usual: Release({}), metadata_minor: {:?} }}",
                    row.number,
                    self.range(row.since.as_deref(), row.until.as_deref())?,
                    self.index(&row.default_since)?,
                    self.index(&row.usual)?,
                    row.metadata,
                ))
            },
        )?;
        let behaviours = emit_rows(
            &self.behaviours,
            |row| row.name.clone(),
            |_, row| {
                Ok(format!(
                    "({}, {:?})",
                    self.range(row.since.as_deref(), row.until.as_deref())?,
                    row.doc
                ))
            },
        )?;
        let variants: Vec<String> = self
            .behaviours
            .iter()
            .map(|row| variant(&row.name))
            .collect();
        Ok(format!(
            "const NAMES: &[&str] = &{:?};\n\
             const USUAL: Release = Release({});\n\
             pub(crate) static VERSIONS: &[Version] = &[\n{versions}];\n\
             pub(crate) const BEHAVIOURS: &[(Releases, &str)] = &[\n{behaviours}];\n\
             #[derive(Clone, Copy)]\npub(crate) enum Behaviour {{ {} }}\n\
             pub(crate) mod first_version_with {{\n{}}}\n",
            self.releases,
            self.index(&self.usual)?,
            variants.join(", "),
            self.emit_first_versions()?,
        ))
    }

    fn emit_first_versions(&self) -> Result<String, Refusal> {
        require_distinct("novelty", self.versions.iter().flat_map(|row| &row.brings))?;
        let mut rust = String::new();
        for row in &self.versions {
            for name in &row.brings {
                rust += &format!(
                    "    pub const {}: u8 = {};\n",
                    name.to_uppercase(),
                    row.number
                );
            }
        }
        Ok(rust)
    }
}
