; Ascon-AEAD128 for speed.
;
; The state stays in the registers and the stack frame, where the permutation wants
; it, from the first step to the last. The rate is r0..r15, so a whole block goes
; straight between the caller's buffer and the registers. The last block is short,
; and needs a loop, so the rate is pushed for that. The associated data and the
; message go through the same code, and `mode` says which it is.
;
; encrypt, decrypt
;     in: the key at X and the nonce at Y; the message at r25:r24, of length
;     r23:r22; the associated data at r21:r20, of length r19:r18; a pointer to the
;     tag in r17:r16
;     out: the message, in place. encrypt writes the tag. decrypt leaves r24 zero
;     only if it is right, and writes the message even if it is not.
;     clobbers: every register, and the flags

#include "fast-permutation.inc"

; The arguments, each the low register of a pair.
#define tag         16
#define ad_len      18
#define ad          20
#define message_len 22
#define message     24

#define rate   x0       /* and x1 */
#define left   24       /* and r25: how much is left at X */
#define temp   24
#define mode   25
#define cell   25
#define status 24
#define input  0        /* these two: only while the rate is pushed, or finished with */
#define sum    1

; The bits of `mode`.
#define DECRYPTING 0
#define IN_MESSAGE 1

; The rest of the frame.
#define KEY         FRAME_FREE
#define TAG         (KEY + 2)
#define MESSAGE     (TAG + 2)
#define MESSAGE_LEN (MESSAGE + 2)
#define DATA        (MESSAGE_LEN + 2)   /* the associated data, and later the message */
#define LEFT        (DATA + 2)
#define MODE        (LEFT + 2)
#define FRAME_END   (MODE + 1)

#define RATE_BYTES 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

.macro load_constant_word word, values:vararg
    .set .Lregister, \word
    .irp value, \values
        .if \value
            ldi temp, \value
            mov .Lregister, temp
        .else
            clr .Lregister
        .endif
        .set .Lregister, .Lregister + 1
    .endr
.endm

.macro point_y_to offset
    movw YL, ZL
    adiw YL, \offset
.endm

; The two directions are one routine, so they share a section.
    .section .text.encrypt,"ax",@progbits
    .global decrypt
    .type decrypt, @function
decrypt:
    set
    rjmp initialize
    .size decrypt, . - decrypt

    .global encrypt
    .type encrypt, @function
encrypt:
    clt
initialize:
    open_frame FRAME_END
    store_pair KEY, x_pair
    store_pair TAG, tag
    store_pair MESSAGE, message
    store_pair MESSAGE_LEN, message_len
    store_pair DATA, ad
    store_pair LEFT, ad_len
    clr mode
    bld mode, DECRYPTING
    std Z+MODE, mode
    load_constant_word x0, AEAD_IV
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        ld x1+\byte, X+
        ldd x4+\byte, Y+8+\byte
    .endr
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        ld temp, X+
        std Z+X2+\byte, temp
        ld temp, Y+
        std Z+X3+\byte, temp
    .endr
    ldi constant, FIRST_CONSTANT(12)
    rcall permute
    rcall add_key_to_x3_x4

associated_data:
    load_pair left, LEFT
    sbiw left, 0
    breq start_message
    load_pair x_pair, DATA
    rjmp next_block

end_associated_data:
    ldi constant, FIRST_CONSTANT(8)
    rcall permute
start_message:
    subi x4+7, 0x80             ; separates the domains
    ldd mode, Z+MODE
    ori mode, 1 << IN_MESSAGE
    std Z+MODE, mode
    load_pair x_pair, MESSAGE
    load_pair left, MESSAGE_LEN
    rjmp next_block

decrypt_block:
    .irp byte, RATE_BYTES
        ld temp, X
        eor rate+\byte, temp
        st X+, rate+\byte
        mov rate+\byte, temp
    .endr
    rjmp permute_block

absorb_block:
    .irp byte, RATE_BYTES
        ld temp, X+
        eor rate+\byte, temp
    .endr
    rjmp permute_block

whole_block:
    store_pair LEFT, left
    ldd mode, Z+MODE
    sbrs mode, IN_MESSAGE
    rjmp absorb_block
    sbrc mode, DECRYPTING
    rjmp decrypt_block
encrypt_block:
    .irp byte, RATE_BYTES
        ld temp, X
        eor rate+\byte, temp
        st X+, rate+\byte
    .endr
permute_block:
    store_pair DATA, x_pair
    ldi constant, FIRST_CONSTANT(8)
    rcall permute
    load_pair x_pair, DATA
    load_pair left, LEFT
next_block:
    sbiw left, AEAD_RATE
    brcs last_block
    rjmp whole_block

last_block:
    .irp byte, RATE_BYTES
        push rate+15-\byte
    .endr
    movw YL, ZL
    sbiw YL, AEAD_RATE - CONSTANT   ; the rate ends where the frame starts
    ldd mode, Z+MODE
    subi left, -AEAD_RATE
    breq pad
last_bytes:
    ld sum, Y
    ld input, X
    eor sum, input
    sbrc mode, IN_MESSAGE
    st X, sum
    adiw XL, 1
    cpi mode, (1 << IN_MESSAGE) | (1 << DECRYPTING)
    brne 1f
    mov sum, input              ; the state takes the ciphertext
1:  st Y+, sum
    dec left
    brne last_bytes
pad:
    ld sum, Y
    ldi temp, 1
    eor sum, temp
    st Y, sum
    .irp byte, RATE_BYTES
        pop rate+\byte
    .endr
    sbrs mode, IN_MESSAGE
    rjmp end_associated_data

finalize:
    load_pair x_pair, KEY
    point_y_to X2
    rcall add_word_at_x
    rcall add_word_at_x
    ldi constant, FIRST_CONSTANT(12)
    rcall permute
    rcall add_key_to_x3_x4
    store_guest X4
    point_y_to X3
    load_pair x_pair, TAG
    ldd mode, Z+MODE
    ldi guest, 16
    sbrc mode, DECRYPTING
    rjmp compare_tag
write_tag:
    ld sum, Y+
    st X+, sum
    dec guest
    brne write_tag
    rjmp leave

compare_tag:
    clr status
1:  ld sum, Y+
    ld input, X+
    eor sum, input
    or status, sum
    dec guest
    brne 1b
leave:
    close_frame FRAME_END
    ret
    .size encrypt, . - encrypt

; These two clobber X, Y, r24 and r25.
    .type add_key_to_x3_x4, @function
add_key_to_x3_x4:
    load_pair x_pair, KEY
    movw YL, XL
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        ldd temp, Y+8+\byte
        eor x4+\byte, temp
    .endr
    point_y_to X3
; Adds the word at X to the one at Y, and moves both pointers past them.
add_word_at_x:
    .rept 8
        ld temp, X+
        ld cell, Y
        eor cell, temp
        st Y+, cell
    .endr
    ret
    .size add_key_to_x3_x4, . - add_key_to_x3_x4

    define_permute
