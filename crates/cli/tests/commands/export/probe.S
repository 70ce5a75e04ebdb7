; Calls a C function with known values in the registers that it must keep.
;
; int probe(seven 16-bit arguments, which go to the function in `probed`)
; Any register that changed is noted in `changed`, which stays 0 otherwise.

#define FREE 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 28, 29

    .comm changed, 1
    .comm probed, 2

    .global probe
probe:
    .irp number, FREE
        push r\number
        ldi r26, 0x80 + \number
        mov r\number, r26
    .endr
    .irp number, 12, 13, 14, 15, 16, 17
        push r\number
    .endr
    lds r30, probed
    lds r31, probed + 1
    .global probe_calls
probe_calls:
    icall
    .global probe_returned
probe_returned:
    lds r18, changed
    or r18, r1
    .irp number, 17, 16, 15, 14, 13, 12
        pop r26
        eor r26, r\number
        or r18, r26
    .endr
    .irp number, 29, 28, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2
        ldi r26, 0x80 + \number
        eor r26, r\number
        or r18, r26
        pop r\number
    .endr
    sts changed, r18
    ret
