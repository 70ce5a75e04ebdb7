; ChaCha20 (RFC 8439) for speed: seven of the sixteen words are always in registers.
;
; A column and a diagonal have exactly one word in common. So the last quarter-round
; of one round and the first of the next have seven words between them, and those
; are the seven held as the rounds change. The other three quarter-rounds then each
; find one of their words waiting, and leave one behind for the round after. A
; round loads and stores nine words, not sixteen.
;
; Rotations by whole bytes move nothing. A word lies in an aligned group of four
; registers and may start at any of them, and the assembler keeps track of which.
; That leaves four bits of the rotation by 12, and one of the rotation by 7.
;
; encrypt    also decrypts
;     in: message at X, its length r25:r24, key at r3:r2, nonce at r5:r4, first
;         block's number r23..r20 (r20 lowest), 64 bytes of scratch at Y
;     out: the message, in place. The scratch is left holding secrets.
;     clobbers: every register, flags
;
; The block number wraps round after 2^32 - 1. The caller must not let it.

#include "../pointers.inc"

; Registers go by number. These are the arguments, which wait on the stack.
#define key     2
#define nonce   4
#define counter 20
#define length  24

; During the rounds, when r0..r27 hold words.
#define temp   30
#define rounds 31           /* double rounds left */

; Before and after the rounds.
#define byte         0
#define kept_counter 8
#define stream       16     /* a word of the input, and then of the key stream */
#define more_words   20

; "expand 32-byte k"
#define CONSTANT_0 0x61707865
#define CONSTANT_1 0x3320646e
#define CONSTANT_2 0x79622d32
#define CONSTANT_3 0x6b206574

; A word in registers is named by the register of its low byte. This is the
; register of another of its bytes, and so also the word rotated right by bytes.
#define BYTE(word, index) (((word) & 28) | (((word) + (index)) & 3))

; .LatN is where word N of the state is, while it is in registers. This says where
; the seven are between double rounds. The rotation by 12 needs andi, so words 4 to
; 7 must always come to r16 or above.
.macro each_held_word action
    \action 0, 0
    \action 3, 4
    \action 8, 8
    \action 9, 12
    \action 4, 16
    \action 12, counter
    \action 14, 24
.endm

.macro place word, register
    .set .Lat\word, \register
.endm

.macro check_place word, register
    .if .Lat\word != \register
        .error "a double round must leave each word where it found it"
    .endif
.endm

.macro store word, unused
    .irp index, 0, 1, 2, 3
        std Y+4*\word+\index, BYTE(.Lat\word, \index)
    .endr
.endm

; Stores one word and loads another into its registers. A quarter-round renames the
; bytes of rows 1 and 3, so those are loaded such that it will leave them in order.
.macro exchange old, new
    store \old
    .set .Lat\new, .Lat\old & 28
    .if \new / 4 == 1
        .set .Lat\new, .Lat\new + 2
    .elseif \new / 4 == 3
        .set .Lat\new, .Lat\new + 3
    .endif
    .irp index, 0, 1, 2, 3
        ldd BYTE(.Lat\new, \index), Y+4*\new+\index
    .endr
.endm

; sum += addend, mixed ^= sum, and mixed is rotated left by whole bytes.
.macro add_xor_rotate sum, addend, mixed, bytes
    add .Lat\sum, .Lat\addend
    .irp index, 1, 2, 3
        adc BYTE(.Lat\sum, \index), BYTE(.Lat\addend, \index)
    .endr
    .irp index, 0, 1, 2, 3
        eor BYTE(.Lat\mixed, \index), BYTE(.Lat\sum, \index)
    .endr
    .set .Lat\mixed, BYTE(.Lat\mixed, 4 - \bytes)
.endm

; After the swaps, each low nibble belongs in the next byte up. XORing a byte in
; before and after it is masked moves just the nibble that the mask removes.
.macro rotate_left_4 word
    .irp index, 0, 1, 2, 3
        swap BYTE(\word, \index)
    .endr
    mov temp, BYTE(\word, 3)
    andi BYTE(\word, 3), 0xf0
    eor temp, BYTE(\word, 3)
    .irp index, 2, 1, 0
        eor BYTE(\word, \index + 1), BYTE(\word, \index)
        andi BYTE(\word, \index), 0xf0
        eor BYTE(\word, \index + 1), BYTE(\word, \index)
    .endr
    eor \word, temp
.endm

.macro rotate_right_1 word
    mov temp, \word
    lsr temp
    .irp index, 3, 2, 1, 0
        ror BYTE(\word, \index)
    .endr
.endm

.macro quarter_round a, b, c, d
    add_xor_rotate \a, \b, \d, 2
    add_xor_rotate \c, \d, \b, 1
    rotate_left_4 .Lat\b
    add_xor_rotate \a, \b, \d, 1
    add_xor_rotate \c, \d, \b, 1
    rotate_right_1 .Lat\b
.endm

