// --mcpu=gfx900 --defsym=TILE=16
// Expressions, comments and both generations of field names; no metadata.
.hsa_code_object_version 2, 1
.hsa_code_object_isa

.if .option.machine_version_major < 8 ; needs flat addressing
    .error "gfx8 or later"
.endif

vgprs = 8 + TILE
sgprs = 20
mode = 0xC0

.text
.amdgpu_hsa_kernel tile
tile: ; the entry
    .amd_kernel_code_t ; launch state
        ; Arguments
        enable_sgpr_kernarg_segment_ptr = 1 // s[0:1]
        compute_pgm_rsrc2_user_sgpr = 2
        kernarg_segment_byte_size = 0x18

        compute_pgm_rsrc2_tgid_x_en = TILE > 1
        compute_pgm_rsrc1_vgprs = (vgprs - 1) / 4 ; rounds up
        workitem_vgpr_count = vgprs
        granulated_wavefront_sgpr_count = (sgprs + 6 - 1) / 8
        wavefront_sgpr_count = sgprs + 6
        workgroup_group_segment_byte_size = TILE * TILE * 4
        float_mode = mode
        is_ptr64 = 1
    .end_amd_kernel_code_t
    v_mov_b32 v[vgprs - 1], .option.machine_version_major
    s_endpgm
.end
This is not assembly.
