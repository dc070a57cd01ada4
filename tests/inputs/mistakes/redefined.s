; kdasm asm k.s -mcpu=gfx900
k:
k:
.macro spin
again:
.endm
spin
spin
.macro spin
.endm
.equiv k, 1
