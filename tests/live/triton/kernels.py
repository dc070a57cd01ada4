"""Compiles some kernels with Triton, which needs no GPU for that.

Usage: kernels.py FOLDER PROCESSOR...

Writes KERNEL-PROCESSOR.amdgcn and KERNEL-PROCESSOR.hsaco to the folder.
"""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def add(x: tl.tensor, y: tl.tensor, count: tl.tensor, size: tl.constexpr) -> None:
    at = tl.program_id(0) * size + tl.arange(0, size)
    inside = at < count
    tl.store(y + at, tl.load(x + at, inside) + tl.load(y + at, inside), inside)


@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, count: tl.tensor, size: tl.constexpr) -> None:
    at = tl.program_id(0) * count + tl.arange(0, size)
    row = tl.load(x + at).to(tl.float32)
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(y + at, powers / tl.sum(powers, 0))


@triton.jit
def square(x: tl.tensor, y: tl.tensor, count: tl.tensor, size: tl.constexpr) -> None:
    at = tl.arange(0, size)[:, None] * size + tl.arange(0, size)[None, :]
    total = tl.zeros((size, size), tl.float32)
    for step in range(count):
        total += tl.dot(tl.load(x + at + step), tl.load(y + at + step))
    tl.store(y + at, total)


def main(folder: Path, processors: list[str]) -> None:
    signature = {"x": "*fp16", "y": "*fp16", "count": "i32", "size": "constexpr"}
    for processor in processors:
        lanes = 64 if processor.startswith("gfx9") else 32
        for kernel, size in [(add, 1024), (softmax, 4096), (square, 64)]:
            source = ASTSource(kernel, signature, {"size": size})
            made = triton.compile(source, target=GPUTarget("hip", processor, lanes))
            stem = f"{kernel.__name__}-{processor}"
            (folder / f"{stem}.amdgcn").write_text(made.asm["amdgcn"])
            (folder / f"{stem}.hsaco").write_bytes(made.asm["hsaco"])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
