"""Run against the installed wheel. `build` needs LLVM."""

import pickle
import subprocess
from pathlib import Path

import pytest

import kdasm

KERNEL = """\
.include "count.inc"
.globl "é k"
.p2align 8
"é k":
  v_mov_b32 v[LAST], 0
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel "é k"
  .amdhsa_next_free_vgpr COUNT
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
"""
OPTIONS = {"mcpu": "gfx906", "include": ["-inc"], "defsym": {"LAST": 3}}


@pytest.fixture(autouse=True)
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("-inc").mkdir()
    Path("-inc/count.inc").write_text("COUNT = 4\n")
    Path("-k.s").write_text(KERNEL)


def test_the_command_is_installed_beside_python():
    version = subprocess.run([kdasm.executable(), "--version"], capture_output=True, text=True).stdout
    assert version.startswith("kdasm ")


def test_assemble_gives_typed_kernels():
    code_object = kdasm.assemble(Path("-k.s"), **OPTIONS)
    kernel = code_object.kernels[0]
    assert (code_object.target, kernel.name, kernel.resources.vgprs) == ("gfx906", "é k", 4)
    assert kernel.fields["next_free_sgpr"] == 8


def test_a_failure_holds_its_diagnostics():
    Path("-inc/count.inc").write_text("COUNT = 4 +\n")
    with pytest.raises(kdasm.Error, match=r"count.inc:1:12: error\[syntax\]") as raised:
        kdasm.assemble("-k.s", **OPTIONS)
    [diagnostic] = pickle.loads(pickle.dumps(raised.value)).diagnostics
    assert (diagnostic.code, diagnostic.trail[0].file) == ("syntax", "-k.s")


def test_check_returns_findings_and_raises_for_what_it_cannot_read():
    found = kdasm.check("-k.s", allow=["missing-metadata"], **{**OPTIONS, "defsym": {"LAST": 9}})
    assert [(one.code, one.labels[0].line) for one in found] == [("vgpr-overflow", 5)]
    with pytest.raises(kdasm.Error, match="missing.s") as raised:
        kdasm.check("-k.s", "missing.s", **{**OPTIONS, "defsym": {"LAST": 9}})
    assert found[0] in raised.value.diagnostics


def test_check_warns_when_it_leaves_findings_out():
    Path("many.s").write_text(".long 1 +\n" * 5000)
    with pytest.warns(UserWarning, match="left out"):
        assert len(kdasm.check("many.s", mcpu="gfx906")) < 5000


def test_build_read_and_diff_agree():
    built = kdasm.build("-k.s", output="old.hsaco", **OPTIONS)
    assert built.kernels[0].code_size == 8
    assert kdasm.read("old.hsaco", arch="gfx906", kernels=["é*"])[0].kernels == built.kernels
    assert kdasm.read("old.hsaco", where="vgprs > 100") == []
    Path("-inc/count.inc").write_text("COUNT = 128\n")
    [changed] = kdasm.diff("old.hsaco", "-k.s", **OPTIONS)
    assert (changed.verdict, changed.new.resources.occupancy) == ("worse", 2)
    assert kdasm.Change("figure", "vgprs", 4, 128) in changed.changes


def test_a_failed_build_holds_the_toolchain_s_diagnostics():
    Path("-k.s").write_text(KERNEL.replace("s_endpgm", "s_endpgm v0"))
    with pytest.raises(kdasm.Error) as raised:
        kdasm.build("-k.s", output="k.hsaco", **OPTIONS)
    assert raised.value.diagnostics[0].labels[0].line == 6
    assert not Path("k.hsaco").exists()


def test_wrong_options_are_refused():
    with pytest.raises(TypeError, match="mcpus"):
        kdasm.assemble("-k.s", mcpus="gfx906")
    with pytest.raises(TypeError, match="list"):
        kdasm.assemble("-k.s", include="-inc")
    with pytest.raises(kdasm.Error, match="gfx9066"):
        kdasm.assemble("-k.s", mcpu="gfx9066")
