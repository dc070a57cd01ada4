// --mcpu=gfx1010 --amdhsa-code-object-version=3
// The target's old spelling, defaults that have changed, and words that read as booleans.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1010+xnack"
.globl wave
.p2align 8
wave:
    s_endpgm
.rodata
.p2align 6
.amdhsa_kernel wave
    .amdhsa_next_free_vgpr 16
    .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [ 1, 0 ]
amdhsa.kernels:
  - .name: wave
    .symbol: wave.kd
    .kernarg_segment_size: 4
    .kernarg_segment_align: 4
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 16
    .max_flat_workgroup_size: 64
    .args:
      - { .name: n, .offset: 0, .size: 4, .value_kind: by_value }
.end_amdgpu_metadata
