; PRESENT-80 encryption of eight blocks at once, bitsliced.
;
; The techniques are from section 2.5 of Papagiannopoulos's thesis (2013). The
; S-box circuit is the one that it takes from Courtois et al.
;
; The blocks are transposed into 64 slices: slice i is a byte that holds bit i
; of every block. One logic instruction then works on all eight blocks, so the
; S-box is a circuit of 14 gates, and the permutation only decides where each
; slice is stored. The key is not sliced. All blocks share it, so a key bit
; either inverts a whole slice or leaves it alone, and a skip chooses which.
;
; The slices do not fit in registers, and storing them in place would overwrite
; some that are still to be read. So each round reads one 64-byte area and
; writes another, and then the two change roles. One area is `slices`; the other
; is the caller's buffer, which is free once it has been transposed. With the
; last key addition there are 32 passes, so the state ends where it began.
;
; Call the three routines in this order, each with Y at the same 64-byte buffer.
; Blocks and key have their most significant byte first.
;
; slice      in: eight blocks at Y    out: slices
;            clobbers: r0..r7, r18, r19, Y, Z, flags
; encrypt    in: slices, key r8..r17    out: slices
;            clobbers: the buffer at Y, r0..r19, X, Y, Z, flags
; unslice    in: slices    out: eight blocks at Y
;            clobbers: r0..r7, r18, r19, Y, Z, flags

#include "sbox.inc"

; The four slices that enter an S-box, x0 the least significant, and copies of
; them. The order lets movw copy two at a time.
#define x1 r0
#define x2 r1
#define x0 r2
#define x3 r3
#define copy1 r4
#define copy2 r5
#define copy0 r6
#define copy3 r7

; Where the S-box leaves its results.
#define y0 copy3
#define y1 copy0
#define y2 x3
#define y3 x0

; The same registers during transposition: a matrix of 8 by 8 bits.
#define row0 r0
#define row1 r1
#define row2 r2
#define row3 r3
#define row4 r4
#define row5 r5
#define row6 r6
#define row7 r7

; The key register, byte 0 the least significant. The round key is key9..key2.
#define key9 r8
#define key8 r9
#define key7 r10
#define key6 r11
#define key5 r12
#define key4 r13
#define key3 r14
#define key2 r15
#define key1 r16
#define key0 r17

#define temp  r18
#define round r19   /* four times the round number */
#define count r19   /* outside the rounds: bytes of a block still to do */

#define XL r26
#define YL r28
#define ZL r30
#define ZH r31

    .section .bss.slices,"aw",@nobits
slices:
    .space 64

; Entry x, XORed into a byte whose high nibble is x, substitutes that nibble.
; The thesis has a 256-byte table here, which is a little faster.
    .section .progmem.key_sbox,"a",@progbits
key_sbox:
    .set .Lnibble, 0
    .rept 16
        sbox_value .Lresult, .Lnibble, 0
        .byte (.Lnibble ^ .Lresult) << 4
        .set .Lnibble, .Lnibble + 1
    .endr

; Skipping com takes as long as running it, so the time does not show the key.
.macro add_key_bit target, key, bit
    sbrc \key, \bit
    com \target
.endm

; y3..y0 = S(x3..x0). An AVR gate overwrites one of its inputs, so four values
; must be copied first.
.macro sbox_circuit
    eor x1, x2
    movw copy1, x1
    and copy2, x1
    eor x3, copy2
    and copy1, x3
    eor x2, copy1
    movw copy0, x0
    eor copy3, x0               ; y0
    eor x1, y0
    or copy0, x2
    eor copy0, x1               ; y1
    com x0
    eor x0, x2
    or x1, x0
    eor x3, x1                  ; y2
    eor x0, y1                  ; y3
.endm

; Takes nibble n through a round, from the area at Z to the one at Y. `key` is
; the byte of the round key that covers it.
.macro nibble_round n, key
load_\n:
    ldd x0, Z + 4 * \n
    ldd x1, Z + 4 * \n + 1
    ldd x2, Z + 4 * \n + 2
    ldd x3, Z + 4 * \n + 3
add_key_\n:
    add_key_bit x0, \key, 4*(\n&1)
    add_key_bit x1, \key, 4*(\n&1)+1
    add_key_bit x2, \key, 4*(\n&1)+2
    add_key_bit x3, \key, 4*(\n&1)+3
sbox_\n:
    sbox_circuit
permutation_\n:
    std Y + \n, y0              ; bit b of nibble n goes to bit 16b + n
    std Y + \n + 16, y1
    std Y + \n + 32, y2
    std Y + \n + 48, y3
.endm

; Moves key9..key2 down two bytes, into key7..key0.
.macro shift_key_two_bytes
    movw key1, key3
    movw key3, key5
    movw key5, key7
    movw key7, key9
.endm

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    ldi ZL, lo8(slices)
    ldi ZH, hi8(slices)
    ldi round, 4

    ; Unrolled, because a skip names its register and its bit in the opcode.
start_round:
    nibble_round 0, key2
    nibble_round 1, key2
    nibble_round 2, key3
    nibble_round 3, key3
    nibble_round 4, key4
    nibble_round 5, key4
    nibble_round 6, key5
    nibble_round 7, key5
    nibble_round 8, key6
    nibble_round 9, key6
    nibble_round 10, key7
    nibble_round 11, key7
    nibble_round 12, key8
    nibble_round 13, key8
    nibble_round 14, key9
    nibble_round 15, key9

key_schedule:
    ; The counter belongs in bits 19..15, across two bytes. Before the rotation
    ; those are bits 38..34, all in one.
    eor key4, round

    ; Left by 61 is right by 19: two whole bytes, then three bits.
    movw XL, key1
    shift_key_two_bytes
    movw key9, XL
    mov temp, key0              ; supplies the bits that wrap round
    .rept 3
        lsr temp
        ror key9
        ror key8
        ror key7
        ror key6
        ror key5
        ror key4
        ror key3
        ror key2
        ror key1
        ror key0
    .endr

    movw XL, ZL                 ; lpm needs Z
    mov ZL, key9
    swap ZL
    andi ZL, 15
    ldi ZH, 0
    subi ZL, lo8(-(key_sbox))
    sbci ZH, hi8(-(key_sbox))
    lpm temp, Z
    eor key9, temp

next_round:
    movw ZL, YL                 ; the areas change roles
    movw YL, XL
    subi round, -4
    brmi add_last_key           ; 4 * 32 sets the sign bit
    rjmp start_round            ; too far for a branch

    ; This runs only once, so it is a loop, and the key moves past the skips.
add_last_key:
    ldi count, 8
add_last_key_pair:
    shift_key_two_bytes
    .irp key, key0, key1
        .irp bit, 0, 1, 2, 3, 4, 5, 6, 7
            ld x0, Z+
            add_key_bit x0, \key, \bit
            st Y+, x0
        .endr
    .endr
    subi count, 2
    breq encrypted
    rjmp add_last_key_pair
encrypted:
    ret
    .size encrypt, . - encrypt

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
