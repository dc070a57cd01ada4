// --mcpu=gfx803
// Under .altmacro, LLVM 19 and later also replace a parameter that has no backslash.
.hsa_code_object_version 2, 1
.hsa_code_object_isa
.altmacro
.macro wait vmcnt=15, lgkmcnt=15, spare=0 // no spare
    s_waitcnt vmcnt(\vmcnt) & lgkmcnt(\lgkmcnt + \spare)
.endm
.macro describe count
    .amd_amdgpu_hsa_metadata
    Version: [ 1, 0 ]
    Kernels:
      - Name: wait_all
        SymbolName: wait_all
        Attrs: { ReqdWorkGroupSize: [ \count, 1, 1 ] }
        Args:
          - { Name: count, Size: 4, Align: 4, ValueKind: ByValue }
    .end_amd_amdgpu_hsa_metadata
.endm

.amdgpu_hsa_kernel wait_all
wait_all:
    .amd_kernel_code_t
        kernarg_segment_byte_size = 4
    .end_amd_kernel_code_t
    wait lgkmcnt=0
    wait 0
    s_endpgm
describe 64
