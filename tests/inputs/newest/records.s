// Each kind of line in `.amdgpu_info`, out of the order of their records.
.globl f, g
f:
g:
.amdgpu_info f
  .amdgpu_typeid "ii"
  .amdgpu_call g
  .amdgpu_indirect_call "vi"
  .amdgpu_use tile
  .amdgpu_num_agpr 3
  .amdgpu_num_sgpr 1
  .amdgpu_num_sgpr 4 * 8
  .amdgpu_flags 5
.end_amdgpu_info
.amdgpu_info g
  .amdgpu_num_agpr 0
  .amdgpu_typeid "vi"
.end_amdgpu_info
