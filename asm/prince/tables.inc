; Macros that compute PRINCE's tables.

; S(0) to S(15), a hex digit each, in halves so that 32-bit arithmetic is enough.
#define SBOX_0_TO_7  0xBF32AC91
#define SBOX_8_TO_15 0x6780E5D4
#define SBOX_HALF(x) ((SBOX_0_TO_7 * (1 - ((x) >> 3))) + (SBOX_8_TO_15 * ((x) >> 3)))
#define SBOX(x) ((SBOX_HALF(x) >> (28 - (4 * ((x) & 7)))) & 15)

; Sets `symbol` to S(nibble), or to the inverse S-box of it if `invert` is 1.
.macro prince_sbox symbol, nibble, invert
    .if \invert
        .set .Lcandidate, 0
        .rept 16
            .if SBOX(.Lcandidate) == \nibble
                .set \symbol, .Lcandidate
            .endif
            .set .Lcandidate, .Lcandidate + 1
        .endr
    .else
        .set \symbol, SBOX(\nibble)
    .endif
.endm

; 256 bytes: entry x is x with both of its nibbles substituted.
.macro squared_table invert
    .set .Lhigh, 0
    .rept 16
        prince_sbox .Lupper, .Lhigh, \invert
        .set .Llow, 0
        .rept 16
            prince_sbox .Llower, .Llow, \invert
            .byte (.Lupper << 4) | .Llower
            .set .Llow, .Llow + 1
        .endr
        .set .Lhigh, .Lhigh + 1
    .endr
.endm

; Emits a 64-bit word from its halves, most significant byte first.
.macro word64 high, low
    .irp half, \high, \low
        .byte (\half >> 24) & 255, (\half >> 16) & 255, (\half >> 8) & 255, \half & 255
    .endr
.endm
