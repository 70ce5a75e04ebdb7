; Ascon's permutation for speed. Including this emits no bytes.
;
; The state is 40 bytes and there are 32 registers, so much of a round is loads
; and stores. To make them few, every register holds data: x0 and x1, which are
; the rate, never leave r0..r15; x2, x3 and x4 take turns in r16..r23; and r24..r31
; are the copy that the linear layer rotates. That leaves no pointer. So the other
; words and the round constant live in a frame on the stack, and Z is read afresh
; from SP whenever it is wanted.
;
;     step                      r16..r23    through the frame
;     S-box                     x4 -> x2    x2 and x3 in, x3 and x4 out
;     diffuse x2                x2          x2 out
;     diffuse x0, diffuse x1    their copy
;     diffuse x3                x3          x3 in and out
;     diffuse x4                x4          x4 in
;
; The S-box takes two bytes of each word at a time, so that one movw makes both
; copies. Its circuit, which a search found, needs just the three pairs of
; registers that Z leaves, and puts x0, x1 and x2 where they are wanted.
;
; The linear layer adds two rotations of each word to that word. Whole bytes of a
; rotation are only a choice of registers. The odd bits go left or right,
; whichever is shorter, and where both go the same way the second rotation
; continues the first.
;
; permute (define_permute emits it)
;     in: x0, x1 and x4 in their registers, least significant byte first; x2 and
;     x3 in the caller's frame; `constant` is the first round's
;     out: the same five words; Z points to the frame
;     clobbers: r24..r29, flags
;
; Only the routine that opened the frame may call it, with nothing more pushed.

#include "../pointers.inc"
#include "constants.inc"

#define IO_SPL  0x3d
#define IO_SPH  0x3e
#define IO_SREG 0x3f

; Registers go by number, so that `x0+1` is the second byte of that word.
#define x0       0
#define x1       8
#define guest    16     /* x2, x3 or x4 */
#define x4       guest  /* between rounds */
#define copy     24     /* includes X, Y and Z */
#define constant 24
#define x_pair   26
#define y_pair   28

; The frame, as offsets from Z. That is SP as permute sees it, so a return address
; comes first. Other variables may follow from FRAME_FREE.
#ifdef __AVR_3_BYTE_PC__
#define RETURN_BYTES 3
#else
#define RETURN_BYTES 2
#endif
#define CONSTANT   (RETURN_BYTES + 1)
#define X2         (CONSTANT + 1)
#define X3         (X2 + 8)
#define X4         (X3 + 8)
#define FRAME_FREE (X4 + 8)

.macro read_sp
    in ZL, IO_SPL
#ifdef __AVR_SP8__
    clr ZH
#else
    in ZH, IO_SPH
#endif
.endm

; Sets SP to Z, and clobbers r0. An interrupt must not see half of the move.
.macro write_sp
#if defined(__AVR_SP8__)
    out IO_SPL, ZL
#elif __AVR_ARCH__ >= 100
    out IO_SPL, ZL              ; newer cores now hold interrupts until SPH is written
    out IO_SPH, ZH
#else
    in r0, IO_SREG
    cli
    out IO_SPH, ZH
    out IO_SREG, r0             ; one more instruction runs before any interrupt
    out IO_SPL, ZL
#endif
.endm

; Opens a frame whose offsets end before `end`, and points Z to it.
.macro open_frame end
    read_sp
    sbiw ZL, \end - CONSTANT
    write_sp
    sbiw ZL, RETURN_BYTES
.endm

.macro close_frame end
    adiw ZL, \end - 1
    write_sp
.endm

.macro load_pair to, offset
    ldd \to, Z+\offset
    ldd \to+1, Z+\offset+1
.endm

.macro store_pair offset, from
    std Z+\offset, \from
    std Z+\offset+1, \from+1
.endm

.macro load_guest offset
    .irp byte, 0, 2, 4, 6
        load_pair guest+\byte, \offset+\byte
    .endr
.endm

.macro store_guest offset
    .irp byte, 0, 2, 4, 6
        store_pair \offset+\byte, guest+\byte
    .endr
.endm

.macro on_pair operation, to, from
    \operation \to, \from
    \operation \to+1, \from+1
.endm

