; Preloads its second and third argument, and has too much LDS and too many VGPRs for five waves.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"

.rodata
.amdhsa_kernel _Z4axpyfPfS_i
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_user_sgpr_kernarg_preload_offset 2
  .amdhsa_user_sgpr_kernarg_preload_length 4
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_system_vgpr_workitem_id 1
  .amdhsa_group_segment_fixed_size 16384
  .amdhsa_private_segment_fixed_size 32
  .amdhsa_enable_private_segment 1
  .amdhsa_uses_dynamic_stack 1
  .amdhsa_kernarg_size 36
  .amdhsa_next_free_vgpr 100
  .amdhsa_accum_offset 84
  .amdhsa_next_free_sgpr 20
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: _Z4axpyfPfS_i
    .symbol: _Z4axpyfPfS_i.kd
    .args:
      - { .offset: 0, .size: 4, .value_kind: by_value, .name: a }
      - { .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global, .name: from }
      - { .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global, .name: to }
      - { .offset: 24, .size: 4, .value_kind: by_value, .name: count }
      - { .offset: 32, .size: 4, .value_kind: hidden_block_count_x }
    .kernarg_segment_size: 36
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 16384
    .private_segment_fixed_size: 32
    .uses_dynamic_stack: true
    .max_flat_workgroup_size: 256
    .wavefront_size: 64
    .vgpr_count: 100
    .agpr_count: 16
    .sgpr_count: 26
    .vgpr_spill_count: 2
.end_amdgpu_metadata
