; PRESENT for speed: one block, with the S-box going to the bits where they lie.
;
; Take the state as four rows of four nibbles, and write a bit's position as three
; base-4 digits, (row, nibble, bit). The S-box mixes the four bits that differ only
; in the last digit, and the permutation P just rotates the digits. So if no bit
; ever moved, the S-box would take each digit in turn: bit, nibble, row, bit...
;
; Two of the three can be done where they lie. Along `bit`, a byte is two whole
; S-box inputs: one table lookup. Along `row`, a Boolean circuit on the four rows is
; all 16 S-boxes. Only the middle digit is out of reach. Exchanging it with the
; digit that has just had its turn is therefore enough for two more rounds:
;
;     round   PRESENT has   we hold     S-box on     round key   and then
;       1     (x, y, z)     (y, x, z)   z: table     P1(key)
;       2     (z, x, y)     (y, x, z)   y: circuit   P0(key)     P1
;       3     (y, z, x)     (x, y, z)   x: circuit   P(key)
;       4     (x, y, z)     (x, y, z)   z: table     key         P2
;       5     (z, x, y)     (x, z, y)   as round 1
;
; P0 exchanges the outer digits and P1 the first two, as in p0p1.S, and P2 the last
; two. The very first round has its P1 after the table, not before. Round 32 is
; only a key, and finds the state in PRESENT's own order.
;
; Little is left of P1 and P2, because two things are free. A key byte is loaded
; where its sum is wanted, so adding a key can also move whole bytes. And a table
; can reorder the bits within a byte:
;
;     P1   exchange nibbles between rows; the key's addition then "crosses" the
;          bytes, so that 1 and 4 change places, as do 3 and 6
;     P2   exchange bits between the two bytes of each row. Even and odd bytes have
;          tables of their own, before and after, so the bits need no shift.
;
; The rows move among five register pairs, of which the lookups need the fifth, Z.
; The circuit has some rows inverted, and the round keys make up for that.
;
; setup      in: key r9..r0, or r15..r0 for 128 bits, most significant byte
;            first; X points to 256 bytes    out: the 32 round keys, there
;            clobbers: the key, r16..r25, X, Z, flags
; encrypt,   in: block r25..r18, most significant byte first; X points to the
; decrypt    round keys    out: r25..r18    clobbers: r0, X, Z, flags
;
; KEY_BITS: 80 or 128. Only setup differs.
; TABLES_IN_SRAM: setup copies round 1's tables to two pages of SRAM, where each of
;   encrypt's lookups is a cycle shorter.

#include "fast-prepared.inc"

; Register pairs, each a row: an even byte and an odd one. In PRESENT's own order
; they hold rows 0 to 3.
#define a 18
#define b 20
#define c 22
#define d 24

#define EVEN 0
#define ODD  1

#if TABLES_IN_SRAM
#define ROUND_1_LOAD ld
#define ROUND_1_EVEN sram_sbox
#define ROUND_1_ODD  sram_round_1_odd
#else
#define ROUND_1_LOAD lpm
#define ROUND_1_EVEN sbox
#define ROUND_1_ODD  round_1_odd
#endif

.macro add_key to, from, pointer=X+
    ld \to, \pointer
    eor \to, \from
.endm

.macro add_key_in_place pointer, bytes:vararg
    .irp byte, \bytes
        ld temp, \pointer
        eor \byte, temp
    .endr
.endm

.macro look_up table, bytes:vararg
    ldi ZH, hi8(\table)
    .irp byte, \bytes
        mov ZL, \byte
        lpm \byte, Z
    .endr
.endm

; Adds a key to one byte of each of `rows`, and looks up the sums in page ZH.
.macro add_key_and_look_up load, half, pointer, rows:vararg
    .irp row, \rows
        add_key ZL, \row+\half, \pointer
        \load \row+\half, Z
    .endr
.endm

; Exchanges the bits of `first` and `second` under `mask`, by XORing their
; difference into both. `first` goes to `to` with its key added, so that its own
; register can hold the difference, and nothing is copied.
.macro exchange_and_add_key to, first, second, mask
    add_key \to, \first
    eor \first, \second
    andi \first, \mask
    eor \to, \first
    eor \second, \first
.endm

.macro exchange_nibbles_and_add_key to, upper, lower
    swap \lower
    exchange_and_add_key \to, \upper, \lower, 0x0f
    swap \lower
.endm

