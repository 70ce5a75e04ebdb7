; Ascon-Hash256 in little flash.
;
; Everything is made of one step, `duplex`, which adds a byte to the next byte of
; the rate and returns the sum. It permutes just before it starts on a block, and
; not after it ends one. So init needs no permutation of its own, and the digest
; is what 32 zero bytes return, with no permutation wasted after the last.
;
; The state is 41 bytes: the five words, and then a byte whose low three bits are
; the position in the block.
;
; init     in: the state at Y    clobbers: r18, r20, Y, Z, flags
; update   in: the state at Y, the message at X, its length in r25:r24
; final    in: the state at Y    out: 32 bytes of digest at X
;          both clobber: r0..r7, r16..r25, X, Z, flags

#include "small-permutation.inc"

#define data     r16
#define position r17
#define saved_x  r22    /* and r23 */
#define left     r24    /* and r25 */

#define POSITION STATE_BYTES

    .section .progmem.hash_iv,"a",@progbits
hash_iv:
    .byte HASH_IV

    .section .progmem.rotations,"a",@progbits
rotations:
    rotation_table

    .section .text.init,"ax",@progbits
    .global init
    .type init, @function
init:
    ldi ZL, lo8(hash_iv)
    ldi ZH, hi8(hash_iv)
    ldi count, STATE_BYTES + 1
1:  cpi count, STATE_BYTES + 1 - 7
    brlo 2f                     ; the IV's last byte is zero, and fills the rest
    lpm cell, Z+
2:  st Y+, cell
    dec count
    brne 1b
    ret
    .size init, . - init

    .section .text.update,"ax",@progbits
    .global update
    .type update, @function
absorb_byte:
    ld data, X+
    rcall duplex
update:
    sbiw left, 1
    brcc absorb_byte
    ret
    .size update, . - update

    .section .text.final,"ax",@progbits
    .global final
    .type final, @function
final:
    ldi data, 1                 ; the padding
    rcall duplex
    ldi left, 32
    std Y+POSITION, left        ; a multiple of the rate, so it ends the block
squeeze_byte:
    clr data
    rcall duplex
    st X+, data
    dec left
    brne squeeze_byte
    ret
    .size final, . - final

; Adds `data` to the next byte of the rate, and leaves the sum in both. Keeps X and Y.
    .section .text.duplex,"ax",@progbits
    .type duplex, @function
duplex:
    movw saved_x, XL
    clr zero
    ldd position, Y+POSITION
    andi position, HASH_RATE - 1
    cpse position, zero
    rjmp add_byte
    ldi constant, FIRST_CONSTANT(12)
    rounds rotations
add_byte:
    movw ZL, YL
    add ZL, position
    adc ZH, zero
    ld cell, Z
    eor data, cell
    st Z, data
    inc position
    std Y+POSITION, position
    movw XL, saved_x
    ret
    .size duplex, . - duplex
