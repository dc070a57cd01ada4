; llvm-mc-14 -mcpu=gfx900
.include "padding.inc"
