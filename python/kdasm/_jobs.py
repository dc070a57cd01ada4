"""One function for each job."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from ._command import AnyPath, run
from ._results import CodeObject, Diagnostic, KernelDiff

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Options(TypedDict, total=False):
    """What describes a source. None is needed where the file or its `kdasm.toml` says it."""

    mcpu: str | None
    mattr: str | None
    triple: str | None
    code_object_version: int | None
    llvm: float | None
    include: Sequence[AnyPath]
    defsym: Mapping[str, int]
    toolchain: AnyPath | None


def assemble(path: AnyPath, **options: Unpack[Options]) -> CodeObject:
    """The kernels and notes of a source. It needs no LLVM."""
    document = run("asm", ["--emit=json", *_source_flags(options)], [path]).document()
    return CodeObject._of(document["objects"][0])


def read(
    *paths: AnyPath, arch: str | None = None, kernels: Sequence[str] = (), where: str | None = None
) -> list[CodeObject]:
    """The code objects of binaries, folders and wheels. `kernels` are globs, and `where` is a condition."""
    flags = [*_flag("--arch", arch), *_flags("--kernel", kernels), *_flag("--where", where)]
    document = run("dump", ["--emit=json", *flags], paths).document()
    return [CodeObject._of(code_object) for code_object in document["objects"]]


def check(*paths: AnyPath, allow: Sequence[str] = (), **options: Unpack[Options]) -> list[Diagnostic]:
    """What is wrong with sources, binaries and folders. It raises only if something could not be checked."""
    done = run("check", ["--emit=json", *_flags("--allow", allow), *_source_flags(options)], paths)
    if done.status not in (0, 1) or not done.output:
        raise done.failure()
    document = json.loads(done.output)
    findings = [Diagnostic._of(diagnostic) for diagnostic in document["diagnostics"]]
    if any(message.startswith("error") for message in done.messages):
        raise done.failure(findings)
    if document["omitted"]:
        warnings.warn(
            f"{document['omitted']} findings past the limit for one file are left out", stacklevel=2
        )
    return findings


def build(
    *sources: AnyPath, output: AnyPath, link: bool = True, to: int | None = None, **options: Unpack[Options]
) -> CodeObject:
    """Writes a loadable code object with the LLVM at hand, and returns what it holds."""
    output = Path(output).absolute()
    flags = [*_flag("--output", output), *_flag("--to", to), *_source_flags(options)]
    if not link:
        flags.append("-c")
    run("build", flags, sources).require_success()
    return read(output)[0]


def diff(
    old: AnyPath,
    new: AnyPath,
    *,
    arch: str | None = None,
    kernels: Sequence[str] = (),
    **options: Unpack[Options],
) -> list[KernelDiff]:
    """The kernels that differ between two sources, binaries, folders or wheels, the worst first."""
    flags = [*_flag("--arch", arch), *_flags("--kernel", kernels), *_source_flags(options)]
    document = run("diff", ["--emit=json", *flags], [old, new]).document()
    return [KernelDiff._of(kernel) for kernel in document["kernels"]]


def _source_flags(options: Options) -> list[str]:
    for unknown in options.keys() - Options.__optional_keys__:
        raise TypeError(f"unknown option {unknown!r}")
    symbols = [f"{name}={value:d}" for name, value in options.get("defsym", {}).items()]
    return [
        *_flag("--mcpu", options.get("mcpu")),
        *_flag("--mattr", options.get("mattr")),
        *_flag("--triple", options.get("triple")),
        *_flag("--amdhsa-code-object-version", options.get("code_object_version")),
        *_flag("--llvm", options.get("llvm")),
        *_flag("--toolchain", options.get("toolchain")),
        *_flags("-I", options.get("include", ())),
        *_flags("--defsym", symbols),
    ]


def _flag(name: str, value: AnyPath | float | None) -> list[str]:
    """Joined by `=`, so that a value which starts with a dash stays a value."""
    if value is None:
        return []
    text = str(value) if isinstance(value, int | float) else os.fspath(value)
    return [f"{name}={text}"]


def _flags(name: str, values: Sequence[AnyPath]) -> list[str]:
    if isinstance(values, str):
        raise TypeError(f"expected a list, such as [{values!r}]")
    return [flag for value in values for flag in _flag(name, value)]
