//! The kinds of diagnostic, apart from the rules of `check`, which name themselves.

use super::{Code, Severity};

macro_rules! codes {
    ($($constant:ident $severity:ident $name:literal $summary:literal)*) => {
        $(pub(crate) const $constant: Code = Code { name: $name, severity: Severity::$severity, summary: $summary };)*
        pub(crate) const ALL: &[Code] = &[$($constant),*];
    };
}

codes! {
    ENCODING Error "encoding" "The file is UTF-16, or is not text."
    SYNTAX Error "syntax" "A statement's operands do not have the form that it needs."
    UNKNOWN_STATEMENT Error "unknown-statement" "A word is no directive, macro or instruction."
    UNKNOWN_FIELD Error "unknown-field" "A line in a kernel block names no field."
    UNAVAILABLE Error "unavailable" "The target, the code object version or the chosen LLVM release lacks a directive, field or processor."
    DROPPED Warning "dropped" "LLVM no longer has a directive, field or processor. kdasm still takes it, unless `--llvm` is given."
    IGNORED Note "ignored" "A field or feature is accepted but changes nothing."
    TRUNCATED_VALUE Warning "truncated-value" "A value does not fit its field, and only its low bits are stored."
    OUT_OF_RANGE Error "out-of-range" "A value is outside the range that its directive takes."
    MISSING_FIELD Error "missing-field" "A descriptor lacks a directive that has no default."
    REPEATED_FIELD Error "repeated-field" "A descriptor gives a directive twice."
    CONFLICT Error "conflict" "A field contradicts another field or the target's features."
    UNDEFINED_SYMBOL Error "undefined-symbol" "A symbol has no value where one is needed."
    NOT_CONSTANT Error "not-constant" "An expression is an address, divides by zero or depends on itself."
    DEPENDS_ON_CODE Error "depends-on-code" "A value depends on the size of instructions, which kdasm does not encode."
    REDEFINED Error "redefined" "A label, macro or fixed symbol is defined twice."
    UNBALANCED Error "unbalanced" "A block is never closed, or a closing directive has no block."
    MACRO_ARGUMENTS Error "macro-arguments" "A call's arguments do not fit the macro's parameters."
    UNREADABLE_FILE Error "unreadable-file" "A file that `.include` or `.incbin` names cannot be read."
    SOURCE_MESSAGE Error "source-message" "The source itself reports something, with `.error`, `.warning` or `.print`."
    BAD_OPTION Error "bad-option" "An option names no known triple, processor or code object version."
    BAD_CONFIG Error "bad-config" "A `kdasm.toml` is not well-formed, or has a wrong key or value."
    MISSING_FOLDER Warning "missing-folder" "A folder that `include` in `kdasm.toml` names does not exist."
    NO_PROCESSOR Error "no-processor" "Neither the file nor the options name a processor."
    TARGET_MISMATCH Error "target-mismatch" "The target that the file names is not the one being assembled for."
    YAML_SYNTAX Error "yaml-syntax" "A metadata block is not well-formed."
    METADATA_SCHEMA Error "metadata-schema" "A metadata key is missing, unknown, repeated or of the wrong type."
    LIMIT Error "limit" "The input is past one of the limits on size or nesting."
    INSTRUCTION Error "instruction" "The toolchain refuses an instruction, or another statement that kdasm leaves to it."
    TOOLCHAIN Error "toolchain" "The toolchain fails, lacks the processor, or would read the source differently than its own release."
    PREPROCESSOR Warning "preprocessor" "A line is meant for the C preprocessor, but is read as a comment."
    PREPROCESSOR_WARNING Warning "preprocessor-warning" "The C preprocessor warns of something, such as `#warning` or a macro that is defined twice."
    UNKNOWN_RULE Warning "unknown-rule" "`--allow` or a `kdasm-allow:` comment names no rule."
    CANNOT_MIGRATE Error "cannot-migrate" "Porting would change what the kernel does, so nothing is written."
    NO_COUNTERPART Warning "no-counterpart" "A field or metadata key has no place in the new format."
    VALUE_CHANGED Warning "value-changed" "The port has to raise, cut or fix a value, or to rename a macro's parameter."
    METADATA_DISAGREES Warning "metadata-disagrees" "A header and its metadata give different values."
    METADATA_GENERATED Warning "metadata-generated" "The port has to make up metadata that the kernel lacks."
    NOT_COMPARED Warning "not-compared" "A block is not assembled under the given options, so its port is not verified."
    FIXED_DISTANCE Warning "fixed-distance" "Source from `dump --code` has a number where an address is meant, so an edit can break it."
    NOT_REBUILT Warning "not-rebuilt" "Source from `dump --code` does not build back to the same bytes or symbols."
    LEFT_OUT Note "left-out" "Source from `dump --code` lacks a section, such as debug information."
    MIGRATED Note "migrated" "Says what the port verified, and how to assemble it."
}

/// Follows from a mistake that is already reported, and is never shown.
pub(crate) const CONSEQUENCE: Code = Code {
    name: "consequence",
    severity: Severity::Note,
    summary: "",
};
