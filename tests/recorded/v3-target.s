; llvm-mc-14 -mcpu=gfx906 -mattr=-xnack --amdhsa-code-object-version=3
; kdasm needs no options
.amdgcn_target "amdgcn-amd-amdhsa--gfx906+sram-ecc"
.rodata
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 5 .amdhsa_next_free_sgpr 15
  .amdhsa_reserve_flat_scratch 0
  .amdhsa_user_sgpr_private_segment_buffer 1
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
.end_amdhsa_kernel
