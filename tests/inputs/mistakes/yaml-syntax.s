; kdasm asm k.s -mcpu=gfx900
.amdgpu_metadata
amdhsa.version: [1, 2
amdhsa.kernels: []
.end_amdgpu_metadata
