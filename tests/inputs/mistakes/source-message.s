; kdasm asm k.s -mcpu=gfx900 -I lib
.include "outer.inc"
.print "a note"
.irp size, 64, 2048
  require_fit \size
.endr
