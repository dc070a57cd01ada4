//! The shaders of a PAL pipeline. They have no descriptor, so all that is known of them is in a note.

use rustc_hash::FxHashMap;

use super::note::{Note, PAL_REGISTERS};
use super::occupancy::{Limiter, Unit};
use super::registers::{SGPR_GRANULE, granules, vgpr_granule};
use super::resources::{Resources, narrow};
use super::{Resource, ResourceSet};
use crate::metadata::{self, Node, Value};
use crate::spec::{Bits, Key, MAX_WORKGROUP_SIZE, Os, PAL_STAGES, PalStage, Schema};
use crate::target::Target;

/// What a shader function has in place of a hardware stage.
const FUNCTION: &str = "function";

/// One hardware stage of a PAL pipeline, or one function of a shader library.
#[derive(Clone, Debug)]
pub struct Shader {
    name: Vec<u8>,
    stage: &'static str,
    resources: Resources,
}

impl Shader {
    /// Its entry point, or its stage if the note names none.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// `ls`, `hs`, `es`, `gs`, `vs`, `ps`, `cs` or `function`.
    pub fn stage(&self) -> &'static str {
        self.stage
    }

    /// What it occupies. A shader has no arguments in memory, and no count of spills.
    pub fn resources(&self) -> Resources {
        self.resources
    }

    /// Those that the notes describe, with the stages in the order of the pipeline.
    pub(crate) fn all(notes: &[Note], target: Target) -> Vec<Self> {
        let mut shaders = Vec::new();
        if target.os != Os::Amdpal {
            return shaders;
        }
        for note in notes {
            if note.is(PAL_REGISTERS) {
                shaders.extend(Pipeline::of_register_note(note, target).shaders());
            } else if note.schema() == Some(Schema::Pal) {
                let root = metadata::decode(Schema::Pal, note.payload());
                let pipelines = root
                    .as_ref()
                    .and_then(|root| root.named(Key::PAL_PIPELINES));
                for map in pipelines.map_or(&[][..], Node::items) {
                    shaders.extend(Pipeline::of_map(map, target).shaders());
                }
            }
        }
        shaders
    }
}

/// The oldest form has only registers, and the newest only keys. Where there are both, a key wins.
struct Pipeline<'a> {
    target: Target,
    map: Option<&'a Node<'a>>,
    registers: FxHashMap<u64, u64>,
}

/// What a note says of one shader.
struct Stated {
    vgprs: u64,
    sgprs: u64,
    lds_bytes: u64,
    is_lds_in_blocks: bool,
    scratch_bytes: u64,
    is_wave32: bool,
    is_wgp: bool,
    /// The least and the most work-items of a work-group, in a stage that has work-groups.
    workgroup_sizes: Option<(u64, u64)>,
}

impl<'a> Pipeline<'a> {
    fn of_register_note(note: &Note, target: Target) -> Self {
        let words = note.words().unwrap_or_default();
        let pairs = words.as_chunks().0.iter();
        let registers = pairs.map(|&[number, value]| (number.into(), value.into()));
        Self {
            target,
            map: None,
            registers: registers.collect(),
        }
    }

    fn of_map(map: &'a Node<'a>, target: Target) -> Self {
        let pairs = map.named(Key::PAL_REGISTERS).map_or(&[][..], Node::pairs);
        let numbers = |(number, value): &(Node, Node)| number.as_u64().zip(value.as_u64());
        Self {
            target,
            map: Some(map),
            registers: pairs.iter().filter_map(numbers).collect(),
        }
    }

    fn shaders(&self) -> Vec<Shader> {
        let mut shaders = Vec::new();
        let mut is_compute_wave32 = false;
        for stage in PAL_STAGES {
            let Some(shader) = self.stage(stage) else {
                continue;
            };
            is_compute_wave32 |= stage.has_workgroups && shader.resources.wave_size == 32;
            shaders.push(shader);
        }
        let functions = self.part(Key::PAL_SHADER_FUNCTIONS);
        for (name, map) in functions.map_or(&[][..], Node::pairs) {
            let name = name.as_text().unwrap_or_default();
            shaders.push(self.function(name, map, is_compute_wave32));
        }
        shaders
    }

