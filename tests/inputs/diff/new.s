; Each kernel is named for how it differs from old.s.
.amdgcn_target "amdgcn-amd-amdhsa--gfx906"

.macro kernel name, vgprs, lds=0, scratch=0, ieee=1
  .amdhsa_kernel \name
    .amdhsa_next_free_vgpr \vgprs
    .amdhsa_next_free_sgpr 10
    .amdhsa_group_segment_fixed_size \lds
    .amdhsa_private_segment_fixed_size \scratch
    .amdhsa_ieee_mode \ieee
  .end_amdhsa_kernel
.endm

.rodata
kernel fresh, 8, lds=1024
kernel same, 12
kernel shrinks, 64
kernel grows, 16
kernel mode, 8, ieee=0
kernel arguments, 8
kernel slows, 128
kernel spills, 64, scratch=48

.amdgpu_metadata
amdhsa.version: [1, 1]
amdhsa.kernels:
  - { .name: spills, .symbol: spills.kd, .vgpr_count: 64, .sgpr_count: 16, .wavefront_size: 64,
      .kernarg_segment_size: 0, .kernarg_segment_align: 8, .max_flat_workgroup_size: 256,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 48,
      .vgpr_spill_count: 12, .uses_dynamic_stack: false }
  - { .name: arguments, .symbol: arguments.kd, .vgpr_count: 8, .sgpr_count: 16, .wavefront_size: 64,
      .kernarg_segment_size: 32, .kernarg_segment_align: 8, .max_flat_workgroup_size: 512,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0,
      .args: [
        { .offset: 0, .size: 8, .value_kind: by_value },
        { .offset: 8, .size: 8, .value_kind: global_buffer },
        { .offset: 16, .size: 8, .value_kind: hidden_global_offset_x },
        { .offset: 24, .size: 8, .value_kind: hidden_hostcall_buffer }] }
.end_amdgpu_metadata
