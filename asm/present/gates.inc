; Boolean gates on rows of bits. A row is a register pair, given by its number.

    .set .Lwide, 1

; They work on whole rows if .Lwide is 1, and on their low bytes if 0.
.macro gate op, target, source
    \op \target, \source
    .if .Lwide
        \op \target+1, \source+1
    .endif
.endm

.macro invert target
    com \target
    .if .Lwide
        com \target+1
    .endif
.endm

.macro copy target, source
    .if .Lwide
        movw \target, \source
    .else
        mov \target, \source
    .endif
.endm
