; kdasm asm k.s -mcpu=gfx90a
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 104
  .amdhsa_accum_offset 64
  .amdhsa_user_sgpr_count 1
  .amdhsa_user_sgpr_dispatch_ptr 1
.end_amdhsa_kernel
.bss
.long 1
; kdasm asm k.s -mcpu=gfx1030 --llvm 14
.amd_kernel_code_t
  wavefront_size = 6
.end_amd_kernel_code_t
