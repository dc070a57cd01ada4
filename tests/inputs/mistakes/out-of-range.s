; kdasm asm k.s -mcpu=gfx90a
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 6
  .amdhsa_ieee_mode later
.end_amdhsa_kernel
later = 2
.byte 256
.p2align 256
.balign 3
.rept 2 - 3
.endr
.amdgpu_lds tile, 1 << 20
