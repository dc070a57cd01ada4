//! What a port is assembled for, so that the loader takes it for the devices that it took the
//! original for. Before v4, there is no "any": each feature is on or off.

use super::run::Original;
use crate::model::registers::vgpr_granule;
use crate::spec::{Behaviour, Feature, Os, PROCESSORS, Processor, Release, first_version_with};
use crate::target::{Claims, Options, Setup, TargetId, Triple};

/// The circumstances of the port of `original` to version `to`, under the latest release.
pub(super) fn ported_setup(original: &Original, to: u8) -> Setup {
    let old = original.run.setup().target;
    let chosen = original.options.claims().unwrap_or_default();
    // A triple with an ISA version is newer than the one that a port would get.
    let own = Some(&original.run.setup().triple).filter(|triple| triple.subarch.is_some());
    let triple = own.or(chosen.triple.as_ref()).cloned();
    let claims = Claims {
        triple: Some(triple.unwrap_or(Triple::of(Os::Amdhsa))),
        wave64: Some(old.wave64),
        cu_mode: Some(old.cu_mode),
        tg_split: Some(old.tg_split),
        release: Some(Release::USUAL.max(original.run.setup().release)),
        version: Some(to.max(old.version)),
        ..loader_view(original, &chosen).into()
    };
    claims.setup()
}

/// The circumstances of an original and of its port, had the options named another processor.
pub(super) fn setups_on(processor: &'static Processor, original: &Original, to: u8) -> [Setup; 2] {
    let (old, chosen) = (
        original.run.setup(),
        original.options.claims().unwrap_or_default(),
    );
    let setup = |release, version| {
        let claims = Claims {
            triple: Some(old.triple.clone()),
            wave32: chosen.wave32,
            wave64: chosen.wave64,
            cu_mode: chosen.cu_mode,
            release: Some(release),
            version: Some(version),
            ..TargetId::pinned(processor, false, false).into()
        };
        claims.setup()
    };
    [
        setup(old.release, old.target.version),
        setup(Release::USUAL, to),
    ]
}

/// The options that select [`ported_setup`].
pub(super) fn ported_options(original: &Original, to: u8) -> Options {
    let Setup {
        triple,
        target,
        release,
        ..
    } = ported_setup(original, to);
    let mut mattr = target.llvm_features();
    mattr.extend(original.options.idle_features().map(str::to_owned));
    Options {
        triple: Some(triple.to_string()),
        mcpu: Some(target.processor.name.to_owned()),
        mattr,
        code_object_version: Some(target.version),
        llvm: Some(release),
        ..original.options.clone()
    }
}

fn loader_view(original: &Original, chosen: &Claims) -> TargetId {
    let Setup {
        target, release, ..
    } = *original.run.setup();
    if target.version >= first_version_with::OPEN_FEATURES {
        return target.id();
    }
    let has_v3_spelling =
        target.processor.v2.is_none() && !release.has(Behaviour::FeaturesCanBeAny);
    if target.version == 3 || has_v3_spelling {
        return TargetId::pinned(target.processor, target.may_xnack(), target.may_sramecc());
    }
    // The author's own numbers count, although LLVM 13 and later change the stepping in the note.
    let stated = original.run.trace.stated_isa.and_then(TargetId::of_isa);
    let mut id = match stated {
        Some(stated) if stated.processor == target.processor => stated,
        _ => TargetId::in_v2(target.processor, target.may_xnack()),
    };
    id.xnack = id.xnack.and(chosen.xnack).or(id.xnack);
    id.sramecc = id.sramecc.and(chosen.sramecc).or(id.sramecc);
    id
}

/// Whether the processor counts registers as most of v2's do, so that one descriptor suits them all.
pub(super) fn is_usual(processor: &Processor) -> bool {
    vgpr_granule(processor, false) == vgpr_granule(&PROCESSORS[0], false)
        && !processor.is_rdna()
        && !processor.has(Feature::SgprInitBug)
}

/// The processors that a v2 source allows if it names none.
pub(super) fn usual_processors() -> impl DoubleEndedIterator<Item = &'static Processor> {
    let all = PROCESSORS.iter();
    all.filter(|processor| processor.v2.is_some() && is_usual(processor))
}
