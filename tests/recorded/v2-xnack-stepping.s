; llvm-mc-16 -mcpu=gfx900 --amdhsa-code-object-version=2
.hsa_code_object_isa
.hsa_code_object_isa 9, 0, 6, "Vendor", "Architecture"
.amd_amdgpu_isa "amdgcn-amd-amdhsa--gfx901"
