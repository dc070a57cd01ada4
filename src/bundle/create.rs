//! Makes a binary bundle, after checking that a loader can choose among its ids.

use rustc_hash::FxHashMap;

use super::compressed::{Form, Level};
use super::id::{Id, processor_of};
use super::{compressed, in_entry, plain};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits::{BUNDLE_ALIGNMENT, BUNDLE_ENTRIES, ENTRY_ID_BYTES};
use crate::target::TargetId;
use crate::text::shown;

/// How [`create`] lays a bundle out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CreateOptions {
    /// Each payload starts at a multiple of this. The default is 1; clang uses 4096 for code objects.
    pub alignment: usize,
    /// Whether to compress the bundle with zstd, in version 3 of the format.
    pub compress: bool,
}

impl Default for CreateOptions {
    fn default() -> Self {
        Self {
            alignment: 1,
            compress: false,
        }
    }
}

/// Bundles payloads under their ids, which are normalised as clang-offload-bundler 22 does it.
/// Their features are also put in the order that HIP reads.
///
/// ```
/// let entries = [("hip-spirv64-amd-amdhsa-unknown-amdgcnspirv", b"\x03\x02\x23\x07")];
/// let file = kdasm::bundle::create(&entries, &Default::default())?;
/// let bundle = kdasm::bundle::read(&file).next().unwrap()?;
/// assert_eq!(bundle.entries().next().unwrap()?.id(), "hip-spirv64-amd-amdhsa--amdgcnspirv");
/// # Ok::<(), kdasm::Error>(())
/// ```
pub fn create(
    entries: &[(impl AsRef<str>, impl AsRef<[u8]>)],
    options: &CreateOptions,
) -> Result<Vec<u8>, Error> {
    if !options.alignment.is_power_of_two() {
        return Err(ErrorKind::Invalid.about(format!(
            "the alignment is {}, which is no power of two",
            options.alignment
        )));
    }
    for (count, limit) in [
        (options.alignment, BUNDLE_ALIGNMENT),
        (entries.len(), BUNDLE_ENTRIES),
    ] {
        if count > limit.most {
            return Err(ErrorKind::Limit.about(limit.to_string()));
        }
    }
    let mut normalised = Vec::with_capacity(entries.len());
    for (id, payload) in entries {
        let id = id.as_ref();
        normalised.push((
            normalise(id).map_err(|error| in_entry(error, id))?,
            payload.as_ref(),
        ));
    }
    refuse_rivals(normalised.iter().map(|(id, _)| id.as_str()))?;
    let bundle = plain::write(&normalised, options.alignment);
    if !options.compress {
        return Ok(bundle);
    }
    compressed::write(&bundle, Form::NEWEST, Level::Usual)
}

fn normalise(text: &str) -> Result<String, Error> {
    let id = Id::parse(text);
    if !id.is_whole() || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(ErrorKind::Invalid.about(
            "an id is a kind, a triple and a target, as in hipv4-amdgcn-amd-amdhsa--gfx906",
        ));
    }
    // No loader knows a processor by an alias, and HIP wants sramecc before xnack.
    let target = match id.arch {
        "amdgcn" if !id.target.is_empty() || id.plain_kind() == "hip" => {
            TargetId::parse(id.target)?.to_string()
        }
        _ => id.target.to_owned(),
    };
    let normal = Id {
        target: &target,
        ..id
    }
    .to_string();
    if normal.len() > ENTRY_ID_BYTES.most {
        Err(ErrorKind::Limit.about(ENTRY_ID_BYTES.to_string()))
    } else {
        Ok(normal)
    }
}

/// The entries for one processor must all name the same features, and differ in their settings.
fn refuse_rivals<'a>(ids: impl Iterator<Item = &'a str>) -> Result<(), Error> {
    let mut families: FxHashMap<String, Vec<_>> = FxHashMap::default();
    for text in ids {
        let id = Id::parse(text);
        let settings =
            TargetId::parse(id.target).map_or([None; 2], |target| [target.xnack, target.sramecc]);
        let named = |settings: [Option<bool>; 2]| settings.map(|setting| setting.is_some());
        let family = Id {
            kind: id.plain_kind(),
            target: processor_of(id.target),
            ..id
        };
        let family = families.entry(family.to_string()).or_default();
        let rival = family
            .iter()
            .find(|(_, theirs)| *theirs == settings || named(*theirs) != named(settings));
        if let Some((rival, _)) = rival {
            let (rival, text) = (shown(rival), shown(text));
            return Err(ErrorKind::Invalid.about(format!(
                "a loader cannot choose between `{rival}` and `{text}`; keep one"
            )));
        }
        family.push((text, settings));
    }
    Ok(())
}
