; GIFT-64's S-box and round constants, for computing tables and immediates.
; Including this file emits no bytes.

#define ROUNDS          28
#define CONSTANT_PERIOD 63

; S(0) to S(15), a hex digit each, in halves so that 32-bit arithmetic is enough.
#define SBOX_0_TO_7  0x1A4C6F39
#define SBOX_8_TO_15 0x2DB7508E

; S(x) as a constant expression, for x in 0..15.
#define SBOX_HALF(x) ((SBOX_0_TO_7 * (1 - ((x) >> 3))) + (SBOX_8_TO_15 * ((x) >> 3)))
#define SBOX(x) ((SBOX_HALF(x) >> (28 - (4 * ((x) & 7)))) & 15)

; Sets `symbol` to the x for which S(x) is `nibble`.
.macro inverse_sbox_value symbol, nibble
    .set .Lcandidate, 0
    .rept 16
        .if SBOX(.Lcandidate) == (\nibble)
            .set \symbol, .Lcandidate
        .endif
        .set .Lcandidate, .Lcandidate + 1
    .endr
.endm

; Sets `symbol` to the six-bit constant of a round. The first is round 1.
.macro round_constant symbol, round
    .set \symbol, 0
    .rept \round
        .set \symbol, ((\symbol << 1) & 0x3f) | (((\symbol >> 5) ^ (\symbol >> 4) ^ 1) & 1)
    .endr
.endm
