; The key schedule of fast.S, which has the terms and the convention.
;
; Each pair of key words (U, V) serves every fourth round, so it always meets the
; same layout. It is put into that layout once, and its rotations are done there:
;
;     V >>> 12    moves every bit down a row: from row r to r + 1
;     U >>> 2     moves every bit across two columns, and then the bits in
;                 columns 2 and 3 up a row
;
; `phase` is 1 to 4, for the first round that a pair serves. A key follows its
; round's permutation, so it has the next round's layout. In phases 2 and 4 it is
; added before the slide, so the word for slice b is 2 - b rows further down.

#define key     0
#define v_word  18
#define u_word  20
#define copy    22  /* a pair */
#define left    24  /* turns, or rounds, that are still to do */
#define turns   25

; Sets `symbol` to the word `plain` as a key of this phase has it, `rows`
; further down.
.macro laid_out symbol, plain, phase, rows
    .set \symbol, 0
    .irp nibble, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        .set .Lu, \nibble & 3
        .set .Lv, (\nibble >> 2) + (\rows)
        .rept \phase
            .set .Lturned, 2 - .Lv
            .set .Lv, .Lu
            .set .Lu, .Lturned
        .endr
        .set \symbol, \symbol | ((((\plain) >> \nibble) & 1) << BIT_AT(.Lu, .Lv))
    .endr
.endm

    .section .progmem.round_constants,"a",@progbits
round_constants:
    .set .Lround, 1
    .rept ROUNDS
        round_constant .Lconstant, .Lround
        laid_out .Lword, 0x8000|.Lconstant, .Lround&3, (.Lround&1)-1
        .byte .Lword & 0xff, .Lword >> 8
        .set .Lround, .Lround + 1
    .endr

; Slides a word along u if `along_u` is 1, and otherwise along v. It is not left crossed.
.macro slide word, along_u, by
    .if \along_u
        slide_u \word, \by
        .if (\by) & 1
            mov ZL, \word
            mov \word, \word+1
            mov \word+1, ZL
        .endif
    .else
        choose_slide \by
        slide_v \word
    .endif
.endm

; Rows go against their axis in phases 1 and 2, and with it in 3 and 4.
.macro move_down word, phase, rows
    slide \word, \phase&1, (\rows)*(((\phase-1)&2)-1)
.endm

; Stores U and V for the rounds of one phase. X goes from the first of those
; rounds to the first of the next phase.
.macro expand_pair phase
    ldi turns, \phase
    movw u_word, key+(4*\phase)-4
    rcall lay_out
    movw v_word, u_word
    movw u_word, key+(4*\phase)-2
    rcall lay_out
    com v_word                  ; the S-box's inversion
    com v_word+1
    .if (\phase & 1) == 0
        move_down v_word, \phase, 2
        move_down u_word, \phase, 1
    .endif

    ldi left, ROUNDS / 4
1:  .irp byte, u_word, u_word+1, v_word, v_word+1
        st X+, \byte
    .endr
    adiw XL, (4 * ROUND_BYTES) - 4
    move_down v_word, \phase, 1
    slide u_word, (\phase&1)^1, 2
    movw copy, u_word
    move_down copy, \phase, -1
    laid_out .Lcolumns, 0xcccc, \phase, 0
    .irp byte, 0, 1
        eor copy+\byte, u_word+\byte
        andi copy+\byte, (.Lcolumns >> (8 * \byte)) & 0xff
        eor u_word+\byte, copy+\byte
    .endr
    dec left
    brne 1b
    subi XL, KEY_BYTES - ROUND_BYTES
    sbci XH, 0
.endm

    .section .text.setup,"ax",@progbits
    .global setup
    .type setup, @function
setup:
    .irp phase, 1, 2, 3, 4
        expand_pair \phase
    .endr

store_constants:
    sbiw XL, 4 * ROUND_BYTES
    ldi ZL, lo8(round_constants)
    ldi ZH, hi8(round_constants)
    ldi left, ROUNDS
1:  adiw XL, 4
    .rept 2
        lpm copy, Z+
        st X+, copy
    .endr
    dec left
    brne 1b
    ret
    .size setup, . - setup

; Puts the plain word in u_word into the layout of phase `turns`.
    .type lay_out, @function
lay_out:
    exchange_nibbles u_word     ; now (r, c) is at (r, c),
    swap u_word                 ; and now at (2 - r, c), as in phase 1
    mov left, turns
next_turn:
    dec left
    brne quarter_turn
    ret
quarter_turn:
    movw copy, u_word
    .irp u, 0, 1, 2, 3
        .irp v, 0, 1, 2, 3
            .set .Lfrom, BIT_AT(\u, \v)
            .set .Lto, BIT_AT(2 - \v, \u)
            bst copy+(.Lfrom>>3), .Lfrom & 7
            bld u_word+(.Lto>>3), .Lto & 7
        .endr
    .endr
    rjmp next_turn
    .size lay_out, . - lay_out
