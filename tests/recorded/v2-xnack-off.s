; llvm-mc-14 -mcpu=gfx906 -mattr=-xnack --amdhsa-code-object-version=2
; kdasm needs no options
.hsa_code_object_isa 9, 0, 6, "AMD", "AMDGPU"
