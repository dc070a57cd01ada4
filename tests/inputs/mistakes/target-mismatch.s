; kdasm asm k.s -mcpu=gfx900
.amdgcn_target "amdgcn-amd-amdhsa--gfx906"
; kdasm asm k.s
.amdgcn_target "amdgcn-amd-amdhsa--gfx9006"
; kdasm asm k.s -mcpu=gfx908
.amd_amdgpu_isa "amdgcn-amd-amdhsa--gfx908"
