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
; Rows lie side by side in register pairs, so that one movw copies a value for
; two S-boxes. Rows 1 and 2 share pairs, as do rows 0 and 3, because then each
; column has its bits 1 and 2 in a pair too, and those are copied together.
;
; A pass reads one 64-byte area and writes another: `slices`, and the caller's
; buffer. The 16th pass is round 31 and the last key, so the state ends where it
; began. Setup stores each pass's two round keys a group at a time, which lets
; the four groups share one loop.
;
; Blocks and key have their most significant byte first. Call slice before
; encrypt or decrypt, and unslice after it, each with Y at the same 64 bytes.
;
; setup      in: key r8..r17, Y at 256 bytes    out: the round keys, there
;            clobbers: the key, r0, r1, r18, r19, X, Y, Z, flags
; encrypt,   in: slices, X at the round keys    out: slices
; decrypt    clobbers: the buffer at Y, r0..r22, X, Y, Z, flags

#include "slices.inc"

; Register pairs, by number: column b of rows 1 and 2, and of rows 0 and 3.
#define inner0 0
#define inner1 2
#define inner2 4
#define inner3 6
#define outer0 8
#define outer1 10
#define outer2 12
#define outer3 14
#define spare  16
#define spare2 18

#define key_byte r20
#define groups   r21    /* still to do in this pass */
#define pass     r22    /* 1..16 */
#define SHORT_PASS 4    /* the bit that only pass 16 has */

; The circuits work on two S-boxes in register pairs if .Lwide is 1.
.macro gate op, target, source
    \op \target, \source
    .if .Lwide
        \op \target+1, \source+1
    .endif
.endm

.macro invert target
    com \target
    .if .Lwide
        com \target+1
    .endif
.endm

.macro copy target, source
    .if .Lwide
        movw \target, \source
    .else
        mov \target, \source
    .endif
.endm

; The circuit of Courtois et al., as in bitsliced.S. The result's bits 0 to 3 are
; in v, x2, x3 and x0. For one S-box, x1 and x2 must be a pair, as must u and v.
.macro sbox wide, x0, x1, x2, x3, u, v
    .set .Lwide, \wide
    gate eor, \x1, \x2
    movw \u, \x1
    .if .Lwide
        movw \v, \x2
    .endif
    gate and, \v, \x1
    gate eor, \x3, \v
    gate and, \u, \x3
    gate eor, \x2, \u
    copy \v, \x3
    gate eor, \v, \x0           ; bit 0 is done
    gate eor, \x1, \v
    gate eor, \x0, \x2
    gate or, \x2, \x0
    gate eor, \x2, \x1          ; bit 1
    invert \x0
    gate or, \x1, \x0
    gate eor, \x3, \x1          ; bit 2
    gate eor, \x0, \x2          ; bit 3
.endm

; The circuit of Reis, Aranha and López, as in p0p1.S. It works in place.
.macro inverse_sbox wide, x0, x1, x2, x3
    .set .Lwide, \wide
    copy spare, \x1
    gate and, \x1, \x3
    gate eor, \x2, \x1
    gate eor, \x3, spare
    copy \x1, \x0
    gate eor, \x1, \x3
    invert \x0
    gate eor, \x0, \x2          ; bit 0 is done
    gate and, \x3, \x0
    gate eor, spare, \x3
    gate eor, \x1, spare
    copy \x3, spare
    gate or, \x3, \x1
    gate eor, \x3, \x2          ; bit 3
    gate and, \x2, \x1
    gate eor, \x2, spare
    gate eor, \x1, \x2          ; bit 1
    invert \x2                  ; bit 2
.endm

; Runs `action` on each row or column: its number, then its four registers.
.macro each_row action
    \action 0, outer0, outer1, outer2, outer3
    \action 1, inner0, inner1, inner2, inner3
    \action 2, inner0+1, inner1+1, inner2+1, inner3+1
    \action 3, outer0+1, outer1+1, outer2+1, outer3+1
.endm

.macro column action, number, inner, outer
    \action \number, \outer, \inner, \inner+1, \outer+1
.endm

.macro each_column action
    column \action, 0, inner0, outer0
    column \action, 1, inner1, outer1
    column \action, 2, inner2, outer2
    column \action, 3, inner3, outer3
.endm

; The same, where `sbox` leaves the columns.
.macro each_substituted_column action
    column \action, 0, spare2, inner1
    column \action, 1, inner2, outer2
    column \action, 2, inner3, outer3
    column \action, 3, inner0, outer0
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

.macro substitute_and_store number, x0, x1, x2, x3
    sbox 0, \x0, \x1, \x2, \x3, spare, spare+1
    std Y + 4*\number, spare+1
    std Y + 4*\number + 16, \x2
    std Y + 4*\number + 32, \x3
    std Y + 4*\number + 48, \x0
.endm

.macro load_and_unsubstitute number, x0, x1, x2, x3
    ldd \x0, Z + 4*\number
    ldd \x1, Z + 4*\number + 16
    ldd \x2, Z + 4*\number + 32
    ldd \x3, Z + 4*\number + 48
    inverse_sbox 0, \x0, \x1, \x2, \x3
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
    movw spare, ZL
    movw ZL, YL
    movw YL, spare
.endm

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    ldi ZL, lo8(slices)
    ldi ZH, hi8(slices)
    ldi pass, 1
encrypt_pass:
    ldi groups, 4
encrypt_load:
    each_row load
encrypt_first_key:
    each_row add_key
encrypt_first_sboxes:
    sbox 1, inner0, inner1, inner2, inner3, spare, spare2
    sbox 1, outer0, outer1, outer2, outer3, spare, inner1
encrypt_second_key:
    each_substituted_column add_key
    sbrc pass, SHORT_PASS
    rjmp encrypt_short_pass
encrypt_second_sboxes:
    each_substituted_column substitute_and_store
encrypt_next_group:
    adiw YL, 1
    dec groups
    breq 1f
    rjmp encrypt_load
1:  subi ZL, 64
    sbci ZH, 0
    sbiw YL, 4
    exchange_areas
    inc pass
    rjmp encrypt_pass

encrypt_short_pass:
    each_substituted_column store_after_one_round
    adiw YL, 4
    dec groups
    breq 1f
    rjmp encrypt_load
1:  ret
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
    ldi groups, 4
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
    inverse_sbox 1, inner0, inner1, inner2, inner3
    inverse_sbox 1, outer0, outer1, outer2, outer3
decrypt_first_key:
    sbiw XL, 4
    each_row add_key
    adiw XL, 4
decrypt_store:
    each_row store
decrypt_next_group:
    dec groups
    breq 1f
    rjmp decrypt_group
1:  sbiw ZL, 4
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
    .set .Loffset, 0
    .irp key, key2, key3, key4, key5, key6, key7, key8, key9
        std Y + 2 * .Loffset - (.Loffset & 1), \key
        .set .Loffset, .Loffset + 1
    .endr
update_key:
    next_key
    subi round, -4
    sbrc round, 2               ; set in odd rounds
    rjmp store_first_key
store_second_key:
    store_columns 2, key2, key4
    store_columns 3, key6, key8
    store_columns 10, key3, key5
    store_columns 11, key7, key9
    adiw YL, 16
    sbrs round, 7               ; set at 4 * 32
    rjmp update_key
    ret
    .size setup, . - setup
