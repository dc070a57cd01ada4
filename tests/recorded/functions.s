; llvm-mc-22 -mcpu=gfx90a
.data
max = 3
.byte max(1, max, -5), or(1, 2, 8), alignto(5, 3), totalnumvgprs(3, 5), totalnumvgprs(0, 5)
.byte extrasgprs(1, 0, 0), extrasgprs(1, 0, 1), extrasgprs(0, 1, 0), max(later, 2)
.byte occupancy(10, 4, 256, 8, 10, 90, 0), occupancy(10, 4, 256, 6, 10, 60, 0), occupancy(16, 8, 1024, 9, 16, 106, 100)
.byte UC_VERSION_GFX12, .amdgcn.gfx_generation_number, .amdgcn.gfx_generation_stepping
later = 9
