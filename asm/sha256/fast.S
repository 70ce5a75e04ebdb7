; SHA-256 (FIPS 180-4) for speed, in little SRAM.
;
; Five of the eight working words stay in registers: a, e, f, g and h. Each round
; stores a in a ring of four words, where later rounds find it as b, c and d. The
; other four change names and do not move, so there are four copies of the round.
; That leaves one word of registers to work in, and Z to keep half of b.
;
; One word is enough for a sigma function, by Horner's rule: take a copy, then shift
; and XOR by turns. Rotations by whole bytes only rename registers, so just the odd
; bits are shifted, and the three terms share those shifts.
;
; There is no table of constants and no loop. `compress` is a list of 64 calls, each
; after four instructions that add its constant as an immediate. So that those have
; a word to add it to, each call ends with the first part of the next round.
;
; The message schedule runs apart from the rounds, 16 words at a time and in place,
; with three of its words in registers. A whole block is hashed where the caller has
; it, with no copy.
;
; init      in: 116 bytes of state at Y
;           clobbers: r24, r25, Y, Z, flags
; update    in: state at Y, message at X, its length r25:r24
; final     in: state at Y, 32 bytes for the digest at X
;           both clobber: every register but Y, flags
;
; A message may have up to 2^32 - 1 bytes in all. After `final`, the state needs
; `init` again, and still holds secrets.

#include "../pointers.inc"
#include "constants.inc"

; The state. Words are most significant byte first, but for the length.
#define CHAIN  0
#define RING   32
#define LENGTH 48           /* in bytes */
#define BUFFER 52

; A word in registers is named by the register of its low byte, and lies in an
; aligned group of four. This is the register of another of its bytes, and so also
; the word rotated right by bytes.
#define BYTE(word, index) (((word) & 28) | (((word) + (index)) & 3))

; In the rounds. e, f, g and h go round r0..r15. `a` and the free word change places
; in each round, and a comes out of an even round turned by one byte.
#define a_even 16
#define a_odd  21
#define temp   24
#define zero   25
#define half_b 30           /* Z */

; In the schedule, while it makes word t. The sigma functions take `term` and
; `extra`, and only a_even is left alone.
#define second_last 0       /* word t - 2 */
#define last        4       /* word t - 1, and then t */
#define oldest      8       /* word t - 16, and then t - 15 */
#define term        12
#define extra       20
#define stop        24      /* YL when a run is to end */

; In init, update and final.
#define fill   20           /* bytes in the buffer */
#define count  21
#define length 24

; Both words must start at even registers, or both at odd.
.macro copy to, from
    .irp index, 0, 2
        movw BYTE(\to, \index) & 30, BYTE(\from, \index) & 30
    .endr
.endm

.macro bytewise operation, to, from
    .irp index, 0, 1, 2, 3
        \operation BYTE(\to, \index), BYTE(\from, \index)
    .endr
.endm

.macro add_word to, from
    add \to, \from
    .irp index, 1, 2, 3
        adc BYTE(\to, \index), BYTE(\from, \index)
    .endr
.endm

.macro load word, offset
    .irp index, 0, 1, 2, 3
        ldd BYTE(\word, \index), Y+\offset+3-\index
    .endr
.endm

.macro store word, offset
    .irp index, 0, 1, 2, 3
        std Y+\offset+3-\index, BYTE(\word, \index)
    .endr
.endm

.macro load_next word, pointer
    .irp index, 3, 2, 1, 0
        ld BYTE(\word, \index), \pointer+
    .endr
.endm

.macro rotate_left word, bits
    .rept \bits
        lsl \word
        .irp index, 1, 2, 3
            rol BYTE(\word, \index)
        .endr
        adc \word, zero
    .endr
.endm

.macro shift_right word
    lsr BYTE(\word, 3)
    .irp index, 2, 1, 0
        ror BYTE(\word, \index)
    .endr
.endm

; Shifts right, with a fifth byte below the word to catch the bits that leave it.
.macro shift_out word, bits, below
    .rept \bits
        shift_right \word
        ror \below
    .endr
.endm

