; Speck-64/128 for speed. A round is
;
;     x = ((x >>> 8) + y) ^ key        y = (y <<< 3) ^ x
;
; and only the rotation of y has to be paid for. The addition takes x's bytes one
; place along. Each key byte is then loaded into the register where the result
; belongs, so the XOR also moves x back into place. The lowest byte's register
; is still in use at that point, so that byte goes to a spare one. It is back
; after three rounds, and three divides 27.
;
; encrypt and decrypt use no register that C needs kept.
;
; setup      in: key r2..r17, as the little-endian words k0, l0, l1, l2; Z points
;            to 108 bytes    out: the 27 round keys, there
;            clobbers: the key, r1, r18..r22, Z, flags
; encrypt,   in: block r18..r23, r26, r27, as the little-endian words y, x; Z points
; decrypt    to the round keys    out: the same registers
;            clobbers: r0, r1, r24, r25, Z, flags
;
; COMPACT: loops over one round, with a mov to bring the lowest byte back.
; Otherwise encrypt is written out in full, and decrypt loops over three rounds.

#include "../pointers.inc"

#ifndef COMPACT
#define COMPACT 0
#endif

#define ROUNDS    27
#define KEY_BYTES (4 * ROUNDS)

; Registers go by number, so that `y+1` is the second byte of that word. x leaves
; out r24 and r25, where C has the context's address while the block is loaded.
#define y       18
#define x0      22
#define x1      23
#define x2      26
#define x3      27
#define spare_a 0
#define spare_b 24
#define zero    1
#define left    25      /* encrypt: the rounds still to do */
#define stop    25      /* decrypt: ZL when its loop is to end */

; In setup.
#define k       2
#define l       6       /* three words, with the next to be used first */
#define new_l   18
#define round   22

.macro rotate_left_3 word
    .rept 3
        lsl \word
        rol \word+1
        rol \word+2
        rol \word+3
        adc \word, zero
    .endr
.endm

; A copy of the lowest byte supplies the bits that wrap round.
.macro rotate_right_3 word, copy
    mov \copy, \word
    .rept 3
        lsr \copy
        ror \word+3
        ror \word+2
        ror \word+1
        ror \word
    .endr
.endm

; to = from ^ the key byte at `pointer`
.macro add_key_byte to, from, pointer
    ld \to, \pointer
    eor \to, \from
.endm

; In both of these, the lowest byte of x starts in `from` and ends in `to`.
.macro do_round from, to
    add x1, y
    adc x2, y+1
    adc x3, y+2
    adc \from, y+3
    add_key_byte \to, x1, Z+
    add_key_byte x1, x2, Z+
    add_key_byte x2, x3, Z+
    add_key_byte x3, \from, Z+
    rotate_left_3 y
    eor y, \to
    eor y+1, x1
    eor y+2, x2
    eor y+3, x3
.endm

.macro undo_round from, to
    eor y, \from
    eor y+1, x1
    eor y+2, x2
    eor y+3, x3
    rotate_right_3 y, \to
    add_key_byte \to, x3, -Z
    add_key_byte x3, x2, -Z
    add_key_byte x2, x1, -Z
    add_key_byte x1, \from, -Z
    sub x1, y
    sbc x2, y+1
    sbc x3, y+2
    sbc \to, y+3
.endm

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    clr zero
#if COMPACT
    ldi left, ROUNDS
next_round:
    do_round x0, spare_a
    mov x0, spare_a
    dec left
    brne next_round
#else
all_rounds:
    .rept ROUNDS / 3
        do_round x0, spare_a
        do_round spare_a, spare_b
        do_round spare_b, x0
    .endr
#endif
    ret
    .size encrypt, . - encrypt

    .section .text.decrypt,"ax",@progbits
    .global decrypt
    .type decrypt, @function
decrypt:
    mov stop, ZL
    subi ZL, lo8(-(KEY_BYTES))
    sbci ZH, hi8(-(KEY_BYTES))
undo_rounds:
    undo_round x0, spare_a
#if COMPACT
    mov x0, spare_a
#else
    undo_round spare_a, spare_b
    undo_round spare_b, x0
#endif
    cpse ZL, stop
    rjmp undo_rounds
    ret
    .size decrypt, . - decrypt

; The key schedule is the same round on (l, k), with the round's number for a key.
    .section .text.setup,"ax",@progbits
    .global setup
    .type setup, @function
setup:
    clr zero
    clr round
store_key:
    .irp byte, 0, 1, 2, 3
        st Z+, k+\byte
    .endr
next_l:
    .irp byte, 0, 1, 2, 3
        mov new_l+\byte, l+((\byte+1)&3)
    .endr
    add new_l, k
    adc new_l+1, k+1
    adc new_l+2, k+2
    adc new_l+3, k+3
    eor new_l, round
    .irp byte, 0, 2, 4, 6
        movw l+\byte, l+\byte+4
    .endr
    movw l+8, new_l
    movw l+10, new_l+2
next_k:
    rotate_left_3 k
    .irp byte, 0, 1, 2, 3
        eor k+\byte, new_l+\byte
    .endr
    inc round
    cpi round, ROUNDS
    brne store_key
    ret
    .size setup, . - setup
