//! What the rules look at. It is the same for source and for a binary, which only lacks places.

use crate::model::view::{KernelView, ObjectView};
use crate::source::Span;
use crate::spec::Directive;
use crate::target::Target;

/// A whole code object.
pub(super) struct Subject<'a> {
    pub view: &'a ObjectView<'a>,
    pub kernels: Vec<KernelView<'a>>,
    /// Each AMDGPU directive that ran, at its name. Empty for a binary.
    pub directives: &'a [(&'static Directive, Span)],
    /// Whether an option names the code object version.
    pub is_version_chosen: bool,
    /// False for a source with errors. What seems to be missing from it may only have failed.
    pub is_whole: bool,
}

impl<'a> Subject<'a> {
    pub fn new(view: &'a ObjectView<'a>) -> Self {
        Self {
            view,
            kernels: view.kernels().collect(),
            directives: &[],
            is_version_chosen: false,
            is_whole: true,
        }
    }

    pub fn target(&self) -> &'a Target {
        &self.view.object.setup.target
    }
}