; Takes a word of the input from Z, to its registers or to the scratch.
.macro input_to_registers word
    .irp index, 0, 1, 2, 3
        ld .Lat\word+\index, Z+
    .endr
.endm

.macro input_to_scratch word
    .irp index, 0, 1, 2, 3
        ld byte, Z+
        std Y+4*\word+\index, byte
    .endr
.endm

.macro constant_to_registers word, value
    .irp index, 0, 2
        ldi ZL, lo8(\value >> (8 * \index))
        ldi ZH, hi8(\value >> (8 * \index))
        movw .Lat\word+\index, ZL
    .endr
.endm

.macro constant_to_scratch word, value
    .irp index, 0, 1, 2, 3
        ldi temp, lo8(\value >> (8 * \index))
        std Y+4*\word+\index, temp
    .endr
.endm

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    sbiw length, 0
    brne start_block
    ret

start_block:
    .irp register, key, key+1, nonce, nonce+1, length, length+1, XL, XH
        push \register
    .endr
    .irp index, 0, 1, 2, 3
        push counter+\index
    .endr
    each_held_word place
    movw ZL, key
    input_to_registers 4
    input_to_scratch 5
    input_to_scratch 6
    input_to_scratch 7
    input_to_registers 8
    input_to_registers 9
    input_to_scratch 10
    input_to_scratch 11
    movw ZL, nonce
    input_to_scratch 13
    input_to_registers 14
    input_to_scratch 15
    constant_to_registers 0, CONSTANT_0
    constant_to_scratch 1, CONSTANT_1
    constant_to_scratch 2, CONSTANT_2
    constant_to_registers 3, CONSTANT_3
    ldi rounds, 10

columns:
    quarter_round 0, 4, 8, 12
    exchange 4, 1
    exchange 8, 13
    exchange 12, 5
    quarter_round 1, 5, 9, 13
    exchange 1, 6
    exchange 13, 2
    exchange 9, 10
    quarter_round 2, 6, 10, 14
    exchange 6, 7
    exchange 2, 11
    exchange 14, 15
    quarter_round 3, 7, 11, 15

diagonals:
    quarter_round 0, 5, 10, 15
    exchange 5, 12
    exchange 10, 1
    exchange 15, 6
    quarter_round 1, 6, 11, 12
    exchange 11, 8
    exchange 1, 2
    exchange 6, 13
    quarter_round 2, 7, 8, 13
    exchange 7, 4
    exchange 2, 9
    exchange 13, 14
    quarter_round 3, 4, 9, 14
    each_held_word check_place
    dec rounds
    breq finish_block
    rjmp columns

; The input is read again from where it came, so the scratch needs no copy of it.
finish_block:
    each_held_word store
    .irp index, 3, 2, 1, 0
        pop kept_counter+\index
    .endr
    .irp register, XH, XL, length+1, length, nonce+1, nonce, key+1, key
        pop \register
    .endr
    clr more_words
    .irp value, CONSTANT_0, CONSTANT_1, CONSTANT_2, CONSTANT_3
        ldi stream, lo8(\value)
        ldi stream+1, hi8(\value)
        ldi stream+2, lo8(\value >> 16)
        ldi stream+3, hi8(\value >> 16)
        rcall encrypt_word
    .endr
    movw ZL, key
    ldi more_words, 8 - 1
    rcall encrypt_words
    movw stream, kept_counter
    movw stream+2, kept_counter+2
    rcall encrypt_word
    movw ZL, nonce
    ldi more_words, 3 - 1
    rcall encrypt_words
    sbiw length, 0
    breq return

next_block:
    subi YL, 64
    sbci YH, 0
    movw counter, kept_counter
    movw counter+2, kept_counter+2
    subi counter, lo8(-(1))
    .irp index, 1, 2, 3
        sbci counter+\index, 0xff
    .endr
    rjmp start_block
    .size encrypt, . - encrypt

; Adds words of the input at Z to those of the state at Y, and XORs the sums into
; the message for as long as it lasts. encrypt_word has its first input in `stream`.
; `more_words` says how many follow the first, and is left negative, which is none.
    .type encrypt_words, @function
encrypt_words:
    .irp index, 0, 1, 2, 3
        ld stream+\index, Z+
    .endr
encrypt_word:
    ld byte, Y+
    add stream, byte
    .irp index, 1, 2, 3
        ld byte, Y+
        adc stream+\index, byte
    .endr
    sbiw length, 4
    brcs last_bytes
    .irp index, 0, 1, 2, 3
        ld byte, X
        eor byte, stream+\index
        st X+, byte
    .endr
    dec more_words
    brpl encrypt_words
return:
    ret

last_bytes:
    adiw length, 4
1:  breq return
    ld byte, X
    eor byte, stream
    st X+, byte
    mov stream, stream+1
    mov stream+1, stream+2
    dec length
    rjmp 1b
    .size encrypt_words, . - encrypt_words
