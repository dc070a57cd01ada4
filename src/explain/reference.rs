//! Generates `docs/reference`. The test fails on a stale page, unless `KDASM_UPDATE_DOCS` is set:
//! then it rewrites the page.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Explanation, code_list, fields, topics};
use crate::spec::{
    BEHAVIOURS, Field, Key, Kind, PROCESSORS, Release, VERSIONS, descriptor, header,
};

fn table<Row: AsRef<[String]>>(headings: &[&str], rows: impl IntoIterator<Item = Row>) -> String {
    let line = |cells: &[String]| {
        let cells: Vec<String> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    let body: String = rows.into_iter().map(|row| line(row.as_ref())).collect();
    format!(
        "| {} |\n|{}\n{body}",
        headings.join(" | "),
        "---|".repeat(headings.len())
    )
}

/// A row for each explanation, and a column for each fact.
fn catalogue(explanations: impl Iterator<Item = Explanation>) -> String {
    let explanations: Vec<Explanation> = explanations.collect();
    let has_summaries = !explanations[0].summary.is_empty();
    let mut headings = vec!["Name"];
    if has_summaries {
        headings.push("Meaning");
    }
    headings.extend(explanations[0].facts.iter().map(|(label, _)| *label));
    let row = |explanation: Explanation| {
        let mut cells = vec![code_list([explanation.title])];
        if has_summaries {
            cells.push(explanation.summary);
        }
        cells.extend(explanation.facts.into_iter().map(|(_, fact)| fact));
        cells
    };
    table(&headings, explanations.into_iter().map(row))
}

fn layout(
    introduction: &str,
    explanations: impl Iterator<Item = Explanation>,
    rows: &[Field],
) -> String {
    let mut reserved: Vec<&Field> = rows
        .iter()
        .filter(|field| field.kind == Kind::Reserved)
        .collect();
    reserved.sort_by_key(|field| field.first_bit);
    let reserved: String = reserved
        .iter()
        .map(|field| format!("- {}\n", fields::place(field)))
        .collect();
    format!(
        "{introduction}\n\n{}\n## Reserved\n\n{reserved}",
        catalogue(explanations)
    )
}

fn header_page() -> String {
    let introduction = format!(
        "`amd_kernel_code_t` is the {} bytes before a kernel's code in code object v2. A `.amd_kernel_code_t`\n\
         block sets its fields with `name = value` lines, under either name.",
        header::SIZE
    );
    layout(&introduction, fields::header(), &header::FIELDS)
}

fn descriptor_page() -> String {
    let introduction = format!(
        "From code object v3 on, a descriptor of {} bytes says how to launch a kernel. A `.amdhsa_kernel`\n\
         block sets its fields. On a processor that lacks a field, the field's bits are reserved.",
        descriptor::SIZE
    );
    layout(&introduction, fields::descriptor(), &descriptor::FIELDS)
}

fn field_mapping_page() -> String {
    let ported = header::FIELDS
        .iter()
        .filter(|field| field.is_settable())
        .map(|field| {
            let defaults: Vec<String> = field
                .counterparts
                .iter()
                .map(|other| fields::default(other))
                .collect();
            [
                code_list(field.names()),
                fields::default(field),
                fields::counterpart(field),
                defaults.join(" / "),
            ]
        });
    let is_new =
        |field: &&'static Field| field.is_settable() && fields::origins(field).next().is_none();
    let mut new: Vec<[String; 2]> = (descriptor::FIELDS.iter().filter(is_new))
        .map(|field| {
            [
                code_list([descriptor::directive(field)]),
                fields::default(field),
            ]
        })
        .collect();
    new.dedup();
    format!(
        "What `kdasm migrate` makes of each header field. Where a field has several directives, they take\n\
         its bits from the lowest up.\n\n{}\n## Directives that no header field maps to\n\n{}",
        table(
            &["Header field", "Default", "Directive", "Its default"],
            ported
        ),
        table(&["Directive", "Default"], new),
    )
}

fn processors_page() -> String {
    let features: BTreeMap<&str, &str> = PROCESSORS.iter().flat_map(|row| row.features()).collect();
    let features = features
        .into_iter()
        .map(|(name, meaning)| [code_list([name]), meaning.to_owned()]);
    // The summaries only spell out the features, which get a table of their own.
    let brief = |explanation: Explanation| Explanation {
        summary: String::new(),
        ..explanation
    };
    format!(
        "What `--mcpu` and target ids can name. SGPRs are those that a wave can name. VGPRs are per lane in\n\
         one SIMD, and waves of 32 get twice as many. LDS is what one work-group can address.\n\n{}\n\
         ## Features\n\n{}",
        catalogue(topics::processors().map(brief)),
        table(&["Feature", "The processor"], features),
    )
}

fn releases_page() -> String {
    let versions = VERSIONS.iter().map(|version| {
        let defaults = Release::all().filter(|release| release.default_version() == version.number);
        [
            format!("v{}", version.number),
            version.releases.to_string(),
            defaults
                .map(|release| release.to_string())
                .collect::<Vec<_>>()
                .join(", "),
            version.usual.to_string(),
            code_list(version.metadata_minor.map(|minor| format!("[1, {minor}]"))),
        ]
    });
    let behaviours = BEHAVIOURS
        .iter()
        .map(|(releases, doc)| [releases.to_string(), (*doc).to_owned()]);
    format!(
        "`--llvm N` follows one release, of {}, and refuses what it refuses. The pages on fields,\n\
         directives and processors say which releases have each.\n\n## Code object versions\n\n{}\n\
         ## Behaviour\n\n{}",
        Release::all_in_words(),
        table(
            &[
                "Version",
                "Written by",
                "Default of",
                "Followed without `--llvm`",
                &code_list([Key::VERSION])
            ],
            versions
        ),
        table(&["Releases", "Behaviour"], behaviours),
    )
}

fn rules_page() -> String {
    let index = topics::rules().map(|rule| [format!("[`{0}`](#{0})", rule.title), rule.summary]);
    let mut page = format!(
        "What `kdasm check` looks for. An error means that the kernel can misbehave or fail to load.\n\n{}",
        table(&["Rule", "Finds"], index)
    );
    for rule in topics::rules() {
        page += &format!("\n## {}\n\n{}\n\n", rule.title, rule.summary);
        page.extend(
            rule.facts
                .iter()
                .map(|(label, fact)| format!("- {label}: {fact}\n")),
        );
        page.extend(rule.examples.iter().map(|(heading, source)| {
            let language = if source.starts_with("$ ") {
                "console"
            } else {
                "asm"
            };
            format!(
                "\n{heading}:\n\n```{language}\n{}\n```\n",
                source.trim_end()
            )
        }));
    }
    page
}

fn limits_page() -> String {
    let Explanation { summary, facts, .. } = topics::limits();
    format!(
        "{summary}\n\n{}",
        table(&["At most"], facts.into_iter().map(|(_, limit)| [limit]))
    )
}

fn directives_page() -> String {
    format!(
        "The `.amdhsa_` lines of a kernel block are [descriptor fields](descriptor.md).\n\n{}\n\
         ## Predefined symbols\n\n{}\n## Functions\n\n{}",
        catalogue(topics::directives()),
        catalogue(topics::symbols()),
        catalogue(topics::functions()),
    )
}

fn pages() -> Vec<(&'static str, &'static str, String)> {
    let page = |introduction: &str, body: String| format!("{introduction}\n\n{body}");
    let keys = "The keys of `.amdgpu_metadata`, with their names in `.amd_amdgpu_hsa_metadata` (v2),\n\
                `.amdgpu_code_object_metadata` (2017, where they differ from v2) and `.amdgpu_runtime_metadata` (2016).";
    let spellings = "`build` gives the toolchain the spelling that it reads, whether that is the old one or the new.";
    let codes = "Each message carries one of these codes, or the name of a [rule](rules.md).";
    vec![
        ("header", "Header fields", header_page()),
        ("descriptor", "Descriptor fields", descriptor_page()),
        (
            "field-mapping",
            "From header to descriptor",
            field_mapping_page(),
        ),
        ("directives", "Directives", directives_page()),
        (
            "metadata",
            "Metadata keys",
            page(keys, catalogue(topics::keys())),
        ),
        ("processors", "Processors", processors_page()),
        (
            "spellings",
            "Old spellings of instructions",
            page(spellings, catalogue(topics::spellings())),
        ),
        ("releases", "LLVM releases", releases_page()),
        (
            "diagnostics",
            "Diagnostics",
            page(codes, catalogue(topics::diagnostics())),
        ),
        ("rules", "Rules", rules_page()),
        ("limits", "Limits", limits_page()),
    ]
}

#[test]
fn the_reference_pages_are_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference");
    for (name, title, body) in pages() {
        let path = folder.join(name).with_extension("md");
        let page =
            format!("<!-- Generated by src/explain/reference.rs. -->\n\n# {title}\n\n{body}");
        if std::env::var_os("KDASM_UPDATE_DOCS").is_some() {
            std::fs::write(&path, &page).unwrap();
        }
        let is_current =
            std::fs::read_to_string(&path).is_ok_and(|saved| saved.lines().eq(page.lines()));
        assert!(
            is_current,
            "{} is stale: run `KDASM_UPDATE_DOCS=1 cargo test --lib reference`",
            path.display()
        );
    }
}
