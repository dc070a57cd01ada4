"""Runs the LLVM that Triton carries on the files of a folder.

Usage: backend.py FOLDER

Each NAME@PROCESSOR.ll is compiled to NAME@PROCESSOR.amdgcn. Each NAME@PROCESSOR.s is assembled to
NAME@PROCESSOR.o, unless LLVM refuses it.
"""

import contextlib
import sys
from pathlib import Path

from triton.backends.amd import compiler


def processor_of(path: Path) -> str:
    return path.stem.split("@")[1]


def main(folder: Path) -> None:
    for path in folder.glob("*.ll"):
        processor = processor_of(path)
        text = compiler.compile_amdgpu(
            path.read_text(),
            compiler.get_amd_codegen_target_triple(processor),
            processor,
            "",
            flags=[],
            enable_fp_fusion=False,
            disable_optimization=False,
            canonicalize_gep=False,
            disabled_passes="",
            dump_ir=False,
            enable_timing=False,
        )
        path.with_suffix(".amdgcn").write_text(text)
    for path in folder.glob("*.s"):
        with contextlib.suppress(RuntimeError):
            made = compiler.assemble_amdgcn(path.read_text(), processor_of(path), "")
            path.with_suffix(".o").write_bytes(made)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
