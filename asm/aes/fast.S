; AES-128 for speed: the state stays in registers, and adding a key is a free copy.
;
; An AVR instruction overwrites one of its operands, and a table index must be in
; a pointer, so AES tends to spend much of a round on `mov`. But
;
;     ld to, Y+         ; a byte of the round key
;     eor to, from
;
; copies `from` as it adds a key. MixColumns is linear, so a column's four key
; bytes need not be added at its end. They go in wherever it needs a copy, and
; setup solves for the bytes that have the round key's effect from there.
;
; Write + for XOR and 2x for doubling in AES's field. MixColumns takes a column
; a0..a3 to b0..b3 with eleven XORs and three doublings, in a sequence found by a
; search:
;
;     v = a1 + a3       b0 = p + a2 + v             b2 = (p + a0) + w
;     s = a0 + a1       t  = b0 + (p + a0)          b3 = 2v + (p + a2 + s)
;     p = 2s            w  = 2t + v                 b1 = b3 + w
;
; Each b is formed in ZL, where it is the index for the next round's S-box. The
; key bytes go in at these points:
;
;     byte    added to             reaches    so, for a key column k0..k3, it is
;     0       s, to be doubled     every b    k2 / 2
;     1       b0                   b0         k0 + k2
;     2       w, on its way to b1  b1         k1 + k3
;     3       v, to be doubled     b1, b3     (k3 + k2) / 2
;
; ShiftRows is only a choice of registers. A column's results go back into its own
; four, with rows 1 and 3 exchanged. Take the registers as a square, with a column
; of the plaintext in each line. Then odd rounds find their columns on the
; diagonals, even rounds find them in the lines, and the loop is two rounds long.
; MixColumns treats all rows alike, so a0 may be any of them. It is row 1, because
; then each result's register is free by the time that it is needed.
;
; InvMixColumns also takes eleven XORs and three doublings, if each doubling feeds
; the next. It takes the same four key bytes off again, so one context serves both.
;
; setup      in: key r10..r25; Y points to 176 bytes    out: the round keys, there
;            clobbers: the key, r0, r1, X, Y, Z, flags
; encrypt    in: plaintext r10..r25; Y points to the round keys
;            out: ciphertext r10, r13, r12, r11, r14, r17, r16, r15, and so on
;            clobbers: r0, r1, X, Y, Z, flags
; decrypt    as encrypt, from the ciphertext's registers to the plaintext's
;            clobbers: r0, r1, r9, X, Y, Z, flags
;
; TABLES_IN_SRAM: the S-box and a table of doubles take two pages of SRAM, where
;   a lookup is quickest. They hold no secret. Setup must have run since reset,
;   and always writes the same bytes there, so it does not disturb another key.
;   With 0, the S-box is in flash and doubling is a shift. The inverse S-box is
;   always in flash.

#include "../pointers.inc"
#include "tables.inc"

#ifndef TABLES_IN_SRAM
#define TABLES_IN_SRAM 1
#endif

; Registers go by number. The square holds the state, or in setup a round key.
#define square   10
#define temp     0
#define temp2    9      /* decrypt */
#define stop     1      /* encrypt, decrypt: YL when the loop is to end */
#define constant 1      /* setup: the round constant */
#define modulus  XH     /* when that is not the page of `doubles` */

#define AT(line, place) (square+(4*((line)&3))+((place)&3))

; What is left of the field's polynomial after a shift to the left, and to the right.
#define LEFT_MODULUS  0x1b
#define RIGHT_MODULUS 0x8d

#if TABLES_IN_SRAM
    .section .bss.tables,"aw",@nobits
    .balign 256
sbox:
    .space 256
doubles:
    .space 256
#else
    .section .progmem.sbox,"a",@progbits
    .balign 256
sbox:
    sbox_table
#endif

    .section .progmem.inverse_sbox,"a",@progbits
    .balign 256
inverse_sbox:
    inverse_sbox_table

; to = S(ZL)
.macro substitute to
#if TABLES_IN_SRAM
    ld \to, Z
#else
    lpm \to, Z
