; llvm-mc-14 -mcpu=gfx900 -triple=amdgcn-amd-amdpal
.amd_amdgpu_pal_metadata 0x2c0b, 1, 0x2c0a, 4
.amd_amdgpu_pal_metadata 0x2c0b, 2
.amd_amdgpu_isa "amdgcn-amd-amdpal--gfx900"
