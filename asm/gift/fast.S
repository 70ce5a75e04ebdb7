; GIFT-64 for speed: one block, fixsliced (Adomnicai, Najm and Peyrin, 2020).
;
; Slice b is bit b of all 16 nibbles, so the S-box is a Boolean circuit on four
; words. Take a slice as a square of four rows and four columns. The permutation
; moves (row, column) to (b - column, row): a quarter turn, which is the same for
; every slice, and a slide along one axis, which depends on b. The S-box does not
; care where a nibble is, so the turn is left out. Slice 2 then never moves, and
; the others slide past it, along the square's two axes in turn:
;
;     round    nibble (r, c) is at (u, v)    then slice b slides
;       1            (c, r)                    along u by 2 - b
;       2            (2 - r, c)                along v by 2 - b
;       3            (2 - c, 2 - r)            along u by b - 2
;       4            (r, 2 - c)                along v by b - 2
;
; Round 5 is as round 1, and 4 divides 28. Here v is a bit's place in its nibble
; of a register. Bit 0 of u chooses the register, and bit 1 the nibble. So:
;
;     along u by 2    swaps the nibbles of both registers
;     along u by 1    swaps those of one, and the registers exchange names
;     along v         is a table lookup for each register
;
; The slices that slide are just those that get a key or a constant. Before a
; lookup, that is loaded into ZL and the slice is added to it, so forming the
; index costs nothing. setup stores each key where its nibbles will be at that
; moment, and puts the S-box's one inversion into it.
;
; setup      in: key r15..r0, most significant byte first; X points to 168 bytes
;            out: the 28 round keys, there    clobbers: r18..r25, X, Z, flags
; encrypt,   in: block r25..r18, most significant byte first; X points to the
; decrypt    round keys    out: r25..r18    clobbers: r0, r1, r16, X, Z, flags

#include "../pointers.inc"
#include "constants.inc"

; Registers go by number. A slice is named by its register for even u, and the
; other is that number ^ 1. So `CROSSED(slice)` has the two names exchanged.
#define s0    18
#define s1    20
#define s2    22
#define s3    24
#define temp  0     /* a pair */
#define stop  16    /* XL when the loop is to end */
#define bits  30    /* transpose: a pair that andi can use */
#define CROSSED(slice) ((slice)^1)

; A round's key is a word for slice 1, one for slice 0, and the constant for slice 3.
#define ROUND_BYTES 6
#define KEY_BYTES   (ROUNDS * ROUND_BYTES)

; The number of the bit at (u, v) in a slice's word.
#define BIT_AT(u, v) ((((u) & 1) << 3) | (((u) & 2) << 1) | ((v) & 3))

; Three pages, which rotate both nibbles of a byte left by 1, 2 and 3.
    .section .progmem.slides,"a",@progbits
    .balign 256
slides:
    .irp by, 1, 2, 3
        .set .Lbyte, 0
        .set .Lwrapped, 0x11 * ((1 << \by) - 1)
        .rept 256
            .byte ((.Lbyte << \by) & (0xff ^ .Lwrapped)) | ((.Lbyte >> (4 - \by)) & .Lwrapped)
            .set .Lbyte, .Lbyte + 1
        .endr
    .endr

.macro choose_slide by
    ldi ZH, hi8(slides + (256 * (((\by) & 3) - 1)))
.endm

; Leaves the slice crossed if `by` is odd. The same swaps undo it.
.macro slide_u slice, by
    .if ((\by) & 3) != 1
        swap \slice
    .endif
    .if ((\by) & 3) != 3
        swap (\slice)^1
    .endif
.endm

; Slides by what choose_slide chose.
.macro slide_v slice
    .irp byte, 0, 1
        mov ZL, (\slice)^\byte
        lpm (\slice)^\byte, Z
    .endr
.endm

.macro xor_slice to, from
    eor \to, \from
    eor (\to)^1, (\from)^1
.endm

; to ^= left `gate` right
.macro xor_gate to, left, gate, right
    movw temp, (\left)&~1
    \gate temp+((\left)&1), \right
    \gate temp+(((\left)&1)^1), (\right)^1
    xor_slice \to, temp+((\left)&1)
.endm

; The designers' circuit. It leaves bit 3 in x0, and bit 0, inverted, in x3.
.macro substitute x0, x1, x2, x3
    xor_gate \x1, \x0, and, \x2
    xor_gate \x0, \x1, and, \x3
    xor_gate \x2, \x0, or, \x1
    xor_slice \x3, \x2
    xor_slice \x1, \x3
    xor_gate \x2, \x0, and, \x1
.endm