#endif
.endm

; Doubles with `lsl`, or halves with `lsr`. A branch that is taken lasts as long
; as the eor that it skips.
.macro shift_and_reduce shift, byte
    \shift \byte
    brcc 9f
    eor \byte, modulus
9:
.endm

.macro prepare_doubling
#if TABLES_IN_SRAM
    ldi XH, hi8(doubles)
#else
    ldi modulus, LEFT_MODULUS
#endif
.endm

; to = 2 XL
.macro double_xl to
#if TABLES_IN_SRAM
    ld \to, X
#else
    mov \to, XL
    shift_and_reduce lsl, \to
#endif
.endm

; to = 2 from. It may clobber XL.
.macro double to, from
#if TABLES_IN_SRAM
    mov XL, \from
    ld \to, X
#else
    mov \to, \from
    shift_and_reduce lsl, \to
#endif
.endm

; to = from + the byte that `load` finds at `key`
.macro add_key to, from, load=ld, key=Y+
    \load \to, \key
    eor \to, \from
.endm

; to = 2 (from + that byte). It may clobber XL.
.macro add_key_and_double to, from, load=ld, key=Y+
#if TABLES_IN_SRAM
    add_key XL, \from, \load, \key
    ld \to, X
#else
    add_key \to, \from, \load, \key
    shift_and_reduce lsl, \to
#endif
.endm

; MixColumns, AddRoundKey and the next round's SubBytes, on one column. The results
; of b0..b3 go to the registers a2, a1, a0 and a3.
.macro column a0, a1, a2, a3
    eor \a3, \a1                        ; v
    eor \a1, \a0                        ; s
    add_key_and_double XL, \a1          ; p
    eor \a0, XL                         ; p + a0
    eor XL, \a2
    eor \a1, XL                         ; p + a2 + s
    eor XL, \a3                         ; b0
    add_key ZL, XL
    substitute \a2
    eor XL, \a0                         ; t
    double_xl ZL
    eor ZL, \a3                         ; w
    add_key temp, ZL
    eor ZL, \a0                         ; b2
    substitute \a0
    add_key_and_double ZL, \a3
    eor ZL, \a1                         ; b3
    substitute \a3
    eor ZL, temp                        ; b1
    substitute \a1
.endm

; Undoes the key at Y + `key`, MixColumns, and the SubBytes before them. It finds
; b0..b3 in the registers a2, a1, a0 and a3.
.macro inverse_column a0, a1, a2, a3, key
    add_key temp, \a2, ldd, Y+\key+1    ; b0
    add_key \a2, \a1, ldd, Y+\key+2     ; b1
    eor \a0, temp                       ; b0 + b2
    eor \a3, \a0                        ; b0 + b2 + b3
    eor \a2, \a3                        ; t, the sum of all four
    double temp2, \a2
    eor temp2, \a0                      ; u = 2t + b0 + b2, which is a0 + a2
    add_key_and_double ZL, temp2, ldd, Y+\key+3
    eor \a3, ZL                         ; 2u + b0 + b2 + b3
    eor temp, \a3                       ; 2u + b2 + b3, which is a2 + a3
    eor \a2, temp                       ; s
    add_key_and_double ZL, \a2, ldd, Y+\key
    eor ZL, \a3                         ; a1
    lpm \a1, Z
    eor ZL, \a2                         ; a0
    lpm \a0, Z
    eor ZL, temp2                       ; a2
    lpm \a2, Z
    eor ZL, temp                        ; a3
    lpm \a3, Z
.endm

.macro sum to, first, second
    mov \to, \first
    eor \to, \second
.endm

; Stores the key column k0..k3 as the four bytes that `column` adds.
.macro store_key_column k0, k1, k2, k3
    mov temp, \k2
    shift_and_reduce lsr, temp
    st Y+, temp
    sum temp, \k0, \k2
    st Y+, temp
    sum temp, \k1, \k3
    st Y+, temp
    sum temp, \k3, \k2
    shift_and_reduce lsr, temp
    st Y+, temp
.endm

