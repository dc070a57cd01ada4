//! What the rules look at. It is the same for source and for a binary, which only lacks places.

use rustc_hash::FxHashMap;

use crate::eval::trace::{KernelTrace, Trace, Usage};
use crate::metadata::Node;
use crate::model::metadata::kernels_in;
use crate::model::note::Isa;
use crate::model::registers::extra_sgprs;
use crate::model::{self, CodeObject, DESCRIPTOR_SUFFIX, Launch, Metadata};
use crate::source::{SourceMap, Span};
use crate::spec::{Feature, Field, Os, Processor, descriptor, header};
use crate::target::{Options, Setup};
use crate::text::shown;

/// A whole code object.
pub(super) struct Subject<'a> {
    pub setup: &'a Setup,
    pub kernels: Vec<Kernel<'a>>,
    /// The kernels that the metadata describes, whether they exist or not.
    pub entries: Vec<Entry<'a>>,
    pub source: Option<(&'a Trace, &'a SourceMap)>,
    /// Whether an option names the code object version.
    pub is_version_chosen: bool,
}

/// A header or descriptor. It displays as ``kernel `name` ``.
pub(super) struct Kernel<'a> {
    pub setup: &'a Setup,
    pub model: &'a model::Kernel,
    pub launch: &'a Launch,
    pub entry: Option<Entry<'a>>,
    pub source: Option<(&'a KernelTrace, &'a SourceMap)>,
    /// The ISA version of the object's note, if it has one.
    pub isa: Option<[u32; 3]>,
}

/// The map that describes a kernel or an argument in the metadata.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub node: &'a Node<'a>,
    /// The directive that opens its block.
    pub source: Option<(Span, &'a SourceMap)>,
}

/// A number and where the source gives it.
#[derive(Clone, Copy)]
pub(super) struct Given {
    pub value: u64,
    pub at: Option<Span>,
}

impl<'a> Subject<'a> {
    pub fn of_binary(object: &'a CodeObject<'_>, metadata: &'a Metadata<'_>) -> Self {
        let entries = metadata
            .documents
            .iter()
            .flat_map(kernels_in)
            .map(|node| Entry { node, source: None });
        Self::new(object, entries.collect(), None)
    }

    pub fn of_source(
        object: &'a CodeObject<'_>,
        trace: &'a Trace,
        map: &'a SourceMap,
        options: &Options,
    ) -> Self {
        let entries = trace.metadata.iter().flat_map(|block| {
            kernels_in(&block.tree).iter().map(|node| Entry {
                node,
                source: Some((block.opening, map)),
            })
        });
        let is_version_chosen = options.code_object_version.is_some();
        Self {
            is_version_chosen,
            ..Self::new(object, entries.collect(), Some((trace, map)))
        }
    }

    fn new(
        object: &'a CodeObject<'_>,
        entries: Vec<Entry<'a>>,
        source: Option<(&'a Trace, &'a SourceMap)>,
    ) -> Self {
        // Backwards, so that of two entries for one kernel the first stays.
        let by_name: FxHashMap<&[u8], Entry> = entries
            .iter()
            .rev()
            .filter_map(|entry| Some((entry.kernel_name()?, *entry)))
            .collect();
        let isa = object
            .notes
            .iter()
            .find_map(Isa::decode)
            .map(|isa| isa.version);
        let kernels = object
            .kernels
            .iter()
            .enumerate()
            .map(|(index, model)| Kernel {
                setup: &object.setup,
                model,
                launch: &model.launch,
                entry: by_name.get(model.name()).copied(),
                source: source.and_then(|(trace, map)| Some((trace.kernels.get(index)?, map))),
                isa,
            });
        Self {
            setup: &object.setup,
            kernels: kernels.collect(),
            entries,
            source,
            is_version_chosen: false,
        }
    }
}

