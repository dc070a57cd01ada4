// --mcpu=gfx803 --defsym=TILE=16
// A header in each branch, and the register counts that the assembler keeps.
.hsa_code_object_version 2, 1
.hsa_code_object_isa
.p2align 8
.amdgpu_hsa_kernel pick
pick:
.if TILE > 8
    .amd_kernel_code_t
        granulated_workitem_vgpr_count = 7
    .end_amd_kernel_code_t
.else
    .amd_kernel_code_t
        granulated_workitem_vgpr_count = 1
        enable_ieee_mode = 1
    .end_amd_kernel_code_t
.endif
    v_mov_b32 v3, 0
    v_mov_b32 v[.kernel.vgpr_count], 0
    s_endpgm
