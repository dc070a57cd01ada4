.hsa_code_object_isa 7, 0, 1, "AMD", "AMDGPU"
.hsatext
.amdgpu_hsa_kernel old
old:
.amd_kernel_code_t
    compute_pgm_resource_registers = 0x8400ac0041
.end_amd_kernel_code_t
.amdgpu_runtime_metadata
{ amd.MDVersion: [ 2, 0 ], amd.Kernels: [ { amd.KernelName: old, amd.Args: [ { amd.ArgSize: 8, amd.ArgKind: 1 } ] } ] }
.end_amdgpu_runtime_metadata
