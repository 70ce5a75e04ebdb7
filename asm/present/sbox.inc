; The PRESENT S-box, and macros that compute tables from it.
; Including this file emits no bytes. The macros emit into the current section.

#ifndef PRESENT_SBOX_INC
#define PRESENT_SBOX_INC

; S(0) to S(15), a hex digit each, in halves so that 32-bit arithmetic is enough.
#define SBOX_0_TO_7  0xC56B90AD
#define SBOX_8_TO_15 0x3EF84712

; S(x) as a constant expression, for x in 0..15.
#define SBOX_HALF(x) ((SBOX_0_TO_7 * (1 - ((x) >> 3))) + (SBOX_8_TO_15 * ((x) >> 3)))
#define SBOX(x) ((SBOX_HALF(x) >> (28 - (4 * ((x) & 7)))) & 15)

; The inverse S-box, also in two halves, each with its first entry lowest.
    .set .Linverse_0_to_7, 0
    .set .Linverse_8_to_15, 0
    .irp x, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        .if SBOX(\x) < 8
            .set .Linverse_0_to_7, .Linverse_0_to_7 | (\x << (4 * SBOX(\x)))
        .else
            .set .Linverse_8_to_15, .Linverse_8_to_15 | (\x << (4 * (SBOX(\x) - 8)))
        .endif
    .endr

; Sets `symbol` to S(nibble), or to the inverse S-box of it if `invert` is 1.
.macro sbox_value symbol, nibble, invert
    .if \invert == 0
        .set \symbol, SBOX(\nibble)
    .elseif (\nibble) < 8
        .set \symbol, (.Linverse_0_to_7 >> (4 * (\nibble))) & 15
    .else
        .set \symbol, (.Linverse_8_to_15 >> (4 * ((\nibble) - 8))) & 15
    .endif
.endm

; 16 bytes: entry x has S(x) in its low nibble. `invert` as for sbox_value.
.macro sbox_table invert
    .set .Lsbox_index, 0
    .rept 16
        sbox_value .Lsbox_entry, .Lsbox_index, \invert
        .byte .Lsbox_entry
        .set .Lsbox_index, .Lsbox_index + 1
    .endr
.endm

; 8 bytes: entry x has S(2x) in its high nibble and S(2x + 1) in its low one.
.macro sbox_table_packed invert
    .set .Lsbox_index, 0
    .rept 8
        sbox_value .Lsbox_even, .Lsbox_index, \invert
        sbox_value .Lsbox_odd, .Lsbox_index+1, \invert
        .byte (.Lsbox_even << 4) | .Lsbox_odd
        .set .Lsbox_index, .Lsbox_index + 2
    .endr
.endm

; 256 bytes: entry x is x with its high nibble substituted, which is what the
; 80-bit key schedule does to the top byte of the key.
.macro sbox_table_high_nibble
    .set .Lsbox_index, 0
    .rept 16
        .set .Lsbox_entry, SBOX(.Lsbox_index) << 4
        .rept 16
            .byte .Lsbox_entry
            .set .Lsbox_entry, .Lsbox_entry + 1
        .endr
        .set .Lsbox_index, .Lsbox_index + 1
    .endr
.endm

#endif
