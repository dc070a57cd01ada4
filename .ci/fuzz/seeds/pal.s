.amdgcn_target "amdgcn-amd-amdpal--gfx1030"
.amdgpu_pal_metadata
amdpal.pipelines:
  - .registers:
      0x2e12 (COMPUTE_PGM_RSRC1): 0x2c0000
      11795: 0
.end_amdgpu_pal_metadata
