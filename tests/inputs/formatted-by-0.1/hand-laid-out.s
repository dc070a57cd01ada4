// Columns and indentation that the author chose.
.set s_ka, 0
.set s_ptr_in, 4
k:
    s_nop 0
; next tile
.cnt = 0
.rept 4
    v_mov_b32 v[.cnt], 0
    .cnt = .cnt + 1
.endr
    s_endpgm
