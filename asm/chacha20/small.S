; ChaCha20 (RFC 8439) in little flash.
;
; A quarter-round on (a, b, c, d) is a walk that starts at b and visits a, d, c, b,
; twice over. Each word takes in the one before it: a and c by addition, d and b by
; XOR and a rotation. Every move is one row up, and for a diagonal also one column
; left, wrapping round at the edges. So one routine makes all the moves, and no table
; of positions is needed.
;
; The input is never gathered in one place. `feed` passes over its four parts twice.
; The first pass copies them to the scratch. The second, after the rounds, adds them
; to it and encrypts with the sums.
;
; encrypt    also decrypts
;     in: message at X, its length r25:r24, key at r3:r2, nonce at r5:r4, first
;         block's number r23..r20 (r20 lowest), 64 bytes of scratch at r7:r6
;     out: the message, in place. The scratch is left holding secrets.
;     clobbers: r0, r1, r8..r25, X, Y, Z, flags
;
; The block number wraps round after 2^32 - 1. The caller must not let it.

#include "../cores.inc"
#include "../pointers.inc"

; Registers go by number, which on the classic core is their data address.
#define byte     0
#define zero     1
#define key      2
#define nonce    4
#define state    6
#define word     8      /* the new value of the word at Y */
#define loaded   12     /* its old value */
#define quarter  17     /* minus the quarter-rounds left; bit 2 is set in diagonals */
#define rotation 18
#define counter  20
#define length   24

; The rounds and `feed` share r16. Each finds it zero, and leaves it zero.
#define position 16     /* the column in bits 7..6, and the row in bits 1..0 */
#define count    16

; In `feed`.
#define other    18
#define carry    19

#define COLUMN 0x40
#define ROW    0x01

    .section .progmem.constant,"a",@progbits
constant:
    .ascii "expand 32-byte k"

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    clr zero
    clr count
    sbiw length, 0
    breq return
    clt
    rcall feed
    ldi quarter, -80

; A quarter-round makes ten moves, which end in row 0. This step then takes it to
; a column or diagonal that has not had its turn, one move short of row 1.
quarter_round:
    subi position, lo8(-(COLUMN + 2 * ROW))
    rcall move
    movw word, loaded
    movw word+2, loaded+2
    ldi rotation, 16

add_and_xor:
    rcall store_and_move
    add word, loaded
    .irp index, 1, 2, 3
        adc word+\index, loaded+\index
    .endr
    rcall store_and_move
    .irp index, 0, 1, 2, 3
        eor word+\index, loaded+\index
    .endr
    mov byte, rotation

rotate:
    lsl word
    .irp index, 1, 2, 3
        rol word+\index
    .endr
    adc word, zero
    dec byte
    brne rotate

next_rotation:
    subi rotation, 4            ; 16, 12, 8, and then 7 in place of 4
    cpi rotation, 4
    brne 1f
    ldi rotation, 7
1:  brsh add_and_xor
    rcall store_and_move
    inc quarter
    brne quarter_round

finish_block:
    set
    rcall feed
    subi counter, lo8(-(1))
    .irp index, 1, 2, 3
        sbci counter+\index, 0xff
    .endr
    rjmp encrypt
    .size encrypt, . - encrypt

; Stores `word` at Y, moves Y to the next word of the walk, and loads that.
    .type store_and_move, @function
store_and_move:
    .irp index, 0, 1, 2, 3
        std Y+\index, word+\index
    .endr
move:
    subi position, -3 * ROW     ; up one, with no borrow from the column
    sbrc quarter, 2
    subi position, COLUMN
    andi position, 3 * COLUMN + 3 * ROW
    mov YL, position
    swap YL                     ; 16 * row + 4 * column
    clr YH
    add YL, state
    adc YH, state+1
    .irp index, 0, 1, 2, 3
        ldd loaded+\index, Y+\index
    .endr
return:
    ret
    .size store_and_move, . - store_and_move

; With T clear, copies the input to the state. With T set, adds it to the state, and
; XORs the sums into the message until that ends.
    .type feed, @function
feed:
    movw YL, state
    ldi ZL, lo8(constant)
    ldi ZH, hi8(constant)
1:  lpm byte, Z+
    rcall feed_byte
    sbrs count, 4
    rjmp 1b
    movw ZL, key
    ldi count, -32
    rcall feed_bytes
#if MAPPED_REGISTERS
    ldi ZL, counter
    clr ZH
    ldi count, -4
    rcall feed_bytes
#else
    .irp index, 0, 1, 2, 3
        mov byte, counter+\index
        rcall feed_byte
    .endr
#endif
    movw ZL, nonce
    ldi count, -12

; Takes bytes from Z until `count` rises to zero. feed_byte takes `byte` first, so
; it takes only that if `count` is not negative.
feed_bytes:
    ld byte, Z+
feed_byte:
    brtc 1f
    and carry, count            ; no carry goes into the first byte of a word
    andi carry, 3
    neg carry                   ; sets the flag unless it is zero
    ld other, Y
    adc byte, other
    sbc carry, carry
    ld other, X
    eor other, byte
    st X+, other
    sbiw length, 1
    brne 1f
    clt                         ; the rest of the pass only copies
1:  st Y+, byte
    inc count
    brmi feed_bytes
    ret
    .size feed, . - feed