    fn stage(&self, stage: &PalStage) -> Option<Shader> {
        let stages = self.part(Key::PAL_HARDWARE_STAGES);
        let map = stages.and_then(|stages| stages.named(stage.key));
        if map.is_none() && !self.registers.contains_key(&stage.vgprs) {
            return None;
        }
        let value = |key: &str| map?.named(key);
        let number = |key: &str| value(key)?.as_u64();
        let count = |key, register| number(key).or(self.registers.get(&register).copied());
        let lds_blocks = self.read(stage.lds_blocks);
        let stated = Stated {
            vgprs: count(Key::PAL_VGPR_COUNT, stage.vgprs).unwrap_or(0),
            sgprs: count(Key::PAL_SGPR_COUNT, stage.sgprs).unwrap_or(0),
            lds_bytes: number(Key::PAL_LDS_SIZE)
                .unwrap_or(lds_blocks * self.target.processor.lds_block),
            is_lds_in_blocks: lds_blocks > 0 && number(Key::PAL_LDS_SIZE).is_none(),
            scratch_bytes: count(Key::PAL_SCRATCH_MEMORY_SIZE, stage.scratch).unwrap_or(0),
            is_wave32: match number(Key::PAL_WAVEFRONT_SIZE) {
                Some(lanes) => lanes == 32,
                None => self.read(stage.wave32) != 0,
            },
            is_wgp: match value(Key::PAL_WGP_MODE) {
                Some(mode) => matches!(mode.value, Value::Bool(true)),
                None => self.read(stage.wgp_mode) != 0,
            },
            workgroup_sizes: stage
                .has_workgroups
                .then(|| workgroup_sizes(value(Key::PAL_THREADGROUP_DIMENSIONS))),
        };
        let name = [Key::PAL_ENTRY_POINT_SYMBOL, Key::PAL_ENTRY_POINT]
            .into_iter()
            .find_map(|key| value(key)?.as_text());
        Some(Shader {
            name: name.unwrap_or(stage.name.as_bytes()).to_vec(),
            stage: stage.name,
            resources: stated.resources(self.target),
        })
    }

    /// It runs in the waves of the compute stage that calls it.
    fn function(&self, name: &[u8], map: &Node, is_wave32: bool) -> Shader {
        let number = |key: &str| map.named(key).and_then(Node::as_u64).unwrap_or(0);
        let stated = Stated {
            vgprs: number(Key::PAL_VGPR_COUNT),
            sgprs: number(Key::PAL_SGPR_COUNT),
            lds_bytes: number(Key::PAL_LDS_SIZE),
            is_lds_in_blocks: false,
            scratch_bytes: number(Key::PAL_STACK_FRAME_SIZE_IN_BYTES),
            is_wave32,
            is_wgp: false,
            workgroup_sizes: None,
        };
        Shader {
            name: name.to_vec(),
            stage: FUNCTION,
            resources: stated.resources(self.target),
        }
    }

    fn part(&self, key: &str) -> Option<&'a Node<'a>> {
        self.map?.named(key)
    }

    /// A register that is not set is 0, and so is a field that the stage does not have.
    fn read(&self, bits: Option<Bits>) -> u64 {
        let read = |bits: Bits| Some(bits.of(*self.registers.get(&bits.register)?));
        bits.and_then(read).unwrap_or(0)
    }
}

fn workgroup_sizes(dimensions: Option<&Node>) -> (u64, u64) {
    let sizes = dimensions.map_or(&[][..], Node::items).iter();
    match sizes.filter_map(Node::as_u64).reduce(u64::saturating_mul) {
        Some(size) => (size, size),
        None => (1, MAX_WORKGROUP_SIZE),
    }
}

impl Stated {
    fn resources(&self, target: Target) -> Resources {
        let processor = target.processor;
        let unit = Unit {
            processor,
            is_wave32: processor.is_rdna() && self.is_wave32,
            is_wgp: processor.is_rdna() && self.is_wgp,
            counts_blocks: target.counts_blocks,
        };
        let mut limits = vec![
            (unit.waves_for_vgprs(self.vgprs), Limiter::Vgprs),
            (unit.waves_for_sgprs(self.sgprs), Limiter::Sgprs),
        ];
        if let Some((least, most)) = self.workgroup_sizes {
            let waves = |lds_bytes| unit.waves_for_workgroups(lds_bytes, least, most);
            limits.push((waves(0), Limiter::WorkgroupSize));
            limits.push((waves(self.lds_bytes), Limiter::Lds));
        }
        limits.retain(|(waves, _)| target.is_known() && *waves < processor.waves.into());
        let tightest = limits.into_iter().min_by_key(|(waves, _)| *waves);
        let allocated =
            |count, granule| narrow((granules(count, granule) + 1).saturating_mul(granule));
        Resources {
            vgprs: narrow(self.vgprs),
            agprs: 0,
            sgprs: narrow(self.sgprs),
            allocated_vgprs: allocated(self.vgprs, vgpr_granule(processor, unit.is_wave32)),
            allocated_sgprs: (!processor.is_rdna()).then(|| allocated(self.sgprs, SGPR_GRANULE)),
            lds_bytes: self.lds_bytes,
            scratch_bytes: self.scratch_bytes,
            dynamic_stack: false,
            kernarg_bytes: 0,
            wave_size: narrow(unit.wave_size()),
            occupancy: tightest.map_or(processor.waves, |(waves, _)| narrow(waves)),
            max_occupancy: processor.waves,
            limited_by: tightest.map(|(_, limiter)| limiter),
            sgpr_spills: None,
            vgpr_spills: None,
            unknown: self.unknown_on(target),
        }
    }

    fn unknown_on(&self, target: Target) -> ResourceSet {
        let mut unknown = ResourceSet::default();
        if !target.is_known() {
            unknown.add(ResourceSet::OF_PROCESSOR);
            unknown.add_if(self.is_lds_in_blocks, &[Resource::LdsBytes]);
        }
        unknown
    }
}
