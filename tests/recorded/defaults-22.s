; llvm-mc-22 -mcpu=gfx1250
.include "defaults.inc"
