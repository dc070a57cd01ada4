; llvm-mc-15 -mcpu=gfx1030 -mattr=+wavefrontsize64
.include "defaults.inc"
