; Two ways for the cipher to get random bytes from the firmware.

.macro PREFIX_call_c function
#ifdef __AVR_HAVE_JMP_CALL__
    call \function
#else
    rcall \function
#endif
.endm

; Pushes up to 255 random bytes. Like a call of C, it needs r1 to be zero, and
; changes the flags, r0, r18..r27 and Z. A source that finds this name defined
; can save its registers once for many bytes.
#define PUSH_RANDOM_BYTES PREFIX_push_random
.macro PREFIX_push_random count
#ifdef UPPER_BULK_RANDOM
    .rept \count
        push r1
    .endr
    in r24, 0x3d                ; SP
#ifdef __AVR_SP8__
    clr r25
#else
    in r25, 0x3e
#endif
    adiw r24, 1
    ldi r22, \count
    clr r23
    PREFIX_call_c PREFIX_random_bytes
#else
    .if \count <= 16
        .rept \count
            PREFIX_call_c PREFIX_random
            push r24
        .endr
    .else
        ldi r25, \count
.Lpush_random\@:
        push r25
        PREFIX_call_c PREFIX_random
        pop r25
        push r24
        dec r25
        brne .Lpush_random\@
    .endif
#endif
.endm

; Takes the place of the cipher's `random` routine, and gets its byte from the
; firmware's C function. The cipher expects only r24 to change, but C may change
; the flags, r0, r18..r27 and Z, and needs r1 to be zero.
.macro PREFIX_wrap_random keeps_rampz
PREFIX_random_wrapper:
    .irp number, 0, 1, 18, 19, 20, 21, 22, 23, 25, 26, 27, 30, 31
        push r\number
    .endr
    in r0, 0x3f                 ; SREG
    push r0
#ifdef __AVR_HAVE_ELPM__
    .if \keeps_rampz
        in r0, 0x3b
        push r0
    .endif
#endif
    clr r1
    PREFIX_call_c PREFIX_random
#ifdef __AVR_HAVE_ELPM__
    .if \keeps_rampz
        pop r0
        out 0x3b, r0
    .endif
#endif
    pop r0
    out 0x3f, r0
    .irp number, 31, 30, 27, 26, 25, 23, 22, 21, 20, 19, 18, 1, 0
        pop r\number
    .endr
    ret
.endm
