; PRESENT-80 on eight blocks at once, bitsliced, two rounds for each visit to SRAM.
;
; The 64 slices do not fit in registers, so bitsliced.S loads and stores each of
; them in every round. But the permutation mixes slowly: four neighbouring
; S-boxes feed exactly four S-boxes of the next round, and nothing else does.
; Such a group of 16 slices fits, and goes through two rounds in registers.
;
; Lay a group out as a square, with a row for each S-box of its first round. The
; second round's S-boxes are then the columns, so the permutation between the
; two is only a matter of which registers the instructions name:
;
;     row n, column b, of group g    is first   slice 16g + 4n + b
;                                    and last   slice 16n + 4b + g
;
; Two rows lie side by side in register pairs, so that one movw copies a value
; for two S-boxes. Each column then has its bits 0 and 1 in a pair, and one movw
; copies both.
;
; A pass reads one 64-byte area and writes another: `slices`, and the caller's
; buffer. The 16th pass is round 31 and the last key, so the state ends where it
; began. Setup stores each pass's two round keys a group at a time, which lets
; the four groups share one loop. The circuits have some of their inputs and
; results inverted, and the round keys make up for that.
;
; Blocks and key have their most significant byte first. Call slice before
; encrypt or decrypt, and unslice after it, each with Y at the same 64 bytes.
;
; setup      in: key r8..r17, Y at 256 bytes    out: the round keys, there
;            clobbers: the key, r0, r1, r18..r20, X, Y, Z, flags
; encrypt,   in: slices, X at the round keys    out: slices
; decrypt    clobbers: the buffer at Y, r0..r15, r18..r22, X, Y, Z, flags

#include "slices.inc"
#include "circuits.inc"
#include "fast-circuits.inc"

; Register pairs, by number: column b of rows 0 and 1, and of rows 2 and 3.
#define upper(b) (2*(b))
#define lower(b) (2*(b)+8)

#define key_byte r20
#define stop     r21    /* ZL, or YL to decrypt, when the pass is to end */
#define pass     r22    /* 1..16 */
#define inverted r20    /* in setup: the bits of a key byte to invert */
#define SHORT_PASS 4    /* the bit that only pass 16 has */

; Runs `action` on each row or column: its number, then its four registers.
.macro each_row action
    \action 0, upper(0), upper(1), upper(2), upper(3)
    \action 1, upper(0)+1, upper(1)+1, upper(2)+1, upper(3)+1
    \action 2, lower(0), lower(1), lower(2), lower(3)
    \action 3, lower(0)+1, lower(1)+1, lower(2)+1, lower(3)+1
.endm

.macro each_column action       ; `substitute` has put them in another order
    \action 0, upper(2), upper(2)+1, lower(2), lower(2)+1
    \action 1, upper(3), upper(3)+1, lower(3), lower(3)+1
    \action 2, upper(1), upper(1)+1, lower(1), lower(1)+1
    \action 3, upper(0), upper(0)+1, lower(0), lower(0)+1
.endm

; Runs `circuit` on all four rows, two at a time.
.macro on_rows circuit
    .set .Lwide, 1
    \circuit upper(0), upper(1), upper(2), upper(3), temp
    \circuit lower(0), lower(1), lower(2), lower(3), temp
.endm

; The actions. Each key byte serves two S-boxes.
.macro add_key number, x0, x1, x2, x3
    .if (\number & 1) == 0
        ld key_byte, X+
    .endif
    add_key_bit \x0, key_byte, 4*(\number&1)
    add_key_bit \x1, key_byte, 4*(\number&1)+1
    add_key_bit \x2, key_byte, 4*(\number&1)+2
    add_key_bit \x3, key_byte, 4*(\number&1)+3
.endm

.macro load number, x0, x1, x2, x3
    .irp x, \x0, \x1, \x2, \x3
        ld \x, Z+
    .endr
.endm

.macro store number, x0, x1, x2, x3
    .irp x, \x0, \x1, \x2, \x3
        st Y+, \x
    .endr
.endm

; This is circuit_on_rows for one column, with two copies fewer: the first two
; are one movw, and bit 1 is free to use once it has been stored. The
; group's first store moves Y on by one, ready for the next group.
.macro substitute_and_store number, x0, x1, x2, x3
    eor \x1, \x2
    movw temp, \x0
    and \x1, \x3
    eor \x1, \x2
    or \x2, temp+1
    eor \x2, \x3
    eor \x0, \x2
    .if \number == 0
        st Y+, \x0
    .else
        std Y + 4*\number - 1, \x0
    .endif
    eor \x1, \x0
    or temp, \x1
    eor temp+1, \x2
    eor temp, temp+1
    std Y + 4*\number + 47, temp
    eor \x1, temp
    std Y + 4*\number + 15, \x1
    and \x1, temp
    eor \x2, \x1
    std Y + 4*\number + 31, \x2
.endm

