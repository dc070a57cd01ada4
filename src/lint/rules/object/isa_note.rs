use super::{Check, Rule};
use crate::binary::Layout;
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::note::{self, Isa};
use crate::spec::{Action, Processor};
use crate::text::shown;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "isa-note",
        severity: Severity::Error,
        summary: "The ISA note of a v2 code object is missing, unknown to the loader, or for another processor.",
    },
    reason: "In v2, ROCr takes the processor from the first such note and not from the ELF header. It needs \
             the names `AMD` and `AMDGPU`, and knows no version after those of gfx906 and gfx90c.",
    bad: with_header!(isa: "9, 0, 8";),
    good: with_header!(isa: "9, 0, 6";),
    check: Check::Loader(check),
};

fn check(subject: &Subject, layout: &Layout) -> Vec<Box<Finding>> {
    // The first releases with descriptors wrote neither note, and `version-note` says so.
    if !subject.needs_v2_notes(layout) || subject.target().version != 2 {
        return Vec::new();
    }
    let notes: Vec<_> = layout.loader_notes().collect();
    let isas: Vec<Isa> = notes.iter().filter_map(Isa::decode).collect();
    if isas.is_empty() {
        return vec![RULE.lacks_note(subject, note::ISA, "write `.hsa_code_object_isa`")];
    }
    let place = subject.first_directive(Action::IsaNote);
    let refusal = refusal(&isas, subject.target().processor);
    Vec::from_iter(refusal.map(|finding| finding.also(place, "")))
}

fn refusal(isas: &[Isa], built_for: &Processor) -> Option<Box<Finding>> {
    let (first, later) = isas.split_first()?;
    if (first.vendor, first.architecture) != (b"AMD", b"AMDGPU") {
        let (vendor, architecture) = (shown(first.vendor), shown(first.architecture));
        let message = format!("the ISA note has the names `{vendor}` and `{architecture}`");
        return Some(
            RULE.code
                .about(message)
                .help("ROCr takes only `AMD` and `AMDGPU`"),
        );
    }
    let version = dotted(first);
    let Some(named) = Processor::loaded_for_v2_isa(first.version) else {
        let message = format!("ROCr loads no v2 code object for ISA {version}");
        return Some(
            RULE.code
                .about(message)
                .help("`kdasm migrate` ports the source to a later version"),
        );
    };
    // Early objects name no processor but in the note.
    if named != built_for && built_for.mach != 0 {
        let message = format!(
            "the ISA note is that of {}, but the code is built for {}",
            named.name, built_for.name
        );
        return Some(
            RULE.code
                .about(message)
                .help("`.hsa_code_object_isa` with no operands follows the processor"),
        );
    }
    let is_for_another = |isa: &&Isa| Processor::loaded_for_v2_isa(isa.version) != Some(named);
    let other = dotted(later.iter().find(is_for_another)?);
    let message =
        format!("there are ISA notes for {version} and for {other}, and ROCr reads only the first");
    Some(RULE.code.about(message))
}

fn dotted(isa: &Isa) -> String {
    let [major, minor, stepping] = isa.version;
    format!("{major}.{minor}.{stepping}")
}
