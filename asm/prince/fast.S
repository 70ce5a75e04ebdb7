; PRINCE on one block, with two nibbles to a byte and no ShiftRows.
;
; The state is a square of nibbles: nibble 4c + r is in row r and column c. A byte
; holds two nibbles that are two rows apart, and one lookup substitutes both.
; ShiftRows moves them two columns apart, and the next ShiftRows brings them back
; together. So the bytes are never taken apart, and M' meets them in two forms:
;
; Diagonal. Each half of a byte is in its own column, so M' is XORs and masks on
; whole registers, as in nibble-slicing. A "row" is a pair of registers, named
; for its high halves. With (row, column) for a nibble, row r is
;
;     first   (r, 0) | (r + 2, 2)         second   (r, 3) | (r + 2, 1)
;
; Upright. A column is two bytes, and is mixed by three XORs, a swap and a mask.
; The tables on either side do the rest of M', which stays within a byte.
;
; Going forward, the second register of row r and the first of row r + 1 make up
; a column. Exchanging first and second mirrors the square, which leaves M' as it
; is and turns ShiftRows into its inverse. So both halves of the cipher are made
; from the same macros:
;
;     three times   S, upright M', S, diagonal M'
;     three times   1/S, upright M', 1/S, and but for the last time diagonal M'
;
; A lookup must copy its index to ZL anyway. Loading a key byte there and XORing
; the state into it adds the key for the price of the load. So setup moves each
; round key Ki, with its constant, through the linear steps to just before a
; lookup. That makes it 1/ShiftRows(Ki) in the first half, and M' of this in the
; second. Decryption is the same code with K11 to K0, and since a key's form
; depends on its half, the context has both lists.
;
; setup      in: key r2..r17, most significant byte first; Y points to 192 bytes
;            out: the context, there    clobbers: r0..r27, Y, Z, flags
; encrypt,   in: block r20, r19, r18, r27, r25, r26, r21, r24, most significant
; decrypt    byte first; context at Y
;            out: the same registers    clobbers: r0, r22, r23, Y, Z, flags

#include "../pointers.inc"
#include "tables.inc"

#define HALF_BYTES 48       /* an outer key and five round keys */
#define LIST_BYTES 96       /* the keys of one direction */

; Registers go by number. Rows and temp are pairs, for movw.
#define row0 18
#define row2 20
#define row1 22
#define row3 24
#define temp 26
#define stop 0              /* YL when the loop is to end */

; Where the diagonal M' leaves the rows, and the pair that is then free. The
; lookups after the upright M' bring them back.
#define mixed0 row2
#define mixed1 row3
#define mixed2 temp
#define mixed3 row0
#define spare  row1

; The block's bytes, in the places from which `stand_upright` starts.
#define BLOCK mixed0, mixed3+1, mixed3, mixed2+1, mixed1+1, mixed2, mixed0+1, mixed1

; Which register of a pair is its first and which its second, in each half.
#define FORWARD  0, 1
#define BACKWARD 1, 0

; An output bit of M' is the XOR of three of the four bits in its position in its
; column: that is, the sum of all four and the one left out. With a, b, c, d for
; the rows, and a nibble written as its positions 0 to 3, the bits left out are
;
;     row 0   a b c d      row 1   d a b c      row 2   c d a b      row 3   b c d a
;
; Position 0 is the top bit in columns 0 and 3, and the next in columns 1 and 2.
;
; So in each position of an upright column, M' does three things.
;
; 1. It may exchange the halves of a byte. The tables before it do that, in these
;    bits of a column's leading byte and of its trailing byte, a row further down.
#define TURN_LEADING  0x6
#define TURN_TRAILING 0x3
;
; 2. It adds the sum to all four bits. With w for the XOR of the two bytes, the
;    sum is w ^ swap(w), in both halves.
;
; 3. In every other position it exchanges the bytes, which is to add w to both.
;
; Where the bytes are exchanged, 2 and 3 together just add swap(w). In the other
; bits, the tables before "fold" a byte h|l into h|h^l, and the table after unfolds
; it. The high half of swap(w) is then the sum, and the low half needs nothing.
#define FOLDED 0xa

.macro fold_entry
    .set .Lentry, .Lentry ^ ((.Lentry >> 4) & FOLDED)
.endm

