; llvm-mc-19 -mcpu=gfx1030 -mattr=+wavefrontsize64,+cumode -triple=amdgcn-amd-mesa3d
.amd_amdgpu_isa "amdgcn-amd-mesa3d--gfx1030"
.amdgpu_hsa_kernel shader
shader:
.amd_kernel_code_t
  user_sgpr_count = later
  wavefront_sgpr_count = later * 4
  enable_fwd_progress = 1
.end_amd_kernel_code_t
later = 6
