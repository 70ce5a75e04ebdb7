; Ascon's permutation in little flash, on a state in SRAM: the words x0..x4, each
; least significant byte first. Including this emits no bytes.
;
; The S-box takes one byte of each word at a time. Its circuit, which a search
; found, copies only one register: it stores each output as soon as it has it,
; and goes on to make the next from it.
;
; The linear layer adds two rotations of each word to that word. It keeps a copy in
; r0..r7, and rotates that left a bit at a time, by fewer than eight bits in all.
; Whole bytes cost nothing: registers are also data addresses, so a pointer that
; wraps round can read the copy from any byte on. The newer cores have no such
; addresses, and move the bytes.
;
; rounds (a macro)
;     in: the state at Y; `constant` is the first round's; XH is zero; Z points
;     to a rotation_table    out: the state, in place; Y, XH and Z as they were
;     clobbers: r0..r7, r18..r21, XL, flags other than T

#include "../cores.inc"
#include "../pointers.inc"
#include "constants.inc"

#define copy     0      /* r0..r7, most significant byte first */
#define cell     r18    /* a byte of the state */
#define term     r19    /* what is added to it */
#define count    r20
#define constant r21
#define zero     XH

; The S-box's registers, named for the words that they start with.
#define x0    r0
#define x1    r1
#define x2    r2
#define x3    r3
#define x4    r4
#define spare r5

; The entry for a right rotation by `amount`, when the copy has last served for one
; by `before`. Bits 2..0 count bytes, and the others single bits, less one.
#define LEFT_BITS(amount)  ((64 - (amount)) & 7)
#define LEFT_BYTES(amount) (((64 - (amount)) >> 3) & 7)
.macro rotation amount, before
    .set .Lbits, LEFT_BITS(\amount) - LEFT_BITS(\before)
#if MAPPED_REGISTERS
    .set .Lbytes, LEFT_BYTES(\amount)
#else
    .set .Lbytes, (LEFT_BYTES(\amount) - LEFT_BYTES(\before)) & 7
#endif
    .byte ((.Lbits - 1) << 3) | .Lbytes
.endm

; `first` is the rotation with the fewer LEFT_BITS.
.macro word_rotations first, second
    rotation \first, 0
    rotation \second, \first
.endm

#define ROTATIONS 10
.macro rotation_table
    word_rotations 7, 41        ; x4
    word_rotations 10, 17       ; x3
    word_rotations 6, 1         ; x2
    word_rotations 39, 61       ; x1
    word_rotations 28, 19       ; x0
.endm

; With `reload`, the address of the table, Z need not point to it, and is clobbered.
.macro rounds reload
round:
    ldi count, 8
substitute:
    ld x0, Y
    ldd x1, Y+8
    ldd x2, Y+16
    ldd x3, Y+24
    ldd x4, Y+32
    sbrc count, 3               ; only the lowest byte takes the constant
    eor x2, constant
    eor x2, x1
    mov spare, x4
    com spare
    or spare, x3
    eor spare, x2
    std Y+16, spare
    and spare, x3
    eor x3, x4
    eor x4, x0
    or x0, x3
    eor x0, x2
    std Y+24, x0
    or x2, x1
    eor x2, x4
    eor x1, x2
    eor spare, x2
    std Y+8, spare
    or x2, x1
    eor x3, x2
    st Y+, x3
    eor x3, x1
    std Y+31, x3
    dec count
    brne substitute

; Y now goes down from the state's end, and `count` up by 16 for each rotation.
diffuse:
    adiw YL, STATE_BYTES - 8
    .ifnb \reload
        ldi ZL, lo8(\reload)
        ldi ZH, hi8(\reload)
    .endif
copy_word:
#if MAPPED_REGISTERS
    ldi XL, copy
1:  ld cell, -Y
    st X+, cell
    sbrs XL, 3
    rjmp 1b
#else
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        ld copy+\byte, -Y
    .endr
#endif

rotate_copy:
    lpm XL, Z+
1:  lsl copy+7
    .irp byte, 6, 5, 4, 3, 2, 1, 0
        rol copy+\byte
    .endr
    adc copy+7, zero
    subi XL, 1 << 3
    brcc 1b
#if !MAPPED_REGISTERS
    andi XL, 7
    breq add_copy
1:  mov term, copy
    .irp byte, 0, 1, 2, 3, 4, 5, 6
        mov copy+\byte, copy+\byte+1
    .endr
    mov copy+7, term
    dec XL
    brne 1b
#endif

add_copy:
    adiw YL, 8
#if MAPPED_REGISTERS
1:  andi XL, 7
    ld term, X+
    ld cell, -Y
    eor cell, term
    st Y, cell
    subi count, -2
    brhs 1b                     ; until the low nibble wraps round
#else
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        ld cell, -Y
        eor cell, copy+\byte
        st Y, cell
    .endr
    subi count, -16
#endif
    sbrc count, 4               ; that was the word's first rotation
    rjmp rotate_copy
    cpi count, 16 * ROTATIONS
    brne copy_word

next_round:
    .ifb \reload
        sbiw ZL, ROTATIONS
    .endif
    subi constant, CONSTANT_STEP
    cpi constant, FIRST_CONSTANT(0)
    breq 1f
    rjmp round
1:
.endm
