; Between C's plain keys and blocks, and the Boolean shares that the cipher takes.
;
; The shares lie on the stack, one after another. All but the first are masks
; from the firmware's generator, and the first is the value XOR all of those.

; These outlast a call of the generator, because C must keep them.
#define split_ctx     r14
#define split_left    r16
#define split_left_hi r17
#define SPLIT_SAVED   0x3003c000

; XORs into r0 one byte of each mask: the one at Z, and those `bytes` apart.
.macro xor_masks bytes
#if SHARES == 2
    ld r18, Z
    eor r0, r18
#else
    ldi r19, SHARES - 1
6:  ld r18, Z
    eor r0, r18
    subi r30, lo8(-(\bytes))
    sbci r31, hi8(-(\bytes))
    dec r19
    brne 6b
#endif
.endm

; Pushes fresh shares of the `bytes` at r23:r22, and points r23:r22 at them.
; It keeps r25:r24.
.macro split_into_shares bytes
    movw split_ctx, r24
    movw r28, r22
    ldi split_left, lo8((SHARES - 1) * (\bytes))
    ldi split_left_hi, hi8((SHARES - 1) * (\bytes))
4:  call_cipher PREFIX_random
    push r24
    subi split_left, 1
    sbci split_left_hi, 0
    brne 4b

    subi r28, lo8(-(\bytes))    ; the stack grows down, so the last byte is first
    sbci r29, hi8(-(\bytes))
    ldi r24, lo8(\bytes)
    ldi r25, hi8(\bytes)
5:  ld r0, -Y
    point_at_stack r30, r31, \bytes     ; SP is where this byte of the first share goes
    xor_masks \bytes
    push r0
    sbiw r24, 1
    brne 5b

    movw r24, split_ctx
    point_at_stack r22, r23, 1
.endm

; Pops the shares and a pointer under them, and writes their XOR where that
; says. The pointer was pushed low byte first.
.macro join_shares bytes
    point_at_stack r30, r31, SHARES*(\bytes)
    ldd r27, Z+1
    ldd r26, Z+2

    ldi r24, lo8(\bytes)
    ldi r25, hi8(\bytes)
5:  pop r0
    point_at_stack r30, r31, \bytes     ; SP is where that byte was
    xor_masks \bytes
    st X+, r0
    sbiw r24, 1
    brne 5b
    move_sp (SHARES-1)*(\bytes)+2
.endm
