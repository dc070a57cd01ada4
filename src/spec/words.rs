//! The words that the columns of the specs take, which they spell in snake case.
//!
//! `grammar/compiler` reads the specs with these same types, so this file imports nothing of the crate.

use serde::Deserialize;

/// What a row of a header or descriptor is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// Source sets its bits by name.
    Directive,
    /// Has a meaning, but no assembler can set it.
    Unnamed,
    Reserved,
    /// A name for bits that other rows own.
    Overlay,
    /// Computed from the inputs.
    Derived,
    /// Source sets it, but it has no bits of its own.
    Input,
}

/// A default: a number, or something that the target decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Preset {
    #[serde(skip)]
    Number(i64),
    IsaMajor,
    IsaMinor,
    IsaStepping,
    Wave32,
    WaveSizeLog2,
    WgpMode,
    TgSplit,
    Xnack,
    EnabledUserSgprs,
}

/// What `migrate` does about a field that has no counterpart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Port {
    Implied,
    Warn,
    Refuse,
}

/// What an input of a descriptor gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Input {
    Vgprs,
    Sgprs,
    Vcc,
    FlatScratch,
    XnackMask,
}

/// How the metadata states the value of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StatedAs {
    Itself,
    /// The field holds the base-2 logarithm.
    PowerOfTwo,
    /// The field is 1 for waves of 32 lanes, and 0 for those of 64.
    Lanes,
}

/// When code object v2 has a name for a processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum V2Support {
    Always,
    WithXnack,
    WithoutXnack,
}

/// The value of a predefined symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Meaning {
    Isa(IsaPart),
    Count(RegisterFile),
    Constant(i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RegisterFile {
    Vector,
    Scalar,
    Accumulation,
}

/// The values are places in an ISA version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum IsaPart {
    Major = 0,
    Minor = 1,
    Stepping = 2,
}

/// What a directive does. The numbers are ELF section flags and sizes in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    Header,
    KernelSymbol,
    VersionNote,
    IsaNote,
    IsaNameNote,
    Metadata(Schema),
    NamedSection(u64),
    HsaVariable(Binding),
    Descriptor,
    CodeObjectVersion,
    Target,
    Lds,
    FunctionInfo,
    PalRegisters,
    Set,
    SetOnce,
    Bind(Binding),
    Visibility(Visibility),
    Type,
    Size,
    Common,
    LocalCommon,
    StandardSection,
    Section,
    PushSection,
    PopSection,
    PreviousSection,
    Align(Alignment, usize),
    Data(Data),
    Macro,
    EndMacro,
    ExitMacro,
    PurgeMacro,
    AltMacro(bool),
    Repeat(Repeat),
    EndRepeat,
    Include,
    End,
    Message(Message),
    If(Test),
    ElseIf,
    Else,
    EndIf,
    Nothing,
    Refusal,
}

/// What a function of expressions computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Computation {
    Max,
    Min,
    Or,
    AlignTo,
    TotalVgprs,
    ExtraSgprs,
    OccupancyByGeneration,
    OccupancyByBlocks,
    PrefetchSize,
}

/// What a line of `.amdgpu_info` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum InfoValue {
    Number,
    NonzeroNumber,
    Symbol,
    String,
}

/// A form of metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Schema {
    Runtime,
    CodeObject,
    V2,
    Modern,
    Pal,
}

/// The values are ELF's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Binding {
    Local = 0,
    Global = 1,
    Weak = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Alignment {
    Exponent,
    Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Data {
    Integers(usize),
    Floats(usize),
    Leb128 { signed: bool },
    Strings { terminated: bool },
    Space,
    Fill,
    Origin,
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Repeat {
    Count,
    Values,
    Characters,
}

/// The condition of an `.if`. The flag is the answer that takes the branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Test {
    Sign(Sign),
    Defined(bool),
    Blank(bool),
    SameText(bool),
    SameString(bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sign {
    Zero,
    NotZero,
    Positive,
    NotPositive,
    Negative,
    NotNegative,
}

/// What a directive that reports something reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Message {
    Error,
    Warning,
    Note,
}

/// The values are ELF's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Visibility {
    Internal = 1,
    Hidden = 2,
    Protected = 3,
}

/// A rule of `operands.lalrpop`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    /// Not for the grammar: macro syntax, or the opening of a block.
    Text,
    Nothing,
    Expression,
    Expressions,
    Pair,
    OneOrTwo,
    OneToThree,
    Alignment,
    Name,
    Names,
    Assignment,
    Allocation,
    Type,
    String,
    TwoStrings,
    Strings,
    Floats,
    FilePart,
    Isa,
    Section,
    HeaderEntries,
    DescriptorEntries,
}

/// The two sets of AMDGPU directives. The target selects one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Dialect {
    Legacy,
    Modern,
}

/// The third part of a triple. The values are ELF's OS ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Os {
    Unknown = 0,
    Amdhsa = 64,
    Amdpal = 65,
    Mesa3d = 66,
}

/// What runs after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Flow {
    Continues,
    Branches,
    Leaves,
    Unknown,
}

/// Which of its operands an instruction writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Writes {
    First,
    Nothing,
    FirstAndCarry,
    FirstIfReturned,
    Unknown,
}

/// An instruction's part in an address that counts from the program counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Address {
    Words,
    Bytes,
    Registers,
    Other,
    Counter,
    Extend,
    Add,
    Subtract,
    Carry,
    Borrow,
    AddWide,
    Magnitude,
}

/// What a rule knows an instruction as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Nop,
    Copy,
    Sum,
    Product,
    ScalarLoad,
    Scratch,
    WordStore,
    SetVgprMsb,
}

/// What later releases do with an old spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Later {
    Refuse,
    /// They silently encode another instruction.
    Misread,
}

/// What may stand in an operand of a spelling. The numbers are counts of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Any,
    Vector(Option<u8>),
    Scalar(Option<u8>),
    Off,
}
