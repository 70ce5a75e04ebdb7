; PRESENT for throughput: the rounds of fast.S, on two blocks at once.
; Read the header of that file first.
;
; A quarter of its time goes on loading round keys. Two blocks fit in registers, so
; here each key byte is loaded once and added to both. Unlike bitslicing, that
; needs no transposition and no state in SRAM.
;
; A register pair holds the same byte of both blocks, and one movw copies both.
; The circuit runs twice, on the even and on the odd bytes of the rows. So crossing
; is only a matter of which pairs the instructions name. After four rounds that
; has left four pairs out of place, and the lookups take them home.
;
; setup      as in fast.S
; encrypt,   in: the first block in r24, r22 ... r10 and the second in r25, r23 ...
; decrypt    r11, most significant byte first; X points to the round keys
;            out: the same registers    clobbers: r0, r1, r6..r9, X, Z, flags

#include "fast-prepared.inc"

; Register pairs. Between two tables, byte n of the blocks is at home in pn.
#define p0 10
#define p1 12
#define p2 14
#define p3 16
#define p4 18
#define p5 20
#define p6 22
#define p7 24
#define parked0 6   /* byte 0, between round 4's table and round 1's */
#define parked2 8
#define key_byte r1

.macro exchange_pairs first, second
    movw temp, \first
    movw \first, \second
    movw \second, temp
.endm

.macro add_key pointer, pairs:vararg
    .irp pair, \pairs
        ld temp, \pointer
        eor \pair, temp
        eor \pair+1, temp
    .endr
.endm

; Adds a key byte to a pair, and looks up both sums in page ZH.
.macro add_key_and_look_up to, from, pointer=X+
    ld ZL, \pointer
    eor \from+1, ZL
    eor ZL, \from
    lpm \to, Z
    mov ZL, \from+1
    lpm \to+1, Z
.endm

.macro add_key_and_look_up_in_place pointer, pairs:vararg
    .irp pair, \pairs
        add_key_and_look_up \pair, \pair, \pointer
    .endr
.endm

; P2 on one row of both blocks. The even byte goes on, with its key, to page ZH.
.macro exchange_and_look_up to, even, odd
    ld key_byte, X+
    .irp block, 0, 1
        exchange_into_zl \even+\block, \odd+\block
        eor ZL, key_byte
        lpm \to+\block, Z
    .endr
.endm

.macro look_up_pair to, from
    .irp block, 0, 1
        mov ZL, \from+\block
        lpm \to+\block, Z
    .endr
.endm

; Backwards, the odd byte goes first, and the key has been added before.
.macro unexchange_and_look_up to, odd, even
    .irp block, 0, 1
        exchange_into_zl \odd+\block, \even+\block
        lpm \to+\block, Z
    .endr
.endm

; Exchanges the high nibbles of `lower` with the low ones of `upper`, and leaves
; each result in the other's pair, so that fewer end out of place. With its
; arguments exchanged, it undoes itself.
.macro exchange_nibbles lower, upper
    swap \lower
    swap \lower+1
    movw temp, \lower
    .irp block, 0, 1
        eor temp+\block, \upper+\block
        andi temp+\block, 0xf0
        eor \lower+\block, temp+\block
        eor \upper+\block, temp+\block
        swap \upper+\block
    .endr
.endm

; P1 with every byte at home.
.macro p1_in_place
    swap_bits p0, p2, 4, 0x0f
    swap_bits p1, p3, 4, 0x0f
    swap_bits p4, p6, 4, 0x0f
    swap_bits p5, p7, 4, 0x0f
    exchange_pairs p1, p4
    exchange_pairs p3, p6
.endm

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    ldi temp, 31 * 8            ; the loop leaves the last key
    add temp, XL
    mov stop, temp
first_round:
    ldi ZH, hi8(sbox)
    add_key_and_look_up_in_place X+, p2, p6, p0, p4, p3, p7, p1, p5
    p1_in_place
    add_key X+, p2, p3, p6, p7, p0, p1, p4, p5
    rjmp round_2_circuit

