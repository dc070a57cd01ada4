; kdasm check k.s -mcpu=gfx900
.long 1 ; kdasm-allow: truncated-valeu
