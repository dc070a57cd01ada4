//! How to watch a run. An observer can only read, so the source means the same with or without one.

use super::contents::{Block, Destination, Location, Sections, SymbolId, Symbols};
use crate::expand::{Budget, Call, Notice, Operand, Parsed, Text};
use crate::metadata::Node;
use crate::model::Note;
use crate::model::origin::Setting;
use crate::source::{Extent, Span};
use crate::spec::{RegisterFile, Schema};
use crate::syntax::registers::Special;
use crate::target::Setup;

pub(crate) trait Observer {
    fn observe(&mut self, event: Event<'_>, scene: Scene<'_>);
}

impl Observer for () {
    fn observe(&mut self, _: Event<'_>, _: Scene<'_>) {}
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    fn observe(&mut self, event: Event<'_>, scene: Scene<'_>) {
        self.0.observe(event, scene);
        self.1.observe(event, scene);
    }
}

/// The state of the run when an event happens.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub setup: &'a Setup,
    pub sections: &'a Sections,
    pub symbols: &'a Symbols<'a>,
    /// What an observer keeps counts towards the limits too.
    pub budget: &'a Budget,
}

#[derive(Clone, Copy)]
pub(crate) enum Event<'a> {
    Expander(Notice<'a>),
    /// A directive that is not the expander's own is about to run.
    Directive(Parsed<'a>),
    /// An instruction is about to be passed over.
    Instruction {
        text: &'a Text<'a>,
        mnemonic: Extent,
        operands: Extent,
        /// What the run takes it for, if sizes have been measured.
        size: Option<u8>,
    },
    /// An operand needs this many registers of a file, and is counted. Told only in a run that reads operands.
    Register {
        file: RegisterFile,
        count: u64,
        at: Operand<'a>,
    },
    SpecialRegister {
        register: Special,
        at: Operand<'a>,
    },
    /// A label is placed at the current location.
    Label(SymbolId),
    /// A symbol is about to get a value, which is `number` if that is known already.
    Assigning {
        id: SymbolId,
        value: Operand<'a>,
        number: Option<i64>,
    },
    Assigned {
        id: SymbolId,
        name: Operand<'a>,
    },
    /// A header or descriptor is read, and about to be emitted. `kernel` is what a descriptor names.
    Block {
        opening: Span,
        kernel: Option<SymbolId>,
        settings: &'a [Setting],
    },
    /// The block with this number has got the values that it waited for.
    BlockSettled {
        number: usize,
        settings: &'a [Setting],
    },
    /// A block of metadata, which has no note if it has mistakes. The places in `tree` count from the start of `body`.
    Metadata {
        schema: Schema,
        note: Option<&'a Note<'static>>,
        call: Call<'a>,
        body: Extent,
        tree: &'a Node<'a>,
    },
    /// A directive has changed the current section.
    Switched(Parsed<'a>),
    /// A note or a `.lcomm` has left the section that the source is in, and then come back.
    Detour,
    DetourEnded,
    /// The current section is padded, from `from` to the current location.
    Aligned {
        from: Location,
        alignment: u64,
        pattern: &'a [u8],
        most: Option<u64>,
    },
    /// An expression is left for the end of the file.
    Deferred {
        expression: Operand<'a>,
        destination: Destination,
    },
    /// The data that was deferred at this location has got its number.
    Settled(Location),
    /// A LEB128 number is passed over, since even its length depends on the code.
    UnknownLeb128 {
        value: Operand<'a>,
        is_signed: bool,
    },
    /// Every value is final. The blocks that were told of come first, and then those written as data.
    Finished(&'a [Block]),
}
