; llvm-mc-19 -mcpu=gfx900
.data
.byte x
x = 1
x = 2
b = a + 1
a = 1
a = 5
.byte b
.equiv once, 1
.set once, 2
