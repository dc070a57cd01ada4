; kdasm asm k.s -mcpu=fiji -mattr=+dpp
.amd_kernel_code_t
  max_scratch_backing_memory_byte_size = 4096
.end_amd_kernel_code_t
.section .table, "a"
.section .table, "aw"