; Shifts right, with a fifth byte above the word to give the bits that enter it.
.macro shift_in word, bits, above
    .rept \bits
        lsr \above
        .irp index, 3, 2, 1, 0
            ror BYTE(\word, \index)
        .endr
    .endr
.endm

; Rotations left by 24 + 6, 16 + 3 and 8 + 2, which are right by 2, 13 and 22.
.macro big_sigma_0 to, from
    copy \to, BYTE(\from, 1)
    rotate_left \to, 3
    bytewise eor, \to, BYTE(\from, 2)
    rotate_left \to, 1
    bytewise eor, \to, BYTE(\from, 3)
    rotate_left \to, 2
.endm

; Rotations right by 6, 8 + 3 and 24 + 1.
.macro big_sigma_1 to, from
    copy \to, \from
    clr temp
    shift_out \to, 3, temp
    bytewise eor, \to, BYTE(\from, 1)
    shift_out \to, 2, temp
    bytewise eor, \to, BYTE(\from, 3)
    shift_out \to, 1, temp
    eor BYTE(\to, 3), temp
.endm

; A shift right by 3, and rotations by 16 + 2 and 8 - 1. Only the rotated term puts
; its low byte above the word, so only its bits wrap round.
.macro small_sigma_0 to, from
    copy \to, \from
    shift_right \to
    bytewise eor, \to, BYTE(\from, 2)
    mov extra, BYTE(\from, 2)
    shift_in \to, 2, extra
    copy extra, \from
    rotate_left extra, 1
    bytewise eor, \to, BYTE(extra, 1)
.endm

; A rotation right by 16 + 3, a shift by 8 + 2, and a rotation by 16 + 1.
.macro small_sigma_1 to, from
    copy \to, BYTE(\from, 2)
    mov extra, \to
    shift_in \to, 1, extra
    .irp index, 0, 1, 2
        eor BYTE(\to, \index), BYTE(\from, \index + 1)
    .endr
    shift_in \to, 1, extra
    bytewise eor, \to, BYTE(\from, 2)
    eor extra, BYTE(\from, 2)
    shift_in \to, 1, extra
.endm

; Says where everything is in a round whose number is `phase`, modulo 4.
.macro name_words phase
    .set .Le, (0 - \phase) * 4 & 15
    .set .Lf, (1 - \phase) * 4 & 15
    .set .Lg, (2 - \phase) * 4 & 15
    .set .Lh, (3 - \phase) * 4 & 15
    .set .Lring_a, RING + .Le
    .set .Lring_b, RING + .Lf
    .set .Lring_c, RING + .Lg
    .set .Lring_d, RING + .Lh
    .if \phase & 1
        .set .La, a_odd
        .set .Lnext_a, a_even
    .else
        .set .La, a_even
        .set .Lnext_a, a_odd
    .endif
    .set .Lfree, .Lnext_a & 28
.endm

; The part of a round before its constant: h + Sigma1 + Ch, in the free word. The
; terms of T1 are added in the standard's order, which keeps its proof short.
.macro begin_round phase
    name_words \phase
    big_sigma_1 .Lfree, .Le
    add_word .Lfree, .Lh
    copy .Lh, .Lf
    bytewise eor, .Lh, .Lg
    bytewise and, .Lh, .Le
    bytewise eor, .Lh, .Lg
    add_word .Lfree, .Lh
.endm

; Adds Maj to the next a. The last round's a was where the next will be, and Z has
; the first two registers of that group. They include the low byte, whose half of Z
; is then free for the bytes that must be loaded.
.macro add_majority
    .irp index, 0, 1, 2, 3
        .set .Lb, half_b + (BYTE(.Lnext_a, \index) & 3)
        .if .Lb > half_b + 1
            .set .Lb, half_b + (.Lnext_a & 3)
            ldd .Lb, Y+.Lring_b+3-\index
        .endif
        ldd temp, Y+.Lring_c+3-\index
        eor temp, BYTE(.La, \index)
        eor .Lb, BYTE(.La, \index)
        and temp, .Lb
        eor temp, BYTE(.La, \index)
        .if \index == 0
            add .Lnext_a, temp
        .else
            adc BYTE(.Lnext_a, \index), temp
        .endif
    .endr
    movw half_b, .La & 28