; The S-box on bytes `byte` and `byte` + 1. The pairs a, b and e come in as x0, x1
; and x4, and go out as x0, x1 and x2. The pair c comes in as x2, and d takes x3.
.macro sbox byte, a, b, e, c, d, spare
    movw \spare, \b
    on_pair or, \b, \c
    on_pair eor, \b, \e
    on_pair eor, \b, \a
    load_pair \d, X3+\byte
    on_pair eor, \e, \d
    on_pair or, \a, \e
    on_pair eor, \c, \spare
    on_pair eor, \a, \c
    store_pair X3+\byte, \a
    movw \a, \spare
    on_pair eor, \spare, \b
    on_pair or, \a, \b
    on_pair eor, \a, \e
    on_pair eor, \spare, \a
    store_pair X4+\byte, \spare
    com \e
    com \e+1
    on_pair or, \e, \d
    on_pair eor, \e, \c
    on_pair and, \d, \e
    on_pair eor, \b, \d
.endm

.macro copy_word to, from
    .irp byte, 0, 2, 4, 6
        movw \to+\byte, \from+\byte
    .endr
.endm

; Adds `from`, rotated right by `bytes` whole bytes.
.macro add_word to, from, bytes
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        eor \to+\byte, \from+((\byte+\bytes)&7)
    .endr
.endm

; Rotates by a bit. It takes a cycle less with a register that is `zero`.
.macro rotate_left word, zero
    .ifb \zero
        bst \word+7, 7
    .endif
    lsl \word
    .irp byte, 1, 2, 3, 4, 5, 6, 7
        rol \word+\byte
    .endr
    .ifb \zero
        bld \word, 0
    .else
        adc \word, \zero
    .endif
.endm

; Rotates by a bit. It takes a cycle less if `low` is a copy of the lowest byte,
; and one copy lasts for eight rotations.
.macro rotate_right word, low
    .ifb \low
        bst \word, 0
    .else
        lsr \low
    .endif
    .irp byte, 7, 6, 5, 4, 3, 2, 1, 0
        ror \word+\byte
    .endr
    .ifb \low
        bld \word+7, 7
    .endif
.endm

.macro define_permute
    .section .text.permute,"ax",@progbits
    .type permute, @function
permute:
    read_sp
    rjmp round

next_round:
    read_sp
    ldd constant, Z+CONSTANT
    subi constant, CONSTANT_STEP
    cpi constant, FIRST_CONSTANT(0)
    brne round
    ret
round:
    std Z+CONSTANT, constant
substitute:
    .irp byte, 0, 2, 4, 6
        load_pair copy+2, X2+\byte
        .if \byte == 0
            eor copy+2, constant
        .endif
        sbox \byte, x0+\byte, x1+\byte, guest+\byte, copy+2, copy+4, copy
    .endr

; Each comment gives a right rotation, as whole bytes and odd bits. The rotations of
; x2 and x4 go opposite ways, so the word is first added to its rotated copy, placed
; to come back where it was, and is then free to be rotated itself.
diffuse_x2:
    copy_word copy, guest
    rotate_left copy
    rotate_left copy
    add_word copy, guest, 7
    rotate_right guest          ; 1
    add_word guest, copy, 1     ; 6 = 8 - 2
    read_sp
    store_guest X2

diffuse_x0:
    copy_word guest, x0
    mov copy, x0
    .rept 3
        rotate_right guest, copy
    .endr
    add_word x0, guest, 2       ; 19 = 16 + 3
    rotate_right guest, copy
    add_word x0, guest, 3       ; 28 = 24 + 4

diffuse_x1:
    copy_word guest, x1
    clr copy
    rotate_left guest, copy
    add_word x1, guest, 5       ; 39 = 40 - 1
    rotate_left guest, copy
    rotate_left guest, copy
    add_word x1, guest, 0       ; 61 = 64 - 3

diffuse_x3:
    load_guest X3
    copy_word copy, guest
    rotate_right copy
    add_word guest, copy, 2     ; 17 = 16 + 1
    rotate_right copy
    add_word guest, copy, 1     ; 10 = 8 + 2
    read_sp
    store_guest X3

; x4 is loaded already rotated by a byte, so that the result lands in order.
diffuse_x4:
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        ldd guest+\byte, Z+X4+((\byte+1)&7)
    .endr
    copy_word copy, guest
    rotate_right copy
    add_word copy, guest, 3
    rotate_left guest           ; 7 = 8 - 1
    add_word guest, copy, 4     ; 41 = 8 + 32 + 1
    rjmp next_round
    .size permute, . - permute
.endm
