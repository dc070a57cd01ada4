; llvm-mc-22 -mcpu=gfx900
.section .rodata.str, "aMS", @progbits, 1
.Ltext: .asciz "ab"
.rodata
.globl global
.long 0
local: .long 0
global: .long 0
.Ltemporary:
.data
.long local + 4, global + 4, .Ltemporary, undefined
.quad local, global - ., undefined - . + 8, .Ltext + 1
.long global@rel32@lo + 4, global@rel32@hi + 12, undefined@gotpcrel32@lo, local@abs32@hi
