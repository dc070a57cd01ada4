; llvm-mc-13 -mcpu=gfx802
.include "defaults.inc"
