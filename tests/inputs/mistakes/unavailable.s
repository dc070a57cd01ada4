; kdasm asm k.s -mcpu=gfx900 --llvm 14
.amdhsa_code_object_version 5
.long max(1, 2)
.reloc 0, R_AMDGPU_ABS32, x
.text 1
; kdasm asm k.s -mcpu=gfx900
.amd_kernel_code_t
  enable_wgp_mode = 1
.end_amd_kernel_code_t
.amdhsa_kernel k
.end_amdhsa_kernel
; kdasm asm k.s -mcpu=gfx900 --amdhsa-code-object-version=5
.amdgpu_hsa_kernel k
; kdasm asm k.s -mcpu=gfx900 -triple=amdgcn-amd-mesa3d
.amd_amdgpu_pal_metadata 1, 2
; kdasm asm k.s -mcpu=gfx1100 --llvm 14
