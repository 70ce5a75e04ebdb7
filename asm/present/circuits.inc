; The S-box and its inverse as circuits of 13 gates, on four rows of bits.
; The including file defines `temp`, a register pair that they clobber.

#include "gates.inc"

; Substitutes each column of the rows, given rows 0 and 2 inverted. S(5) is 0, so
; x -> S(x XOR 5) keeps zero, and needs no NOT. A search ordered the gates so that
; each result lands in its own row with few copies.
.macro circuit_on_rows row0, row1, row2, row3
    gate eor, \row1, \row2
    copy temp, \row1
    gate and, \row1, \row3
    gate eor, \row1, \row2
    gate or, \row2, temp
    gate eor, \row2, \row3
    copy \row3, \row0
    gate eor, \row0, \row2      ; bit 0 is done
    gate eor, \row1, \row0
    gate or, \row3, \row1
    gate eor, temp, \row2
    gate eor, \row3, temp       ; bit 3
    gate eor, \row1, \row3      ; bit 1
    copy temp, \row1
    gate and, temp, \row3
    gate eor, \row2, temp       ; bit 2
.endm

; Undoes it, so it leaves rows 0 and 2 inverted.
.macro inverse_circuit_on_rows row0, row1, row2, row3
    copy temp, \row1
    gate eor, \row1, \row3
    gate and, temp, \row3
    gate eor, temp, \row2
    copy \row2, \row1
    gate eor, \row1, \row0
    gate eor, \row0, temp       ; bit 0 is done
    gate or, \row2, \row0
    gate eor, \row2, \row3
    gate eor, \row2, temp
    copy \row3, \row1
    gate or, \row3, \row2
    gate eor, \row3, temp       ; bit 3
    gate and, temp, \row2
    gate eor, \row1, temp       ; bit 1
    gate eor, \row2, \row1      ; bit 2
.endm
