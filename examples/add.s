// Adds two arrays of floats, as a kernel was written for code object v2.
.hsa_code_object_version 2, 1
.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"

vgprs = 6
sgprs = 16

.text
.globl add
.p2align 8
.amdgpu_hsa_kernel add
add:
.amd_kernel_code_t
    enable_sgpr_kernarg_segment_ptr = 1 // s[0:1]
    compute_pgm_rsrc2_user_sgpr     = 2
    compute_pgm_rsrc2_tgid_x_en     = 1 // s2
    kernarg_segment_byte_size       = 2 * 8
    compute_pgm_rsrc1_vgprs         = (vgprs - 1) / 4
    compute_pgm_rsrc1_sgprs         = (sgprs - 1) / 8
    workitem_vgpr_count             = vgprs
    wavefront_sgpr_count            = sgprs
    float_mode                      = 192
    is_ptr64                        = 1
.end_amd_kernel_code_t
    s_load_dwordx4 s[4:7], s[0:1], 0
    s_lshl_b32 s2, s2, 6
    v_add_u32 v0, vcc, s2, v0
    v_lshlrev_b32 v0, 2, v0
    s_waitcnt lgkmcnt(0)
    v_mov_b32 v3, s7
    v_add_u32 v2, vcc, s6, v0
    v_addc_u32 v3, vcc, 0, v3, vcc
    v_mov_b32 v1, s5
    v_add_u32 v0, vcc, s4, v0
    v_addc_u32 v1, vcc, 0, v1, vcc
    flat_load_dword v4, v[0:1]
    flat_load_dword v5, v[2:3]
    s_waitcnt vmcnt(0)
    v_add_f32 v4, v4, v5
    flat_store_dword v[0:1], v4
    s_endpgm

.amd_amdgpu_hsa_metadata
Version: [ 1, 0 ]
Kernels:
  - Name: add
    SymbolName: 'add@kd'
    Attrs: { ReqdWorkGroupSize: [ 64, 1, 1 ] }
    Args:
      - { Name: x, Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global }
      - { Name: y, Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global }
    CodeProps:
      KernargSegmentSize: 16
      GroupSegmentFixedSize: 0
      PrivateSegmentFixedSize: 0
      KernargSegmentAlign: 8
      WavefrontSize: 64
      MaxFlatWorkGroupSize: 64
.end_amd_amdgpu_hsa_metadata
