; kdasm asm k.s -mcpu=gfx900
.macro copy to:req, from
.endm
copy v1 v2 v3
copy , v2
copy to=v1, form=v2
copy to=v1, v2
copy (v1
.altmacro
copy <a;b>
