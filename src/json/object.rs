//! A code object as JSON, the shape that `asm` and `dump` share.

use std::borrow::Cow;
use std::path::Path;

use serde::{Serialize, Serializer};

use super::escape;
use crate::bundle::{Entry, Format};
use crate::model::{CodeObject, KernelMetadata, Launch, Note, Resources};
use crate::query::demangle;

/// A longer note is metadata, which is given decoded with each kernel.
const MOST_PAYLOAD_BYTES: usize = 256;

#[derive(Serialize)]
struct Object<'a> {
    target: String,
    triple: String,
    code_object_version: u8,
    member: Option<Cow<'a, str>>,
    bundle: Option<usize>,
    id: Option<&'a str>,
    kernels: Vec<Kernel<'a>>,
    notes: Vec<NoteSummary<'a>>,
    file: Option<Cow<'a, str>>,
    shaders: Vec<Shader<'a>>,
}

#[derive(Serialize)]
struct Shader<'a> {
    name: Cow<'a, str>,
    stage: &'static str,
    resources: Resources,
}

#[derive(Serialize)]
struct Kernel<'a> {
    name: Cow<'a, str>,
    demangled: Option<String>,
    kind: &'static str,
    offset: Option<usize>,
    code_offset: Option<usize>,
    code_size: Option<usize>,
    #[serde(serialize_with = "fields")]
    fields: &'a Launch,
    resources: Resources,
    metadata: Option<KernelMetadata<'a>>,
}

#[derive(Serialize)]
struct NoteSummary<'a> {
    owner: Cow<'a, str>,
    r#type: u32,
    description: &'static str,
    size: usize,
    payload: Option<String>,
}

/// A code object with its kernels and notes, on one line. `entry` is where in a binary it was found.
pub fn object(object: &CodeObject, entry: Option<&Entry>) -> String {
    describe(None, object, entry)
}

/// The same, with the `name` of the file that it is in.
pub fn object_in(name: &Path, object: &CodeObject, entry: Option<&Entry>) -> String {
    describe(Some(name), object, entry)
}

fn describe(name: Option<&Path>, object: &CodeObject, entry: Option<&Entry>) -> String {
    let metadata = object.metadata();
    let machine_code = object.code();
    let in_file = |offset: Option<usize>| Some(entry?.file_offset()? + offset?);
    let kernels = object.kernels().iter().map(|kernel| {
        let metadata = metadata.kernel(kernel);
        let code = machine_code.kernel(kernel);
        Kernel {
            name: String::from_utf8_lossy(kernel.name()),
            demangled: demangle(kernel.name()),
            kind: kernel.launch().kind(),
            offset: in_file(kernel.file_offset()),
            code_offset: in_file(code.map(|code| code.file_offset())),
            code_size: code.map(|code| code.size()),
            fields: kernel.launch(),
            resources: kernel.resources(metadata),
            metadata,
        }
    });
    let bundled = entry.filter(|entry| entry.bundle().format() != Format::CodeObject);
    let object = Object {
        target: object.target().to_string(),
        triple: object.triple(),
        code_object_version: object.target().code_object_version(),
        member: entry
            .and_then(|entry| entry.bundle().member())
            .map(String::from_utf8_lossy),
        bundle: bundled.map(|entry| entry.bundle().index()),
        id: bundled.map(Entry::id),
        kernels: kernels.collect(),
        notes: object.notes().iter().map(note).collect(),
        file: name.map(Path::to_string_lossy),
        shaders: object.shaders().iter().map(shader).collect(),
    };
    escape::one_line(&object)
}

fn fields<S: Serializer>(launch: &&Launch, serializer: S) -> Result<S::Ok, S::Error> {
    let known = launch.fields().map(|(name, value)| (name, Some(value)));
    serializer.collect_map(known.chain(launch.unknown_fields().map(|name| (name, None))))
}

fn shader(shader: &crate::model::Shader) -> Shader<'_> {
    Shader {
        name: String::from_utf8_lossy(shader.name()),
        stage: shader.stage(),
        resources: shader.resources(),
    }
}

fn note<'a>(note: &'a Note) -> NoteSummary<'a> {
    let payload = note.payload();
    NoteSummary {
        owner: String::from_utf8_lossy(note.owner()),
        r#type: note.kind(),
        description: note.description(),
        size: payload.len(),
        payload: (payload.len() <= MOST_PAYLOAD_BYTES)
            .then(|| payload.iter().map(|byte| format!("{byte:02x}")).collect()),
    }
}
