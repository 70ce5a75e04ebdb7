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

#include "slices.inc"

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
    next_key                    ; the thesis has a faster, 256-byte table here

next_round:
    movw ZL, YL                 ; the areas change roles
    movw YL, XL                 ; next_key left the old Z there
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

#include "transpose.inc"
