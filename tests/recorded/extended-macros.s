; llvm-mc-22 -mcpu=gfx900
.data
.macro again
  .byte \+
.endm
again
again
.rept 2
  .byte 10 + \+
.endr
.irpc letter, "ab"
  .ascii "[\letter]"
.endr
.altmacro
.macro bare a
  .ascii "a|a&b|\a&b"
.endm
bare 1
