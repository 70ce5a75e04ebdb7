; Speck64/96 with its key schedule inside, on one block again and again, all in registers.
; Each block starts from the key state that the one before it left.

#define X       r5, r4, r3, r2
#define Y       r9, r8, r7, r6
#define KEY     r13, r12, r11, r10
#define NEXT    r17, r16, r15, r14      /* the two key words that wait their turn */
#define LATER   r21, r20, r19, r18
#define ROUND   r22
#define BLOCKS  r24
#define SPARE   r0
#define ZERO    r1

.macro rotate_right_8 b3, b2, b1, b0
    mov SPARE, \b0
    mov \b0, \b1
    mov \b1, \b2
    mov \b2, \b3
    mov \b3, SPARE
.endm

.macro rotate_left_3 b3, b2, b1, b0
    .rept 3
    lsl \b0
    rol \b1
    rol \b2
    rol \b3
    adc \b0, ZERO
    .endr
.endm

.macro combine first, rest, a3, a2, a1, a0, b3, b2, b1, b0
    \first \a0, \b0
    \rest \a1, \b1
    \rest \a2, \b2
    \rest \a3, \b3
.endm

.macro exchange a3, a2, a1, a0, b3, b2, b1, b0
    movw r26, \a0
    movw r30, \a2
    movw \a0, \b0
    movw \a2, \b2
    movw \b0, r26
    movw \b2, r30
.endm

    .comm result, 4
    .global main
main:
    .irp number, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21
    clr r\number
    .endr
    ldi BLOCKS, lo8(REPEATS)
    ldi r25, hi8(REPEATS)
    ldi r23, hlo8(REPEATS)
block:
    clr ROUND
round:
    rotate_right_8 X
    combine add, adc, X, Y
    combine eor, eor, X, KEY
    rotate_left_3 Y
    combine eor, eor, Y, X

    rotate_right_8 NEXT
    combine add, adc, NEXT, KEY
    eor r14, ROUND
    rotate_left_3 KEY
    combine eor, eor, KEY, NEXT
    exchange NEXT, LATER

    inc ROUND
    cpi ROUND, 26
    breq 1f
    rjmp round
1:  sbiw BLOCKS, 1
    sbci r23, 0
    breq 2f
    rjmp block
2:  sts result, r2
    sts result + 1, r3
    sts result + 2, r4
    sts result + 3, r5
    break
    ret
