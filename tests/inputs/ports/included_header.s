// --mcpu=gfx803 --defsym=TILE=16
// One header, included after the labels of two kernels.
.hsa_code_object_version 2, 1
.hsa_code_object_isa

lds = TILE * 4
.amdgpu_hsa_kernel first
first:
.include "header.inc"
    s_endpgm

lds = TILE * 8
.p2align 8
.amdgpu_hsa_kernel second
second:
.include "header.inc"
    s_endpgm
