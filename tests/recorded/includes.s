; llvm-mc-14 -mcpu=gfx803 --amdhsa-code-object-version=2
.data
.include "guarded.inc"
.include "guarded.inc"
twice 21
.incbin "guarded.inc", 1, 6
