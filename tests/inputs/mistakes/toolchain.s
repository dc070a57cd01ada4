; kdasm build k.s -mcpu=gfx900 -c -o k.o --toolchain llvm/crashing
  s_endpgm
; kdasm build k.s -mcpu=gfx1100 -c -o k.o --toolchain llvm/old
  s_endpgm
; kdasm build k.s -mcpu=gfx900 -c -o k.o --toolchain llvm/babbling
  s_endpgm
; kdasm build k.s -mcpu=gfx900 -c -o k.o --toolchain lib
  s_endpgm
; kdasm asm k.s -mcpu=gfx900 --llvm 5 --emit flat
  s_mov_b32 s0, 1 < 2
