; llvm-mc-14 -mcpu=gfx1010 --amdhsa-code-object-version=2
.amdgpu_hsa_kernel k
k:
.amd_kernel_code_t
  compute_pgm_rsrc2_user_sgpr = 2
  enable_sgpr_kernarg_segment_ptr = 1
  enable_mem_ordered = 0
.end_amd_kernel_code_t