.macro substitute_entry invert
    prince_sbox .Lupper, (.Lentry>>4), \invert
    prince_sbox .Llower, (.Lentry&15), \invert
    .set .Lentry, (.Lupper << 4) | .Llower
.endm

.macro folding_table invert, turn
    .set .Lindex, 0
    .rept 256
        .set .Lentry, .Lindex
        substitute_entry \invert
        .set .Lentry, .Lentry ^ (((.Lupper ^ .Llower) & \turn) * 0x11)
        fold_entry
        .byte .Lentry
        .set .Lindex, .Lindex + 1
    .endr
.endm

.macro unfolding_table invert
    .set .Lindex, 0
    .rept 256
        .set .Lentry, .Lindex
        fold_entry              ; folding is its own inverse
        substitute_entry \invert
        .byte .Lentry
        .set .Lindex, .Lindex + 1
    .endr
.endm

    .section .progmem.sboxes,"a",@progbits
    .balign 256
sbox_leading:
    folding_table 0, TURN_LEADING
sbox_trailing:
    folding_table 0, TURN_TRAILING
sbox_unfolding:
    unfolding_table 0
inverse_sbox_leading:
    folding_table 1, TURN_LEADING
inverse_sbox_trailing:
    folding_table 1, TURN_TRAILING
inverse_sbox_unfolding:
    unfolding_table 1

    .section .progmem.round_constants,"a",@progbits
round_constants:                ; RC1 to RC5
    word64 0x13198a2e, 0x03707344
    word64 0xa4093822, 0x299f31d0
    word64 0x082efa98, 0xec4e6c89
    word64 0x452821e6, 0x38d01377
    word64 0xbe5466cf, 0x34e90c6c
alpha:                          ; setup reads on from RC5 into it
    word64 0xc0ac29b7, 0xc97c50dd

.macro eor_row target, source
    eor \target, \source
    eor \target+1, \source+1
.endm

.macro swap_row row
    swap \row
    swap \row+1
.endm

; Exchanges the low nibbles of a pair with those of two other registers.
.macro exchange_low_nibbles pair, partner0, partner1, scratch
    movw \scratch, \pair
    eor \scratch, \partner0
    eor \scratch+1, \partner1
    andi \scratch, 0x0f
    andi \scratch+1, 0x0f
    eor_row \pair, \scratch
    eor \partner0, \scratch
    eor \partner1, \scratch+1
.endm

; The block's bytes have neighbouring rows. This pairs rows that are two apart, as
; if a diagonal M' and ShiftRows had just been done.
.macro stand_upright
    swap_row mixed1
    swap_row mixed3
    exchange_low_nibbles mixed0, mixed3+1, mixed1, spare
    exchange_low_nibbles mixed2, mixed1+1, mixed3, spare
    swap mixed1
    swap mixed3
.endm

; Mixes two upright columns, which each have a byte in `pair`.
.macro mix_two_columns pair, first, second, partner_of_first, partner_of_second
    eor \pair+\first, \partner_of_first     ; w
    eor \pair+\second, \partner_of_second
    movw spare, \pair
    swap_row spare
    andi spare, 0xff ^ FOLDED
    andi spare+1, 0xff ^ FOLDED
    eor \partner_of_first, spare+\first
    eor \partner_of_second, spare+\second
    eor \pair+\first, \partner_of_first
    eor \pair+\second, \partner_of_second
.endm

.macro mix_upright first, second
    mix_two_columns mixed0, \first, \second, mixed3+\second, mixed1+\first
    mix_two_columns mixed2, \first, \second, mixed1+\second, mixed3+\first
.endm

; Keeps positions p and q of each nibble of a row.
.macro keep row, p, q
    .set .Louter, (8 >> \p) | (8 >> \q)
    .set .Linner, (8 >> ((\p + 1) & 3)) | (8 >> ((\q + 1) & 3))
    andi \row, (.Louter << 4) | .Linner
    andi \row+1, (.Louter << 4) | .Linner
.endm

