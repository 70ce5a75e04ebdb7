; AES-128 in the least flash, at a great cost in cycles. It has no tables.
;
; Write + for XOR and 2x for doubling in AES's field. One pass through two loops
; is a round of encryption. They work in one buffer of 64 bytes:
;
;     0..15 the state    16..31, 32..47 two copies of state + key    48..63 the key
;
; The first loop goes up the state. It makes the copies, and puts the next round
; key in the place of this one. The second comes down, and fills the state from
; the copies. With two of them end to end, ShiftRows is a stride of 5 that never
; has to wrap round. The eleventh pass leaves the answer in the copies.
;
; MixColumns is a filter. Give it a column's bytes from last to first, twice over,
; and its second four outputs are the mixed column. Only those are stored. Nothing
; needs clearing, as what came before has left the filter by then.
;
; The S-box is computed as it is defined: the inverse in the field, which is the
; power 254, and then an affine map. Each branch on a secret skips one `eor`, and
; lasts as long as that would.
;
; Decryption repeats the steps of encryption until they are undone:
;
;     the linear layer   ShiftRows and MixColumns, done eight times, change
;                        nothing. Nor does ShiftRows alone. So seven undo one.
;     the key schedule   Let T change the first word by the S-box and the round
;                        constant, and P add each word to the next, in order. A
;                        step is T and then P. Two Ts change nothing, and nor do
;                        four Ps. So P P P, T P, P P P undoes a step.
;     the affine map     Four change nothing, so three undo one.
;
; Seven passes thus undo a round, if only the first adds the key, only the fourth
; has T, and the last ends with the inverse S-box. Before that, ten runs of the
; first loop alone take the master key to the last round key.
;
; encrypt, decrypt
;     in: r17:r16 points to the buffer, with the block at 0 and the master key at 48
;     out: the result at 16. The rest is overwritten, the key too, with values
;          from which the key follows.
;     clobbers: r0, r1, r18..r27, Y, Z, flags
;
; ENCRYPT_ONLY: leaves out decrypt, and with it the modes of a pass. Y points to
;   the buffer, and is kept.

#include "../pointers.inc"

#ifndef ENCRYPT_ONLY
#define ENCRYPT_ONLY 0
#endif

; Places in the buffer.
#define COPY 16
#define KEY  48

; Registers go by number. A comment that names two is about a pair for movw.
#define factor     0    /* factor, multiplier: what is being multiplied */
#define multiplier 1
#define byte       18   /* the one in hand, and the S-box's output */
#define previous   20   /* previous, sum2: the filter's last input, */
#define sum2       21   /*   and its `sum` of two steps ago */
#define count      24   /* 128 to 0 in the first loop, and back in the second */
#define constant   25   /* the round constant */
#define steps      26   /* counts the S-box's loops */
#define modulus    27
#define key_byte   previous     /* the filter is idle in the first loop */
#if ENCRYPT_ONLY
#define sum1       19   /* byte, sum1: the filter's input, and its last `sum` */
#define power      22   /* power, base: the S-box's input, and a copy that stays */
#define base       23
#define sum        0    /* sum, rest: the two parts of the filter's output */
#define rest       1
#else
#define buffer     16
#define power      byte /* so that a pass can skip the S-box */
#define base       19
#define sum1       22
#define mode       23
#define rest       0
#endif

#define MODULUS       0x1b
#define LAST_CONSTANT 0x36      /* it is in use in the round with no MixColumns */

; The bits of `mode`. Decryption moves a single bit from ADD_KEY to INVERSE_SBOX.
#define SBOX         0
#define ADD_KEY      1
#define KEY_SBOX     4          /* T */
#define INVERSE_SBOX 7

#define ENCRYPTING ((1 << SBOX) | (1 << ADD_KEY) | (1 << KEY_SBOX))
#define KEY_ONLY   ((1 << KEY_SBOX) | (2 * LAST_CONSTANT))

.macro double value
    lsl \value
    brcc 9f
    eor \value, modulus
9:
.endm

; Skips the next instruction unless the pass has this bit of `mode`.
.macro only_with bit
#if !ENCRYPT_ONLY
    sbrc mode, \bit
#endif
.endm

; Y goes from the state's start to its end, and is one ahead of the byte in hand.
.macro first_loop
add_key:
    ld byte, Y+
    ldd key_byte, Y+KEY-1
    only_with ADD_KEY
    eor byte, key_byte
    std Y+COPY-1, byte
    std Y+COPY+16-1, byte

next_key:
    ldd byte, Y+KEY-1-4         ; from the word before, if there is one
    cpi count, 128 - 3 * 8
    brlo 2f
#if !ENCRYPT_ONLY
    sbrs mode, KEY_SBOX
    rjmp 3f
#endif
    ldd power, Y+KEY-1+9        ; RotWord: byte 3 takes byte 12,
    breq 1f
    ldd power, Y+KEY-1+13       ; and bytes 0..2 take 13..15
1:  rcall sbox
    sbrc count, 7               ; byte 0
    eor byte, constant
