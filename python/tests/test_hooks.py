"""The hooks of .pre-commit-hooks.yaml, run by pre-commit. KDASM_CHECKOUT names the repository."""

import os
import subprocess

KERNEL = """\
.amdgcn_target "amdgcn-amd-amdhsa--gfx906"
.include "count.inc"
.globl k
.p2align 8
k:
v_mov_b32 v7, 0
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_next_free_vgpr COUNT
.amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
"""
HOST = "main:\n  movq   %rsp,%rbp\n"


def test_the_hooks_format_and_check_only_amdgpu_sources(tmp_path):
    def try_hook(name):
        subprocess.run(["git", "add", "."], cwd=tmp_path, check=True)
        command = ["pre-commit", "try-repo", os.environ["KDASM_CHECKOUT"], name]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    (tmp_path / "k.s").write_text(KERNEL)
    (tmp_path / "host.s").write_text(HOST)
    (tmp_path / "count.inc").write_text("COUNT=4\n")

    assert "files were modified" in try_hook("kdasm-fmt").stdout
    assert (tmp_path / "count.inc").read_text() == "COUNT = 4\n"
    assert (tmp_path / "host.s").read_text() == HOST
    assert try_hook("kdasm-fmt").returncode == 0

    failed = try_hook("kdasm-check")
    assert failed.returncode == 1 and "vgpr-overflow" in failed.stdout
    (tmp_path / "count.inc").write_text("COUNT = 8\n")
    assert try_hook("kdasm-check").returncode == 0
