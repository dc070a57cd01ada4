.hsa_code_object_isa 9, 0, 0, "AMD", "AMDGPU"
.macro kernel name:req, size=8, rest:vararg
    .p2align 8
    .amdgpu_hsa_kernel \name
\name:
    .amd_kernel_code_t
        kernarg_segment_byte_size = \size * 2
        workitem_vgpr_count       = .kernel.vgpr_count + \@
    .end_amd_kernel_code_t
    v_mov_b32 v[\size+1], s3
    .ifnb \rest
        .long \rest
        .exitm
    .endif
    .asciz "\name\()_end"
.endm
.irp n, 1, 2
    kernel k\n, \n, 3, 4
.endr
.altmacro
.irpc digit, 34
    kernel <j\digit>, %(\digit << 1)
.endr
.noaltmacro
.purgem kernel
i = 0
.rept 3
    .if i == 0 || ~i & 1
        .byte 'a', i
    .elseif i > 1
        .fill 2, 4, -1
    .else
        .ifc a, b
            .error "no"
        .endif
    .endif
    .set i, i + 1 /* next */
.endr
.pushsection .extra, "aw", @progbits
1: .quad 2f - 1b, k1
    .double 1.5e3
    .uleb128 300
2: .org 64, 1
.popsection
.comm shared, 16, 8
.size k1, 256
.end
