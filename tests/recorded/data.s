; llvm-mc-22 -mcpu=gfx900
.data
.byte -128, 255
.short 0x1234
.long -2
.quad 0x1122334455667788
.ascii "a" "b", "\x41\101\t\"\\;//"
.asciz "c", ""
.float 1, -2.5, 0.1, inf, nan
.double 0x1.8p1, -nan
.uleb128 0, 127, 128, -1
.sleb128 63, 64, -64, -65
.zero 2
.space 2, 0x1ff
.fill 2, 3, 0x112233
.fill 1, 8, -1
.org 112, 0xcc
. = . + 2