.macro load_and_unsubstitute number, x0, x1, x2, x3
    ldd \x0, Z + 4*\number
    ldd \x1, Z + 4*\number + 16
    ldd \x2, Z + 4*\number + 32
    ldd \x3, Z + 4*\number + 48
    .set .Lwide, 0
    inverse_circuit_on_rows \x0, \x1, \x2, \x3
.endm

; The short pass has no second round, so its columns go where one permutation
; puts them: row n of column b is slice 16b + 4g + n.
.macro store_after_one_round number, x0, x1, x2, x3
    std Y + 16*\number, \x0
    std Y + 16*\number + 1, \x1
    std Y + 16*\number + 2, \x2
    std Y + 16*\number + 3, \x3
.endm

.macro load_before_one_round number, x0, x1, x2, x3
    ldd \x0, Z + 16*\number
    ldd \x1, Z + 16*\number + 1
    ldd \x2, Z + 16*\number + 2
    ldd \x3, Z + 16*\number + 3
.endm

.macro exchange_areas
    movw temp, ZL
    movw ZL, YL
    movw YL, temp
.endm

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    ldi ZL, lo8(slices)
    ldi ZH, hi8(slices)
    ldi pass, 1
encrypt_pass:
    ldi stop, 64
    add stop, ZL
encrypt_load:
    each_row load
encrypt_first_key:
    each_row add_key
encrypt_first_sboxes:
    on_rows substitute
encrypt_second_key:
    each_column add_key
    sbrc pass, SHORT_PASS
    rjmp encrypt_short_pass
encrypt_second_sboxes:
    each_column substitute_and_store
encrypt_next_group:
    cpse ZL, stop
    rjmp encrypt_load
    subi ZL, 64
    sbci ZH, 0
    sbiw YL, 4
    exchange_areas
    inc pass
    rjmp encrypt_pass

encrypt_short_pass:
    each_column store_after_one_round
    adiw YL, 4
    cpse ZL, stop
    rjmp encrypt_load
    ret
    .size encrypt, . - encrypt

; The passes go backwards, and the groups within one forwards. A group needs its
; second key before its first, so X goes to and fro.
    .section .text.decrypt,"ax",@progbits
    .global decrypt
    .type decrypt, @function
decrypt:
    ldi ZL, lo8(slices)
    ldi ZH, hi8(slices)
    subi XL, lo8(-(15 * 16 + 2))
    sbci XH, hi8(-(15 * 16 + 2))
    ldi pass, 16
decrypt_pass:
    ldi stop, 64
    add stop, YL
decrypt_group:
    sbrs pass, SHORT_PASS
    rjmp decrypt_second_sboxes
    each_column load_before_one_round
    adiw ZL, 4
    rjmp decrypt_second_key
decrypt_second_sboxes:
    each_column load_and_unsubstitute
    adiw ZL, 1
decrypt_second_key:
    each_column add_key
decrypt_first_sboxes:
    on_rows unsubstitute
decrypt_first_key:
    sbiw XL, 4
    each_row add_key
    adiw XL, 4
decrypt_store:
    each_row store
decrypt_next_group:
    cpse YL, stop
    rjmp decrypt_group
    sbiw ZL, 4
    sbrs pass, SHORT_PASS
    rjmp 2f
    sbiw ZL, 12
2:  subi YL, 64
    sbci YH, 0
    exchange_areas
    sbiw XL, 2 * 16
    dec pass
    breq 3f
    rjmp decrypt_pass
3:  ret
    .size decrypt, . - decrypt

#include "transpose.inc"

; Stores the second key's bytes for two columns of two groups. A byte of the key
; register has one column of two groups, and a group wants two columns.
.macro store_columns offset, column, next_column
    mov r0, \column
    mov r1, \next_column
    exchange r0, r1, 4, 0x0f
    eor r0, inverted
    eor r1, inverted
    std Y + \offset, r0
    std Y + \offset + 4, r1
.endm

; Each group has four bytes: two of the first key, and two of the second.
    .section .text.setup,"ax",@progbits
    .global setup
    .type setup, @function
setup:
    ldi round, 4
store_first_key:
    ldi inverted, 0x88          ; bit 3 of each row, for `substitute`
    .set .Loffset, 0
    .irp key, key2, key3, key4, key5, key6, key7, key8, key9
        mov r0, \key
        eor r0, inverted
        std Y + 2 * .Loffset - (.Loffset & 1), r0
        .set .Loffset, .Loffset + 1
    .endr
update_key:
    next_key
    subi round, -4
    sbrc round, 2               ; set in odd rounds
    rjmp store_first_key
store_second_key:
    ldi inverted, 0x55          ; bits 0 and 2 of each column
    sbrc round, 7               ; set at 4 * 32: no S-box follows the last key
    clr inverted
    store_columns 3, key6, key8
    store_columns 11, key7, key9
    com inverted                ; `substitute` leaves columns 0 and 1 inverted
    store_columns 2, key2, key4
    store_columns 10, key3, key5
    adiw YL, 16
    sbrs round, 7
    rjmp update_key
    ret
    .size setup, . - setup
