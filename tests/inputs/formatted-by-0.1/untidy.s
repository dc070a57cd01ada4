/*
 * A kernel as it might have been typed.
 */
.hsa_code_object_version 2, 1
.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
.section .text.copy-rows, "ax", @progbits
.type copy, @function
.p2align 8,, 255

// Registers
src         = 0       // a pair
destination = src + 2 ;also a pair
mask        = ~(1 << src) | -4

.macro load_row   to,from  ,count=1
    .if(\count>1)
        flat_load_dwordx2   v[\to:\to+1], v[\from:\from+1]
        // nothing else to do
    .elseif src == 0
    again\@:
        flat_load_dword v\to, v[\from:\from+1]
    .else
        .error "no rows"
    .endif
.endm

.amdgpu_hsa_kernel copy
copy:
.amd_kernel_code_t
    is_ptr64                   = 1           // flat addresses
    compute_pgm_rsrc1_vgprs    = (8 - 1) / 4 ; granules
    // the arguments
    kernarg_segment_byte_size  = 2 * 8
    compute_pgm_rsrc1_priority = 0, compute_pgm_rsrc2_user_sgpr = 2
.end_amd_kernel_code_t
    // Copy one row.
    load_row 4,  src+0 , 2 // first
    s_waitcnt vmcnt(0)     // wait for the row,
                           // all of it
done: s_endpgm
    .long 1, 2, 3

.amd_amdgpu_hsa_metadata
Version:   [ 1,0 ]
Kernels:
      - Name: copy   ; as written
        SymbolName: 'copy@kd'
.end_amd_amdgpu_hsa_metadata
