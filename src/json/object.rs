//! A code object as JSON, the shape that `asm` and `dump` share.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::escape;
use crate::bundle::{Entry, Format};
use crate::model::{CodeObject, KernelMetadata, Launch, Note, Resources};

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
}

#[derive(Serialize)]
struct Kernel<'a> {
    name: Cow<'a, str>,
    kind: &'static str,
    offset: Option<usize>,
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
    let metadata = object.metadata();
    let kernels = object.kernels().iter().map(|kernel| {
        let metadata = metadata.kernel(kernel);
        Kernel {
            name: String::from_utf8_lossy(kernel.name()),
            kind: if kernel.launch().is_header() {
                "header"
            } else {
                "descriptor"
            },
            offset: entry.and_then(|entry| Some(entry.file_offset()? + kernel.file_offset()?)),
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
    };
    escape::one_line(&object)
}

fn fields<S: Serializer>(launch: &&Launch, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(launch.fields())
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
