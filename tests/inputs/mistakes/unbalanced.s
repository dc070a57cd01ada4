; kdasm asm k.s -mcpu=gfx900
.endif
.endr
.endm
.end_amdhsa_kernel
.popsection
.if 1
; kdasm asm k.s -mcpu=fiji
.amd_kernel_code_t
  is_ptr64 = 1
  s_endpgm
.macro open
; kdasm asm k.s -mcpu=fiji
.long 1 /* never
.long 2
