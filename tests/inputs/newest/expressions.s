// The functions that came or changed after LLVM 22.
.data
.irp bytes, 0, 1, 128, 129, 8065, 40000, -1
  .byte instprefsize(\bytes)
.endr
.byte min(3, -1, 2)
.irp sgprs, 0, 64, 65, 81, 97, 2000
  .byte occupancy(10, 4, 256, 10, 800, 16, 16, \sgprs, 3)
.endr
.byte occupancy(10, 4, 256, 10, 800, 16, 3, 78, 0), occupancy(10, 4, 256, 7, 512, 8, 16, 1, 100)
