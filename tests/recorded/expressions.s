; llvm-mc-14 -mcpu=gfx803 --amdhsa-code-object-version=2
.data
.byte 1+2<<3, 1+3&2, 1|2&0, 1!2, [1+2]*3, 7-2-1, -5/2, 5%-3
.byte 1==1, 1<>1, -1<0, 2<=1, 1+1==2, 2&&3, 0||0, 1||0&&0, !0, !!5, ~1, - -1
.byte 010, 0x1F, 0X1f, 0b101, 10U, 10ULL, 'a', '\n', '\0', '\\', ';', '"'
.quad -1>>1, 1<<65, 18446744073709551615, 0x7fffffffffffffff+1
.quad 1.0, .5, 0x1p1, -1.5
.byte 1 /* a comment
  over two lines */ + 2 // and another
# and a third
