; llvm-mc-16 -mcpu=gfx90a -triple=amdgcn-amd-mesa3d
.macro counts
  .data
  .byte .kernel.vgpr_count, .kernel.sgpr_count, .kernel.agpr_count
  .section .instructions, "ax"
.endm
counts
v_add_f32 v1, -|v4|, abs(s3)
s_load_dwordx4 s[8:11], [s4,s5], 0
counts
v_accvgpr_write_b32 a9, v1
counts
.amdgpu_hsa_kernel next
s_mov_b64 vcc, exec
counts
