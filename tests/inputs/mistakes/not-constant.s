; kdasm asm k.s -mcpu=gfx900
start:
.rept start
.endr
.long 1 / 0
a = b + 1
b = a + 1
