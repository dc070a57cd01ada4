; llvm-mc-14 -mcpu=gfx803 --amdhsa-code-object-version=2
.data
i = 0
.rept 2
  .rept 3
    .byte i
    i = i + 1
  .endr
.endr
.rept 0
  .error "never"
.endr
.irp item, a,,b "c d",
  .ascii "[\item]"
.endr
.irpc digit, 4096
  .byte \digit
.endr
.rept 3
  .byte 0xee
  .exitm
.endr
.end
this is not read
