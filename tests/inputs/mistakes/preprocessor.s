; kdasm asm k.s -mcpu=gfx900
# if the count is zero, nothing is stored
#define the loop below
#ifdef WIDE
  v_mov_b32 v40, 0
#endif
; kdasm asm k.s -mcpu=gfx900
#include "registers.h"
#define TILE 16
; kdasm asm k.s -mcpu=gfx900 -x assembler-with-cpp --toolchain lib
.text
#define TILE 16
