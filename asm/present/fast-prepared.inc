; What fast.S and fast-pair.S share: the tables, and the setup that lays out
; their round keys. Read the header of fast.S first.

#ifndef KEY_BITS
#define KEY_BITS 80
#endif
#ifndef TABLES_IN_SRAM
#define TABLES_IN_SRAM 0
#endif

; Registers go by number, so that `temp+1` is the second byte of that pair.
#define temp   30    /* Z, between the lookups */
#define stop   0     /* encrypt, decrypt: XL when the loop is to end */
#define staged 18    /* setup: the round key on its way to SRAM */
#define entry  18    /* setup: a spare, while the next key is made */
#define round  16    /* setup: a multiple of the round number */
#define zero   17    /* setup */

#include "fast-steps.inc"
#include "fast-circuits.inc"
#include "fast-skew.inc"

; P2 exchanges the bits of each even byte under this mask with those of the odd
; byte beside it. They line up because the odd byte is rotated left by two.
#define P2_MASK 0xcc

; P2 on one row, with the new `first` left in ZL, to be looked up.
.macro exchange_into_zl first, second
    mov ZL, \first
    eor ZL, \second
    andi ZL, P2_MASK
    eor \second, ZL
    eor ZL, \first
.endm

.macro rotate_entry
    .set .Lentry, ((.Lentry << 2) | (.Lentry >> 6)) & 0xff
.endm

.macro unrotate_entry
    .set .Lentry, ((.Lentry >> 2) | (.Lentry << 6)) & 0xff
.endm

    .section .progmem.sbox_tables,"a",@progbits
    byte_table sbox, substitute_entry
    byte_table round_1_odd, unrotate_entry, substitute_entry
    byte_table round_4_even, substitute_entry, shuffle_entry
    byte_table round_4_odd, substitute_entry, shuffle_entry, rotate_entry

    .section .progmem.inverse_sbox_tables,"a",@progbits
    byte_table inverse_sbox, unsubstitute_entry
    byte_table undo_1_odd, unsubstitute_entry, rotate_entry
    byte_table undo_4_even, shuffle_entry, unsubstitute_entry
    byte_table undo_4_odd, unrotate_entry, shuffle_entry, unsubstitute_entry

#if TABLES_IN_SRAM
; Copies of the first two tables. The linker puts .noinit after a program's
; variables, so that they fill the gap before the first whole page.
    .section .noinit.sram_tables,"aw",@nobits
    .balign 256
sram_sbox:
    .space 256
sram_round_1_odd:
    .space 256
#endif

; A key's bytes are stored as they will be read: rows 1, 3, 0 and 2, an order in
; which each row can move to registers that another has just left.
.macro store_even_then_odd
    .irp byte, 2, 6, 0, 4, 3, 7, 1, 5
        st X+, staged+\byte
    .endr
.endm

.macro store_row_by_row
    .irp byte, 2, 3, 6, 7, 0, 1, 4, 5
        st X+, staged+\byte
    .endr
.endm

.macro take_p1_of_key
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        take_p1_byte staged+\byte, \byte
    .endr
.endm

.macro invert_bytes bytes:vararg
    .irp byte, \bytes
        com staged+\byte
    .endr
.endm

; Lays out each round key as the state that it will meet.
    .section .text.setup,"ax",@progbits
    .global setup
    .type setup, @function
setup:
#if TABLES_IN_SRAM
    movw staged, XL
    ldi XL, lo8(sram_sbox)
    ldi XH, hi8(sram_sbox)
    ldi ZL, lo8(sbox)
    ldi ZH, hi8(sbox)
copy_tables:
    .rept 4
        lpm round, Z+
        st X+, round
    .endr
    cpi ZH, hi8(sbox + 512)
    brne copy_tables
    movw XL, staged
#endif
prepare_first_key:
    take_round_key staged
    store_even_then_odd
prepare_second_key:
    ldi ZH, hi8(sbox)
    make_second_key
    take_round_key staged
    rcall slice_key
    store_row_by_row

; The loop's labels name a key by its place among the four rounds.
prepare_key_3:                  ; P is P1 and then P0
    ldi ZH, hi8(sbox)
    make_next_key
    take_p1_of_key
    rcall slice_key
    invert_bytes 0, 2, 4, 6     ; the circuit's inverted rows, after P1
    store_row_by_row

prepare_key_4:
    ldi ZH, hi8(sbox)           ; slice_key has used Z
    make_next_key
    take_round_key staged
    invert_bytes 0, 1, 2, 3     ; the circuit's inverted rows
    store_even_then_odd
    cpi round, AFTER_LAST_KEY
    brne prepare_key_1
    ret

prepare_key_1:
    make_next_key
    take_p1_of_key
    .irp odd, 1, 3, 5, 7
        rotate_left_by_two staged+\odd
    .endr
    store_even_then_odd

prepare_key_2:
    make_next_key
    take_round_key staged
    rcall slice_key
    store_even_then_odd
    close_key_loop
    rjmp prepare_key_3

slice_key:                      ; P0, and row 3 inverted for the circuit
    swap_single_bits staged
    swap_bit_pairs staged
    invert_bytes 6, 7
    ret
    .size setup, . - setup
