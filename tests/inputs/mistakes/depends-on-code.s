; kdasm asm k.s -mcpu=fiji --emit asm
start:
  s_endpgm
end:
.amd_kernel_code_t
  kernel_code_prefetch_byte_size = end - start
.end_amd_kernel_code_t
.long end - start
; kdasm asm k.s -mcpu=fiji
start:
  s_endpgm
end:
.amd_kernel_code_t
  kernel_code_prefetch_byte_size = end - start
.end_amd_kernel_code_t
.long end - start
