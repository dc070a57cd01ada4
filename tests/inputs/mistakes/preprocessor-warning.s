; kdasm asm k.s -mcpu=gfx900 -x assembler-with-cpp --toolchain llvm/warning
.text
#warning this is slow
