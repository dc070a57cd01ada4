// --mcpu=gfx803 --defsym=TILE=16
// A header and flow-style metadata in macros, with parameters in names and sizes.
.hsa_code_object_version 2, 1
.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"

.macro begin name, vgprs
    .globl \name
    .p2align 8
    .amdgpu_hsa_kernel \name
\name:
    .amd_kernel_code_t
        enable_sgpr_kernarg_segment_ptr = 1
        user_sgpr_count = 2
        granulated_workitem_vgpr_count = (\vgprs - 1) / 4
        workitem_vgpr_count = \vgprs
        granulated_wavefront_sgpr_count = 1
        kernarg_segment_byte_size = 32
    .end_amd_kernel_code_t
.endm

.macro describe name, element, threads, count
    .amd_amdgpu_hsa_metadata
    { Version: [ 1, 0 ],
      Kernels:
      - { Name: \name, SymbolName: '\name@kd', Language: OpenCL C,
          Attrs: { ReqdWorkGroupSize: [ \threads, 2, 1 ] }
          Args:
          // The caller's arguments
          - { Name: n, Size: 1, Align: 1, ValueKind: ByValue, ValueType: I8 } ; a boolean to LLVM 14
          - { Name: fill, Size: \element, Align: \element, ValueKind: ByValue }
          - { Name: \count, Size: 8, Align: 8, ValueKind: GlobalBuffer, TypeName: 'float*', AddrSpaceQual: Global, AccQual: Default } # last
        }
    }
    .end_amd_amdgpu_hsa_metadata
.endm

begin small, 4
    s_endpgm
begin large, TILE + 24
    s_endpgm
describe small, 2, 64, y
describe large, 8, 128, out
