.amd_kernel_code_t
    workgroup_group_segment_byte_size = lds
    granulated_workitem_vgpr_count = 1
.end_amd_kernel_code_t
