; SHA-256 (FIPS 180-4) in little flash.
;
; An operation on 32 bits takes four instructions or more, so each is written once,
; and a round is a program for a small interpreter, at one byte a step. It has two
; words of registers: `value`, which is loaded, masked and rotated, and `sum`, which
; collects a term by XOR until that is added to a word of the state.
;
; Nothing in the state moves. The schedule is a ring of 16 words and the working
; words a ring of eight, and the round's number is part of every address. So adding
; to h makes the next a, adding to d the next e, and adding to word t - 16 makes t.
;
; Both rings lie backwards, last byte first. The message and the digest then pass
; through a byte at a time, and yet each word has its low byte first for the carries.
;
; init      in: 137 bytes of state at Y
;           clobbers: r0, r16, Y, Z, flags
; update    in: state at r3:r2, message at X, its length r25:r24
; final     in: state at r3:r2, 32 bytes for the digest at X
;           both clobber: r0, r4..r19, r24, r25, X, Y, Z, flags
;
; A message may have up to 2^61 - 1 bytes in all, as in the standard. After `final`,
; the state needs `init` again, and still holds secrets.

#include "../pointers.inc"
#include "constants.inc"

; The state. Between blocks, the working words are a copy of the chain.
#define BITS     0          /* the length, in eight bytes, low byte first */
#define ROOM     8          /* bytes that the block lacks, modulo 64 */
#define SCHEDULE 9
#define CHAIN    (SCHEDULE + 64)
#define WORKING  (CHAIN + 32)

; Registers go by number.
#define temp    0
#define state   2
#define earlier 4           /* `value` before the last load */
#define sum     8
#define value   12
#define count   16
#define step    17          /* of the program */
#define input   18
#define length  24

; A block is hashed when its room is zero, and 64 rounds bring that back to zero.
#define room    19
#define round   19          /* four times its number */

; The bits of a step. Bits 6..2 name a word, or count the bits to rotate.
#define ROTATE_BIT  7
#define WORKING_BIT 6
#define ADD_BIT     1
#define AND_BIT     0       /* in a rotation: the bits do not wrap round */

#define W(back)  (4 * (((back) - 1) & 15))   /* word t - back of the schedule */
#define V(index) ((1 << WORKING_BIT) + 4 * (index))
#define A V(0)
#define B V(1)
#define C V(2)
#define D V(3)
#define E V(4)
#define F V(5)
#define G V(6)
#define H V(7)

; These load the word into `value`, and then:
#define XOR(word)  (word)                       /* sum ^= value */
#define AND(word)  ((word) + (1 << AND_BIT))    /* value &= earlier, and sum ^= value */
#define ADD(word)  ((word) + (1 << ADD_BIT))    /* word += sum, and sum = 0 */
#define LOAD(word) AND(ADD(word))               /* nothing */

; These move `value` further to the right, and then sum ^= value.
#define ROTATE(bits) ((1 << ROTATE_BIT) + 4 * ((bits) - 1))
#define SHIFT(bits)  (ROTATE(bits) + (1 << AND_BIT))

.macro low_byte_first words:vararg
    .long \words
.endm

.macro backwards a, b, c, d, e, f, g, h
    .long \h, \g, \f, \e, \d, \c, \b, \a
.endm

    .section .progmem.sha256,"a",@progbits
initial_chain:
    initial_hash backwards
constants:
    round_constants low_byte_first

; `sum` starts as the round's constant, so both ways in begin by adding it to h.
; Rounds 0 to 15 have their word already, and take the second.
program:
    .byte ADD(H)
    .byte LOAD(W(2)), SHIFT(10), LOAD(W(2)), ROTATE(17), ROTATE(19 - 17), ADD(W(16))
    .byte XOR(W(7)), ADD(W(16))
    .byte LOAD(W(15)), SHIFT(3), LOAD(W(15)), ROTATE(7), ROTATE(18 - 7), ADD(W(16))
.Lafter_schedule:
    .byte ADD(H)
    .byte LOAD(E), ROTATE(6), ROTATE(11 - 6), ROTATE(25 - 11), ADD(H)
    .byte XOR(G), AND(E), LOAD(E), AND(F), ADD(H)                       ; Ch
    .byte XOR(W(0)), ADD(H)                                             ; h is T1
    .byte XOR(H), ADD(D)
    .byte LOAD(A), ROTATE(2), ROTATE(13 - 2), ROTATE(22 - 13), ADD(H)
    .byte LOAD(A), AND(B), LOAD(B), AND(C), LOAD(C), AND(A), ADD(H)     ; Maj