.macro unsubstitute x0, x1, x2, x3
    xor_gate \x2, \x0, and, \x1
    xor_slice \x1, \x3
    xor_slice \x3, \x2
    xor_gate \x2, \x0, or, \x1
    xor_gate \x0, \x1, and, \x3
    xor_gate \x1, \x0, and, \x2
.endm

.macro add_key slice
    .irp byte, 0, 1
        ld temp, X+
        eor (\slice)^\byte, temp
    .endr
.endm

.macro undo_key slice
    .irp byte, 1, 0
        ld temp, -X
        eor (\slice)^\byte, temp
    .endr
.endm

.macro add_key_and_slide_v slice
    .irp byte, 0, 1
        ld ZL, X+
        eor ZL, (\slice)^\byte
        lpm (\slice)^\byte, Z
    .endr
.endm

; Two rounds, which slide slice 1 by `by`. They leave x0 and x1 crossed. ZH must
; be set to slide by `by`, and is left set for -by, as the next two want it.
.macro two_rounds x0, x1, by
    substitute \x0, \x1, s2, s3
    slide_u \x1, \by
    slide_u s3, 2
    slide_u \x0, -(\by)
    add_key CROSSED(\x1)
    add_key s3
    add_key CROSSED(\x0)

    substitute s3, CROSSED(\x1), s2, CROSSED(\x0)
    add_key_and_slide_v CROSSED(\x1)
    choose_slide 2
    add_key_and_slide_v CROSSED(\x0)
    choose_slide -(\by)
    add_key_and_slide_v s3
.endm

; Undoes two_rounds with the same arguments, and treats ZH as that does.
.macro undo_two_rounds x0, x1, by
    slide_v s3
    undo_key s3
    choose_slide 2
    slide_v CROSSED(\x0)
    undo_key CROSSED(\x0)
    choose_slide -(\by)
    slide_v CROSSED(\x1)
    undo_key CROSSED(\x1)
    unsubstitute s3, CROSSED(\x1), s2, CROSSED(\x0)

    undo_key CROSSED(\x0)
    undo_key s3
    undo_key CROSSED(\x1)
    slide_u \x0, -(\by)
    slide_u s3, 2
    slide_u \x1, \by
    unsubstitute \x0, \x1, s2, s3
.endm

; Exchanges the high nibble of a pair's first register with the low one of its second.
.macro exchange_nibbles pair
    mov ZL, \pair+1
    swap ZL
    eor ZL, \pair
    andi ZL, 0xf0
    eor \pair, ZL
    swap ZL
    eor \pair+1, ZL
.endm

; Exchanges the bits of the pair `high` that are in `mask` with the bits `shift`
; places further up in the pair `low`.
.macro exchange_bits low, high, shift, mask
    movw bits, \low
    .irp byte, 0, 1
        .rept \shift
            lsr bits+\byte
        .endr
        eor bits+\byte, \high+\byte
        andi bits+\byte, \mask
        eor \high+\byte, bits+\byte
        .rept \shift
            lsl bits+\byte
        .endr
        eor \low+\byte, bits+\byte
    .endr
.endm

; encrypt falls into transpose, so they share a section.
    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    rcall transpose
    ldi stop, KEY_BYTES
    add stop, XL
    choose_slide 1
rounds_1_and_2:
    two_rounds s0, s1, 1
rounds_3_and_4:
    two_rounds CROSSED(s0), CROSSED(s1), -1
next_four_rounds:
    cpse XL, stop
    rjmp rounds_1_and_2
    .size encrypt, . - encrypt

; Turns a block into slices, or back. Each of the three layers of exchanges trades
; a bit of a register's number for a bit of the place within it.
    .type transpose, @function
transpose:
    exchange_bits s0, s1, 1, 0x55
    exchange_bits s2, s3, 1, 0x55
    exchange_bits s0, s2, 2, 0x33
    exchange_bits s1, s3, 2, 0x33
    .irp slice, s0, s1, s2, s3
        exchange_nibbles \slice
    .endr
    ret
    .size transpose, . - transpose

    .section .text.decrypt,"ax",@progbits
    .global decrypt
    .type decrypt, @function
decrypt:
    rcall transpose
    mov stop, XL
    subi XL, lo8(-(KEY_BYTES))
    sbci XH, hi8(-(KEY_BYTES))
    choose_slide -1
undo_rounds_4_and_3:
    undo_two_rounds CROSSED(s0), CROSSED(s1), -1
undo_rounds_2_and_1:
    undo_two_rounds s0, s1, 1
previous_four_rounds:
    cpse XL, stop
    rjmp undo_rounds_4_and_3
    rjmp transpose
    .size decrypt, . - decrypt

#include "fast-key.inc"
