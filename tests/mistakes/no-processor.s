; kdasm asm k.s
.amd_kernel_code_t
.end_amd_kernel_code_t
