// --mcpu=gfx803
// LLVM 4: .hsatext, and metadata with numbers for its enumerations.
.hsa_code_object_version 2, 1
.hsa_code_object_isa
.hsadata_global_agent
.amdgpu_hsa_program_global table
table: .long 1
.hsatext
.amdgpu_hsa_kernel scale
scale:
    .amd_kernel_code_t
        kernarg_segment_byte_size = 16
    .end_amd_kernel_code_t
    s_endpgm
.amdgpu_runtime_metadata
{ amd.MDVersion: [ 2, 1 ], amd.Kernels:
  - { amd.KernelName: scale, amd.Args:
      - { amd.ArgSize: 4, amd.ArgAlign: 4, amd.ArgKind: 0, amd.ArgValueType: 8, amd.ArgName: factor }
      - { amd.ArgSize: 8, amd.ArgAlign: 8, amd.ArgKind: 1, amd.ArgAddrQual: 1, amd.ArgName: data } } }
.end_amdgpu_runtime_metadata
