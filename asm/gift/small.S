; GIFT-64 in the least flash, at whatever cost in cycles.
;
; Take the state as four rows of four nibbles, and write a bit's position as (row,
; nibble, bit). The permutation moves (r, n, b) to (b - n, r, b). So nibble r of the
; new row z takes one bit from each nibble of the old row r: bit z of the first,
; and the next bit round of each one after it. A round is two loops.
;
; `gather` reads the whole block once for each new row. It substitutes each nibble
; and keeps the one bit that a rotating mask selects. Each new nibble is pushed.
;
; `add_key` pops them, highest first, and writes them to the block. Each gets the
; next bit of the constant, and of the key words U and V, which rotate left to
; give them. After 16 steps those words are as they were, and the loop just goes
; on until they have had the key schedule's rotations as well.
;
; Decryption has no inverse loops. Four permutations change nothing, and nor do
; 32 steps of the key schedule, or 63 of the constant. So a round is undone by 31
; passes through the same code, each with one step of the key and two of the
; constant. The first adds the key, three permute, one substitutes with the
; inverse S-box, and the rest leave the block alone.
;
; encrypt, decrypt
;     in: block at X, master key r15..r0, both most significant byte first
;     out: the block, in place    clobbers: r0..r24, Y, Z, flags
;
; ENCRYPT_ONLY: leaves out decrypt, and with it the modes of a pass.

#include "../pointers.inc"
#include "constants.inc"

#ifndef ENCRYPT_ONLY
#define ENCRYPT_ONLY 0
#endif

; Registers go by number, so that `v+1` is the high byte of that word.
#define v          0    /* the key's words k0, k2, k4 and k6 are 4 apart */
#define u          2    /* and so are k1, k3, k5 and k7 */
#define constant   16   /* the word for bit 3 of the nibbles, inverted */
#define first_mask 18   /* gather: the mask for the first nibble of each row */
#define mask       19
#define to_go      18   /* add_key: a copy of `constant`, shifted out bit by bit */
#define pair       20   /* two nibbles of the block */
#define nibble     21
#define count      22
#define mode       23
#define passes     24

; A round's constant is a word with its top bit set. Inverted, its high byte is
; 0x7f, which take_key_bit needs to compare with. The S-box table inverts bit 3 of
; each nibble to make up for that.
#define below_top (constant+1)
#define INVERTED(byte) (0xff ^ (byte))

; The steps of add_key after the first 16: V <<< 4, and U >>> 2, which is <<< 14.
; Decryption is too slow that way, so it exchanges U's bytes for eight of them.
#define V_STEPS 4
#if ENCRYPT_ONLY
#define U_STEPS 14
#else
#define U_STEPS 6
#endif

; add_key counts in eights. An even number of steps then has the low four bits
; clear, as gather needs them, so one ldi can serve both loops.
#define STEPS(number) (8 * (number))

; `mode` is 0 for a pass that leaves the block alone, 1 for the inverse S-box,
; and negative for the S-box. These bits add the other steps.
#define PERMUTE 1
#define ADD_KEY 4

; Shifted right after each pass, this gives the five that undo a round.
#define UNDO_ROUND 0b11100

    .section .progmem.sbox,"a",@progbits
sbox:
#if ENCRYPT_ONLY
    .irp input, 0, 1, 2, 3, 4, 5, 6, 7
        .byte ((SBOX(\input + 8) << 4) | SBOX(\input)) ^ 0x88
    .endr
#else
    .irp input, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        inverse_sbox_value .Linverse, \input^8
        .byte (.Linverse << 4) | (SBOX(\input) ^ 8)
    .endr
#endif

; Rotates a word left, and shifts the bit that wraps round into `pair`.
.macro take_key_bit word
    cp below_top, \word+1
    rol \word
    rol \word+1
    rol pair
.endm

; Moves the next two key words into place, and steps the constant.
.macro step_key_schedule
next_key:
    .irp word, v, u
        movw ZL, \word
        movw \word, \word+4
        movw \word+4, \word+8
        movw \word+8, \word+12
        .if ENCRYPT_ONLY || (\word == v)
            movw \word+12, ZL
        .else
            mov \word+12, ZH
            mov \word+13, ZL
        .endif
    .endr
