; kdasm asm k.s -mcpu=gfx900
.macro load_tile
.endm
load_tiel
.p2algin 8
.amdhsa_next_free_vgpr 4
.purgem store_tile
