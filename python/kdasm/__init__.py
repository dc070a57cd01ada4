"""AMDGPU kernel headers, descriptors and metadata. Each function runs the `kdasm` command."""

from ._command import Error, executable
from ._jobs import Options, assemble, build, check, diff, read
from ._results import Change, CodeObject, Diagnostic, Kernel, KernelDiff, Note, Place, Resources, Shader, Side

__all__ = [
    "Change",
    "CodeObject",
    "Diagnostic",
    "Error",
    "Kernel",
    "KernelDiff",
    "Note",
    "Options",
    "Place",
    "Resources",
    "Shader",
    "Side",
    "assemble",
    "build",
    "check",
    "diff",
    "executable",
    "read",
]