; P1 takes rows 0 to 3 from a, b, `row2` and d, and leaves them in d, `spare`, a and b.
.macro p1_and_add_key row2, spare
    exchange_nibbles_and_add_key \spare, b, a
    exchange_nibbles_and_add_key \spare+1, d, \row2
    exchange_nibbles_and_add_key b, b+1, a+1
    exchange_nibbles_and_add_key b+1, d+1, \row2+1
    add_key d, a
    add_key d+1, \row2
    add_key a, a+1
    add_key a+1, \row2+1
.endm

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    ldi temp, 31 * 8            ; the loop leaves the last key
    add temp, XL
    mov stop, temp
first_round:
    ldi ZH, hi8(ROUND_1_EVEN)
    add_key_and_look_up ROUND_1_LOAD, EVEN, X+, b, d, a, c
    add_key_and_look_up ROUND_1_LOAD, ODD, X+, b, d, a, c
    p1_and_add_key c, temp
    rjmp round_2_circuit

round_4_table:
    ldi ZH, hi8(round_4_even)
    add_key_and_look_up lpm, EVEN, X+, b, d, a, c
    ldi ZH, hi8(round_4_odd)
    add_key_and_look_up lpm, ODD, X+, b, d, a, c

p2_and_round_1_table:
    ldi ZH, hi8(ROUND_1_EVEN)
    .irp row, b, d, a, c
        exchange_and_add_key ZL, \row+EVEN, \row+ODD, P2_MASK
        ROUND_1_LOAD \row+EVEN, Z
    .endr
    ldi ZH, hi8(ROUND_1_ODD)
    add_key_and_look_up ROUND_1_LOAD, ODD, X+, b, d, a, c

round_2_key:                    ; rows go where the circuit will put them in order
    .irp half, EVEN, ODD
        add_key temp+\half, b+\half
        add_key b+\half, d+\half
        add_key d+\half, a+\half
        add_key a+\half, c+\half
    .endr
round_2_circuit:
    substitute d, temp, a, b, c

p1_and_round_3_key:
    p1_and_add_key temp, c
round_3_circuit:
    substitute d, c, a, b, temp

next_four_rounds:
    cpse XL, stop
    rjmp round_4_table

last_key:
    add_key_in_place X+, b, d, a, c, b+1, d+1, a+1, c+1
    ret
    .size encrypt, . - encrypt

; Takes rows 0 to 3 from d, temp, a and b, and leaves them in a, b, c and d.
.macro undo_key_and_p1
    add_key c+1, a+1, -X
    add_key a+1, a, -X
    add_key c, d+1, -X
    add_key a, d, -X
    add_key d+1, b+1, -X
    add_key b+1, b, -X
    add_key d, temp+1, -X
    add_key b, temp, -X
    swap_nibbles a
.endm

; The steps of encrypt, last first. Between the tables, each row stays where the
; circuit left it: rows 0 to 3 are in d, c, a and b.
    .section .text.decrypt,"ax",@progbits
    .global decrypt
    .type decrypt, @function
decrypt:
    ldi temp, 2 * 8             ; the loop leaves the first two keys
    add temp, XL
    mov stop, temp
    inc XH                      ; to the end of the round keys
    movw temp, a                ; the rows go where the loop has them
    movw a, c
    movw c, b
    movw b, d
    movw d, temp
    rjmp undo_round_4_key

undo_round_1_table:             ; backwards, the key before it is round 2's
    ldi ZH, hi8(undo_1_odd)
    add_key_and_look_up lpm, ODD, -X, a, d, b, c
    ldi ZH, hi8(inverse_sbox)
    add_key_and_look_up lpm, EVEN, -X, a, d, b, c
undo_round_1_key:
    add_key_in_place -X, a+1, d+1, b+1, c+1, a, d, b, c

undo_p2_and_round_4_table:
    ldi ZH, hi8(undo_4_odd)
    .irp row, a, b, c, d
        exchange_into_zl \row+ODD, \row+EVEN
        lpm \row+ODD, Z
    .endr
    look_up undo_4_even, a, b, c, d

undo_round_4_key:
    .irp half, ODD, EVEN
        add_key temp+\half, a+\half, -X
        add_key a+\half, d+\half, -X
        add_key d+\half, b+\half, -X
        add_key b+\half, c+\half, -X
    .endr

undo_round_3_circuit:
    unsubstitute d, temp, a, b, c
undo_round_3_key_and_p1:
    undo_key_and_p1
undo_round_2_circuit:
    unsubstitute d, c, a, b, temp

previous_four_rounds:
    cpse XL, stop
    rjmp undo_round_1_table

undo_first_round:
    movw temp, c
    undo_key_and_p1
    look_up inverse_sbox, a, a+1, b, b+1, c, c+1, d, d+1
    add_key_in_place -X, c+1, a+1, d+1, b+1, c, a, d, b
    ret
    .size decrypt, . - decrypt
