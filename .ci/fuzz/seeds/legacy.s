.hsa_code_object_version 2, 1
.amd_amdgpu_isa "amdgcn-amd-amdhsa--gfx803"
.amdgpu_hsa_kernel add
add:
.amd_kernel_code_t
    compute_pgm_rsrc2_user_sgpr     = 2
    enable_sgpr_kernarg_segment_ptr = 1
    kernarg_segment_byte_size       = 8
.end_amd_kernel_code_t
    .long 0xbf810000
.amd_amdgpu_hsa_metadata
Version: [ 1, 0 ]
Kernels:
  - Name: add
    SymbolName: 'add@kd'
    Attrs: { ReqdWorkGroupSize: [ 64, 1, 1 ] }
    Args:
      - { Name: n, Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global, TypeName: 'int*' }
    CodeProps: { KernargSegmentSize: 8, GroupSegmentFixedSize: 0, PrivateSegmentFixedSize: 0,
                 KernargSegmentAlign: 8, WavefrontSize: 64 }
.end_amd_amdgpu_hsa_metadata
