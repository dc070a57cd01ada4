; kdasm asm k.s -mcpu=fiji
.amd_kernel_code_t
  kernarg_segment_size = 8
  IS_PTR64 = 1
  .set x, 1
  .if 1
    priority = 1
  .endif
.end_amd_kernel_code_t
; kdasm asm k.s -mcpu=gfx900
.amdhsa_kernel k
  .amdhsa_next_free_vgprs 4
  .amdhsa_next_free_sgpr 4
.end_amdhsa_kernel
; kdasm asm k.s -mcpu=gfx900
.amdhsa_kernel k
  .if 1
    .amdhsa_next_free_vgpr 4
  .else
    .amdhsa_next_free_vgpr 8
  .endif
  .amdhsa_next_free_sgpr 4
.end_amdhsa_kernel
