//! `pal.toml`.

use serde::Deserialize;

use super::{Refusal, emit_rows, require_distinct};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    #[serde(deserialize_with = "super::named_rows")]
    stages: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: String,
    vgprs: u32,
    sgprs: u32,
    scratch: u32,
    wave32: Option<Bits>,
    wgp_mode: Option<Bits>,
    lds_blocks: Option<Bits>,
    #[serde(default)]
    has_workgroups: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Bits {
    register: u32,
    shift: u8,
    width: u8,
}

impl Spec {
    pub fn emit(&self) -> Result<String, Refusal> {
        let rows = self.stages.iter();
        require_distinct("name", rows.clone().map(|row| &row.name))?;
        require_distinct(
            "register",
            rows.flat_map(|row| [row.vgprs, row.sgprs, row.scratch]),
        )?;
        let rows = emit_rows(&self.stages, |row| row.name.clone(), |_, row| row.emit())?;
        Ok(format!(
            "pub(crate) static PAL_STAGES: &[PalStage] = &[\n{rows}];\n"
        ))
    }
}

impl Row {
    fn emit(&self) -> Result<String, Refusal> {
        Ok(format!(
            "PalStage {{ name: {name:?}, key: \".{name}\", vgprs: {}, sgprs: {}, scratch: {}, \
             wave32: {}, wgp_mode: {}, lds_blocks: {}, has_workgroups: {} }}",
            self.vgprs,
            self.sgprs,
            self.scratch,
            emit_bits(self.wave32)?,
            emit_bits(self.wgp_mode)?,
            emit_bits(self.lds_blocks)?,
            self.has_workgroups,
            name = self.name,
        ))
    }
}

fn emit_bits(bits: Option<Bits>) -> Result<String, Refusal> {
    let Some(Bits {
        register,
        shift,
        width,
    }) = bits
    else {
        return Ok("None".to_owned());
    };
    if width == 0 || u32::from(shift) + u32::from(width) > u32::BITS {
        return Err(format!("the bits do not fit in register {register:#x}"));
    }
    Ok(format!(
        "Some(Bits {{ register: {register}, shift: {shift}, width: {width} }})"
    ))
}
