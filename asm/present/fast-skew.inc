; The key schedule with one shift a round, where fast-key.inc has three.
; Including this file emits no bytes. The including file defines what fast-key.inc
; needs, a register `zero`, and a spare one, `entry`, in r16..r29. Each key is made
; with ZH at a page that substitutes both nibbles of a byte.
;
; Rotating left by 61 is left by one bit, and then by 15 nibbles. Those need not
; move either, but 15 is odd, so every second key is left "skewed": its bytes
; begin in the middle of a register. That costs little in the odd rounds, whose
; keys must be taken apart into nibbles anyway.

#include "fast-key.inc"

    .set .Lskew, 0

; The register that holds a nibble of the round key, and whether in its high half.
#define HOLDER(nibble)  ROUND_KEY(((nibble) + .Lskew) / 2)
#define IS_HIGH(nibble) (((nibble) + .Lskew) & 1)

; In a skewed key, the round number goes into one register. `round` is kept
; in that position, which is one bit higher than fast-key.inc has it.
#if KEY_BITS == 80
#define SKEWED_COUNTER_BYTE 2
#else
#define SKEWED_COUNTER_BYTE 8
#endif
#define AFTER_LAST_KEY ((64 * ROUND_STEP) & 0xff)

; Substitutes a nibble of the round key, with half of an entry of the table at ZH.
.macro substitute_key_nibble nibble
    mov ZL, HOLDER(\nibble)
    lpm entry, Z
    eor entry, ZL
    andi entry, 0x0f << (4 * IS_HIGH(\nibble))
    eor HOLDER(\nibble), entry
.endm

.macro substitute_key
    substitute_key_nibble 15
#if KEY_BITS == 128
    substitute_key_nibble 14
#endif
.endm

; The first key comes in whole bytes, and the second must be so too.
.macro make_second_key
    ldi round, ROUND_STEP
    count_and_rotate_key
    substitute_key
    lsl round
    clr zero
.endm

; Left by one bit, and the rest of the update where the nibbles now lie.
.macro make_next_key
    lsl r0
    .set .Lbyte, 1
    .rept KEY_LENGTH - 1
        rol .Lbyte
        .set .Lbyte, .Lbyte + 1
    .endr
    adc r0, zero
    .set .Lturn, (.Lturn + KEY_LENGTH - 8 + .Lskew) % KEY_LENGTH
    .set .Lskew, 1 - .Lskew
    substitute_key
    .if .Lskew
        eor KEY(SKEWED_COUNTER_BYTE), round
    .else                       ; a nibble lower, so across two registers
        mov entry, round
        swap entry
        eor KEY(SKEWED_COUNTER_BYTE - 1), entry
        andi entry, 0x0f
        eor KEY(SKEWED_COUNTER_BYTE - 1), entry
        eor KEY(SKEWED_COUNTER_BYTE), entry
    .endif
    subi round, -2 * ROUND_STEP
.endm

; After four keys, an 80-bit register is back where it was. A 128-bit one has
; turned by a pair of bytes, which a loop must undo.
.macro close_key_loop
#if KEY_BITS == 128
    movw temp, 0
    .irp byte, 0, 2, 4, 6, 8, 10, 12
        movw \byte, \byte+2
    .endr
    movw 14, temp
#endif
.endm

; copy_round_key, for a key that may begin in an odd register.
.macro take_round_key bank
    .if .Lturn & 1
        .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
            mov \bank+\byte, ROUND_KEY(\byte)
        .endr
    .else
        copy_round_key \bank
    .endif
.endm

; Sets `to`, in r16..r31, to a byte of P1(round key). Its nibbles are four apart
; in the key, so both are high or both low, with or without the skew.
.macro take_p1_byte to, byte
    .set .Lnibble, (8 * ((\byte) & 1)) + ((\byte) >> 1)
    .set .Lstays, .Lnibble + (4 * IS_HIGH(.Lnibble))
    .set .Lmoves, .Lnibble + 4 - (4 * IS_HIGH(.Lnibble))
    mov \to, HOLDER(.Lmoves)
    swap \to
    eor \to, HOLDER(.Lstays)
    andi \to, 0xf0 >> (4 * IS_HIGH(.Lnibble))
    eor \to, HOLDER(.Lstays)
.endm

.macro rotate_left_by_two byte
    .rept 2
        lsl \byte
        adc \byte, zero
    .endr
.endm
