; kdasm asm early/k.s -mcpu=gfx900
