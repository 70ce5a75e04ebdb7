; The S-box and its inverse, for code that can take its rows back in another order.
; That saves two of the three copies in circuits.inc. Including this emits no bytes.
; The including file includes gates.inc, and `spare` is a row that is clobbered.

; The S-box in 13 gates and one copy, found by search. It has no NOT, so it wants
; x3 inverted and leaves bits 0 and 1 inverted. The result's bits 0 to 3 end in
; x2, x3, x1 and x0.
.macro substitute x0, x1, x2, x3, spare
    gate eor, \x2, \x1
    copy \spare, \x2
    gate or, \spare, \x3
    gate eor, \spare, \x1
    gate and, \x1, \x2
    gate eor, \x1, \x0
    gate eor, \x3, \x1
    gate eor, \x2, \x3          ; bit 0 is done
    gate eor, \x3, \spare
    gate or, \x0, \x3
    gate eor, \x0, \spare       ; bit 3
    gate eor, \x3, \x0          ; bit 1
    gate and, \spare, \x2
    gate eor, \x1, \spare       ; bit 2
.endm

; Undoes `substitute`, given the same arguments.
.macro unsubstitute x0, x1, x2, x3, spare
    gate eor, \x3, \x0
    copy \spare, \x0
    gate and, \x0, \x3
    gate eor, \x0, \x1
    copy \x1, \x0
    gate eor, \x0, \x2          ; bit 0 is done
    gate eor, \x2, \x3
    gate or, \x3, \x0
    gate eor, \x3, \spare
    gate eor, \x2, \x3
    copy \spare, \x1
    gate or, \x1, \x2
    gate eor, \x1, \x3          ; bit 1
    gate and, \x3, \x2
    gate eor, \x2, \x1          ; bit 2
    gate eor, \x3, \spare       ; bit 3
.endm
