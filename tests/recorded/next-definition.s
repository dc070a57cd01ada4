; llvm-mc-22 -mcpu=gfx900
.data
.byte x
x = 1
x = 2
b = a + 1
.byte b
b = 3
a = 1
a = 5
.byte b
