; PRESENT-80 for speed, with the key schedule inside and nothing in SRAM.
;
; The rounds are those of fast.S: read its header first. There, setup lays out each
; round key as the state that it will meet. Here that is done on the way, mostly in
; the bank of registers that the state is not using, and the state then joins it.
; The key register shifts by only one bit a round, as fast-skew.inc explains.
;
;     round 1   P1, a byte at a time, on its way to the lookup
;     round 2   P0
;     round 3   P2, by table. This key is added before the state's P1, not after
;               it, and so needs one exchange of digits where P would be two.
;     round 4   nothing: the lookups read the key register itself
;
; Two of the savings in fast.S would only make work for the key, so they are left
; out. P2 shifts its bits, with one table for even and odd bytes alike. And the
; circuit is that of circuits.inc, which inverts none of its results.
;
; encrypt    in: key r9..r0, block r25..r18, most significant byte first
;            out: r25..r18    clobbers: the key, r10..r17, X, Y, Z, flags

#define KEY_BITS 80

; Registers go by number, so that `home+1` is the second byte of that bank.
#define home  18
#define away  10
#define temp  26
#define entry 26
#define round 28    /* a multiple of the round number */
#define zero  29

#include "fast-steps.inc"
#include "fast-skew.inc"

; Round 3's key is skewed, so a register holds nibbles 2 and 1 of a row, and 0 and
; 3 must be fetched from either side. A table moves each of the two nibbles' bits
; to its place after P2, but those of the odd byte two places right, into the gaps.
; Bits 0 and 2 are inverted: they end in the rows that the circuit wants so.
.macro spread_entry high, low
    .set .Lspread, 0
    .irp bit, 0, 1, 2, 3
        .set .Lplace, (4 * (\bit & 1)) + (6 * (\bit >> 1))
        .set .Lbits, (.Lentry ^ 0x55) >> \bit
        .set .Lspread, .Lspread | (((.Lbits >> 4) & 1) << ((.Lplace + \high) % 8))
        .set .Lspread, .Lspread | ((.Lbits & 1) << ((.Lplace + \low) % 8))
    .endr
    .set .Lentry, .Lspread
.endm

.macro spread_inner_entry
    spread_entry 2, 1
.endm

.macro spread_outer_entry
    spread_entry 0, 3
.endm

    .section .progmem.tables,"a",@progbits
    byte_table sbox, substitute_entry
    byte_table shuffling_sbox, substitute_entry, shuffle_entry
    byte_table inner_nibbles, spread_inner_entry
    byte_table outer_nibbles, spread_outer_entry

.macro add_bank to, from
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        eor \to+\byte, \from+\byte
    .endr
.endm

; A round on a state in PRESENT's own order, from one bank to the other, crossed.
.macro table_round to, from, table
    ldi ZH, hi8(\table)
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        mov ZL, ROUND_KEY(\byte)
        eor ZL, \from+\byte
        lpm \to+CROSSED(\byte), Z
    .endr
.endm

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    table_round away, home, sbox
    swap_nibbles away
second_key:
    make_second_key

round_2_key:
    copy_round_key home
    swap_single_bits home
    swap_bit_pairs home
    invert_for_circuit home
    add_bank home, away
round_2_circuit:
    circuit home

round_3_schedule:
    make_next_key
round_3_key:                    ; both it and the sum are left crossed
    ldi ZH, hi8(inner_nibbles)
    .irp even, 0, 2, 4, 6
        mov ZL, ROUND_KEY(\even + 1)
        lpm away+CROSSED(\even), Z
    .endr
    ldi ZH, hi8(outer_nibbles)
    .irp even, 0, 2, 4, 6
        mov ZL, ROUND_KEY(\even)
        eor ZL, ROUND_KEY(\even + 2)
        andi ZL, 0x0f
        eor ZL, ROUND_KEY(\even)
        lpm away+CROSSED(\even + 1), Z
    .endr
    swap_bits away, away+4, 0, 0x99     ; sorts the bits into even and odd bytes
    swap_bits away+2, away+6, 0, 0x99
    .irp byte, 4, 5, 6, 7
        rotate_left_by_two away+\byte
    .endr
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        eor away+CROSSED(\byte), home+\byte
    .endr
exchange_p1:
    swap_nibbles away
round_3_circuit:
    circuit away

round_4_schedule:
    ldi ZH, hi8(sbox)
    make_next_key
    cpi round, AFTER_LAST_KEY
    brne round_4_table
last_key:
    take_round_key home
    add_bank home, away
    ret

round_4_table:
    table_round home, away, shuffling_sbox
exchange_p2:
    swap_bit_pairs home

round_1_schedule:
    ldi ZH, hi8(sbox)           ; and there it stays until round 3's key
    make_next_key
round_1_table:
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        take_p1_byte ZL, CROSSED(\byte)
        eor ZL, home+\byte
        lpm away+CROSSED(\byte), Z
    .endr

round_2_schedule:
    make_next_key
    rjmp round_2_key
    .size encrypt, . - encrypt
