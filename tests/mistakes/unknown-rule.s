; kdasm check k.s -mcpu=gfx900 --allow no-such-rule
.long 1 ; kdasm-allow: truncated-valeu