2:  eor key_byte, byte
    std Y+KEY-1, key_byte
3:  subi count, 8
    brne add_key
.endm

; With inputs a0 (the newest) to a3, the output is 2(a0 + a1) + a1 + (a2 + a3).
; Call a0 + a1 the `sum`; then a2 + a3 is the sum of two steps ago.
.macro filter
#if ENCRYPT_ONLY
    eor sum2, previous
    eor previous, byte
    movw sum, previous
    movw previous, byte
    mov sum1, sum
    double sum
    eor sum, rest
    cpse constant, steps        ; sbox has left LAST_CONSTANT there
    mov byte, sum
#else
    cpi constant, LAST_CONSTANT
    breq 1f
    mov rest, sum2
    eor rest, previous
    eor byte, previous          ; the sum
    eor previous, byte          ; the input again
    mov sum2, sum1
    mov sum1, byte
    double byte
    eor byte, rest
1:
#endif
.endm

; Y goes from the state's end to its start. Bits 3 and 2 of `count` number a
; column's bytes, and bit 4 is set the second time through them.
.macro second_loop
shift_rows:
    movw ZL, YL
next_row:
    sbiw ZL, 5
    ldd power, Z+COPY+16
    only_with SBOX
    rcall sbox
mix_column:
    filter
store:
#if ENCRYPT_ONLY
    sbrc count, 4
#else
    sbrs count, 4
    rjmp 1f
    only_with INVERSE_SBOX
    rcall inverse_sbox
#endif
    st -Y, byte
1:  subi count, -4
    brhs next_row
    brpl shift_rows
.endm

; Raises `power` to the 254th: it squares seven times, and between those multiplies
; by `base`. The low nibble of `steps` counts a product's bits in twos, and the
; high nibble the 13 products. It is left at `afterwards`, which is 0 or 1.
.macro invert afterwards
    mov base, power
    ldi steps, 256 - 13 * 16 + \afterwards
multiply:
    movw factor, power
    sbrc steps, 4
    mov multiplier, power
    clr power
multiply_bit:
    double power
    lsl multiplier
    brcc 1f
    eor power, factor
1:  subi steps, -2
    brhs multiply_bit
    brcs multiply
.endm

; Sets `byte` to the affine map of `from`: five rotations of it, and 0x63. It adds
; `stride` to `steps` for each, and the fifth must carry.
.macro add_rotations from, stride
    ldi byte, 0xe3              ; the loop turns this into 0x63
1:  cpi byte, 0x80              ; the bit that wraps round, inverted
    rol byte
    eor byte, \from
    subi steps, lo8(-(\stride))
    brcs 1b
.endm

; The routines fall into one another, so they share a section.
    .section .text.encrypt,"ax",@progbits

#if ENCRYPT_ONLY

    .global encrypt
    .type encrypt, @function
encrypt:
    ldi modulus, MODULUS
    ldi constant, 1
    ldi count, 128
    first_loop
    second_loop
next_round:
    double constant
    cpi constant, 4 * LAST_CONSTANT
    brne add_key                ; then it runs on, harmlessly, to the ret of sbox
    .size encrypt, . - encrypt

; byte = S(power)
    .type sbox, @function
sbox:
    invert 0
affine_map:
    add_rotations power, (256+LAST_CONSTANT)/5
    ret
    .size sbox, . - sbox

#else

    .global decrypt
    .type decrypt, @function
decrypt:
    ldi mode, KEY_ONLY
    rjmp start
    .size decrypt, . - decrypt

    .global encrypt
    .type encrypt, @function
encrypt:
    ldi mode, ENCRYPTING
start:
    ldi modulus, MODULUS
    ldi constant, 1
next_round:
    rcall pass
    double constant
    cpi constant, 2 * LAST_CONSTANT
    brne next_round
    and constant, mode          ; KEY_ONLY keeps it; ENCRYPTING leaves no round to undo

undo_round:
    ldi mode, 1 << ADD_KEY
    lsr constant
    breq pass                   ; adds the final key, and returns to the caller
    brcc seven_passes
    ldi constant, 0x80          ; half of MODULUS
seven_passes:
    rcall pass
    lsl mode
    brne seven_passes
    rjmp undo_round
    .size encrypt, . - encrypt

    .type pass, @function
pass:
    movw YL, buffer
    ldi count, 128
    first_loop
    cpi mode, KEY_ONLY
    breq return
    second_loop                 ; then it runs on, harmlessly, to the next ret
    .size pass, . - pass

; These take `byte`, and give their result there.
    .type inverse_sbox, @function
inverse_sbox:
    ldi steps, 3
    rcall affine_map
field_inverse:
    invert 1
return:
    ret
    .size inverse_sbox, . - inverse_sbox

    .type sbox, @function
sbox:
    rcall field_inverse
affine_map:                     ; `steps` times, as five strides take one off it
    mov factor, byte
    add_rotations factor, 255/5
    brne affine_map
    ret
    .size sbox, . - sbox

#endif
