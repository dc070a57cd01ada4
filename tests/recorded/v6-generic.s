; llvm-mc-22 -mcpu=gfx11-generic
; kdasm needs no options
.amdgcn_target "amdgcn-amd-amdhsa--gfx11-generic"
.section .instructions, "ax"
base = 8
v_mov_b32 v[base + 1], s20
.if 0
  v_mov_b32 v99, 0
.endif
v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v16, v3
.rodata
.amdhsa_kernel k
  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
  .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
  .amdhsa_inst_pref_size 3
.end_amdhsa_kernel
.byte .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr
.set .amdgcn.next_free_vgpr, 0
.byte .amdgcn.next_free_vgpr
