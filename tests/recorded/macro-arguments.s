; llvm-mc-14 -mcpu=gfx803 --amdhsa-code-object-version=2
.data
.macro show a, b=default c
  .ascii "\a|\b|\c\n"
.endm
show 1 2 3
show 1 -2
show 1 - 2, 3
show 1- 2
show ,,3
show (a b) c
show (a, b) , c
show v[1:2], s[a+1:b]
show a % b
show a . b
show c=1 a=2
show 1 b=
show "a b" "c,d"
show 'a' ','
show -|v1| abs(v2)
show vcc offset:4 glc ; a comment
.macro rest first:req, others:vararg
  .ascii "\first|\others\n"
.endm
rest 1
rest 1, 2 , 3  4
.macro glue a ab
  .ascii "\a\()b|\ab\n"
.endm
glue 1 2
