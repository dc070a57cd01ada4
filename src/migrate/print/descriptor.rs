//! An `.amdhsa_kernel` block, and the statements around it.

use super::{Line, stop};
use crate::migrate::expression::Expression;
use crate::migrate::names::{CARRIER_MACRO, DESCRIPTOR_MACRO, KernelName, NAME_PARAMETER};
use crate::spec::{Field, Key, descriptor};

/// A longer directive does not push the comments of the others to the right.
const WIDEST_ALIGNED: usize = 72;

pub(in crate::migrate) struct Descriptor {
    pub name: KernelName,
    /// A name that has to come out the same, or else the label was no kernel.
    pub marked_as: Option<KernelName>,
    pub attributes: Attributes,
    /// Whether the kernel's symbol is hidden, which its descriptor must not be.
    pub is_hidden: bool,
    /// Whether it keeps out of the source's own `.rodata`. The linker joins the two.
    pub has_own_section: bool,
    /// Values that the metadata needs.
    pub saved: Vec<(&'static Key, Expression)>,
    pub lines: Vec<DescriptorLine>,
    /// The indentation of those.
    pub step: String,
    /// The kernel's metadata, if it goes with the descriptor.
    pub metadata: Vec<Line>,
}

/// What the kernel's symbol lacks.
#[derive(Clone, Copy, Default)]
pub(in crate::migrate) struct Attributes {
    pub needs_binding: bool,
    pub needs_type: bool,
}

pub(in crate::migrate) struct DescriptorLine {
    setting: Option<(&'static Field, Expression)>,
    pub comment: Vec<u8>,
}

impl DescriptorLine {
    pub fn setting(setting: (&'static Field, Expression)) -> Self {
        Self {
            setting: Some(setting),
            comment: Vec::new(),
        }
    }

    pub fn comment(text: &[u8]) -> Self {
        Self {
            setting: None,
            comment: text.to_vec(),
        }
    }

    pub fn sets(&self, directive: &Field) -> bool {
        matches!(self.setting, Some((field, _)) if field == directive)
    }

    fn code(&self) -> String {
        match &self.setting {
            Some((field, value)) => format!("{} {value}", descriptor::directive(field)),
            None => String::new(),
        }
    }
}

impl Attributes {
    fn print(self, name: &KernelName) -> Vec<Line> {
        let mut lines = Vec::new();
        if self.needs_binding {
            lines.push(format!(".globl {}", name.symbol()).into());
        }
        if self.needs_type {
            lines.push(format!(".type {},@function", name.symbol()).into());
        }
        lines
    }
}

impl Descriptor {
    pub fn named(name: KernelName) -> Self {
        Self {
            name,
            marked_as: None,
            attributes: Attributes::default(),
            is_hidden: false,
            has_own_section: false,
            saved: Vec::new(),
            lines: Vec::new(),
            step: String::new(),
            metadata: Vec::new(),
        }
    }

    pub fn print(&self) -> Vec<Line> {
        let lines = self.statements();
        if self.name != KernelName::carried() {
            return lines;
        }
        let mut wrapped = vec![format!(".macro {DESCRIPTOR_MACRO} {NAME_PARAMETER}").into()];
        wrapped.extend(lines.iter().map(|line| self.indented(line)));
        wrapped.push(".endm".into());
        wrapped.push(format!("{CARRIER_MACRO} // defined at the kernel's label").into());
        wrapped.push(format!(".purgem {CARRIER_MACRO}").into());
        wrapped.push(format!(".purgem {DESCRIPTOR_MACRO}").into());
        wrapped
    }

    fn statements(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        if let Some(marked) = &self.marked_as {
            let test = format!(".ifnc {}, {}", self.name.symbol(), marked.symbol());
            lines = stop(
                &test,
                "this label is no kernel, and a descriptor would make it one",
            );
        }
        lines.extend(self.attributes.print(&self.name));
        if !self.saved.is_empty() {
            lines.push("// For the metadata:".into());
        }
        for (key, value) in &self.saved {
            lines.push(format!(".set {}, {value}", self.name.saved_symbol(key)).into());
        }
        lines.push(match self.has_own_section {
            true => ".pushsection .rodata.kd, \"a\"".into(),
            false => ".pushsection .rodata".into(),
        });
        lines.push(format!(".p2align {}", descriptor::SIZE.ilog2()).into());
        lines.push(format!(".amdhsa_kernel {}", self.name.symbol()).into());
        lines.extend(self.body().iter().map(|line| self.indented(line)));
        lines.push(".end_amdhsa_kernel".into());
        lines.push(".popsection".into());
        if self.is_hidden {
            let symbol = self.name.descriptor_symbol();
            lines.push(format!(".protected {symbol} // the loader skips a hidden one").into());
        }
        lines.extend_from_slice(&self.metadata);
        lines
    }

    /// The comments that follow directives line up. Dropped lines leave no run of blank ones.
    fn body(&self) -> Vec<Line> {
        let commented = self.lines.iter().filter(|line| !line.comment.is_empty());
        let widths = commented.map(|line| line.code().len());
        let width = widths
            .filter(|width| *width <= WIDEST_ALIGNED)
            .max()
            .unwrap_or(0);
        let mut lines: Vec<Line> = Vec::new();
        for line in &self.lines {
            let mut code = line.code();
            if !code.is_empty() && !line.comment.is_empty() {
                code = format!("{code:width$} ");
            }
            let text = [code.as_bytes(), &line.comment].concat();
            if !text.is_empty() || lines.last().is_some_and(|last| !last.is_empty()) {
                lines.push(text);
            }
        }
        lines.pop_if(|last| last.is_empty());
        lines
    }

    fn indented(&self, line: &[u8]) -> Line {
        match line {
            [] => Vec::new(),
            _ => [self.step.as_bytes(), line].concat(),
        }
    }
}

/// What goes before the label of a kernel whose header is in another file or macro.
pub(in crate::migrate) fn carrier(name: &KernelName, attributes: Attributes) -> Vec<Line> {
    let mut lines = attributes.print(name);
    lines.push(format!(".macro {CARRIER_MACRO} // gives the descriptor its kernel's name").into());
    lines.push(format!("    {DESCRIPTOR_MACRO} {}", name.symbol()).into());
    lines.push(".endm".into());
    lines
}