.endm

; The rest, with the schedule's word at X. h becomes T1, and then the next e.
.macro finish_round phase
    name_words \phase
    load_next .Lh, X
    add_word .Lh, .Lfree
    big_sigma_0 .Lnext_a, .La
    add_majority
    add_word .Lnext_a, .Lh
    store .La, .Lring_a
    load .La, .Lring_d
    add_word .Lh, .La
.endm

.macro call_round phase, constant
    name_words \phase
    subi .Lfree, -\constant & 0xff
    .irp index, 1, 2, 3
        sbci .Lfree+\index, (-\constant >> (8 * \index)) & 0xff
    .endr
    rcall round_\phase
.endm

.macro call_four_rounds k0, k1, k2, k3
    .if .Lround > 0 && .Lround % 16 == 0
        rcall schedule
    .endif
    call_round 0, \k0
    call_round 1, \k1
    call_round 2, \k2
    .if .Lround % 16 == 12
        set                     ; the next round's word is not ready, or there is none
    .endif
    call_round 3, \k3
    .set .Lround, .Lround + 4
.endm

.macro big_endian words:vararg
    .irp word, \words
        .byte \word >> 24, (\word >> 16) & 0xff, (\word >> 8) & 0xff, \word & 0xff
    .endr
.endm

.macro point_at_buffer pointer
    movw \pointer, YL
    adiw \pointer, BUFFER
.endm

; Points Z at the first free byte of the buffer. Clears r1.
.macro point_at_free_space
    point_at_buffer ZL
    clr r1
    add ZL, fill
    adc ZH, r1
.endm

    .section .progmem.initial_chain,"a",@progbits
initial_chain:
    initial_hash big_endian

; A hash needs all three routines, and one section keeps them within rcall's reach.
    .section .text.sha256,"ax",@progbits
    .global init
    .type init, @function
init:
    clr r24
    .irp index, 0, 1, 2, 3
        std Y+LENGTH+\index, r24
    .endr
    ldi ZL, lo8(initial_chain)
    ldi ZH, hi8(initial_chain)
    ldi r25, 8
1:  .rept 4
        lpm r24, Z+
        st Y+, r24
    .endr
    dec r25
    brne 1b
    ret
    .size init, . - init

    .global update
    .type update, @function
update:
    .irp index, 0, 1, 2, 3
        ldd \index, Y+LENGTH+\index
    .endr
    mov fill, r0
    andi fill, 63
    clr count
    add r0, length
    adc r1, length+1
    adc r2, count
    adc r3, count
    .irp index, 0, 1, 2, 3
        std Y+LENGTH+\index, \index
    .endr

next_block:
    ldi count, 64
    sub count, fill
    sub length, count
    sbci length+1, 0
    brcs keep_rest
    tst fill
    breq whole_block

complete_buffer:
    rcall append
    movw ZL, XL
    point_at_buffer XL
    rjmp hash_block

whole_block:
    movw ZL, XL
    subi ZL, lo8(-(64))
    sbci ZH, hi8(-(64))

hash_block:                     ; the block is at X, and the message goes on at Z
    .irp register, ZL, ZH, length, length+1
        push \register
    .endr
    rcall compress
    .irp register, length+1, length, XH, XL
        pop \register
    .endr
    clr fill
    rjmp next_block

keep_rest:
    add count, length

; Appends `count` bytes at X to the buffer.
append:
    point_at_free_space
    rjmp 2f
1:  ld r0, X+
    st Z+, r0
2:  subi count, 1
    brcc 1b
    ret
    .size update, . - update

    .global final
    .type final, @function
final:
    push XL
    push XH
    ldd fill, Y+LENGTH
    andi fill, 63
    point_at_free_space
    ldi count, 0x80
    st Z+, count
    ldi count, 63
    sub count, fill
    cpi count, 8
    brsh last_block

no_room_for_length:
    rcall append_zeros
    rcall compress_buffer
    point_at_buffer ZL
    ldi count, 64

