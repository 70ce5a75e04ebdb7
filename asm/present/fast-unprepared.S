; PRESENT-80 for speed, with the key schedule inside and nothing in SRAM.
;
; The rounds are those of fast.S: read its header first. There, setup lays out each
; round key as the state that it will meet. Here that is done on the way, in the
; bank of registers that the state is not using, and the state then joins it:
;
;     round 1   swap_nibbles
;     round 2   P0
;     round 3   P2, by table. This key is added before the state's P1, not after
;               it, and so needs one exchange of digits where P would be two.
;     round 4   nothing: the lookups read the key register itself
;
; encrypt    in: key r9..r0, block r25..r18, most significant byte first
;            out: r25..r18    clobbers: the key, r10..r17, r26..r28, Z, flags

#define KEY_BITS 80

; Registers go by number, so that `home+1` is the second byte of that bank.
#define home  18
#define away  10
#define temp  26
#define round 28    /* the round number, times ROUND_STEP */

#include "fast-steps.inc"
#include "fast-key.inc"

; Bits 0 and 2 of each key nibble end in the rows that the circuit wants inverted.
.macro invert_entry
    .set .Lentry, .Lentry ^ 0x55
.endm

    .section .progmem.tables,"a",@progbits
    byte_table sbox, substitute_entry
    byte_table shuffling_sbox, substitute_entry, shuffle_entry
    byte_table key_shuffle, invert_entry, shuffle_entry
key_sbox:
    sbox_table_high_nibble
    .size key_sbox, . - key_sbox

.macro next_key
    count_and_rotate_key
    ldi ZH, hi8(key_sbox)
    mov ZL, KEY_TOP
    lpm KEY_TOP, Z
.endm

.macro add_bank to, from
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        eor \to+\byte, \from+\byte
    .endr
.endm

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    ldi round, ROUND_STEP
    swap_nibbles home

round_1_key:
    copy_round_key away
    swap_nibbles away
    add_bank home, away
round_1_table:
    ldi ZH, hi8(sbox)
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        mov ZL, home+\byte
        lpm away+CROSSED(\byte), Z
    .endr
round_1_schedule:
    next_key

round_2_key:
    copy_round_key home
    swap_single_bits home
    swap_bit_pairs home
    invert_for_circuit home
    add_bank home, away
round_2_circuit:
    circuit home
round_2_schedule:
    next_key

round_3_key:                    ; both it and the sum are left crossed
    ldi ZH, hi8(key_shuffle)
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        mov ZL, ROUND_KEY(\byte)
        lpm away+CROSSED(\byte), Z
    .endr
    swap_bit_pairs away
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        eor away+CROSSED(\byte), home+\byte
    .endr
exchange_p1:
    swap_nibbles away
round_3_circuit:
    circuit away
round_3_schedule:
    next_key

    cpi round, 32 * ROUND_STEP
    brne round_4_table
last_key:
    copy_round_key home
    add_bank home, away
    ret

round_4_table:
    ldi ZH, hi8(shuffling_sbox)
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        mov ZL, ROUND_KEY(\byte)
        eor ZL, away+\byte
        lpm home+CROSSED(\byte), Z
    .endr
exchange_p2:
    swap_bit_pairs home
round_4_schedule:
    next_key
    straighten_key
    rjmp round_1_key
    .size encrypt, . - encrypt
