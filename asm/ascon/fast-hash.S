; Ascon-Hash256 for speed.
;
; Bytes that do not make a whole block are added to the state where it lies. Once a
; block is full, update moves the state to the registers and the stack, where the
; permutation wants it, and keeps it there for all the whole blocks that follow.
; init copies the state that the standard lists for after the first permutation.
;
; The state is 41 bytes: the five words, and then the position in the block.
;
; init     in: the state at Y    clobbers: r24, r25, Y, Z, flags
; update   in: the state at Y, the message at X, its length in r25:r24
; final    in: the state at Y    out: 32 bytes of digest at X
;          both clobber: every register, and the flags

#include "fast-permutation.inc"

#define left     24     /* and r25 */
#define temp     24
#define count    25
#define position 18     /* these three: only while the state is not in registers */
#define data     19
#define cell     20

#define POSITION STATE_BYTES

; The rest of the frame.
#define BUFFER    FRAME_FREE        /* the message or the digest */
#define LEFT      (BUFFER + 2)
#define STATE     (LEFT + 2)
#define FRAME_END (STATE + 2)

    .section .progmem.initial_state,"a",@progbits
initial_state:
    .byte 0x81, 0xd6, 0x34, 0xe9, 0x94, 0x54, 0x1e, 0x9b
    .byte 0xd2, 0x51, 0x37, 0x33, 0x1e, 0xa0, 0xc3, 0x4b
    .byte 0x1a, 0xb8, 0x34, 0x6b, 0x6c, 0x39, 0x65, 0xae
    .byte 0xb3, 0x4d, 0x6a, 0xd5, 0xa4, 0xd4, 0x7f, 0x3c
    .byte 0x6d, 0x97, 0xc5, 0x06, 0x49, 0x46, 0x5c, 0x1a

    .section .text.init,"ax",@progbits
    .global init
    .type init, @function
init:
    ldi ZL, lo8(initial_state)
    ldi ZH, hi8(initial_state)
    ldi count, STATE_BYTES
1:  lpm temp, Z+
    st Y+, temp
    dec count
    brne 1b
    st Y, count                 ; the position
    ret
    .size init, . - init

; Points Z to the next byte of the rate.
.macro find_position
    ldd position, Y+POSITION
    movw ZL, YL
    add ZL, position
    brcc 1f
    inc ZH
1:
.endm

    .section .text.update,"ax",@progbits
    .global update
    .type update, @function
update:
    find_position
absorb_byte:
    sbiw left, 1
    brcc 1f
    std Y+POSITION, position
    ret
1:  ld data, X+
    ld cell, Z
    eor cell, data
    st Z+, cell
    inc position
    cpi position, HASH_RATE
    brne absorb_byte

whole_blocks:
    open_frame FRAME_END
    store_pair STATE, y_pair
    store_pair LEFT, left
    rcall load_state
    rjmp permute_block
absorb_block:
    store_pair LEFT, left
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        ld temp, X+
        eor x0+\byte, temp
    .endr
permute_block:
    store_pair BUFFER, x_pair
    ldi constant, FIRST_CONSTANT(12)
    rcall permute
    load_pair x_pair, BUFFER
    load_pair left, LEFT
    sbiw left, HASH_RATE
    brcc absorb_block
    adiw left, HASH_RATE

store_state:
    load_pair y_pair, STATE
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        std Y+\byte, x0+\byte
        std Y+8+\byte, x1+\byte
        std Y+32+\byte, x4+\byte
    .endr
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        ldd cell, Z+X2+\byte
        std Y+16+\byte, cell
    .endr
    close_frame FRAME_END
    clr position
    movw ZL, YL
    rjmp absorb_byte
    .size update, . - update

    .section .text.final,"ax",@progbits
    .global final
    .type final, @function
final:
    find_position
    ld cell, Z
    ldi data, 1                 ; the padding
    eor cell, data
    st Z, cell
    open_frame FRAME_END
    rcall load_state
    ldi count, 32 / HASH_RATE
squeeze_block:
    std Z+LEFT, count
    store_pair BUFFER, x_pair
    ldi constant, FIRST_CONSTANT(12)
    rcall permute
    load_pair x_pair, BUFFER
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        st X+, x0+\byte
    .endr
    ldd count, Z+LEFT
    dec count
    brne squeeze_block
    close_frame FRAME_END
    ret
    .size final, . - final

; Copies the state at Y to the registers and the frame.
    .section .text.load_state,"ax",@progbits
    .type load_state, @function
load_state:
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        ldd cell, Y+16+\byte
        std Z+X2+\byte, cell
    .endr
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        ldd x0+\byte, Y+\byte
        ldd x1+\byte, Y+8+\byte
        ldd x4+\byte, Y+32+\byte
    .endr
    ret
    .size load_state, . - load_state

    define_permute
