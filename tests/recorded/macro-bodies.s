; llvm-mc-14 -mcpu=gfx803 --amdhsa-code-object-version=2
.data
.macro numbered
label\@: .byte \@
.endm
numbered
.rept 2
  numbered
.endr
.macro countdown n
  .if \n == 0
    .exitm
  .endif
  .byte \n
  countdown (\n-1)
.endm
countdown 5
.macro define name, value
  .macro \name
    .byte \value
  .endm
.endm
define seven, 7
seven
.purgem seven
define seven, 77
seven
.macro .short value
  .byte \value
.endmacro
.short 9
.macro commented
  /* .endm */
  .byte 10
.endm
here: commented