round_4_table:
    ldi ZH, hi8(round_4_even)
    add_key_and_look_up parked2, p5
    add_key_and_look_up p6, p6
    add_key_and_look_up parked0, p7
    add_key_and_look_up p4, p4
    ldi ZH, hi8(round_4_odd)
    add_key_and_look_up p3, p3
    add_key_and_look_up p7, p0
    add_key_and_look_up p1, p1
    add_key_and_look_up p5, p2

p2_and_round_1_table:
    ldi ZH, hi8(sbox)
    exchange_and_look_up p2, parked2, p3
    exchange_and_look_up p6, p6, p7
    exchange_and_look_up p0, parked0, p1
    exchange_and_look_up p4, p4, p5
    ldi ZH, hi8(round_1_odd)
    add_key_and_look_up_in_place X+, p3, p7, p1, p5

round_2_key:
    add_key X+, p2, p6, p0, p4, p3, p7, p1, p5
round_2_circuit:
    substitute p0, p2, p4, p6, temp
    substitute p1, p3, p5, p7, temp

exchange_p1:
    exchange_nibbles p4, p6
    exchange_nibbles p5, p7
    exchange_nibbles p2, p0
    exchange_nibbles p3, p1
round_3_key:
    add_key X+, p4, p2, p5, p3, p6, p0, p7, p1
round_3_circuit:                ; leaves bytes 0, 2, 5 and 7 in p7, p5, p2 and p0
    substitute p6, p4, p7, p5, temp
    substitute p0, p2, p1, p3, temp

next_four_rounds:
    cpse XL, stop
    rjmp round_4_table

last_key:
    exchange_pairs p0, p7
    exchange_pairs p2, p5
    add_key X+, p2, p6, p0, p4, p3, p7, p1, p5
    ret
    .size encrypt, . - encrypt

; The steps of encrypt, last first.
    .section .text.decrypt,"ax",@progbits
    .global decrypt
    .type decrypt, @function
decrypt:
    ldi temp, 2 * 8             ; the loop leaves the first two keys
    add temp, XL
    mov stop, temp
    inc XH                      ; to the end of the round keys
    exchange_pairs p0, p7
    exchange_pairs p2, p5
    rjmp undo_round_4_key

undo_round_1_table:             ; backwards, the key before it is round 2's
    ldi ZH, hi8(undo_1_odd)
    add_key_and_look_up_in_place -X, p5, p1, p7, p3
    ldi ZH, hi8(inverse_sbox)
    add_key_and_look_up p4, p4, -X
    add_key_and_look_up parked0, p0, -X
    add_key_and_look_up p6, p6, -X
    add_key_and_look_up parked2, p2, -X
undo_round_1_key:
    add_key -X, p5, p1, p7, p3, p4, parked0, p6, parked2

undo_p2_and_round_4_table:
    ldi ZH, hi8(undo_4_odd)
    unexchange_and_look_up p1, p1, parked0
    unexchange_and_look_up p3, p3, parked2
    unexchange_and_look_up p2, p5, p4
    unexchange_and_look_up p0, p7, p6
    ldi ZH, hi8(undo_4_even)
    look_up_pair p7, parked0
    look_up_pair p5, parked2
    look_up_pair p4, p4
    look_up_pair p6, p6

undo_round_4_key:
    add_key -X, p2, p1, p0, p3, p4, p7, p6, p5
undo_round_3_circuit:
    unsubstitute p6, p4, p7, p5, temp
    unsubstitute p0, p2, p1, p3, temp
undo_round_3_key:
    add_key -X, p1, p7, p0, p6, p3, p5, p2, p4

undo_p1:
    exchange_nibbles p6, p4
    exchange_nibbles p7, p5
    exchange_nibbles p0, p2
    exchange_nibbles p1, p3
undo_round_2_circuit:
    unsubstitute p0, p2, p4, p6, temp
    unsubstitute p1, p3, p5, p7, temp

previous_four_rounds:
    cpse XL, stop
    rjmp undo_round_1_table

undo_first_round:
    add_key -X, p5, p4, p1, p0, p7, p6, p3, p2
    p1_in_place
    ldi ZH, hi8(inverse_sbox)
    .irp pair, p0, p1, p2, p3, p4, p5, p6, p7
        look_up_pair \pair, \pair
    .endr
    add_key -X, p5, p1, p7, p3, p4, p0, p6, p2
    ret
    .size decrypt, . - decrypt