next_constant:
    subi constant, 0xd0         ; bits 5 and 4 differ from 0xd0 to 0xef,
    cpi constant, 0x20          ; and that is when the new bit is set
    rol constant
    subi constant, lo8(-(2 * 0xd0))
    ori constant, 0xc0
.endm

    round_constant .Lafter_last, ROUNDS+1

; The routines share their code, so they share a section.
    .section .text.encrypt,"ax",@progbits
#if ENCRYPT_ONLY
; The end of a round comes first, so that branches reach both ways.
    step_key_schedule
    cpi constant, INVERTED(.Lafter_last)
    brne pass
    ret
#else
    .global decrypt
    .type decrypt, @function
decrypt:
    ; The first passes only find the last round's key. They step the constant
    ; twice, so it starts 27 steps before the first round's.
    round_constant .Lconstant, 1+CONSTANT_PERIOD-(ROUNDS-1)
    ldi constant, INVERTED(.Lconstant)
    ldi passes, ROUNDS - 1
    clr mode
next_pass:
    rcall pass
    rcall next_constant
    lsr mode
    dec passes
    brne next_pass
undo_round:
    ldi mode, UNDO_ROUND
    ldi passes, 32 - 1
    cpi constant, INVERTED(0)   ; what comes before the first round's
    brne next_pass
    ret
    .size decrypt, . - decrypt
#endif

    .global encrypt
    .type encrypt, @function
encrypt:
    ldi constant, INVERTED(1)
#if ENCRYPT_ONLY
pass:
    ldi count, STEPS(16 + U_STEPS) - 64     ; gather adds the 64
    ldi first_mask, 1
#else
    ldi mode, 0x80 | (1 << PERMUTE) | (1 << ADD_KEY)
next_round:
    rcall pass
    cpi constant, INVERTED(.Lafter_last)
    brne next_round
    ret

pass:
    ldi count, STEPS(U_STEPS)
    tst mode
    breq add_key                ; too few steps to touch the block
    ldi first_mask, 1
    sbrs mode, PERMUTE
    ldi first_mask, 0x0f        ; whole nibbles, in one reading of the block
#endif

gather:
    movw YL, XL
    adiw YL, 8
    mov mask, first_mask
gather_nibble:
    clr nibble
read_nibble:
    sbrs count, 0
    ld pair, -Y
    mov ZL, pair
    swap pair

substitute:
#if ENCRYPT_ONLY
    andi ZL, 7
#else
    cpi mode, 2
    brge keep_bit
    andi ZL, 15
#endif
    clr ZH
    subi ZL, lo8(-(sbox))
    sbci ZH, hi8(-(sbox))
    lpm ZL, Z
#if ENCRYPT_ONLY
    sbrc pair, 7                ; the input's top bit picks a half of the entry
#else
    sbrs mode, 7                ; the high half is the inverse
#endif
    swap ZL

keep_bit:
    and ZL, mask
    or nibble, ZL
    lsl mask
    sbrc mask, 4
    subi mask, 0x10 - 1         ; wraps round within the nibble
    subi count, -1              ; clears H at the end of the block
    cpse mask, first_mask
    rjmp read_nibble
    push nibble
    brhs gather_nibble
    lsl first_mask
    brhc gather
#if !ENCRYPT_ONLY
    ldi count, STEPS(16 + U_STEPS)
#endif

add_key:
    ldi below_top, INVERTED(0x80)
    movw to_go, constant
constant_bit:
    lsl to_go
    rol to_go+1
    rol pair
    lsl pair                    ; bit 2 gets no key
key_bits:
    take_key_bit u
    subi count, STEPS(1)
    breq next_key
    cpi count, STEPS(U_STEPS - V_STEPS)
    brlo key_bits               ; only U has further to go
    take_key_bit v
    cpi count, STEPS(U_STEPS)
    brlo key_bits               ; the block is done
write_nibble:
#if !ENCRYPT_ONLY
    sbrs mode, ADD_KEY
    andi pair, 0xf0
#endif
    pop nibble
    eor pair, nibble
    sbrs count, 3               ; every second step
    st Y+, pair
    rjmp constant_bit

#if !ENCRYPT_ONLY
    step_key_schedule
    ret
#endif
    .size encrypt, . - encrypt
