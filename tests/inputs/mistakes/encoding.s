; kdasm asm utf16.s
; kdasm asm binary.o
; kdasm asm k.s -mcpu=gfx900
.include "utf16.s"
