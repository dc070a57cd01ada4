//! Entry ids: `kind-arch-vendor-os-environment-target`.

use std::fmt;

use crate::spec::Processor;
use crate::target::{TargetId, requested_target};

/// The parts of an id; a missing one is empty. It displays as clang-offload-bundler 22 writes it.
#[derive(Clone, Copy)]
pub(super) struct Id<'a> {
    pub kind: &'a str,
    pub arch: &'a str,
    pub vendor: &'a str,
    pub os: &'a str,
    pub environment: &'a str,
    pub target: &'a str,
}

impl<'a> Id<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut parts = text.splitn(5, '-');
        let [kind, arch, vendor, os, rest] =
            std::array::from_fn(|_| parts.next().unwrap_or_default());
        // Old ids have no environment, and a target can hold hyphens too.
        let (environment, target) = if is_target(rest) {
            ("", rest)
        } else {
            rest.split_once('-').unwrap_or((rest, ""))
        };
        Self {
            kind,
            arch,
            vendor,
            os,
            environment,
            target,
        }
    }

    pub fn is_whole(&self) -> bool {
        ![self.kind, self.arch, self.os].contains(&"")
    }

    /// `hipv4` only hints at the code object version, and loaders take either.
    pub fn plain_kind(&self) -> &'a str {
        if self.kind == "hipv4" {
            "hip"
        } else {
            self.kind
        }
    }

    pub fn satisfies(&self, request: &str) -> bool {
        let request = &*requested_target(request);
        let whole = Id::parse(request);
        if is_target(request) || !whole.is_whole() {
            return request == self.kind
                || request == self.plain_kind()
                || target_satisfies(self.target, request);
        }
        (whole.plain_kind(), whole.arch, whole.os) == (self.plain_kind(), self.arch, self.os)
            && (whole.target == self.target || target_satisfies(self.target, whole.target))
    }
}

/// A target that kdasm does not know, such as SPIR-V or a later processor, is compared as text.
pub(super) fn target_satisfies(target: &str, request: &str) -> bool {
    match TargetId::parse(target) {
        Ok(known) => known.satisfies(request),
        Err(_) => {
            let request = requested_target(request);
            let is_same = !request.is_empty() && processor_of(&request) == processor_of(target);
            is_same && conflict(target, &request).is_none()
        }
    }
}

/// The first setting of `target`, such as `xnack+`, of which `request` has the opposite.
pub(super) fn conflict<'a>(target: &'a str, request: &str) -> Option<&'a str> {
    let are_opposite = |ours: &str, theirs: &str| {
        ours != theirs && ours.strip_suffix(['+', '-']) == theirs.strip_suffix(['+', '-'])
    };
    let mut settings = target.split(':').skip(1);
    settings.find(|ours| {
        let mut requested = request.split(':').skip(1);
        requested.any(|theirs| are_opposite(ours, theirs))
    })
}

pub(super) fn processor_of(target: &str) -> &str {
    target.split(':').next().unwrap_or_default()
}

fn is_target(text: &str) -> bool {
    ["gfx", "sm_", "amdgcnspirv"]
        .iter()
        .any(|start| text.starts_with(start))
        || Processor::find(processor_of(text)).is_some()
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            kind,
            arch,
            vendor,
            os,
            environment,
            target,
        } = *self;
        let environment = match (os, environment) {
            ("amdhsa", _) => "",
            (_, "") => "unknown",
            _ => environment,
        };
        write!(f, "{kind}-{arch}-{vendor}-{os}-{environment}-{target}")
    }
}
