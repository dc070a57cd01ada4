; llvm-mc-22 -mcpu=gfx1030 -triple=amdgcn-amd-amdpal
; kdasm needs no options
.amdgcn_target "amdgcn-amd-amdpal--gfx1030"
.amdgpu_pal_metadata
amdpal.version: [2, 6]
amdpal.pipelines:
  - .registers:
      0x2c0a (SPI_SHADER_PGM_RSRC1_PS): 0xaf0000
    .api: Vulkan
.end_amdgpu_pal_metadata
