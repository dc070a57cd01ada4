//! Describes directives, symbols, metadata keys, processors, spellings, diagnostics, rules and limits.

use super::{Explanation, TopicKind, clauses, code_list};
use crate::diagnostic::codes;
use crate::limits;
use crate::lint::all_rules;
use crate::spec::spelling::{Later, SPELLINGS};
use crate::spec::{
    Choice, Content, DIRECTIVES, Dialect, FUNCTIONS, KEYS, Key, Level, PREDEFINED, PROCESSORS,
    Release, V2Support,
};
use crate::text::listed;

fn owned(names: impl IntoIterator<Item = &'static str>) -> Vec<String> {
    names.into_iter().map(str::to_owned).collect()
}

pub(super) fn directives() -> impl Iterator<Item = Explanation> {
    DIRECTIVES.iter().map(|row| {
        let present = |text: &'static str| Some(text).filter(|text| !text.is_empty());
        let dialect = row.dialect.map(|dialect| match dialect {
            Dialect::Legacy if row.os.is_some() => "code object v2",
            Dialect::Legacy => "code object v2, or an OS other than amdhsa",
            Dialect::Modern => "amdhsa, from code object v3 on",
        });
        let targets = clauses([
            row.os.map(|os| os.name().to_owned()),
            dialect.map(str::to_owned),
        ]);
        // The other closers have rows of their own.
        let closer = Some(row.closer).filter(|closer| closer.starts_with(".end_"));
        Explanation {
            title: row.name.into(),
            kind: TopicKind::Directive,
            other_names: owned(row.aliases.iter().copied().chain(closer)),
            summary: row.doc.into(),
            facts: vec![
                ("Operands", code_list(present(row.usage))),
                ("Also", code_list(row.aliases)),
                ("Ends with", code_list(present(row.closer))),
                ("Only for", targets),
                ("Releases", row.releases.to_string()),
            ],
            examples: Vec::new(),
        }
    })
}

pub(super) fn symbols() -> impl Iterator<Item = Explanation> {
    PREDEFINED.iter().map(|row| Explanation {
        title: row.modern.or(row.legacy).unwrap_or_default().into(),
        kind: TopicKind::PredefinedSymbol,
        other_names: owned(row.legacy),
        summary: row.doc.into(),
        facts: vec![
            ("In v2", code_list(row.legacy)),
            ("From v3 on", code_list(row.modern)),
            ("Releases", row.releases.to_string()),
        ],
        examples: Vec::new(),
    })
}

pub(super) fn functions() -> impl Iterator<Item = Explanation> {
    FUNCTIONS.iter().map(|row| Explanation {
        title: row.name.into(),
        kind: TopicKind::Function,
        other_names: Vec::new(),
        summary: row.doc.into(),
        facts: vec![
            (
                "Operands",
                row.operands
                    .map_or("any number".to_owned(), |count| count.to_string()),
            ),
            ("Releases", row.releases.to_string()),
        ],
        examples: Vec::new(),
    })
}

pub(super) fn keys() -> impl Iterator<Item = Explanation> {
    KEYS.iter().map(|key| {
        let names = || {
            [key.modern, key.v2, key.v2_2017, key.runtime]
                .into_iter()
                .flatten()
        };
        let required = match (key.required_in_v2, key.required_from_v3) {
            (true, true) => "yes",
            (true, false) => "in v2",
            (false, true) => "from v3 on",
            (false, false) => "no",
        };
        let notes = clauses([
            key.log2_in_2017
                .then(|| "a base-2 logarithm in the 2017 form".to_owned()),
            (key.absent != 0).then(|| format!("{} stands for none", key.absent)),
            (key.kept_by.last != Release::LATEST)
                .then(|| format!("{} keeps it in the v2 note", key.kept_by)),
        ]);
        Explanation {
            title: names().next().unwrap_or_default().into(),
            kind: TopicKind::MetadataKey,
            other_names: owned(names().skip(1)),
            summary: key.doc.into(),
            facts: vec![
                ("In", level(key.level)),
                ("Holds", content(key)),
                ("Required", required.into()),
                ("In v2", code_list(key.v2)),
                ("2017 form", code_list(key.v2_2017)),
                ("2016 form", code_list(key.runtime)),
                ("Notes", notes),
            ],
            examples: Vec::new(),
        }
    })
}

fn level(level: Level) -> String {
    match (level, level.v2_key()) {
        (Level::DebugProps, Some(key)) => format!("`{key}`"),
        (_, Some(key)) => format!("a kernel; in v2, its `{key}`"),
        (Level::Kernel, _) => "a kernel".to_owned(),
        (Level::Argument, _) => "an argument".to_owned(),
        _ => "the document".to_owned(),
    }
}

