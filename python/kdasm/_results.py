"""The command's JSON as dataclasses. docs/json.md describes each attribute."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

Json = dict[str, Any]
T = TypeVar("T")


def _from_json(kind: type[T], json: Json, **converted: object) -> T:
    """Leaves out the keys that `kind` does not have, since the JSON may gain some."""
    names = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: converted.get(name, json[name]) for name in names})


@dataclass(frozen=True)
class Resources:
    """What a kernel occupies. The attributes named in `unknown` mean nothing."""

    vgprs: int
    agprs: int
    sgprs: int
    allocated_vgprs: int
    allocated_sgprs: int | None
    lds_bytes: int
    scratch_bytes: int
    dynamic_stack: bool
    kernarg_bytes: int
    wave_size: int
    occupancy: int
    max_occupancy: int
    limited_by: str | None
    sgpr_spills: int | None
    vgpr_spills: int | None
    unknown: list[str]


@dataclass(frozen=True)
class Kernel:
    """One header or descriptor, with its metadata."""

    name: str
    demangled: str | None
    kind: Literal["header", "descriptor"]
    offset: int | None
    code_offset: int | None
    code_size: int | None
    fields: dict[str, int | None]
    resources: Resources
    metadata: dict[str, Any] | None

    @staticmethod
    def _of(json: Json) -> Kernel:
        return _from_json(Kernel, json, resources=_from_json(Resources, json["resources"]))


@dataclass(frozen=True)
class Shader:
    """One stage of a PAL pipeline."""

    name: str
    stage: str
    resources: Resources

    @staticmethod
    def _of(json: Json) -> Shader:
        return _from_json(Shader, json, resources=_from_json(Resources, json["resources"]))


@dataclass(frozen=True)
class Note:
    """An ELF note. Only a short one has its `payload`."""

    owner: str
    type: int
    description: str | None
    size: int
    payload: bytes | None

    @staticmethod
    def _of(json: Json) -> Note:
        payload = None if json["payload"] is None else bytes.fromhex(json["payload"])
        return _from_json(Note, json, payload=payload)


@dataclass(frozen=True)
class CodeObject:
    """The kernels and notes for one target."""

    target: str
    triple: str
    code_object_version: int
    file: str | None
    member: str | None
    bundle: int | None
    id: str | None
    kernels: list[Kernel]
    shaders: list[Shader]
    notes: list[Note]

    @staticmethod
    def _of(json: Json) -> CodeObject:
        kernels = [Kernel._of(kernel) for kernel in json["kernels"]]
        notes = [Note._of(note) for note in json["notes"]]
        shaders = [Shader._of(shader) for shader in json["shaders"]]
        return _from_json(CodeObject, json, kernels=kernels, shaders=shaders, notes=notes)


@dataclass(frozen=True)
class Place:
    """A piece of a source file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    offset: int
    length: int
    text: str


@dataclass(frozen=True)
class Diagnostic:
    """One problem. `kdasm explain CODE` describes its code."""

    file: str
    entry: str | None
    severity: Literal["error", "warning", "note"]
    code: str
    message: str
    help: str | None
    labels: list[Place]
    trail: list[Place]
    combinations: list[str]

    def __str__(self) -> str:
        place = self.file
        if self.labels:
            main = self.labels[0]
            place = f"{main.file}:{main.line}:{main.column}"
        return f"{place}: {self.severity}[{self.code}]: {self.message}"

    @staticmethod
    def _of(json: Json) -> Diagnostic:
        labels = [_from_json(Place, place) for place in json["labels"]]
        trail = [_from_json(Place, place) for place in json["trail"]]
        return _from_json(Diagnostic, json, labels=labels, trail=trail)


@dataclass(frozen=True)
class Side:
    """A kernel in one of the two builds."""

    origin: str
    target: str
    resources: Resources
    code_size: int | None

    @staticmethod
    def _of(json: Json | None) -> Side | None:
        if json is None:
            return None
        return _from_json(Side, json, resources=_from_json(Resources, json["resources"]))


@dataclass(frozen=True)
class Change:
    """One figure, field, argument or key that differs."""

    subject: str
    name: str
    old: int | str | None
    new: int | str | None


@dataclass(frozen=True)
class KernelDiff:
    """A kernel that is not the same in both builds."""

    verdict: Literal["worse", "removed", "added", "changed", "better"]
    name: str
    demangled: str | None
    target: str
    old: Side | None
    new: Side | None
    changes: list[Change]

    @staticmethod
    def _of(json: Json) -> KernelDiff:
        changes = [_from_json(Change, change) for change in json["changes"]]
        old, new = Side._of(json["old"]), Side._of(json["new"])
        return _from_json(KernelDiff, json, old=old, new=new, changes=changes)
