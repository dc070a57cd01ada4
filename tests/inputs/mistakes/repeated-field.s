; kdasm asm k.s -mcpu=gfx900
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  .amdhsa_next_free_vgpr 12
.end_amdhsa_kernel
