; kdasm asm k.s
.amd_kernel_code_t
.end_amd_kernel_code_t
; kdasm asm k.s
.hsa_code_object_isa 8, 0, 9, "AMD", "AMDGPU"
