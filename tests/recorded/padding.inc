.irp directive, ".p2align 3", ".p2align 3, 0", ".p2align 3, 7", ".p2alignl 3", ".balignl 8, 0xbf9f0000"
  .long 1
  \directive
.endr
.long 2
.p2align 6,, 8
.align 16
.data
.byte 1
.p2align 2
.byte 2, 3
.balignw 8, 0x1234
