; llvm-mc-22 -mcpu=gfx900
.section .text.extra
.long 1
.section .rodata, #alloc
.byte 2
.pushsection .custom, "aw", @progbits
.byte 3
.previous
.byte 4
.popsection
.byte 5
.section .init_array
.quad 0
.section ".note.GNU-stack", "", @progbits
.bss
.zero 10
.p2align 4
.section .custom
.byte 6