program_end:

; A hash needs all three routines, and one section keeps them within rcall's reach.
    .section .text.sha256,"ax",@progbits
    .global init
    .type init, @function
init:
    ldi ZL, lo8(initial_chain)
    ldi ZH, hi8(initial_chain)
    ldi count, 128 - CHAIN      ; zeros, until this turns negative at the chain
    clr temp
1:  sbrc count, 7
    lpm temp, Z+
    std Y+WORKING-CHAIN, temp
    st Y+, temp
    inc count
    cpi count, 128 + 32
    brne 1b
    ret
    .size init, . - init

    .global final
    .type final, @function
final:
    ldi input, 0x80
1:  rcall absorb
    clr input
    cpi room, 8
    brne 1b

append_length:
    movw ZL, state              ; absorb keeps Z until the block is full
    adiw ZL, BITS + 8
1:  ld input, -Z
    rcall absorb
    tst room
    brne 1b

write_digest:
    ldi count, 32
1:  ld temp, -Y
    st X+, temp
    dec count
    brne 1b
    ret
    .size final, . - final

    .type next_byte, @function
next_byte:
    movw YL, state
    ldi count, 8
1:  ld temp, Y
    add temp, count
    st Y+, temp
    ldi count, 1
    brcs 1b
    ld input, X+
    rcall absorb
    .size next_byte, . - next_byte

    .global update
    .type update, @function
update:
    sbiw length, 1
    brcc next_byte
    ret
    .size update, . - update

; Appends `input` to the block, and sets `room`. If the block is then full, hashes
; it, and leaves Y at the end of the chain.
    .type absorb, @function
absorb:
    movw YL, state
    ldd room, Y+ROOM
    dec room
    andi room, 63
    std Y+ROOM, room
    clr temp
    add YL, room
    adc YH, temp
    std Y+SCHEDULE, input
    cpse room, temp
    ret

next_round:
    mov ZL, round
    clr ZH
    subi ZL, lo8(-(constants))
    sbci ZH, hi8(-(constants))
    .irp index, 0, 1, 2, 3
        lpm sum+\index, Z+
    .endr
    ldi ZL, lo8(program)
    ldi ZH, hi8(program)
    cpi round, 4 * 16
    brsh next_step
    adiw ZL, .Lafter_schedule - program

next_step:
    lpm step, Z+
    sbrc step, ROTATE_BIT
    rjmp rotate

load:
    mov YL, step
    sub YL, round
    sbrc step, WORKING_BIT
    com YL                      ; this ring turns the other way
    andi YL, 4 * 15
    sbrc step, WORKING_BIT
    ori YL, WORKING - SCHEDULE  ; also sets bit 5, which leaves a ring of eight
    clr YH
    add YL, state
    adc YH, state+1
    movw earlier, value
    movw earlier+2, value+2
    .irp index, 0, 1, 2, 3
        ldd value+\index, Y+SCHEDULE+\index
    .endr
    sbrs step, ADD_BIT
    rjmp and_value
    sbrc step, AND_BIT
    rjmp next_step

add_sum:
    add sum, value
    .irp index, 1, 2, 3
        adc sum+\index, value+\index
    .endr
    .irp index, 0, 1, 2, 3
        std Y+SCHEDULE+\index, sum+\index
    .endr
    movw value, sum             ; so that the XOR clears it
    movw value+2, sum+2

and_value:
    sbrs step, AND_BIT
    rjmp xor_value
    .irp index, 0, 1, 2, 3
        and value+\index, earlier+\index
    .endr

xor_value:
    .irp index, 0, 1, 2, 3
        eor sum+\index, value+\index
    .endr
    cpi ZL, lo8(program_end)
    brne next_step
    subi round, -4
    brne next_round

; The last step left Y + SCHEDULE at a, the last word of the state.
add_to_chain:
    sbiw YL, WORKING + 28 - SCHEDULE - CHAIN
    ldi count, 8
1:  ldi step, 4
2:  ld sum, Y
    ldd value, Y+WORKING-CHAIN
    adc sum, value
    std Y+WORKING-CHAIN, sum
    st Y+, sum
    dec step
    brne 2b
    subi count, 1               ; also clears the carry, as sbiw did
    brne 1b
    ret

rotate:
    bst value, 0
    lsr value+3
    .irp index, 2, 1, 0
        ror value+\index
    .endr
    sbrs step, AND_BIT
    bld value+3, 7
    subi step, 4
    brmi rotate
    rjmp xor_value
    .size absorb, . - absorb
