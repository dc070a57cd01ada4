; kdasm asm k.s -mcpu=gfx900
.rept 1 << 40
.endr
; kdasm asm k.s -mcpu=gfx900
.macro forever
  forever
.endm
forever
; kdasm asm k.s -mcpu=gfx900
.fill 1 << 40
