; kdasm asm k.s -mcpu=gfx900 -I lib
.include "absent.inc"
macro_from_that_file
