.amdhsa_code_object_version 5
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack+"
.globl add
.type add, @function
add:
    v_accvgpr_write_b32 a3, v[1]
    s_endpgm
.amdgpu_lds tile, 64, 16
.rodata
.p2align 6
.amdhsa_kernel add
    .amdhsa_next_free_vgpr max(.amdgcn.next_free_vgpr, later)
    .amdhsa_next_free_sgpr alignto(9, 8)
    .amdhsa_accum_offset 4
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_user_sgpr_kernarg_preload_length 2
    .amdhsa_kernarg_size 8
.end_amdhsa_kernel
later = 12
.amdgpu_metadata
---
amdhsa.version: [ 1, 2 ]
amdhsa.printf: [ '1:1:4:%d\n', "tab\t\u00e9" ]
amdhsa.kernels:
  - .name: !str add ; a comment
    .symbol: add.kd
    .kernarg_segment_size: 0x8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 22
    .vgpr_count: 12
    .max_flat_workgroup_size: 256
    .args:
      - { .size: 8, .offset: 0, .value_kind: global_buffer, .is_const: true }
    other: [ -1, 2.5, ~ ]
    text: |
      two
      lines
...
.end_amdgpu_metadata
