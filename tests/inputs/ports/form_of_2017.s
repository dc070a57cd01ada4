// --mcpu=gfx803
// LLVM 5: metadata with logarithms and other names for the counts.
.hsa_code_object_version 2, 1
.hsa_code_object_isa
.amdgpu_code_object_metadata
Version: [ 1, 0 ]
Kernels:
  - Name: scale
    Args:
      - { Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global }
    CodeProps:
      KernargSegmentSize: 8
      WavefrontNumSGPRs: 8
      WorkitemNumVGPRs: 3
      KernargSegmentAlign: 4
      WavefrontSize: 6
.end_amdgpu_code_object_metadata
.amdgpu_hsa_kernel scale
scale:
    .amd_kernel_code_t
        kernarg_segment_byte_size = 8
    .end_amd_kernel_code_t
    s_endpgm
