; llvm-mc-14 -mcpu=gfx803 --amdhsa-code-object-version=2 --defsym=GIVEN=3
.data
.macro holds test:vararg
  \test
    .ascii "y"
  .else
    .ascii "n"
  .endif
.endm
.irp test, .if, .ifeq, .ifgt, .ifge, .iflt, .ifle
  holds \test(-1)
  holds \test(0)
  holds \test(GIVEN)
.endr
label:
waiting = later + 1
.globl declared
.comm common, 4
.irp name, GIVEN, label, waiting, declared, common, absent
  holds .ifdef \name
  holds .ifndef \name
.endr
later = 1
holds .ifdef waiting
holds .ifb
holds .ifnb x
holds .ifc a b, a b
holds .ifnc a, A
holds .ifeqs "a", "a"
holds .ifnes "a", "a"
.if GIVEN == 1
  .if nonsense that is skipped
  .endif
.elseif GIVEN == 3
  .ascii "3"
.elseif 1
  .error "an earlier branch was taken"
.ENDIF
holds .ifdef .text
holds .ifdef .note.absent
.ifc a,/* remark */a
  .ascii "="
.endif
