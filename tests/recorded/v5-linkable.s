; llvm-mc-22 -mcpu=gfx90a -mattr=+sramecc,-xnack
; kdasm needs no options
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-"
.amdhsa_code_object_version 5
.irp name, first, second
  .text
  .globl \name
  .p2align 8
  .type \name, @function
\name:
  .long 0xbf800001, 0xbf810000
  .size \name, . - \name
  .rodata
  .p2align 6
  .amdhsa_kernel \name
    .amdhsa_next_free_vgpr totalnumvgprs(agprs, vgprs)
    .amdhsa_next_free_sgpr 2
    .amdhsa_accum_offset alignto(vgprs, 4)
    .amdhsa_kernarg_size 64
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_user_sgpr_kernarg_preload_length 10
    .amdhsa_group_segment_fixed_size 4096
    .amdhsa_float_denorm_mode_32 3
  .end_amdhsa_kernel
.endr
vgprs = 70
agprs = 32
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: first
    .symbol: first.kd
    .kernarg_segment_size: 64
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 4096
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 18
    .vgpr_count: 104
    .agpr_count: 32
    .max_flat_workgroup_size: 256
    .args:
      - { .name: n, .offset: 0, .size: 4, .value_kind: by_value }
.end_amdgpu_metadata
