; Eight blocks at Y into `slices`, and back. It needs slices.inc.

; A matrix of 8 by 8 bits.
#define row0 r0
#define row1 r1
#define row2 r2
#define row3 r3
#define row4 r4
#define row5 r5
#define row6 r6
#define row7 r7

; Shifts `register` by 1, 2 or 4 bits with `step`, which is lsl or lsr. For 4
; it rotates, which is as good wherever the other nibble is masked or zero.
.macro shift_by distance, step, register
    .if \distance == 4
        swap \register
    .else
        .rept \distance
            \step \register
        .endr
    .endif
.endm

; Exchanges the bits of `second` under `mask` with the bits of `first` that lie
; `distance` places higher.
.macro exchange first, second, distance, mask
    mov temp, \first
    shift_by \distance, lsr, temp
    eor temp, \second
    andi temp, \mask
    eor \second, temp
    shift_by \distance, lsl, temp
    eor \first, temp
.endm

; Bit i of row j changes places with bit j of row i: the off-diagonal quarters
; of the matrix are exchanged, then those of each quarter, and so on.
    .section .text.transpose,"ax",@progbits
    .type transpose, @function
transpose:
    exchange row0, row4, 4, 0x0f
    exchange row1, row5, 4, 0x0f
    exchange row2, row6, 4, 0x0f
    exchange row3, row7, 4, 0x0f
    exchange row0, row2, 2, 0x33
    exchange row1, row3, 2, 0x33
    exchange row4, row6, 2, 0x33
    exchange row5, row7, 2, 0x33
    exchange row0, row1, 1, 0x55
    exchange row2, row3, 1, 0x55
    exchange row4, row5, 1, 0x55
    exchange row6, row7, 1, 0x55
    ret
    .size transpose, . - transpose

; Each pass turns the same byte of all eight blocks into eight slices. The top
; byte comes first, so the slices are filled from the top down.
    .section .text.slice,"ax",@progbits
    .global slice
    .type slice, @function
slice:
    ldi ZL, lo8(slices + 64)
    ldi ZH, hi8(slices + 64)
    ldi count, 8
slice_byte:
    ld row0, Y+
    .set .Loffset, 7            ; block 1, now that Y has moved on
    .irp row, row1, row2, row3, row4, row5, row6, row7
        ldd \row, Y + .Loffset
        .set .Loffset, .Loffset + 8
    .endr
    rcall transpose
    .irp row, row7, row6, row5, row4, row3, row2, row1, row0
        st -Z, \row
    .endr
    dec count
    brne slice_byte
    ret
    .size slice, . - slice

; A transposition is its own inverse, so only the loads and stores differ.
    .section .text.unslice,"ax",@progbits
    .global unslice
    .type unslice, @function
unslice:
    ldi ZL, lo8(slices + 64)
    ldi ZH, hi8(slices + 64)
    ldi count, 8
unslice_byte:
    .irp row, row7, row6, row5, row4, row3, row2, row1, row0
        ld \row, -Z
    .endr
    rcall transpose
    st Y+, row0
    .set .Loffset, 7
    .irp row, row1, row2, row3, row4, row5, row6, row7
        std Y + .Loffset, \row
        .set .Loffset, .Loffset + 8
    .endr
    dec count
    brne unslice_byte
    ret
    .size unslice, . - unslice
