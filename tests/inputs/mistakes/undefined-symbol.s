; kdasm asm k.s -mcpu=gfx900
TILE_SIZE = 16
.if TILE_SZIE > 8
.endif
; kdasm asm k.s -mcpu=gfx900
.amdhsa_kernel k
  .amdhsa_next_free_vgpr .kernel.vgpr_count
  .amdhsa_next_free_sgpr SGPRS
.end_amdhsa_kernel
.long 1f - .
; kdasm asm k.s -mcpu=gfx900
.zero SIZE
SIZE = 4