; M' on diagonal rows a, b, c, d. Of the bits left out, only those of row 1 are put
; together. The others follow from the differences between rows, which are at hand
; on the way. A computer search found the sequence.
.macro mix_diagonal
    eor_row row0, row2          ; s = a ^ c
    eor_row row3, row1          ; t = b ^ d
    movw temp, row3
    keep temp, 0, 3
    eor_row row1, temp          ; d b b d
    eor_row row3, row0          ; the sum
    movw temp, row3
    keep temp, 1, 3
    eor_row temp, row0          ; s t s t: how rows 0 and 2 will differ
    keep row0, 0, 1
    eor_row row2, row0          ; a a c c
    eor_row row2, row1          ; how rows 0 and 1 will differ
    movw row0, row2
    keep row0, 1, 3
    eor_row row0, row1          ; d a b c
    eor_row mixed1, row0
    eor_row mixed0, mixed1
    eor_row mixed3, temp        ; rows 1 and 3 differ by t s t s, which is temp and the sum
    eor_row mixed2, mixed0
.endm

; Substitutes by the table at ZH, after adding the next key byte if `keyed`.
.macro substitute target, source, keyed=1
    .if \keyed
        ld ZL, Y+
        eor ZL, \source
    .else
        mov ZL, \source
    .endif
    lpm \target, Z
.endm

.macro substitute_and_fold leading, trailing, first, second, keyed=1
    ldi ZH, hi8(\leading)
    .irp row, mixed0, mixed1, mixed2, mixed3
        substitute \row+\second, \row+\second, \keyed
    .endr
    ldi ZH, hi8(\trailing)
    .irp row, mixed0, mixed1, mixed2, mixed3
        substitute \row+\first, \row+\first, \keyed
    .endr
.endm

; Each byte goes where ShiftRows wants it, in an order that overwrites only what
; has been read. The comments give its rows and its column, going forward.
.macro unfold_and_substitute table, first, second
    ldi ZH, hi8(\table)
    substitute row1+\second, mixed3+\second ; 1|3 of 0
    substitute row1+\first, mixed2+\second  ; 1|3 of 1
    substitute row0+\second, mixed0+\second ; 0|2 of 3
    substitute row2+\second, mixed3+\first  ; 0|2 of 1
    substitute row0+\first, mixed0+\first   ; 0|2 of 0
    substitute row2+\first, mixed1+\second  ; 2|0 of 2
    substitute row3+\second, mixed2+\first  ; 1|3 of 2
    substitute row3+\first, mixed1+\first   ; 3|1 of 3
.endm

; Columns 1 and 2 were mixed as if they were 0 and 3, which only moves their results
; by a row. That leaves a byte of each with its halves the wrong way round.
.macro turn_inner_columns first, second
    swap row2+\second
    swap row3+\second
.endm

.macro stop_after_keys count
    ldi ZL, 8 * \count
    add ZL, YL
    mov stop, ZL
.endm

.macro add_last_key target, source
    ld \target, Y+
    ld \target+1, Y+
    eor_row \target, \source
.endm

    .section .text.encrypt,"ax",@progbits
    .global decrypt
    .type decrypt, @function
decrypt:
    subi YL, lo8(-(LIST_BYTES))
    sbci YH, hi8(-(LIST_BYTES))
    .size decrypt, . - decrypt

    .global encrypt
    .type encrypt, @function
encrypt:
    stop_after_keys 6
from_block:
    stand_upright

forward_fold:
    substitute_and_fold sbox_leading, sbox_trailing, FORWARD
forward_upright_mix:
    mix_upright FORWARD
forward_unfold:
    unfold_and_substitute sbox_unfolding, FORWARD
forward_diagonal_mix:
    turn_inner_columns FORWARD
    mix_diagonal
    cpse YL, stop
    rjmp forward_fold

middle_fold:                    ; the one lookup with no key before it
    substitute_and_fold inverse_sbox_leading, inverse_sbox_trailing, BACKWARD, 0
    stop_after_keys 5
    rjmp backward_upright_mix

backward_diagonal_mix:
    turn_inner_columns BACKWARD
    mix_diagonal
backward_fold:
    substitute_and_fold inverse_sbox_leading, inverse_sbox_trailing, BACKWARD
backward_upright_mix:
    mix_upright BACKWARD
backward_unfold:
    unfold_and_substitute inverse_sbox_unfolding, BACKWARD
    cpse YL, stop
    rjmp backward_diagonal_mix

    ; turn_inner_columns, then stand_upright in reverse. Two swaps of row3 cancel.
to_block:
    swap row2
    swap row1
    exchange_low_nibbles row0, row3+1, row1, temp
    exchange_low_nibbles row2, row1+1, row3, temp
    swap_row row1
    swap_row row3

