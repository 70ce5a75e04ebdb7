; Boolean gates on shared bytes, for masked.S, whose header gives the argument
; for them. Including this file emits no bytes.
;
; An operand is the register of its first share. Each gate finds `random` and
; `product` zero, and leaves them so.

; Sets `random` to a fresh byte.
.macro draw
#ifdef PUSH_RANDOM_BYTES
    pop random
#else
    rcall random_byte
#endif
.endm

; Inverting any one share inverts the value.
.macro masked_not target
    com \target
.endm

; target ^= source
.macro masked_xor target, source
    .irp share, EACH_SHARE
        eor \target+\share, \source+\share
    .endr
.endm

.macro refresh_pair value, i, j
    draw
    eor \value+\i, random
    eor \value+\j, random
    clr random
.endm

; Shares the same value anew. One mask for each share would be cheaper, but it
; takes one for each pair of shares to make the result independent enough.
.macro refresh value
    refresh_pair \value, SHARE0, SHARE1
#if SHARES == 3
    refresh_pair \value, SHARE2, SHARE0
    refresh_pair \value, SHARE1, SHARE2
#endif
.endm

; sum ^= kept & other. `kept` must be a factor of the product before, if there
; is one: writing it over that product then brings no further share into play.
.macro add_product sum, kept, other
    mov product, \kept
    and product, \other
    eor \sum, product
.endm

; ISW's step for shares i and j: share i gains a mask z, and share j gains
; (z ^ a[i]b[j]) ^ a[j]b[i]. The mask must come first, because the two cross
; products together give a secret away. Share j's own product goes between
; them, since it has a factor in common with each.
.macro multiply_pair target, a, b, i, j
    draw
    eor \target+\i, random
    add_product random,     \b+\j, \a+\i
    add_product \target+\j, \b+\j, \a+\j
    add_product random,     \a+\j, \b+\i
    eor \target+\j, random
    clr random
.endm

; target ^= a & b. Each pair's j is the i of the pair before, for add_product.
.macro masked_xor_and target, a, b
    refresh \a
    multiply_pair \target, \a, \b, SHARE0, SHARE1
#if SHARES == 3
    multiply_pair \target, \a, \b, SHARE2, SHARE0
    multiply_pair \target, \a, \b, SHARE1, SHARE2
#else
    add_product \target+SHARE0, \b+SHARE0, \a+SHARE0
#endif
    clr product
.endm

; Substitutes eight columns: those in the low bytes of the rows if `half` is 0,
; and in the high bytes if 1. Every gate changes one row in place, so the
; circuit needs no spare row, for which three shares would leave no registers.
.macro sbox_half half
    masked_xor     row1+\half, row2+\half
    masked_xor_and row3+\half, row1+\half, row2+\half
    masked_xor_and row2+\half, row1+\half, row3+\half
    masked_not     row2+\half
    masked_xor_and row1+\half, row0+\half, row2+\half
    masked_xor     row0+\half, row3+\half
    masked_xor     row3+\half, row1+\half
    masked_xor     row2+\half, row0+\half
    masked_xor     row1+\half, row2+\half
    masked_xor_and row2+\half, row1+\half, row3+\half
    masked_not     row3+\half
    masked_not     row1+\half
.endm

; Each gate undoes itself, so the inverse is the same gates, last first.
.macro inverse_sbox_half half
    masked_not     row1+\half
    masked_not     row3+\half
    masked_xor_and row2+\half, row1+\half, row3+\half
    masked_xor     row1+\half, row2+\half
    masked_xor     row2+\half, row0+\half
    masked_xor     row3+\half, row1+\half
    masked_xor     row0+\half, row3+\half
    masked_xor_and row1+\half, row0+\half, row2+\half
    masked_not     row2+\half
    masked_xor_and row2+\half, row1+\half, row3+\half
    masked_xor_and row3+\half, row1+\half, row2+\half
    masked_xor     row1+\half, row2+\half
.endm
