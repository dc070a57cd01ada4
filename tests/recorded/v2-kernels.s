; llvm-mc-14 -mcpu=gfx803 --amdhsa-code-object-version=2
; kdasm needs no options
.hsa_code_object_version 2, 1
.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
.text
.macro kernel name, vgprs
  .globl \name
  .p2align 8
  .amdgpu_hsa_kernel \name
\name:
  .amd_kernel_code_t priority = 1, priv = 1,
    compute_pgm_rsrc1_vgprs = (\vgprs - 1) / 4 ; an old name
    workitem_vgpr_count = \vgprs

    float_mode = 0xff
    float_mode = 0xc0
    is_ptr64 = 3
    kernarg_segment_byte_size = 0x100000005
    call_convention = -2
    amd_machine_version_stepping = .option.machine_version_stepping + 1
    max_scratch_backing_memory_byte_size = ( not read
  .end_amd_kernel_code_t .long 0xbf810000
.endm
kernel first, 24
kernel second, 256
.amd_amdgpu_isa "amdgcn-amd-amdhsa--gfx803"
.amd_amdgpu_hsa_metadata
Version: [1, 0]
Kernels:
  - SymbolName: first@kd ; a comment
    Name: first
    Args:
      - { Size: 010, Align: 8, ValueKind: GlobalBuffer, ValueType: F32, TypeName: float*, IsConst: yes }
.end_amd_amdgpu_hsa_metadata