impl<'a> Kernel<'a> {
    pub fn processor(&self) -> &'static Processor {
        self.setup.target.processor
    }

    /// Mesa and PAL load registers and pass arguments in their own ways.
    pub fn is_hsa(&self) -> bool {
        self.setup.target.os == Os::Amdhsa
    }

    pub fn trace(&self) -> Option<&'a KernelTrace> {
        self.source.map(|(trace, _)| trace)
    }

    /// The registers that the code names. None, in a binary.
    pub fn usage(&self) -> Usage {
        self.trace().map(|trace| trace.usage).unwrap_or_default()
    }

    pub fn opening(&self) -> Option<Span> {
        self.trace().map(|trace| trace.opening)
    }

    /// The line that sets a row of this block's spec, or else the start of the block.
    pub fn place(&self, field: &Field) -> Option<Span> {
        self.trace().map(|trace| {
            trace
                .entry(field)
                .map_or(trace.opening, |entry| entry.span())
        })
    }

    pub fn sets(&self, field: &Field) -> bool {
        self.trace()
            .is_some_and(|trace| trace.entry(field).is_some())
    }

    /// Says what a row holds, for the label at its [`place`](Self::place).
    pub fn remark(&self, field: &'static Field, remark: impl Into<String>) -> String {
        if self.sets(field) {
            remark.into()
        } else {
            format!(
                "`{}` is left at {}",
                self.spell(field),
                self.launch.value(field)
            )
        }
    }

    /// A row's name as source writes it.
    pub fn spell(&self, field: &Field) -> String {
        if self.launch.is_header() {
            field.name.to_owned()
        } else {
            [descriptor::PREFIX, field.name].concat()
        }
    }

    pub fn block_kind(&self) -> &'static str {
        if self.launch.is_header() {
            "header"
        } else {
            "descriptor"
        }
    }

    /// The row that decides how many VGPRs are allocated.
    pub fn vgpr_row(&self) -> &'static Field {
        self.launch.row_for(header::GRANULATED_WORKITEM_VGPR_COUNT)
    }

    pub fn sgpr_row(&self) -> &'static Field {
        self.launch.row_for(header::GRANULATED_WAVEFRONT_SGPR_COUNT)
    }

    /// The VGPRs that the source gets with any granule, or else the allocation.
    pub fn assured_vgprs(&self) -> u64 {
        let declared = self.launch.declared_registers();
        declared.map_or(self.launch.allocated_vgprs(), |declared| {
            declared.next_free_vgpr.max(1).next_multiple_of(4)
        })
    }

    /// Where the AGPRs start, if they share a file with the VGPRs.
    pub fn first_agpr(&self) -> Option<u64> {
        let is_unified = self.processor().has(Feature::UnifiedVgprs) && !self.launch.is_header();
        is_unified.then(|| self.launch.value(descriptor::ACCUM_OFFSET))
    }

    /// The SGPRs that a wave really gets. gfx9 hands them out two granules at a time.
    pub fn available_sgprs(&self) -> Option<u64> {
        let block = if self.processor().generation() == 9 {
            16
        } else {
            8
        };
        self.launch
            .allocated_sgprs()
            .map(|allocated| allocated.next_multiple_of(block))
    }

    /// The SGPRs at the top of the allocation that this kernel is known to use, and their names.
    pub fn extra_sgprs(&self) -> (u64, Vec<&'static str>) {
        let (usage, target) = (self.usage(), &self.setup.target);
        // For v2, "any" is only what newer assemblers assume, so the header has the say.
        let replays = match self.launch.is_header() {
            true => target.may_xnack() && self.launch.value(header::IS_XNACK_ENABLED) != 0,
            false => target.may_xnack(),
        };
        let (vcc, flat_scratch, xnack) = (
            usage.vcc.is_some(),
            usage.flat_scratch.is_some(),
            replays || usage.xnack_mask.is_some(),
        );
        let flat_scratch = flat_scratch || target.processor.has(Feature::ArchitectedFlatScratch);
        let names = [
            (vcc, "VCC"),
            (xnack, "the XNACK mask"),
            (flat_scratch, "flat scratch"),
        ];
        let names = names
            .into_iter()
            .filter_map(|(is_used, name)| is_used.then_some(name))
            .collect();
        (
            extra_sgprs(target.processor, vcc, flat_scratch, xnack),
            names,
        )
    }

    /// What the metadata says under a key.
    pub fn said(&self, key: &str) -> Option<Given> {
        self.entry?.property(key)
    }
}

impl std::fmt::Display for Kernel<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.model.name() {
            [] => f.write_str("the kernel"),
            name => write!(f, "kernel `{}`", shown(name)),
        }
    }
}

impl<'a> Entry<'a> {
    pub fn text(&self, key: &str) -> Option<&'a [u8]> {
        self.node.get(key)?.as_text()
    }

    /// The name of the kernel that `.symbol` refers to.
    pub fn kernel_name(&self) -> Option<&'a [u8]> {
        self.text(".symbol")?.strip_suffix(DESCRIPTOR_SUFFIX)
    }

    pub fn place(&self, key: &str) -> Option<Span> {
        Some(Span {
            written: self.node.get(key)?.at,
            ..self.source?.0
        })
    }

    pub fn number(&self, key: &str) -> Option<Given> {
        Some(Given {
            value: self.node.get(key)?.as_u64()?,
            at: self.place(key),
        })
    }

    /// A number that v2 keeps in `CodeProps`, where a note has zeros if the source had nothing.
    pub fn property(&self, key: &str) -> Option<Given> {
        self.number(".wavefront_size")
            .filter(|lanes| lanes.value != 0)
            .and_then(|_| self.number(key))
    }

    /// The arguments whose places in the segment are known.
    pub fn arguments(&self) -> impl Iterator<Item = Argument<'a>> + use<'a> {
        let kernel = *self;
        let nodes = self.node.get(".args").map_or(&[][..], Node::items);
        nodes.iter().enumerate().filter_map(move |(index, node)| {
            let entry = Entry { node, ..kernel };
            Some(Argument {
                entry,
                index,
                offset: entry.number(".offset")?,
                size: entry.number(".size")?.value,
            })
        })
    }
}

impl std::fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "kernel `{}`",
            shown(self.text(".name").unwrap_or_default())
        )
    }
}

/// It displays by its name, or else by its position.
#[derive(Clone, Copy)]
pub(super) struct Argument<'a> {
    pub entry: Entry<'a>,
    index: usize,
    pub offset: Given,
    pub size: u64,
}

impl Argument<'_> {
    pub fn end(&self) -> u64 {
        self.offset.value.saturating_add(self.size)
    }

    /// The bytes that it takes, for a label.
    pub fn bytes(&self) -> String {
        format!(
            "bytes {} to {}",
            self.offset.value,
            self.end().saturating_sub(1)
        )
    }
}

impl std::fmt::Display for Argument<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.entry.text(".name") {
            Some(name) => write!(f, "argument `{}`", shown(name)),
            None => write!(f, "argument {}", self.index + 1),
        }
    }
}
