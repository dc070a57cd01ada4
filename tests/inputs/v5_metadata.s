.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"
.amdhsa_code_object_version 5

.text
.p2align 8
.globl copy
.type copy, @function
copy:
    .long 0xbf810000

.rodata
.p2align 6
.amdhsa_kernel copy
    .amdhsa_group_segment_fixed_size 0
    .amdhsa_private_segment_fixed_size 0
    .amdhsa_kernarg_size 8
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_wavefront_size32 1
    .amdhsa_uses_dynamic_stack 0
    .amdhsa_workgroup_processor_mode 1
    .amdhsa_next_free_vgpr 3
    .amdhsa_next_free_sgpr 10
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: copy
    .symbol: copy.kd
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 32
    .workgroup_processor_mode: 1
    .sgpr_count: 12
    .vgpr_count: 3
    .max_flat_workgroup_size: 64
    .of_another_tool: [kept, 1]
.end_amdgpu_metadata
