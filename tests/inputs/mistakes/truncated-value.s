; kdasm asm k.s -mcpu=fiji
VGPRS = 260
.amd_kernel_code_t
  granulated_workitem_vgpr_count = (VGPRS - 1) / 4
  is_ptr64 = 2
.end_amd_kernel_code_t
.hsa_code_object_version 1 << 32, 0
.byte VGPRS_LATER
VGPRS_LATER = 260
