.set s_in, 0    ; pointer
.set s_count, 2 ; rows
a   = 1                                                          // one
a_name_that_is_too_long_to_push_the_equals_of_its_neighbours = 2 // two
bcd = a + 1                                                      // three
                                                                 // and more
.macro tile n, rest:vararg
    i = 0
    .rept \n
        .if i&1
        odd\@: s_nop 0 ; wait
        .else
        inner:
            _v_add v0,  v1 ; hung
            v_mad_f32 v[first_accumulator+i], v[first_factor+i], v[second_factor+i], v[first_accumulator+i] ; long
            s_waitcnt vmcnt(0) ; short
            ; before the end
        .endif
        i = i + 1
    .endr
.endm

; before a label
k:
    tile 4, x    ; keeps its blanks
; before a directive
.p2align 4
    .long 1, 20
    .long 300, 4
    s_endpgm ;
.amdhsa_kernel k
    .amdhsa_next_free_vgpr 4 // vgprs
    .amdhsa_ieee_mode 0      // off
.end_amdhsa_kernel
