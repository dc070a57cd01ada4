.rodata
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 33
  .amdhsa_next_free_sgpr 33
.end_amdhsa_kernel
