; llvm-mc-22 -mcpu=gfx900
.include "padding.inc"
