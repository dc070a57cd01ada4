; llvm-mc-14 -mcpu=gfx803 --amdhsa-code-object-version=2
.data
.macro show a b
  .ascii "\a|\b|a\n"
.endm
n = 4
.altmacro
show %n*2+1 %(n - 5)
show <a b> <c,d!>>
show b=%n
.irp value, %n+1, <x y>
  .ascii "\value\n"
.endr
.noaltmacro
show %n
