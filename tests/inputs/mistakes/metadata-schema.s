; kdasm asm k.s -mcpu=fiji
.amd_amdgpu_hsa_metadata
Version: [1, 0]
Kernels:
  - Name: k
    SymbolName: k@kd
    Args:
      - { Size: eight, Align: 8, ValueKind: GlobalBufer, Offset: 0 }
.end_amd_amdgpu_hsa_metadata
