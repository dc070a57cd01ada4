; llvm-mc-22 -mcpu=gfx900
.data
.globl exported, alias, external
.weak weak
.hidden hidden, hidden_and_undefined
.protected exported
.type exported, @function
.type weak, %object
.size exported, .Lend - exported
exported: .long 1
weak: hidden: "with space": .long 2
.Lend:
alias = exported + 1
.equ constant, .Lend - weak
reused = 1
reused:
01: .byte 1f - 1b, . - 1b
1:
.comm shared, 8, 4
.lcomm private, 3
.globl tile
.amdgpu_lds tile, 256, 16
.byte too_wide
too_wide = 0x1ff
