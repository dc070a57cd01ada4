"""Runs the command that was installed with this module."""

import functools
import importlib.metadata
import json
import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ._results import Diagnostic, Json

AnyPath = str | os.PathLike[str]


class Error(Exception):
    """The command failed. A failure with no place in a source, such as a missing file, has no diagnostics."""

    def __init__(self, message: str, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)


@functools.cache
def executable() -> Path:
    """Where the `kdasm` command of this installation is."""
    for file in importlib.metadata.files("kdasm") or []:
        if file.name not in ("kdasm", "kdasm.exe"):
            continue
        # `pip install --target` moves the command beside the module, and leaves the old path on record.
        beside_module = Path(__file__).parent.parent / file.parent.name / file.name
        for path in (beside_module, Path(file.locate())):
            if path.is_file():
                return path.resolve()
    raise Error("the kdasm command is not among the package's files; install the wheel again")


@dataclass(frozen=True)
class Run:
    """What the command left."""

    status: int
    output: bytes
    diagnostics: list[Diagnostic]
    messages: list[str]

    def failure(self, findings: Iterable[Diagnostic] = ()) -> Error:
        diagnostics = [*self.diagnostics, *findings]
        lines = [*map(str, diagnostics), *self.messages]
        return Error("\n".join(lines) or f"kdasm ended with status {self.status}", diagnostics)

    def require_success(self) -> None:
        if self.status != 0:
            raise self.failure()

    def document(self) -> Json:
        self.require_success()
        document: Json = json.loads(self.output)
        return document


def run(command: str, options: list[str], paths: Iterable[AnyPath]) -> Run:
    line: list[AnyPath] = [executable(), command, "--json-diagnostics", *options, "--", *paths]
    done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    diagnostics: list[Diagnostic] = []
    messages: list[str] = []
    for text in done.stderr.splitlines():
        if text.startswith(b'{"'):
            diagnostics.extend(map(Diagnostic._of, json.loads(text)["diagnostics"]))
        else:
            messages.append(text.decode(errors="replace"))
    return Run(done.returncode, done.stdout, diagnostics, messages)
