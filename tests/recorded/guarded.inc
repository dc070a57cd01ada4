.ifndef GUARD
GUARD = 1
.macro twice value
  .byte 2 * \value
.endm
.endif
