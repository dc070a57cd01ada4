.amdgcn_target "amdgcn-amd-amdhsa--gfx906"
.amdhsa_code_object_version 4

.rodata
.p2align 6
.amdhsa_kernel add
    .amdhsa_next_free_vgpr 8
    .amdhsa_next_free_sgpr 10
.end_amdhsa_kernel
.amdhsa_kernel _Z5scaleIfEvPT_
    .amdhsa_group_segment_fixed_size 512
    .amdhsa_next_free_vgpr 70
    .amdhsa_next_free_sgpr 10
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 1]
amdhsa.kernels:
  - { .name: add, .symbol: add.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 8,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
      .sgpr_count: 16, .vgpr_count: 8, .max_flat_workgroup_size: 256 }
  - { .name: _Z5scaleIfEvPT_, .symbol: _Z5scaleIfEvPT_.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 8,
      .group_segment_fixed_size: 512, .private_segment_fixed_size: 0, .wavefront_size: 64,
      .sgpr_count: 16, .vgpr_count: 70, .max_flat_workgroup_size: 256, .sgpr_spill_count: 0, .vgpr_spill_count: 3 }
...
.end_amdgpu_metadata
