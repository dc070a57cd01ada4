//! What a comparison keeps of a kernel once its file is closed.

use std::sync::Arc;

use super::interface::{Interface, Interfaces};
use crate::model::{CodeObject, KernelMetadata, Resources};
use crate::query::Profile;

/// One kernel of one build. It borrows nothing, and takes a few hundred bytes besides its name.
#[derive(Clone, Debug)]
pub struct Kernel {
    profile: Profile,
    /// If it comes from source: the same with only what its binary would record.
    as_built: Option<Box<Profile>>,
    pub(super) interface: Arc<Interface>,
    origin: Arc<str>,
    pub(super) place: Arc<str>,
}

impl Kernel {
    /// Each kernel of the object. `origin` tells people where the object is.
    ///
    /// `place` is the part of that which both builds share, such as a path within the build's
    /// folder. Kernels of one name are told apart by it.
    pub fn all(object: &CodeObject, origin: &str, place: &str) -> Vec<Self> {
        let (origin, place) = (Arc::from(origin), Arc::from(place));
        let metadata = object.metadata();
        let mut interfaces = Interfaces::default();
        let profiles = Profile::all_given(object, &metadata);
        let kernels = profiles.into_iter().enumerate().map(|(index, profile)| {
            // The shaders come after the kernels.
            let kernel = object.kernels().get(index);
            let metadata = kernel.and_then(|kernel| metadata.kernel(kernel));
            Self {
                as_built: as_built(&profile, metadata).map(Box::new),
                interface: interfaces.of(metadata),
                origin: Arc::clone(&origin),
                place: Arc::clone(&place),
                profile,
            }
        });
        kernels.collect()
    }

    /// Its name, target and figures.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// What [`all`](Self::all) was told.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// With only what a binary records of the registers.
    pub(super) fn as_built(&self) -> &Profile {
        self.as_built.as_deref().unwrap_or(&self.profile)
    }

    /// Source has register counts that a binary only keeps rounded up, which is no change.
    pub(super) fn comparable<'a>(old: &'a Self, new: &'a Self) -> [&'a Profile; 2] {
        match (&old.as_built, &new.as_built) {
            (Some(old), None) => [old, &new.profile],
            (None, Some(new)) => [&old.profile, new],
            _ => [&old.profile, &new.profile],
        }
    }
}

fn as_built(profile: &Profile, metadata: Option<KernelMetadata>) -> Option<Profile> {
    let declared = profile.launch.as_ref()?;
    declared.declared_registers()?;
    let launch = declared.without_declared_registers();
    Some(Profile {
        resources: Resources::of(&launch, metadata),
        launch: Some(launch),
        ..profile.clone()
    })
}
