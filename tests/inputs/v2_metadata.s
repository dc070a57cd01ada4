.hsa_code_object_version 2, 1
.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"

.text
.p2align 8
.globl copy
.amdgpu_hsa_kernel copy
copy:
    .amd_kernel_code_t
        enable_sgpr_kernarg_segment_ptr = 1
        user_sgpr_count = 2
        is_ptr64 = 1
        kernarg_segment_byte_size = 8
        kernarg_segment_alignment = 4
        workgroup_group_segment_byte_size = 0
        is_dynamic_callstack = 0
        is_xnack_enabled = 0
        granulated_workitem_vgpr_count = 1
        workitem_vgpr_count = 8
    .end_amd_kernel_code_t

.amd_amdgpu_hsa_metadata
Version: [1, 0]
Kernels:
  - Name: copy
    SymbolName: copy@kd
    Args:
      - { Name: '64', Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global }
    CodeProps:
      KernargSegmentSize: 8
      GroupSegmentFixedSize: 0
      PrivateSegmentFixedSize: 0
      KernargSegmentAlign: 16
      WavefrontSize: 64
      NumVGPRs: 8
      MaxFlatWorkGroupSize: 64
      IsDynamicCallStack: false
      IsXNACKEnabled: false
.end_amd_amdgpu_hsa_metadata
