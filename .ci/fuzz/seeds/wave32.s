.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.amdhsa_kernel "a b"
    .amdhsa_next_free_vgpr 33
    .amdhsa_next_free_sgpr 0
    .amdhsa_wavefront_size32 1
    .amdhsa_inst_pref_size 3
.end_amdhsa_kernel
