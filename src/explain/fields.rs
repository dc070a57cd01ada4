//! Describes the fields of headers and descriptors.

use super::{Explanation, TopicKind, clauses, code_list};
use crate::spec::{
    Action, Behaviour, Directive, Field, Kind, PROCESSORS, Port, Preset, Release, Releases,
    descriptor, header,
};

pub(super) fn header() -> impl Iterator<Item = Explanation> {
    named(&header::FIELDS).map(|field| {
        let mut facts = common_facts(field, Release::FIRST);
        facts.push(("Old name", code_list(field.old_name)));
        facts.push(("From v3 on", counterpart(field)));
        facts.push(("Notes", notes(field)));
        let other_names = field.old_name.into_iter().map(str::to_owned).collect();
        Explanation {
            title: field.name.into(),
            kind: TopicKind::HeaderField,
            other_names,
            summary: field.doc.into(),
            facts,
            examples: Vec::new(),
        }
    })
}

pub(super) fn descriptor() -> impl Iterator<Item = Explanation> {
    let block = Directive::with_action(|action| matches!(action, Action::Descriptor));
    named(&descriptor::FIELDS).map(|field| {
        let mut facts = common_facts(field, block.releases.first);
        facts.push(("In v2", code_list(origins(field).map(|origin| origin.name))));
        facts.push(("Notes", notes(field)));
        let (title, other_name) = match field.is_settable() {
            true => (descriptor::directive(field), field.name.to_owned()),
            false => (field.name.to_owned(), descriptor::directive(field)),
        };
        Explanation {
            title,
            kind: TopicKind::DescriptorField,
            other_names: vec![other_name],
            summary: field.doc.into(),
            facts,
            examples: Vec::new(),
        }
    })
}

fn named(fields: &'static [Field]) -> impl Iterator<Item = &'static Field> {
    fields.iter().filter(|field| field.kind != Kind::Reserved)
}

/// The header fields that have a descriptor field as a counterpart.
pub(super) fn origins(field: &'static Field) -> impl Iterator<Item = &'static Field> {
    header::FIELDS.iter().filter(|origin| {
        origin
            .counterparts
            .iter()
            .any(|other| other.name == field.name)
    })
}

/// A release has a field only once it has the field's block and one of its processors.
fn common_facts(field: &Field, block_since: Release) -> Vec<(&'static str, String)> {
    let processors = PROCESSORS.iter().filter(|processor| field.is_on(processor));
    let processor_since = processors
        .map(|processor| processor.releases.first)
        .min()
        .unwrap_or(block_since);
    let first = field.releases.first.max(block_since).max(processor_since);
    let releases = Releases {
        first,
        ..field.releases
    };
    let if_settable = |fact: String| {
        if field.is_settable() {
            fact
        } else {
            String::new()
        }
    };
    vec![
        ("Place", place(field)),
        ("Range", range(field)),
        ("Default", if_settable(default(field))),
        (
            "Processors",
            if field.condition.is_empty() {
                "all".into()
            } else {
                field.processors_in_words()
            },
        ),
        ("Releases", if_settable(releases.to_string())),
    ]
}

pub(super) fn place(field: &Field) -> String {
    let (bytes, word, low) = (
        field.bytes(),
        field.first_bit / 32 * 4,
        field.first_bit % 32,
    );
    match field.width {
        _ if field.kind == Kind::Input => "no bits of its own".to_owned(),
        1 => format!("bit {low} of the word at {word}"),
        8 if bytes.len() == 1 => format!("byte {}", bytes.start),
        width if width == 8 * bytes.len() => format!("bytes {} to {}", bytes.start, bytes.end - 1),
        width => format!("bits {}:{low} of the word at {word}", low + width - 1),
    }
}

fn range(field: &Field) -> String {
    match (field.width, field.unit) {
        (65.., _) => String::new(),
        (_, Some(unit)) => format!(
            "{unit} to {}, in steps of {unit}",
            (field.mask() + 1) * unit
        ),
        (1, _) => "0 or 1".to_owned(),
        (32.., _) => format!(
            "{} bits, {}",
            field.width,
            if field.signed { "signed" } else { "unsigned" }
        ),
        _ => format!("0 to {}", field.mask()),
    }
}

pub(super) fn default(field: &Field) -> String {
    if field.required {
        return "none: it must be given".to_owned();
    }
    clauses(field.defaults.iter().map(|&(since, value)| match since {
        Release::FIRST => Some(preset(value)),
        _ => Some(format!("from LLVM {since}, {}", preset(value))),
    }))
}

fn preset(preset: Preset) -> String {
    match preset {
        Preset::Number(number) => return number.to_string(),
        Preset::IsaMajor => "the processor's major version",
        Preset::IsaMinor => "the processor's minor version",
        Preset::IsaStepping => "the processor's stepping",
        Preset::Wave32 => "1 with `+wavefrontsize32`",
        Preset::WaveSizeLog2 => "5 with `+wavefrontsize32`, else 6",
        Preset::WgpMode => "1 unless `+cumode`",
        Preset::TgSplit => "1 with `+tgsplit`",
        Preset::Xnack => "1 if XNACK may be on",
        Preset::EnabledUserSgprs => "the number that the block enables",
    }
    .to_owned()
}

/// What `migrate` makes of a header field.
pub(super) fn counterpart(field: &Field) -> String {
    if !field.counterparts.is_empty() {
        return code_list(
            field
                .counterparts
                .iter()
                .map(|counterpart| descriptor::directive(counterpart)),
        );
    }
    match (field.port, field.usual) {
        _ if !field.is_settable() => String::new(),
        (Port::Implied, _) => "no directive is needed".to_owned(),
        (Port::Refuse, _) => {
            "no directive; `migrate` refuses a value that would change the kernel".to_owned()
        }
        (Port::Warn, None) => "no directive; `migrate` warns unless it has its default".to_owned(),
        (Port::Warn, Some(usual)) => {
            format!(
                "no directive; `migrate` warns unless it has its default or is {}",
                preset(usual)
            )
        }
    }
}

fn notes(field: &Field) -> String {
    let sgprs = |count: u64, kind: &str| {
        let (plural, each) = (
            if count > 1 { "s" } else { "" },
            if field.width > 1 { " each" } else { "" },
        );
        (count > 0).then(|| format!("takes {count} {kind} SGPR{plural}{each}"))
    };
    let in_releases = |applies: bool, what: &str, behaviour: Behaviour| {
        applies.then(|| format!("{what} in {}", behaviour.releases()))
    };
    clauses([
        match field.kind {
            Kind::Unnamed => Some("source cannot set it".to_owned()),
            Kind::Derived => Some("the assembler computes it".to_owned()),
            _ => None,
        },
        sgprs(field.user_sgprs, "user"),
        sgprs(field.system_sgprs, "system"),
        field
            .last_version
            .map(|minor| format!("stored up to header version 1.{minor}")),
        in_releases(field.late, "may use a later symbol", Behaviour::LateValues),
        in_releases(field.checked, "must fit", Behaviour::HeaderRangesChecked),
    ])
}
