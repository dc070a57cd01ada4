; kdasm asm k.s -mcpu=kaveri
.hsatext
.amd_kernel_code_t
  compute_pgm_resource_registers = 0xc0000
.end_amd_kernel_code_t
; kdasm asm k.s
.amdgcn_target "amdgcn-amd-amdhsa--gfx940"