; The registers of rows 1, 2, 3 and 0 of column c, after ShiftRows.
#define DIAGONAL(c) AT(c+1, 1), AT(c+2, 2), AT(c+3, 3), AT(c, 0)
#define LINE(c)     AT(c, 3), AT(c, 2), AT(c, 1), AT(c, 0)

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    ldi ZL, 10 * 16
    add ZL, YL
    mov stop, ZL
    ldi ZH, hi8(sbox)
    prepare_doubling

first_key:
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        add_key ZL, square+\byte
        substitute square+\byte
    .endr
    rjmp odd_round

even_round:
    .irp c, 0, 1, 2, 3
        column LINE(\c)
    .endr
odd_round:
    .irp c, 0, 1, 2, 3
        column DIAGONAL(\c)
    .endr
    cpse YL, stop
    rjmp even_round

last_key:
    .irp c, 0, 1, 2, 3
        .irp row, 0, 1, 2, 3
            ld temp, Y+
            eor AT(\c, 4-\row), temp
        .endr
    .endr
    ret
    .size encrypt, . - encrypt

; Y points to the key before the odd round's, and so ends at the first key.
    .section .text.decrypt,"ax",@progbits
    .global decrypt
    .type decrypt, @function
decrypt:
    mov stop, YL
    subi YL, lo8(-(8 * 16))
    sbci YH, hi8(-(8 * 16))
    ldi ZH, hi8(inverse_sbox)
    prepare_doubling

undo_last_key:
    .irp c, 0, 1, 2, 3
        .irp row, 0, 1, 2, 3
            add_key ZL, AT(\c, 4-\row), ldd, Y+32+4*\c+\row
            lpm AT(\c, 4-\row), Z
        .endr
    .endr
    rjmp undo_odd_round

undo_even_round:
    sbiw YL, 2 * 16
    .irp c, 0, 1, 2, 3
        inverse_column LINE(\c), 32+4*\c
    .endr
undo_odd_round:
    .irp c, 0, 1, 2, 3
        inverse_column DIAGONAL(\c), 16+4*\c
    .endr
    cpse YL, stop
    rjmp undo_even_round

undo_first_key:
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        ld temp, Y+
        eor square+\byte, temp
    .endr
    ret
    .size decrypt, . - decrypt

    .section .text.setup,"ax",@progbits
    .global setup
    .type setup, @function
setup:
#if TABLES_IN_SRAM
    ldi XH, hi8(sbox)
    ldi ZH, hi8(inverse_sbox)
    clr ZL
fill_sbox:                              ; from its inverse, so flash has only that
    .rept 4
        lpm XL, Z
        st X, ZL
        inc ZL
    .endr
    brne fill_sbox

    ldi XL, LEFT_MODULUS
    mov constant, XL
    ldi XL, 128
    ldi XH, hi8(doubles)
    ldi ZH, hi8(doubles)
fill_doubles:                           ; Z takes the lower half, and X the upper
    mov temp, ZL
    lsl temp
    st Z+, temp
    eor temp, constant
    st X+, temp
    sbrs ZL, 7
    rjmp fill_doubles
#endif

    ldi ZH, hi8(sbox)
    ldi XL, 1
    mov constant, XL
    rcall store_plain_key

next_key:
    eor AT(0, 0), constant
    .irp row, 0, 1, 2, 3
        mov ZL, AT(3, \row+1)
        substitute temp
        eor AT(0, \row), temp
    .endr
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
        eor square+4+\byte, square+\byte
    .endr
    ldi modulus, LEFT_MODULUS
    shift_and_reduce lsl, constant
    ldi XL, 0x6c                        ; what an eleventh round would have
    cpse constant, XL
    rjmp store_mixed_key

store_plain_key:                        ; the first and last meet no MixColumns
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        st Y+, square+\byte
    .endr
    ret

store_mixed_key:
    ldi modulus, RIGHT_MODULUS
    .irp c, 0, 1, 2, 3
        store_key_column AT(\c, 1), AT(\c, 2), AT(\c, 3), AT(\c, 0)
    .endr
    rjmp next_key
    .size setup, . - setup
