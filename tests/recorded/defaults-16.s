; llvm-mc-16 -mcpu=gfx1030
.include "defaults.inc"
