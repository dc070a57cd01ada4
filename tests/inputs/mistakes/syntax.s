; kdasm asm k.s -mcpu=gfx900
.set a, (1 + 2
.set b 1
.long 09
.long 1 2
.long sum(1, 2)
.long alignto(1)
.long table@rel23
.ascii "open
.ascii "\e"
.type f, @funtcion
.section .s, "aq"
.long 1 – 2
.long \count
.macro m a:required
.endm
; kdasm asm k.s -mcpu=fiji
.hsa_code_object_isa 8, 0
.amd_kernel_code_t
  is_ptr64 1
  priority = 1 priv = 1
.end_amd_kernel_code_t