last_block:
    subi count, 5               ; the length in bits takes five bytes
    rcall append_zeros
    .irp index, 0, 1, 2, 3
        ldd 1+\index, Y+LENGTH+\index
    .endr
    .rept 3
        lsl r1
        .irp register, r2, r3, r4, r0
            rol \register
        .endr
    .endr
    .irp register, r0, r4, r3, r2, r1
        st Z+, \register
    .endr
    rcall compress_buffer

write_digest:
    pop XH
    pop XL
    movw ZL, YL
    ldi count, 8
1:  .rept 4
        ld r0, Z+
        st X+, r0
    .endr
    dec count
    brne 1b
    ret

; Stores `count` zeros at Z. Clears r0.
append_zeros:
    clr r0
    lsr count
    brcc 2f
    rjmp 3f
1:  st Z+, r0
3:  st Z+, r0
2:  subi count, 1
    brcc 1b
    ret
    .size final, . - final

; `compress` hashes the block at X into the state at Y, and overwrites the buffer.
    .type compress_buffer, @function
compress_buffer:
    point_at_buffer XL
compress:
    clr zero
    name_words 0
    .irp index, 1, 2, 3
        load .La, CHAIN+4*\index
        store .La, RING+4*\index
    .endr
    load .La, CHAIN
    .irp word, 0, 4, 8, 12
        load \word, CHAIN+16+\word
    .endr
    rcall begin_16_rounds

rounds:
    .set .Lround, 0
    round_constants call_four_rounds

add_to_chain:
    adiw YL, 16
    rcall add_four_words
    sbiw YL, 16
    copy 0, a_even
    .irp word, 4, 8, 12
        load \word, RING+\word
    .endr

; Adds r0..r15 to the four words at Y.
add_four_words:
    .irp word, 0, 4, 8, 12
        load extra, \word
        add_word \word, extra
        store \word, \word
    .endr
    ret
    .size compress_buffer, . - compress_buffer

; Each of these finishes one round and begins the next.
    .irp phase, 0, 1, 2
    .type round_\phase, @function
round_\phase:
    finish_round \phase
    begin_round (\phase+1)
    ret
    .size round_\phase, . - round_\phase
    .endr

; With T set, this is the last round of 16, and begins no other.
    .type round_3, @function
round_3:
    finish_round 3
    brtc begin_round_0
    ret

begin_16_rounds:
    clt
    name_words 0
    ldd half_b, Y+.Lring_b      ; as round 3 leaves it
    ldd half_b+1, Y+.Lring_b+3
begin_round_0:
    begin_round 0
    ret
    .size round_3, . - round_3

; Puts the schedule's next 16 words in the buffer, and points X at them. The last 16
; end at X. Z and X read words t - 15 and t - 7, and each moves to the buffer when it
; comes to the end of the old words. That cuts the work into three runs.
    .type schedule, @function
schedule:
    .irp register, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        push \register
    .endr
    .irp word, last, second_last
        .irp index, 0, 1, 2, 3
            ld \word+\index, -X
        .endr
    .endr
    movw ZL, XL
    sbiw ZL, 4 * 14
    load_next oldest, Z
    sbiw XL, 4 * (14 - 9)
    adiw YL, BUFFER
    ldi stop, 4 * 7
    rcall make_words
    movw XL, YL
    sbiw XL, 4 * 7
    ldi stop, 4 * 8
    rcall make_words
    movw ZL, YL
    sbiw ZL, 4 * 15
    ldi stop, 4 * 1
    rcall make_words
    subi YL, BUFFER + 64
    sbci YH, 0
    point_at_buffer XL
    .irp register, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0
        pop \register
    .endr
    rjmp begin_16_rounds
    .size schedule, . - schedule

; Makes `stop` bytes of the schedule, at Y.
    .type make_words, @function
make_words:
    add stop, YL
make_word:
    small_sigma_1 term, second_last
    copy second_last, last
    load_next last, X
    add_word last, term
    add_word last, oldest
    load_next oldest, Z
    small_sigma_0 term, oldest
    add_word last, term
    .irp index, 3, 2, 1, 0
        st Y+, last+\index
    .endr
    cpse YL, stop
    rjmp make_word
    ret
    .size make_words, . - make_words
