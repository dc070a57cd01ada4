.hsa_code_object_version 2, 1
.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"

.text
.p2align 8
.amdgpu_hsa_kernel copy
copy:
    .amd_kernel_code_t
        enable_sgpr_kernarg_segment_ptr = 1
        user_sgpr_count = 2
        is_ptr64 = 1
        kernarg_segment_byte_size = 16
        granulated_workitem_vgpr_count = 1
        workitem_vgpr_count = 8
    .end_amd_kernel_code_t
    s_endpgm