fn content(key: &Key) -> String {
    match key.content {
        Content::String => "a string".into(),
        Content::Strings => "a list of strings".into(),
        Content::Bool => "a boolean".into(),
        Content::Integer { most } => format!("a {}-bit integer", most.count_ones()),
        Content::Integers {
            length: Some(length),
        } => format!("a list of {length} integers"),
        Content::Integers { length: None } => "a list of integers".into(),
        Content::Map(_) => "a map".into(),
        Content::Maps(_) => "a list of maps".into(),
        Content::Enumeration {
            choices,
            free_in_v2,
            free_from_v3,
        } => {
            let form = |is_free: bool, name: fn(&Choice) -> Option<&'static str>| match is_free {
                true => "any string".to_owned(),
                false => format!("one of {}", code_list(choices.iter().filter_map(name))),
            };
            let (modern, v2) = (
                form(free_from_v3, |choice| choice.modern),
                form(free_in_v2, |choice| choice.v2),
            );
            format!("{modern}; in v2, {v2}")
        }
    }
}

pub(super) fn processors() -> impl Iterator<Item = Explanation> {
    PROCESSORS.iter().map(|row| {
        let [major, minor, stepping] = row.isa;
        let summary = match listed(row.features().map(|(_, meaning)| meaning)) {
            abilities if abilities.is_empty() => format!("A gfx{major} processor."),
            abilities => format!("A gfx{major} processor that {abilities}."),
        };
        let v2 = match row.v2 {
            Some(V2Support::Always) => "yes",
            Some(V2Support::WithXnack) => "with XNACK",
            Some(V2Support::WithoutXnack) => "without XNACK",
            None => "no",
        };
        let v2_stepping = row
            .xnack_stepping
            .map(|stepping| format!("stepping {stepping} unless XNACK is off"));
        Explanation {
            title: row.name.into(),
            kind: TopicKind::Processor,
            other_names: owned(row.aliases.iter().copied()),
            summary,
            facts: vec![
                ("Also", code_list(row.aliases)),
                ("ISA", format!("{major}.{minor}.{stepping}")),
                ("ELF machine", format!("{:#04x}", row.mach)),
                ("SGPRs", row.sgprs.to_string()),
                (
                    "VGPRs (wave64)",
                    format!("{} in blocks of {}", row.vgprs, row.vgpr_block),
                ),
                ("Waves per SIMD", row.waves.to_string()),
                ("LDS", format!("{} KiB", row.lds_bytes / 1024)),
                ("Features", code_list(row.features().map(|(name, _)| name))),
                ("Named in v2", clauses([Some(v2.to_owned()), v2_stepping])),
                ("Runs on", code_list(row.members)),
                ("Releases", row.releases.to_string()),
            ],
            examples: Vec::new(),
        }
    })
}

pub(super) fn spellings() -> impl Iterator<Item = Explanation> {
    SPELLINGS.iter().map(|row| {
        let processors = PROCESSORS.iter().filter(|processor| row.is_on(processor));
        let later = match (row.later, &row.new) {
            (Later::Misread, _) => "another instruction, so it is rewritten only with `--llvm`",
            (Later::Refuse, Some(_)) => "refused, so it is rewritten",
            (Later::Refuse, None) => "refused, and it has no counterpart",
        };
        Explanation {
            title: row.name.into(),
            kind: TopicKind::OldSpelling,
            other_names: owned(row.old.mnemonics.iter().copied()),
            summary: row.doc.into(),
            facts: vec![
                ("Example", code_list([row.example])),
                ("Releases", row.releases.to_string()),
                ("In later ones", later.into()),
                (
                    "Processors",
                    listed(processors.map(|processor| processor.name)),
                ),
            ],
            examples: Vec::new(),
        }
    })
}

pub(super) fn diagnostics() -> impl Iterator<Item = Explanation> {
    codes::ALL.iter().map(|code| Explanation {
        title: code.name.into(),
        kind: TopicKind::Diagnostic,
        summary: code.summary.into(),
        facts: vec![("Usual severity", code.severity.to_string())],
        other_names: Vec::new(),
        examples: Vec::new(),
    })
}

pub(super) fn rules() -> impl Iterator<Item = Explanation> {
    all_rules().map(|rule| Explanation {
        title: rule.code.name.into(),
        kind: TopicKind::Rule,
        summary: rule.code.summary.into(),
        facts: vec![
            ("Highest severity", rule.code.severity.to_string()),
            ("Reason", rule.reason.into()),
        ],
        examples: vec![("Reported", rule.bad), ("Mended", rule.good)],
        other_names: Vec::new(),
    })
}

pub(super) fn limits() -> Explanation {
    Explanation {
        title: "limits".into(),
        kind: TopicKind::Limits,
        summary: "Each limit is far above what real kernels need.".into(),
        facts: limits::ALL
            .iter()
            .map(|limit| ("At most", format!("{} {}", limit.most, limit.counts)))
            .collect(),
        other_names: Vec::new(),
        examples: Vec::new(),
    }
}
