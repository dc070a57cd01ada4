; kdasm build k.s -mcpu=gfx900 -c -o k.o --toolchain llvm/refusing
.macro clear register
  v_mov_b32 \register, 0
.endm
  v_mov_b32 v0, v999
  clear v1
  clear v999
; kdasm asm k.s -mcpu=gfx900 --emit flat
  s_mov_fed_b32 s0, s1