last_key:
    add_last_key mixed2, row2
    add_last_key mixed0, row0
    add_last_key mixed3, row3
    add_last_key mixed1, row1
    ret
    .size encrypt, . - encrypt

; In setup. Each key word starts at its most significant byte.
#define other 0             /* a pair: goes down one list as Y goes up the other */
#define k0    2
#define k1    10

.macro exchange_lists
    movw spare, YL
    movw YL, other
    movw other, spare
.endm

.macro move_mirrored target, source
    mov \target, \source+1
    mov \target+1, \source
.endm

; Stores two nibbles of a column as a folded byte. Diagonal rows have columns 0
; and 3 in their high halves, and 1 and 2 in their low halves.
.macro store_folded half, upper, lower
    mov spare, \upper
    mov spare+1, \lower
    .ifc \half, high
        swap spare+1
    .else
        swap spare
    .endif
    andi spare, 0xf0
    andi spare+1, 0x0f
    or spare+1, spare
    swap spare
    andi spare, FOLDED
    eor spare+1, spare
    st Y+, spare+1
.endm

; The first half of one list and the second half of the other have the same
; keys, in opposite orders. Encryption starts with those of k0 and k1, and
; decryption with those of k0' and k1 ^ alpha.
    .section .text.setup,"ax",@progbits
    .global setup
    .type setup, @function
setup:
    movw temp, YL
    subi temp, lo8(-(2 * LIST_BYTES - 8))
    sbci temp+1, hi8(-(2 * LIST_BYTES - 8))
    movw other, temp
    rcall outer_key

reflect_key:
    adiw YL, LIST_BYTES - HALF_BYTES - 8
    movw other, YL
    adiw YL, 8
    mov temp, k0+7
    lsr temp
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        ror k0+\byte
    .endr
    ldi temp, 1
    sbrc k0, 6                  ; the top bit of k0, before the rotation
    eor k0+7, temp
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        lpm temp, Z+
        eor k1+\byte, temp
    .endr

outer_key:
    .set .Lbyte, 0
    .irp byte, BLOCK
        mov \byte, k0+.Lbyte
        eor \byte, k1+.Lbyte
        .set .Lbyte, .Lbyte + 1
    .endr
    movw ZL, other
    .irp row, mixed2, mixed0, mixed3, mixed1
        st Z+, \row
        st Z+, \row+1
    .endr
    ldi ZL, lo8(round_constants)
    ldi ZH, hi8(round_constants)
    rcall key_to_rows
    rcall store_diagonal
    set                         ; T: the key follows an upright M'

forward_key:
    .set .Lbyte, 0
    .irp byte, BLOCK
        lpm \byte, Z+
        eor \byte, k1+.Lbyte
        .set .Lbyte, .Lbyte + 1
    .endr
    rcall key_to_rows
    rcall store_key

backward_key:
    move_mirrored row1, mixed1
    move_mirrored row3, mixed3
    move_mirrored row0, mixed0
    move_mirrored row2, mixed2
    mix_diagonal
    exchange_lists
    sbiw YL, 8
    rcall store_key
    sbiw YL, 8
    exchange_lists

next_key:
    bld temp, 0
    com temp
    bst temp, 0
    ldi temp, lo8(alpha)
    cpse ZL, temp
    rjmp forward_key
    ret

    ; The upright form of a key is also the diagonal form of its 1/ShiftRows.
key_to_rows:
    stand_upright
    ret

    ; Stores the rows in the order and form of the lookups that will add them.
store_key:
    brts store_upright
store_diagonal:
    .irp side, 1, 0
        .irp row, mixed0, mixed1, mixed2, mixed3
            st Y+, \row+\side
        .endr
    .endr
    ret

store_upright:
    store_folded high, mixed1, mixed3       ; 1|3 of column 0
    store_folded low, mixed3+1, mixed1+1    ; 1|3 of 1
    store_folded high, mixed0+1, mixed2+1   ; 0|2 of 3
    store_folded low, mixed2+1, mixed0+1    ; 0|2 of 1
    store_folded high, mixed0, mixed2       ; 0|2 of 0
    store_folded low, mixed0, mixed2        ; 2|0 of 2
    store_folded low, mixed3, mixed1        ; 1|3 of 2
    store_folded high, mixed3+1, mixed1+1   ; 3|1 of 3
    ret
    .size setup, . - setup
