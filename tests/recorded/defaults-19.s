; llvm-mc-19 -mcpu=gfx1200
.include "defaults.inc"
