// --mcpu=gfx803
// Everything that a port must warn about.
.hsa_code_object_version 2, 1
.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
.amdgpu_hsa_kernel sloppy
sloppy:
    .amd_kernel_code_t
        enable_sgpr_dispatch_ptr = 1
        enable_sgpr_kernarg_segment_ptr = 1
        user_sgpr_count = 2
        priority = 1
        enable_vgpr_workitem_id = 6
        granulated_workitem_vgpr_count = 3
        workitem_vgpr_count = 4
        granulated_wavefront_sgpr_count = 15
        workgroup_group_segment_byte_size = 4096
        kernarg_segment_byte_size = 8
    .end_amd_kernel_code_t
    s_endpgm
.amd_amdgpu_hsa_metadata
Version: [ 1, 0 ]
Kernels:
  - Name: sloppy
    SymbolName: 'sloppy@kd'
    Language: Fortran
    CodeProps:
      KernargSegmentSize: 16
      GroupSegmentFixedSize: 0
      PrivateSegmentFixedSize: 0
      KernargSegmentAlign: 8
      WavefrontSize: 64
.end_amd_amdgpu_hsa_metadata
