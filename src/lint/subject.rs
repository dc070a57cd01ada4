//! What the rules look at. It is the same for source and for a binary, which only lacks places.

use crate::binary::Layout;
use crate::model::view::{KernelView, ObjectView};
use crate::source::Span;
use crate::spec::{Action, Directive, Os};
use crate::target::Target;

/// A whole code object.
pub(super) struct Subject<'a> {
    pub view: &'a ObjectView<'a>,
    pub kernels: Vec<KernelView<'a>>,
    /// `None` for an assembled object that is checked without its source.
    pub layout: Option<&'a Layout<'a>>,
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
            layout: None,
            directives: &[],
            is_version_chosen: false,
            is_whole: true,
        }
    }

    pub fn target(&self) -> &'a Target {
        &self.view.object.setup.target
    }

    /// The layout, if it is complete and meant for ROCr. Mesa and PAL have loaders of their own.
    pub fn layout_for_loader(&self) -> Option<&'a Layout<'a>> {
        self.layout
            .filter(|_| self.is_whole && self.target().os == Os::Amdhsa)
    }

    pub fn layout_of_file(&self) -> Option<&'a Layout<'a>> {
        self.layout.filter(|_| self.view.object.file.is_some())
    }

    /// A file with no kernel may be meant for a link in which another brings the notes.
    pub fn needs_v2_notes(&self, layout: &Layout) -> bool {
        layout.identity.abi_version == 0 && (layout.linked.is_some() || !self.kernels.is_empty())
    }

    pub fn first_directive(&self, action: Action) -> Option<Span> {
        let mut directives = self.directives.iter();
        let (_, at) = directives.find(|(directive, _)| directive.action == action)?;
        Some(*at)
    }
}
